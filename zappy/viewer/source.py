"""Where a viewer's game comes from: this server, or a replay."""

import math
from collections.abc import Sequence

from zope.interface import Attribute, Interface, implementer

from zappy.game.actions import SetFrequency
from zappy.game.events import Event
from zappy.game.rules import RULES, STANDARD
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.reader import Replay
from zappy.server.console.inspection import state_of
from zappy.server.host import GameServer
from zappy.server.interfaces import IGameObserver
from zappy.viewer.chronicle import Chronicle

_REPLAY_BATCH = 200
_SAMPLE_TICKS = 20 * TICKS_PER_UNIT


class ISource(Interface):
    chronicle = Attribute("The latest game's `Chronicle`, or None before the first.")
    can_set_speed = Attribute("Whether a viewer may call `set_frequency`.")

    def poll() -> tuple[str, str]:
        """Bring the chronicle up to date. Return the state, and a sentence about it or "".

        The states are waiting, running, paused, over, disconnected and replay.
        """

    def set_frequency(frequency: int) -> None:
        """Change the speed of the game itself."""


@implementer(ISource, IGameObserver)
class LiveSource:
    # Events are gathered and converted in bulk, which is several times cheaper.
    _GATHERED = 500

    def __init__(self, server: GameServer) -> None:
        self.can_set_speed = not server.settings.gui_read_only
        self._server = server
        server.observers.append(self)
        server.on_new_game.append(self._begin)
        self._begin()

    def _begin(self) -> None:
        game = self._server.game
        title = f"{game.settings.rules} rules, seed {game.settings.seed}"
        self.chronicle = Chronicle(game.world, game.world.rules, title)
        self._events: list[Event] = []

    def observe(self, events: Sequence[Event]) -> None:
        self._events += events
        if (
            len(self._events) > self._GATHERED
            or self._server.game.now > self.chronicle.now + _SAMPLE_TICKS
        ):
            self._hand_over()

    def _hand_over(self) -> None:
        # With events still unpublished, the world would be ahead of what the chronicle is told.
        if not self._server.game.world.events:
            events, self._events = self._events, []
            self.chronicle.add(events, self._server.game.now)

    def poll(self) -> tuple[str, str]:
        self._hand_over()
        return state_of(self._server), ""

    def set_frequency(self, frequency: int) -> None:
        self._server.clock.operate(SetFrequency(frequency))


@implementer(ISource)
class ReplaySource:
    can_set_speed = False

    def __init__(self, replay: Replay) -> None:
        """Raises `ReplayError`."""
        settings = replay.header.settings
        picture = replay.opening()
        title = f"{replay.path.name}: {settings.rules} rules, seed {settings.seed}"
        self.chronicle = Chronicle(picture, RULES.get(settings.rules, STANDARD), title, math.inf)
        batch: list[Event] = []
        for event in replay.events(picture):
            batch.append(event)
            if len(batch) == _REPLAY_BATCH or event.time > self.chronicle.now + _SAMPLE_TICKS:
                self.chronicle.add(batch, event.time)
                batch = []
        self.chronicle.add(batch, replay.duration)
        self.chronicle.close_segment()
        self._note = "" if replay.result else "This recording was cut short."

    def poll(self) -> tuple[str, str]:
        return "replay", self._note

    def set_frequency(self, frequency: int) -> None:
        """A replay's speed is the tab's own affair."""
