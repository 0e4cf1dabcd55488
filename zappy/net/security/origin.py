"""Where a connection comes from, for deciding how far to trust it."""

from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any, Self

from twisted.internet.address import UNIXAddress

from zappy.net.ports.listeners import describe_address


@dataclass(frozen=True)
class Origin:
    """A client's address, and whether that is this computer's own."""

    #: The client's address and port, for the log.
    peer: str
    #: None if the connection is not over IP.
    address: IPv4Address | IPv6Address | None
    is_this_computer: bool

    @classmethod
    def of(cls, transport: Any) -> Self:
        peer = transport.getPeer()
        if (address := _ip_address(peer)) is None:
            return cls(describe_address(peer), None, isinstance(peer, UNIXAddress))
        # A local client that dials this computer's public address comes from that same address.
        is_this_computer = address.is_loopback or address == _ip_address(transport.getHost())
        return cls(describe_address(peer), address, is_this_computer)


def _ip_address(socket_address: object) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(getattr(socket_address, "host", ""))
    except ValueError:
        return None
    # A listener on [::] sees an IPv4 client as ::ffff:10.0.0.2.
    return getattr(address, "ipv4_mapped", None) or address
