"""Addresses as people read them."""

from twisted.internet.address import IPv4Address, IPv6Address


def describe_address(address: object) -> str:
    if isinstance(address, IPv4Address):
        return f"{address.host}:{address.port}"
    if isinstance(address, IPv6Address):
        return f"[{address.host}]:{address.port}"
    return "a UNIX socket"
