"""Writes a game's replay: while it is played, or afterwards from its inputs."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from zappy.game.events import Event, Input
from zappy.game.view import GameView
from zappy.replay.format import ENCODER, SNAPSHOT_TICKS, Kind, MatchCommand, Note
from zappy.replay.result import Result
from zappy.replay.writer import ReplayWriter
from zappy.session.session import Observer, Session

_INPUTS_DECODER = msgspec.msgpack.Decoder(list[Input])


class Recorder(Observer):
    """Writes the replay of a game that it follows from the start, into a file that must be new.

    A failure stops the recording and not the game, so look at `error` afterwards.
    """

    def __init__(self, path: Path, dialect: str, max_mib: int = 0) -> None:
        """The recording stops when the file has `max_mib` MiB, unless that is 0."""
        self.path = path
        self.max_mib = max_mib
        #: The bots' own names, by their teams', and the command that plays the game again. Both
        #: are stored when a game begins.
        self.names: Mapping[str, str] = {}
        self.again: MatchCommand | None = None
        self.reached_limit = False
        self.error: Exception | None = None
        self._dialect = dialect
        self._writer: ReplayWriter | None = None

    @property
    def failure(self) -> str | None:
        """`error` in words."""
        return getattr(self.error, "strerror", None) or repr(self.error) if self.error else None

    def began(self, session: Session) -> None:
        self.reached_limit, self.error = False, None
        self._game, clock = session.view, session.clock
        try:
            self._writer = ReplayWriter(
                self.path, self._game, clock, self._dialect, self.max_mib, self.names, self.again
            )
            self.wake_at = SNAPSHOT_TICKS
        except OSError as error:
            self.error = error

    def events(self, events: Sequence[Event]) -> None:
        self._write(ReplayWriter.observe, events)

    def woken(self) -> None:
        self.wake_at = self._game.now + SNAPSHOT_TICKS
        self._write(ReplayWriter.snapshot)

    def note(self, note: Note) -> None:
        self._write(ReplayWriter.add, Kind.NOTE, note)

    def flush(self) -> None:
        self._write(ReplayWriter.flush)

    def ended(self, result: Result) -> None:
        self._write(ReplayWriter.add, Kind.RESULT, result)
        # Closing can fail too, as on a network's disk.
        self._write(ReplayWriter.close)
        if self._writer is not None:
            self.close()

    def close(self) -> None:
        """Stop recording: the game has ended, or `error` or `reached_limit` says why."""
        writer, self._writer, self.wake_at = self._writer, None, math.inf
        if writer is not None:
            with suppress(OSError):
                writer.close()

    def _write(self, work: Callable[..., None], *arguments: object) -> None:
        if self._writer is not None:
            try:
                work(self._writer, *arguments)
            # Not only the disk's: after any failure the replay would have a hole.
            except Exception as error:
                self.error = error
            self.reached_limit = self._writer.is_full
            if self.error or self.reached_limit:
                self.close()


class InputLog:
    """A game's inputs, from which `write_replay` can make its replay when somebody asks for it.

    That spares all other games the cost of recording.
    """

    def __init__(self) -> None:
        #: Append here. Older inputs are kept encoded, so that a copy need not visit each one.
        self.recent: list[Input] = []
        self._chunks: list[bytes] = []

    def __getstate__(self) -> dict[str, object]:
        if self.recent:
            self._chunks.append(ENCODER.encode(self.recent))
            self.recent.clear()
        return self.__dict__

    def __iter__(self) -> Iterator[Input]:
        for chunk in self._chunks:
            yield from _INPUTS_DECODER.decode(chunk)
        yield from self.recent


def write_replay(path: Path, game: GameView, inputs: Iterable[Input], dialect: str) -> None:
    """Play a game's inputs again up to its present, into a new file. Raises `OSError`."""
    session = Session(game.settings, with_digest=True, sends_lines=False)
    session.subscribe(recorder := Recorder(path, dialect))
    if recorder.error is None:
        session.repeat(inputs, game.now)
        session.finish()
    if recorder.error is not None:
        raise recorder.error
