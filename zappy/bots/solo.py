"""Plays a team with one player a process. Each is forked from a parent that only counts them."""

import multiprocessing
import secrets
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from typing import Any

from zappy.bots.brain import MAX_CONNECTIONS, Brain, ServerError
from zappy.bots.player import Strategy
from zappy.bots.seeds import Seeds
from zappy.net.errors import UserError
from zappy.wire.dialects import Dialect

_CALL, _LEFT, _CRASHED, _REFUSED = "call", "left", "crashed", "refused"


class SoloTeam:
    def __init__(
        self,
        connect: Callable[[], socket.socket],
        strategy: Strategy,
        name: str,
        dialect: Dialect | None,
    ) -> None:
        #: The level at which each player left.
        self.levels: list[int] = []
        self.crashes = 0
        self._connect = connect
        self._strategy = strategy
        self._name = name
        self._dialect = dialect
        self._context = multiprocessing.get_context("fork")
        self._children: dict[Any, Any] = {}

    def play(self) -> None:
        """Return when the last player is gone. Raises `UserError` if the first cannot join."""
        # Only an orderly exit takes the children along.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        self._start()
        while self._children:
            for pipe in wait(list(self._children)):
                self._hear(pipe)

    def _start(self) -> None:
        if len(self._children) < MAX_CONNECTIONS:
            reader, writer = self._context.Pipe(duplex=False)
            child = self._context.Process(target=self._play_one, args=(writer,), daemon=True)
            child.start()
            writer.close()
            self._children[reader] = child

    def _hear(self, pipe: Any) -> None:
        try:
            kind, detail = pipe.recv()
        except EOFError:
            self._children.pop(pipe).join()
            pipe.close()
            return
        if kind == _CALL:
            self._start()
        elif kind == _REFUSED and len(self._children) == 1 and not self.levels:
            raise UserError(detail)
        elif kind in (_LEFT, _CRASHED):
            self.levels.append(detail)
            self.crashes += kind == _CRASHED

    def _play_one(self, parent: Connection) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        output = bytearray()
        seeds = Seeds(secrets.token_hex(8))
        brain = Brain(
            self._strategy,
            self._name,
            seeds,
            output.extend,
            lambda: parent.send((_CALL, None)),
            self._dialect,
        )
        ending, why = _LEFT, "the connection ended before the player had joined"
        try:
            with self._connect() as connection:
                while not brain.finished and (data := _exchange(connection, output)):
                    brain.feed(data)
            brain.disconnected()
        except (ServerError, UserError) as error:
            why = str(error)
        except Exception:
            traceback.print_exc()
            ending = _CRASHED
        parent.send((_REFUSED, why) if brain.player is None else (ending, brain.player.level))


def _exchange(connection: socket.socket, output: bytearray) -> bytes:
    """Send what is waiting, and return what comes; nothing once the server is gone."""
    try:
        connection.sendall(output)
        output.clear()
        return connection.recv(65536)
    except OSError:
        return b""
