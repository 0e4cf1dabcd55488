"""Asks Linux how much a program on this computer has been sent and has not read."""

from contextlib import suppress
from pathlib import Path


def unread_bytes(*wanted: tuple[int, int]) -> dict[tuple[int, int], int]:
    """Return the bytes that wait for each TCP socket, by its port and its peer's. Only on Linux.

    They lie in the socket itself and, once that is full, in its peer. A table takes milliseconds to
    read, so that of IPv6 is left out if the other has all the `wanted` sockets and their peers.
    """
    unsent: dict[tuple[int, int], int] = {}
    unread = unsent.copy()
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        if wanted and all(ports in unread and ports[::-1] in unsent for ports in wanted):
            break
        with suppress(OSError):
            for row in Path(table).read_text().splitlines()[1:]:
                _, own, peer, _, queues, _ = row.split(maxsplit=5)
                ports = int(own[-4:], 16), int(peer[-4:], 16)
                unsent[ports], unread[ports] = (int(each, 16) for each in queues.split(":"))
    # Bytes that have arrived count at the peer too until they are acknowledged, so not at 0.
    return {ports: count and count + unsent.get(ports[::-1], 0) for ports, count in unread.items()}
