"""What a tournament and a ladder share: they play into a folder of results, and publish pages."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

from msgspec import structs

from zappy.arena.folder import GAMES, ResultsFolder
from zappy.arena.intake.admitted import Admitted
from zappy.arena.intake.event_file import EventPlan
from zappy.arena.match.job import REPLAY_FILE, WALKOVER, BotResult, Job, MatchResult
from zappy.arena.match.runner import Runner
from zappy.arena.series import Fixture, Series
from zappy.base.errors import UserError

#: Pages that take longer than this to write get at most a tenth of the time.
_QUICK_SECONDS, _PAUSE_FOR_EACH_SECOND = 0.5, 9


def now() -> str:
    """Return the date and the time, as they are stored and shown."""
    return f"{datetime.now():%Y-%m-%d %H:%M}"


@contextmanager
def publishing(
    write: Callable[[bool], None],
    least_pause: float = 0,
    clock: Callable[[], float] = time.monotonic,
) -> Iterator[Callable[[], None]]:
    """Yield a function to call when results have come, which has the pages written now and then.

    `write` is told whether more is to come. It is called once more at the end, unless the run
    breaks off before any result. `least_pause` is in seconds.
    """
    next_time, has_changed = clock() + least_pause, False

    def changed() -> None:
        nonlocal next_time, has_changed
        has_changed = True
        if (began := clock()) >= next_time:
            write(True)
            took = clock() - began
            pause = _PAUSE_FOR_EACH_SECOND * took if took > _QUICK_SECONDS else 0
            next_time = began + took + max(pause, least_pause)

    try:
        yield changed
    except (KeyboardInterrupt, UserError):
        # What stopped the run, such as a full disk, is the error to tell.
        with suppress(UserError):
            if has_changed:
                write(False)
        raise
    write(False)


@dataclass
class Competition:
    """Plays fixtures between bots that have been taken in, and hands each result to a store."""

    plan: EventPlan
    results: ResultsFolder
    runner: Runner
    bots: Mapping[str, Admitted]
    #: The way from a replay's page back to the results; see `Series`.
    back_url: str
    store: Callable[[Fixture, MatchResult], None]
    on_change: Callable[[], None]

    def play(self, fixtures: Sequence[Fixture]) -> None:
        """A game with fewer than two bots that can play is a walkover. Raises `UserError`."""
        entrants = {name: bot.entrant for name, bot in self.bots.items() if bot.entrant}
        due, playable = {each.key: each for each in fixtures}, []
        for fixture in fixtures:
            ready = tuple(name for name in fixture.bots if name in entrants)
            if len(ready) < 2:
                self._store(fixture, self._walkover(fixture, ready))
            else:
                playable.append(fixture._replace(bots=ready))
        self.on_change()
        self.results.claim([f"{GAMES}/{each.key}" for each in playable])
        heading = self.plan.heading
        shared = Job(
            rules=self.plan.rules,
            folder=str(self.results.path / GAMES),
            record=REPLAY_FILE,
            export=True,
            record_output=heading.publish_output,
            title=heading.name,
            back_label=heading.name,
            back_url=self.back_url,
        )
        for fixture, result in Series(entrants, shared).play(self.runner, playable):
            self._store(due[fixture.key], result)
            self.on_change()

    def _walkover(self, fixture: Fixture, ready: Sequence[str]) -> MatchResult:
        return MatchResult(
            winner=next(iter(ready), None),
            reason=WALKOVER,
            units=0,
            seed=fixture.seed,
            rules=self.plan.rules.rules,
            clock=self.plan.rules.clock,
            digest=None,
            reproducible=True,
            not_reproducible_because=[],
            teams=[],
            seconds=0,
        )

    def _store(self, fixture: Fixture, result: MatchResult) -> None:
        """Store the result with every bot of the fixture, whether it ran or not."""
        ran = {team.name: team for team in result.teams}
        teams = [
            structs.replace(ran.get(name) or self._absent(name), version=self.bots[name].version)
            for name in fixture.bots
        ]
        self.store(fixture, structs.replace(result, teams=teams))

    def _absent(self, name: str) -> BotResult:
        nothing = {"level": 0, "level_at": 0, "players_at_level": 0, "players": 0, "joined": 0}
        problem = self.bots[name].public_problem
        return BotResult(name=name, team="", exits={}, log="", forfeit=problem, **nothing)  # type: ignore[arg-type]
