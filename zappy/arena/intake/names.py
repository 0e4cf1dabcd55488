"""Names the bots that the file does not name, after their sources."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from zappy.arena.match.manifest import name_from
from zappy.programs.handin.sources import Source


class Names(NamedTuple):
    """A source's two possible names: its own and its owner's."""

    chosen: str
    other: str


def names_of(sources: Iterable[Source]) -> dict[str, Names]:
    """Return the names for each source's place.

    A class's repositories are all called zappy, and then their owners tell them apart.
    """
    parts = {source.place: list(map(_as_name, source.names)) for source in sources}
    owners = defaultdict(set)
    for owner, name in parts.values():
        owners[name].add(owner)
    return {
        place: Names(owner, name) if len(owners[name]) > 1 else Names(name, owner)
        for place, (owner, name) in parts.items()
    }


def _as_name(file_name: str) -> str:
    # A file's name may be no UTF-8, and macOS stores é as two characters.
    text = file_name.encode(errors="surrogateescape").decode(errors="replace")
    return name_from(unicodedata.normalize("NFC", text))
