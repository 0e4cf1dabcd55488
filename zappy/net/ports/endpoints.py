"""Where to listen, as people write it: a port, `HOST:PORT`, or a Twisted-style description."""

import ipaddress
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

LOOPBACK = "127.0.0.1"
EVERY_IPV4_ADDRESS = "0.0.0.0"

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_KINDS = ("tcp", "tcp6", "tls", "ssl", "unix")
_HOST_AND_PORT = re.compile(r"(?:([0-9.]+|localhost|\[[^\]]*\]):)?([0-9]+)")
_PART = re.compile(r"(?:\[[^\]]*\]|\\.|[^:])+")


@dataclass(frozen=True)
class Endpoint:
    """Where a server listens, and whether with TLS. It is loopback unless it names an interface."""

    port: int = 0
    interface: str = LOOPBACK
    #: A UNIX socket, in place of the port.
    path: Path | None = None
    tls: bool = False
    #: These two replace the server's own --tls-cert and --tls-key.
    certificate: Path | None = None
    private_key: Path | None = None
    #: What the server behind it may read, such as `team`.
    options: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_local(self) -> bool:
        return self.path is not None or is_loopback(self.interface)

    @classmethod
    def parse(cls, text: str, folder: Path, options: Collection[str] = ()) -> Self:
        """Read an endpoint, or raise `ValueError` with the cause. Its paths start at `folder`."""
        if match := _HOST_AND_PORT.fullmatch(text):
            return cls(_port(match[2]), _address(match[1] or LOOPBACK))
        kind, *parts = [re.sub(r"\\(.)", r"\1", part) for part in _PART.findall(text)] or [""]
        if kind not in _KINDS or not parts or "\0" in text:
            raise ValueError("write PORT, ADDRESS:PORT, tcp:PORT, tls:PORT or unix:PATH")
        first = "address" if kind == "unix" else "port"
        tls = kind in ("tls", "ssl")
        known = [first, *options]
        known += [] if kind == "unix" else ["interface"]
        known += ["certKey", "privateKey"] if tls else []
        if not parts[0].startswith(tuple(f"{key}=" for key in known)):
            parts[0] = f"{first}={parts[0]}"
        given = _keywords(parts, known)
        extra = {key: given[key] for key in options if key in given}

        def path(key: str) -> Path | None:
            # Unlike Path's, this leaves an unknown ~user as it is.
            return folder / os.path.expanduser(given[key]) if key in given else None

        if first not in given:
            raise ValueError(f"it names no {first}")
        if kind == "unix":
            return cls(path=path(first), options=extra)
        interface = _address(given.get("interface", "::1" if kind == "tcp6" else LOOPBACK))
        port = _port(given[first])
        return cls(port, interface, None, tls, path("certKey"), path("privateKey"), extra)


def parse_network(text: str, folder: Path) -> Network:
    """Read one address, or a network in CIDR form. Raises `ValueError`."""
    try:
        return ipaddress.ip_network(text, strict=False)
    except ValueError:
        raise ValueError("write an IP address, or a network such as 10.0.0.0/24") from None


def how_to_open(flag: str, endpoint: Endpoint) -> str:
    """Return the phrase that says how `flag` lets other computers reach a port on loopback.

    It is "" for a port that they reach already, and for a UNIX socket.
    """
    if endpoint.path is not None or not endpoint.is_local:
        return ""
    port = endpoint.port or "PORT"
    if flag == "--interface":
        change = f"{flag} {EVERY_IPV4_ADDRESS}"
    elif endpoint.options or endpoint.certificate or endpoint.private_key:
        change = f"interface={EVERY_IPV4_ADDRESS} in {flag}"
    elif endpoint.tls:
        change = f"{flag} tls:{port}:interface={EVERY_IPV4_ADDRESS}"
    else:
        change = f"{flag} {EVERY_IPV4_ADDRESS}:{port}"
    return f"{change} lets other computers in"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _keywords(parts: list[str], known: list[str]) -> dict[str, str]:
    given: dict[str, str] = {}
    for part in parts:
        key, _, value = part.partition("=")
        if key not in known or not value:
            raise ValueError(f"{part!r} is none of " + ", ".join(f"{each}=" for each in known))
        if key in given:
            raise ValueError(f"{key} is given twice")
        given[key] = value
    return given


def _port(word: str) -> int:
    if not re.fullmatch("[0-9]{1,5}", word) or int(word) > 65535:
        raise ValueError(f"the port must be from 0 to 65535, not {word!r}")
    return int(word)


def _address(word: str) -> str:
    try:
        return LOOPBACK if word == "localhost" else str(ipaddress.ip_address(word.strip("[]")))
    except ValueError:
        raise ValueError(f"{word!r} is no IP address; an IPv6 one goes in [brackets]") from None
