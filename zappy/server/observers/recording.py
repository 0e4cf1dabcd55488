"""Writes each game's replay and result. No failure of the disk stops a game."""

import json
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

import msgspec
from twisted.internet.interfaces import IDelayedCall, IReactorTime
from twisted.logger import Logger

from zappy.base.errors import UserError
from zappy.game.events import Event
from zappy.replay.format import DEFAULT_MAX_MIB, SNAPSHOT_TICKS, Note
from zappy.replay.result import Result
from zappy.replay.writer import ReplayWriter
from zappy.session.session import Observer, Session

FLUSH_SECONDS = 0.5

_TEAMS_IN_A_NAME = 120

_log = Logger("zappy.replay")


def path_for_game(path: Path, game: int) -> Path:
    """`a.zr` for the first game, then `a-2.zr`, or the next number that is free."""
    if game == 1 and not path.exists():
        return path
    numbered = (path.with_name(f"{path.stem}-{n}{path.suffix}") for n in count(max(game, 2)))
    return next(each for each in numbered if not each.exists())


class ResultFile(Observer):
    """Writes each game's result, as JSON."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._games = 0

    def ended(self, result: Result) -> None:
        self._games += 1
        try:
            with path_for_game(self._path, self._games).open("x") as file:
                file.write(json.dumps(msgspec.to_builtins(result), indent=2) + "\n")
        except OSError as error:
            why = error.strerror
            _log.error("Cannot write the result to {path}: {why}", path=self._path, why=why)


class Recorder(Observer):
    """Writes each game's replay. Subscribing raises `UserError` if the first cannot be begun."""

    def __init__(
        self, path: Path, dialect: str, reactor: IReactorTime, max_mib: int = DEFAULT_MAX_MIB
    ) -> None:
        #: Whether the latest replay stopped at its limit; or else the failure that stopped it.
        self.reached_limit = False
        self.failure: str | None = None
        self._max_mib = max_mib
        self._first_path = self._path = path
        self._dialect = dialect
        self._reactor = reactor
        self._games = 0
        self._writer: ReplayWriter | None = None
        self._flush_timer: IDelayedCall | None = None

    def began(self, session: Session) -> None:
        self._games += 1
        self.reached_limit, self.failure = False, None
        self._world = session.view
        self.wake_at = SNAPSHOT_TICKS
        try:
            self._path = self._next_path()
            self._writer = ReplayWriter(
                self._path, session.view, session.results.clock, self._dialect, self._max_mib
            )
        except OSError as error:
            if self._games == 1:
                raise UserError(f"cannot record to {self._path}: {error.strerror}") from None
            self._give_up(error)

    def _next_path(self) -> Path:
        return path_for_game(self._first_path, self._games)

    def events(self, events: Sequence[Event]) -> None:
        if events:
            self._write(ReplayWriter.observe, events)
        elif self._writer is not None:
            self._write(ReplayWriter.snapshot)
            self.wake_at = self._world.now + SNAPSHOT_TICKS
        if self._flush_timer is None and self._writer is not None:
            self._flush_timer = self._reactor.callLater(FLUSH_SECONDS, self._flush)

    def note(self, note: Note) -> None:
        self._write(ReplayWriter.note, note)

    def _flush(self) -> None:
        self._flush_timer = None
        self._write(ReplayWriter.flush)

    def ended(self, result: Result) -> None:
        self._write(ReplayWriter.finish, result)
        if self._writer is not None:
            _log.info("The replay is in {path}", path=self._path)
        self._close()

    def _write(self, work: Callable[..., None], *arguments: object) -> None:
        try:
            if self._writer is not None:
                work(self._writer, *arguments)
        except Exception as error:
            self._give_up(error)
        if self._writer is not None and self._writer.is_full:
            self.reached_limit = True
            _log.warn(
                "{path} has reached its limit of {most} MiB (max_record). The game goes on",
                path=self._path,
                most=self._max_mib,
            )
            self._close()

    def _give_up(self, error: Exception) -> None:
        self.failure = getattr(error, "strerror", None) or repr(error)
        _log.error(
            "Recording to {path} has stopped, and the game goes on: {why}",
            path=self._path,
            why=self.failure,
        )
        self._close()

    def _close(self) -> None:
        if self._flush_timer is not None:
            self._flush_timer.cancel()
            self._flush_timer = None
        if self._writer is not None:
            with suppress(OSError):
                self._writer.close()
            self._writer = None


class FolderRecorder(Recorder):
    """Keeps a replay of each game that somebody joined, named after its time and its teams."""

    def _next_path(self) -> Path:
        folder = self._first_path
        folder.mkdir(parents=True, exist_ok=True)
        teams = "-vs-".join(re.sub(r"\W+", "_", team) for team in self._world.team_names)
        # The limit of a file's name is in bytes, and its encoding need not be UTF-8.
        encoding = sys.getfilesystemencoding()
        teams = teams.encode(encoding, "ignore")[:_TEAMS_IN_A_NAME].decode(encoding, "ignore")
        return path_for_game(folder / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{teams}.zr", 1)

    def ended(self, result: Result) -> None:
        if self._writer is None or any(team.joined for team in result.teams):
            super().ended(result)
        else:
            self._close()
            with suppress(OSError):
                self._path.unlink()
