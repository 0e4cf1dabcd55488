"""The game's story in the server's log."""

from collections.abc import Sequence

from twisted.logger import Logger

from zappy.game import events as ev
from zappy.game.commands import Reason
from zappy.game.narration import EXPLANATIONS, narrate
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.result import Result, describe_result
from zappy.session.session import Observer, Session

_log = Logger("zappy.game")


class GameLog(Observer):
    """Logs the result and the limit on eggs; when verbose, every refusal, ritual and death."""

    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose

    def began(self, session: Session) -> None:
        self._world = session.view
        self._eggs_ran_out = False

    def ended(self, result: Result) -> None:
        if any(team.joined for team in result.teams):
            for line in describe_result(result):
                _log.info("{line}", line=line)

    def events(self, events: Sequence[ev.Event]) -> None:
        world = self._world
        if not self._verbose:
            # Asking the world spares a busy server a look at every event.
            events = [e for e in events if type(e) is ev.GameOver] if world.winner else ()
        for event in events:
            if story := narrate(event):
                _log.info("[unit {unit}] {story}", unit=event.time // TICKS_PER_UNIT, story=story)
        if world.egg_refused and not self._eggs_ran_out:
            self._eggs_ran_out = True
            _log.warn("Fork gets ko while {why}", why=EXPLANATIONS[Reason.TOO_MANY_EGGS])
