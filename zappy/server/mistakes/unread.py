"""How much the clients on this computer have left unread. Only Linux tells."""

from contextlib import suppress
from pathlib import Path

_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))


def unread_bytes() -> dict[tuple[int, int], int]:
    """Return the bytes that wait in each TCP socket, by its own port and its peer's."""
    found = {}
    for table in _TABLES:
        with suppress(OSError):
            for row in table.read_text().splitlines()[1:]:
                _, own, peer, _, queues, _ = row.split(maxsplit=5)
                found[int(own[-4:], 16), int(peer[-4:], 16)] = int(queues.partition(":")[2], 16)
    return found
