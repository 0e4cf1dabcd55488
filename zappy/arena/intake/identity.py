"""Tells whether the entries in a file are those whose games are stored.

A name is not enough for that: another class may use the same ones, and a name that comes from a
source changes when namesakes come or go. So each entry's `Entry.origin` is stored too.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from zappy.arena.intake.entries import Entry, is_same_origin


def keep_names(
    entries: Mapping[str, Entry], origins: Mapping[str, str | None], results: Path
) -> dict[str, Entry]:
    """Give each bot the name under which it has played, though its namesakes have come or gone.

    `origins` has each stored name, and the origin that went with it if that is known.
    """
    claims = Counter(each.other_name for each in entries.values() if each.name not in origins)

    def played_under_other_name(entry: Entry) -> bool:
        other = entry.other_name
        if other is None or other not in origins or other in entries:
            return False
        if origins[other] is None:
            return entry.name not in origins and claims[other] == 1
        origin = entry.origin(results)
        has_own_name = is_same_origin(origin, origins.get(entry.name))
        return is_same_origin(origin, origins[other]) and not has_own_name

    kept = {}
    for entry in entries.values():
        name = entry.other_name if played_under_other_name(entry) else None
        name = name if name and name not in kept else entry.name
        kept[name] = replace(entry, name=name, manifest=structs.replace(entry.manifest, name=name))
    return kept


def is_another_class(stored: list[set[str]], present: list[set[str]]) -> bool:
    """Return whether most of the stored bots have gone, and most of the present ones are new.

    A bot is given as what it can be recognised by: its origin, and its name and version.
    """
    all_stored, all_present = set[str]().union(*stored), set[str]().union(*present)
    gone = sum(marks.isdisjoint(all_present) for marks in stored)
    new = sum(marks.isdisjoint(all_stored) for marks in present)
    # One bot alone may simply have moved.
    return min(gone, new) > max(1, len(present) - new)
