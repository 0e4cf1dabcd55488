"""Writes each game's replay and result. No failure of the disk stops a game."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

import msgspec
from twisted.internet.interfaces import IDelayedCall
from twisted.logger import Logger
from zope.interface import implementer

from zappy.game.events import Event
from zappy.net.errors import UserError
from zappy.replay.layout import MANHOLE_USED, SNAPSHOT_TICKS
from zappy.replay.result import Result
from zappy.replay.writer import ReplayWriter
from zappy.server.host import GameServer
from zappy.server.interfaces import IGameObserver

FLUSH_SECONDS = 0.5

_log = Logger("zappy.replay")


def path_for_game(path: Path, game: int) -> Path:
    """`a.zr` for the first game, then `a-2.zr`, or the next number that is free."""
    if game == 1 and not path.exists():
        return path
    numbered = (path.with_name(f"{path.stem}-{n}{path.suffix}") for n in count(max(game, 2)))
    return next(each for each in numbered if not each.exists())


def write_result(server: GameServer, path: Path, result: Result) -> None:
    try:
        with path_for_game(path, server.games).open("x") as file:
            file.write(json.dumps(msgspec.to_builtins(result), indent=2) + "\n")
    except OSError as error:
        _log.error("Cannot write the result to {path}: {why}", path=path, why=error.strerror)


@implementer(IGameObserver)
class Recorder:
    def __init__(self, server: GameServer, path: Path) -> None:
        """Raises `UserError` if the first replay cannot be begun."""
        self._server = server
        self._first_path = self._path = path
        self._writer: ReplayWriter | None = None
        self._flush_timer: IDelayedCall | None = None
        try:
            self._open()
        except OSError as error:
            raise UserError(f"--record: cannot write {path}: {error.strerror}") from None
        server.observers.append(self)
        server.on_new_game.append(self._next_game)
        server.on_result.append(self._finish)

    def observe(self, events: Sequence[Event]) -> None:
        if self._writer is None:
            return
        try:
            self._writer.observe(events)
        except Exception as error:
            self._give_up(error)
            return
        if self._flush_timer is None:
            self._flush_timer = self._server.reactor.callLater(FLUSH_SECONDS, self._flush)

    def note_manhole(self) -> None:
        self._write(lambda writer: writer.note(MANHOLE_USED))

    def _open(self) -> None:
        server = self._server
        self._path = path_for_game(self._first_path, server.games)
        settings = server.settings
        self._writer = ReplayWriter(self._path, server.game, settings.clock, settings.dialect_name)
        server.session.at(SNAPSHOT_TICKS, self._snapshot)

    def _next_game(self) -> None:
        try:
            self._open()
        except OSError as error:
            self._give_up(error)

    def _snapshot(self) -> None:
        self._write(ReplayWriter.snapshot)
        self._server.session.at(self._server.game.now + SNAPSHOT_TICKS, self._snapshot)

    def _flush(self) -> None:
        self._flush_timer = None
        self._write(ReplayWriter.flush)

    def _finish(self, result: Result) -> None:
        self._write(partial(ReplayWriter.finish, result=result))
        if self._writer is not None:
            _log.info("The replay is in {path}", path=self._path)
        self._close()

    def _write(self, work: Callable[[ReplayWriter], None]) -> None:
        try:
            if self._writer is not None:
                work(self._writer)
        except Exception as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        _log.error(
            "Recording to {path} has stopped, and the game goes on: {why}",
            path=self._path,
            why=getattr(error, "strerror", None) or repr(error),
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
