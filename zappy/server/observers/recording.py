"""Writes each game's replay and result. No failure of the disk stops a game."""

import json
import re
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

import msgspec
from twisted.internet.interfaces import IReactorTime
from twisted.logger import Logger

from zappy.base.errors import UserError
from zappy.base.files import numbered
from zappy.game.events import Event
from zappy.game.view import GameView
from zappy.net.timer import Timer
from zappy.replay.result import Result
from zappy.session.recording import Recorder
from zappy.session.session import Observer, Session

FLUSH_SECONDS = 0.5

_TEAMS_IN_A_NAME = 120

_log = Logger("zappy.replay")


def path_for_game(path: Path, game: int) -> Path:
    """Return `a.zr` for the first game, then `a-2.zr`, or the next number that is free."""
    if game == 1 and not path.exists():
        return path
    return next(each for n in count(max(game, 2)) if not (each := numbered(path, n)).exists())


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


class ServerRecorder(Recorder):
    """Records each of a server's games, keeps the file nearly up to date, and logs how that went.

    Subscribing raises `UserError` if the first replay cannot be begun.
    """

    def __init__(self, path: Path, dialect: str, reactor: IReactorTime, max_mib: int = 0) -> None:
        super().__init__(path, dialect, max_mib)
        self._given_path = path
        self._games = 0
        self._flush_timer = Timer(reactor)

    def began(self, session: Session) -> None:
        self._games += 1
        try:
            self.path = self._next_path(session.view)
            super().began(session)
        except OSError as error:
            self.error = error
        if self.error and self._games == 1:
            raise UserError(f"cannot record to {self.path}: {self.failure}")
        if self.error:
            self.close()

    def _next_path(self, game: GameView) -> Path:
        return path_for_game(self._given_path, self._games)

    def events(self, events: Sequence[Event]) -> None:
        super().events(events)
        if not self._flush_timer.pending and self._writer is not None:
            self._flush_timer.start(FLUSH_SECONDS, self.flush)

    def close(self) -> None:
        super().close()
        self._flush_timer.cancel()
        if self.error:
            text = "Recording to {path} has stopped, and the game goes on: {why}"
            _log.error(text, path=self.path, why=self.failure)
        elif self.reached_limit:
            text = "{path} has reached its limit of {most} MiB (max_record). The game goes on"
            _log.warn(text, path=self.path, most=self.max_mib)
        elif self.path.exists():
            _log.info("The replay is in {path}", path=self.path)


class FolderRecorder(ServerRecorder):
    """Keeps a replay of each game that somebody joined, named after its time and its teams."""

    def _next_path(self, game: GameView) -> Path:
        folder = self._given_path
        folder.mkdir(parents=True, exist_ok=True)
        teams = "-vs-".join(re.sub(r"\W+", "_", team) for team in game.team_names)
        # The limit of a file's name is in bytes, and its encoding need not be UTF-8.
        encoding = sys.getfilesystemencoding()
        teams = teams.encode(encoding, "ignore")[:_TEAMS_IN_A_NAME].decode(encoding, "ignore")
        return path_for_game(folder / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{teams}.zr", 1)

    def ended(self, result: Result) -> None:
        if self._writer is not None and not any(team.joined for team in result.teams):
            with suppress(OSError):
                self.path.unlink()
        super().ended(result)
