"""Keeps an episode's inputs, from which its replay is made only when somebody asks for it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from zappy.game import events as ev
from zappy.game.settings import GameSettings
from zappy.replay.format import ENCODER, SNAPSHOT_TICKS
from zappy.replay.result import Result
from zappy.replay.writer import ReplayWriter
from zappy.session.session import Observer, Session

_DECODER = msgspec.msgpack.Decoder(list[ev.Input])


class InputLog:
    def __init__(self) -> None:
        #: Append here. Older inputs are kept encoded, so that a copy need not visit each one.
        self.recent: list[ev.Input] = []
        self._chunks: list[bytes] = []

    def __getstate__(self) -> dict[str, object]:
        if self.recent:
            self._chunks.append(ENCODER.encode(self.recent))
            self.recent.clear()
        return self.__dict__

    def __iter__(self) -> Iterator[ev.Input]:
        for chunk in self._chunks:
            yield from _DECODER.decode(chunk)
        yield from self.recent


class _Recorder(Observer):
    def __init__(self, path: Path) -> None:
        self._path = path

    def began(self, session: Session) -> None:
        self._world = world = session.view
        self.writer = ReplayWriter(self._path, world, session.results.clock, world.rules.dialect)
        self.wake_at = SNAPSHOT_TICKS

    def events(self, events: Sequence[ev.Event]) -> None:
        if events:
            self.writer.observe(events)
        else:
            self.writer.snapshot()
            self.wake_at = self._world.now + SNAPSHOT_TICKS

    def ended(self, result: Result) -> None:
        self.writer.finish(result)


def write_replay(path: Path, settings: GameSettings, inputs: InputLog, until: int) -> None:
    """Play the inputs again, up to a tick, into a new file. Raises `OSError`."""
    session = Session(settings, with_digest=True, sends_lines=False)
    session.subscribe(recorder := _Recorder(path))
    try:
        for entry in inputs:
            session.advance(entry.time)
            session.game.apply(entry)
        session.advance(until)
        session.finish()
    finally:
        recorder.writer.close()
