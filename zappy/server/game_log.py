"""The game's story in the server's log."""

from collections.abc import Sequence

from twisted.logger import Logger
from zope.interface import implementer

from zappy.game import events as ev
from zappy.game.commands import Reason
from zappy.game.narration import EXPLANATIONS, narrate
from zappy.game.units import TICKS_PER_UNIT
from zappy.server.interfaces import IGameObserver

_NOTED = frozenset({ev.GameOver, ev.Refused})

_log = Logger("zappy.game")


@implementer(IGameObserver)
class GameLog:
    """Logs the result and the limit on eggs; when verbose, every refusal, ritual and death."""

    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._eggs_ran_out = False

    def observe(self, events: Sequence[ev.Event]) -> None:
        for event in events if self._verbose else [e for e in events if type(e) in _NOTED]:
            if self._verbose or type(event) is ev.GameOver:
                if story := narrate(event):
                    unit = event.time // TICKS_PER_UNIT
                    _log.info("[unit {unit}] {story}", unit=unit, story=story)
            elif type(event) is ev.Refused and event.reason is Reason.TOO_MANY_EGGS:
                self._warn_of_eggs()

    def _warn_of_eggs(self) -> None:
        if not self._eggs_ran_out:
            self._eggs_ran_out = True
            _log.warn("Fork gets ko while {why}", why=EXPLANATIONS[Reason.TOO_MANY_EGGS])
