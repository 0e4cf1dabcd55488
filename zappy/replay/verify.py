"""Plays a replay's inputs again, and compares every event and snapshot."""

from collections import deque
from typing import NamedTuple

from zappy.game import events as ev
from zappy.game.actions import ActionError
from zappy.game.commands import Command, Verb
from zappy.game.engine.game import Game
from zappy.game.picture import Picture
from zappy.game.rules.sets import ALL_VERSIONS, RULES, Rules
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.format import MANHOLE_USED, Digest, Kind, snapshot_of
from zappy.replay.reader import Frame, Replay
from zappy.replay.result import Result

_SHOWN_CHARACTERS = 300


class CannotVerify(Exception):
    """This release does not have the rules that the game was played under."""


class Difference(Exception):
    """The replay holds something else than its inputs bring about."""

    def __init__(self, time: int, recorded: object, simulated: object) -> None:
        self.time = time
        super().__init__(
            f"first difference at unit {time // TICKS_PER_UNIT}\n"
            f"  recorded:  {str(recorded)[:_SHOWN_CHARACTERS]}\n"
            f"  simulated: {str(simulated)[:_SHOWN_CHARACTERS]}"
        )


class Verified(NamedTuple):
    events: int
    digest: str


def verify(replay: Replay) -> Verified:
    """Play a replay again, and return its number of events and its digest.

    Raises `CannotVerify`, `Difference` or `ReplayError`.
    """
    header = replay.header
    rules = ALL_VERSIONS.get((header.settings.rules, header.rules_version))
    if rules is None:
        latest = RULES.get(header.settings.rules)
        ours = f"version {latest.version}" if latest else "no such rules"
        raise CannotVerify(
            f"it was played under version {header.rules_version} of the {header.settings.rules!r} "
            f"rules (release {header.release!r}), and this release has {ours}"
        )
    rerun = _Rerun(replay, rules)
    for frame in replay.frames:
        rerun.follow(frame)
    return Verified(rerun.count, str(rerun.digest))


def possible_cause(replay: Replay, difference: Difference) -> str:
    for time, note in replay.notes():
        if note == MANHOLE_USED and time <= difference.time:
            return (
                f"Code ran in the manhole at unit {time // TICKS_PER_UNIT}. A replay does not hold "
                "what free-form code changes, so that is a possible cause."
            )
    return "No manhole code ran before it, so the file was altered or this is a bug in Zappy."


class _Rerun:
    """A fresh game that is given a replay's inputs, frame by frame. Raises `Difference`."""

    def __init__(self, replay: Replay, rules: Rules) -> None:
        self.count = 0
        self.digest = Digest()
        self._replay = replay
        self._game = Game(replay.header.settings, rules)
        self._simulated: deque[ev.Event] = deque()

    def follow(self, frame: Frame) -> None:
        if frame.kind == Kind.EVENTS:
            events = self._replay.read(frame)
            for event in events:
                if event.time > frame.time:
                    raise Difference(frame.time, event, "nothing so late")
                self._expect(event)
            self.count += len(events)
            self.digest.observe(events)
        elif frame.kind in (Kind.SNAPSHOT, Kind.TIME, Kind.RESULT):
            self._game.advance(frame.time)
            if extra := [*self._simulated, *self._game.take_events()]:
                raise Difference(extra[0].time, "nothing more", extra[0])
            if frame.kind == Kind.SNAPSHOT:
                self._compare(frame.time, self._replay.snapshot(frame))
            elif frame.kind == Kind.RESULT:
                self._compare_result(frame.time, self._replay.read(frame))

    def _compare_result(self, time: int, result: Result) -> None:
        game = self._game
        recorded = (result.winner, result.units, [(team.name, team.level) for team in result.teams])
        levels = [(team.name, team.best_level) for team in game.teams.values()]
        if recorded != (simulated := (game.view.winner, game.units, levels)):
            raise Difference(time, f"the result {recorded}", simulated)

    def _expect(self, recorded: ev.Event) -> None:
        if not self._simulated:
            match recorded:
                case ev.Submit(command=Command(Verb.TAKE | Verb.SET, resource=None, flaw=None)):
                    raise Difference(recorded.time, recorded, "no client can send that")
                case _ if isinstance(recorded, ev.Input):
                    try:
                        self._game.apply(recorded)
                    except ActionError as error:
                        raise Difference(recorded.time, recorded, f"refused: {error}") from None
                case _:
                    self._game.advance_a_slice(recorded.time)
            self._simulated += self._game.take_events()
        simulated = self._simulated.popleft() if self._simulated else "nothing"
        if simulated != recorded:
            raise Difference(recorded.time, recorded, simulated)

    def _compare(self, time: int, recorded: Picture) -> None:
        simulated = snapshot_of(self._game.view)
        for name in Picture.__struct_fields__:
            if getattr(recorded, name) != getattr(simulated, name):
                raise Difference(time, f"a snapshot's {name}", f"other {name}")
