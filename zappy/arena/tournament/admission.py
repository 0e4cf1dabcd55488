"""Takes a tournament's bots in, and holds it to the very bots that played its stored games."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import structs

from zappy.arena.intake.admitted import Admitted, stop_on_host_trouble
from zappy.arena.intake.entries import Entry, is_same_origin
from zappy.arena.intake.workshop import Workshop
from zappy.arena.tournament.store import Entered, Store
from zappy.base.errors import UserError
from zappy.programs.handin.code import changed_files


class Differences(NamedTuple):
    """The bots whose stored results may not be those of their files as they are now."""

    #: Hand-ins that have changed in their place, and play on as they were.
    changed: list[str]
    #: Bots that have changed since they were found broken.
    mended: list[str]
    #: Programs of which no file was hashed.
    unknown: list[str]


class Admission:
    """Compares the file's entries with the stored ones, and builds them. Raises `UserError`."""

    def __init__(self, store: Store, workshop: Workshop, results: Path) -> None:
        self._store = store
        self._entries = store.plan.entries
        self._workshop = workshop
        self._results = results

    def compare(self, on_progress: Callable[[int, int], None]) -> Differences:
        """Refuse to go on if another program has taken the place of one that played."""
        entered = list(self._store.record.entered.values())
        found, replaced, recognised = Differences([], [], []), [], []
        for done, stored in enumerate(entered):
            on_progress(done, len(entered))
            entry = self._entries[stored.name]
            if entry.source is None:
                replaced += self._compare_code(entry, stored, found)
            elif self._is_unchanged(entry, stored):
                recognised.append(self._with_origin(stored, entry))
            elif stored.problem:
                found.mended.append(entry.name)
            elif stored.origin is None or self._has_origin(entry, stored):
                found.changed.append(entry.name)
            else:
                is_in_place = is_same_origin(stored.origin, entry.origin(self._results))
                what = "ref" if is_in_place else "source"
                replaced.append(f"{entry.name} has another {what}")
        if replaced:
            raise self._store.changed("bots", replaced)
        if news := [each for each in recognised if each not in entered]:
            self._store.enter(news)
        return found

    def take_in(
        self, retried: Collection[str], on_progress: Callable[[int, int], None]
    ) -> dict[str, Admitted]:
        """Fetch and build the bots.

        Once a game is stored, each bot stays as it was: in the same version, or broken. Only the
        broken ones among `retried` get another chance.
        """
        entered = self._store.record.entered
        broken = {
            name: Admitted(name=name, problem=each.problem, public_problem=each.public_problem)
            for name, each in entered.items()
            if each.problem and name not in retried
        }
        versions = {name: each.version for name, each in entered.items() if not each.problem}
        entries = [entry for name, entry in self._entries.items() if name not in broken]
        admitted = self._workshop.admit_all(entries, versions, on_progress)
        stop_on_host_trouble(admitted.values())
        for name in versions:
            if problem := admitted[name].problem:
                raise UserError(
                    f"{name} has played already, and cannot be started now: {problem}. "
                    "Put it back as it was, or start afresh with --out"
                )
        self._store.enter(map(self._entered, admitted.values()))
        bots, entered = broken | admitted, self._store.record.entered
        return {
            name: structs.replace(bots[name], version=entered[name].version)
            for name in self._entries
        }

    def _entered(self, bot: Admitted) -> Entered:
        record = self._store.record
        before = record.entered.get(bot.name)
        code = msgspec.json.encode(bot.entrant.code).decode() if bot.entrant else None
        if before and not before.problem:
            return structs.replace(before, code=before.code or code)
        began_broken = before.began_broken if before else None
        if not record.games:
            began_broken = 1 if bot.problem else 0
        facts = (bot.name, bot.version, bot.recipe, bot.problem, bot.public_problem)
        entered = Entered(*facts, None, None, code, began_broken)
        return self._with_origin(entered, self._entries[bot.name])

    def _with_origin(self, stored: Entered, entry: Entry) -> Entered:
        ref = entry.source.ref if entry.source else None
        return structs.replace(stored, origin=entry.origin(self._results), ref=ref)

    def _has_origin(self, entry: Entry, stored: Entered) -> bool:
        now = self._with_origin(stored, entry)
        return is_same_origin(now.origin, stored.origin) and now.ref == stored.ref

    def _is_unchanged(self, entry: Entry, stored: Entered) -> bool:
        """Return whether a source still gives what was taken in, as far as that is looked into."""
        assert entry.source is not None
        has_origin = self._has_origin(entry, stored)
        # A repository moves on as a matter of course, and going on must not need the network.
        if has_origin and entry.source.is_git:
            return True
        try:
            return self._workshop.current_version(entry) == stored.version
        except UserError as error:
            if has_origin or stored.origin is None or stored.problem:
                return False
            raise UserError(f"cannot tell whether {entry.name} has changed: {error}") from None

    def _compare_code(self, entry: Entry, stored: Entered, found: Differences) -> list[str]:
        """Return what has been replaced of a bot with no source. The rest is added to `found`."""
        # A program that is gone has not been replaced, and its results can still be shown.
        if entry.entrant is None or entry.entrant.folder is None:
            return []
        if stored.problem:
            found.mended.append(entry.name)
        elif not (stored.code_hashes or entry.entrant.is_kit):
            found.unknown.append(entry.name)
        names = changed_files(stored.code_hashes, Path(entry.entrant.folder))
        return [f"the file {name} of {entry.name} differs" for name in names[:1]]
