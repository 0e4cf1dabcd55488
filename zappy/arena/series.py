"""Plays a series of games: for `zappy match`, a check of hand-ins, a tournament or a ladder."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from zappy.arena.match.entrant import Entrant
from zappy.arena.match.job import Job, MatchResult
from zappy.arena.match.runner import Runner
from zappy.replay.format import MatchCommand


class Fixture(NamedTuple):
    """A game that is due."""

    #: The name of its folder.
    key: str
    #: In the order of their sides.
    bots: tuple[str, ...]
    seed: int
    #: Its stage and its round, where it has those, and last its own name.
    place: tuple[str, ...] = ()
    #: Where its replay goes, if not where the others' do.
    replay: Path | None = None


def take_turns(bots: Sequence[str], game: int) -> tuple[int, tuple[str, ...]]:
    """Return a game's map and its bots, so that each map is played once from every side.

    Games and maps are numbered from 0.
    """
    map_number, turn = divmod(game, len(bots))
    return map_number, (*bots[turn:], *bots[:turn])


def seed_of(*parts: object) -> int:
    """Return a map's seed that follows from the parts alone. Stored games are found by it."""
    return zlib.crc32(" ".join(map(str, parts)).encode())


class Series(NamedTuple):
    """Games between some of the same bots, under the same rules."""

    entrants: Mapping[str, Entrant]
    #: What all the games share. Each has a folder in its `folder`, with its `record` in there.
    #: `{key}` in its `back_url` stands for the game.
    shared: Job
    #: How each bot is named to `zappy match`, in the order of the first game's sides. With that,
    #: and the flags in the `again` of `shared`, a replay gets the command that plays it again.
    arguments: Mapping[str, str] = {}

    def job(self, fixture: Fixture) -> Job:
        shared, folder = self.shared, Path(self.shared.folder, fixture.key)
        record = fixture.replay or (shared.record and folder / shared.record)
        return structs.replace(
            shared,
            entrants=[self.entrants[name] for name in fixture.bots],
            seed=fixture.seed,
            folder=str(folder),
            record=str(record) if record else None,
            title=" · ".join(filter(None, (shared.title, *fixture.place))),
            back_url=shared.back_url.format(key=fixture.key),
            again=self._again(fixture) if record else None,
        )

    def _again(self, fixture: Fixture) -> MatchCommand | None:
        if (flags := self.shared.again) is None:
            return None
        bots = [name for name in self.arguments if name in fixture.bots]
        first = bots.index(fixture.bots[0]) + 1
        words = [*(self.arguments[name] for name in bots), *flags.words]
        words += ["--seed", str(fixture.seed), *(["--first", str(first)] if first > 1 else [])]
        return MatchCommand(words, flags.folder)

    def play(
        self, runner: Runner, fixtures: Iterable[Fixture]
    ) -> Iterator[tuple[Fixture, MatchResult]]:
        """Yield each game as it ends. Raises `UserError` if one cannot be played."""
        by_key = {fixture.key: fixture for fixture in fixtures}
        for job, result in runner.play(list(map(self.job, by_key.values()))):
            yield by_key[Path(job.folder).name], result
