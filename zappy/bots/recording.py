"""Writes the replay of a game that is played without sockets."""

from collections.abc import Sequence
from pathlib import Path

from zappy.base.files import writing
from zappy.game.events import Event
from zappy.replay.format import SNAPSHOT_TICKS
from zappy.replay.result import Result
from zappy.replay.writer import ReplayWriter
from zappy.session.session import Observer, Session


class Recording(Observer):
    """Subscribe it at the game's start. A failure of the disk raises `UserError` from the game."""

    def __init__(self, path: Path, dialect: str) -> None:
        self._path = path
        self._dialect = dialect

    def began(self, session: Session) -> None:
        self._world = session.view
        self.wake_at = SNAPSHOT_TICKS
        with writing(self._path):
            clock = session.results.clock
            self._writer = ReplayWriter(self._path, session.view, clock, self._dialect)

    def events(self, events: Sequence[Event]) -> None:
        with writing(self._path):
            if events:
                self._writer.observe(events)
            else:
                self._writer.snapshot()
                self.wake_at = self._world.now + SNAPSHOT_TICKS

    def ended(self, result: Result) -> None:
        self.wake_at = Observer.wake_at
        with writing(self._path):
            self._writer.finish(result)
