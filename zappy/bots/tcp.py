"""Plays a team over TCP: one process, and a connection and a brain for each player.

It needs only the standard library, so that a bot starts quickly and can be packed.
"""

import os
import selectors
import socket
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import NamedTuple, TypeVar

from zappy.base.errors import UserError
from zappy.bots.kit.brain import MAX_CONNECTIONS, Brain, Seeds
from zappy.bots.kit.outgoing import LEAST_GAP_SECONDS, Outgoing
from zappy.bots.kit.player import Strategy
from zappy.bots.kit.quirks import Quirks, ServerError
from zappy.bots.output import OutputMarker
from zappy.game.rules.sets import Rules
from zappy.wire.dialects import REST_VARIABLE, Dialect

T = TypeVar("T")

_READ_BYTES = 65536
_TICK_SECONDS = 0.1


class PlayerExit(NamedTuple):
    """How one player left the game."""

    level: int
    #: Whether its bot raised an exception, or the server could not be played on.
    failed: bool
    #: Whether the server ended the connection without telling the player that it was dead.
    cut_off: bool


@dataclass(eq=False)
class _Seat:
    connection: socket.socket
    port: int
    brain: Brain
    output: Outgoing


@dataclass(eq=False)
class Team:
    """Plays all of a team's players in one process, each on its own connection."""

    #: Returns a blocking socket, or raises `UserError`.
    connect: Callable[[], socket.socket]
    strategy: Strategy
    name: str
    dialect: Dialect | None
    rules: Rules | None
    marks: OutputMarker | None
    seed: int | str

    def __post_init__(self) -> None:
        self.exits: list[PlayerExit] = []
        self.quirks = Quirks()
        #: What a bot's `call_teammate` does when a slot is free.
        self.call_teammate: Callable[[], None] = self._add_player
        self._seeds = Seeds(self.seed)
        # A match's server is near and loses no reply, so no thread or timer need slow its game.
        self._is_in_match = REST_VARIABLE in os.environ
        self._live = 0
        self._seats: list[_Seat] = []
        self._dialled: SimpleQueue[socket.socket | UserError] = SimpleQueue()
        #: Seconds spent waiting for the server. A bot's own slowness is not held against it.
        self._waited = 0.0
        self._next_tick = 0.0

    def play(self) -> None:
        """Return when the last player is gone. Raises `UserError` if the first cannot join."""
        wakeup, self._wakeup_writer = socket.socketpair()
        with wakeup, self._wakeup_writer, selectors.DefaultSelector() as self._selector:
            self._selector.register(wakeup, selectors.EVENT_READ)
            self._live = 1
            self._seat(self.connect())
            while self._live:
                began = time.monotonic()
                ready = self._selector.select(self._longest_wait())
                self._waited += min(time.monotonic() - began, _TICK_SECONDS)
                for key, _ in ready:
                    if key.data is not None:
                        self._read(key.data)
                    elif wakeup.recv(1):
                        self._seat(self._dialled.get())
                if not self._is_in_match:
                    self._keep_time()

    def _add_player(self) -> None:
        if self._live >= MAX_CONNECTIONS:
            return
        self._live += 1
        if self._is_in_match:
            self._dial()
        else:
            # The others must play on while a distant server answers.
            threading.Thread(target=self._dial, daemon=True).start()

    def _dial(self) -> None:
        try:
            self._dialled.put(self.connect())
        except UserError as error:
            self._dialled.put(error)
        self._wakeup_writer.send(b"!")

    def _seat(self, connection: socket.socket | UserError) -> None:
        if isinstance(connection, UserError):
            self._could_not_join(connection)
            return
        # A match's server reads every line, so none is held back for it.
        output = Outgoing(Quirks() if self._is_in_match else self.quirks)
        bot = (self.strategy, self.name, self._seeds)
        server = (self.dialect, self.rules, self.quirks)
        brain = Brain(*bot, output.write, self.call_teammate, *server)
        brain.says_rests = self._is_in_match
        self._seats.append(_Seat(connection, connection.getsockname()[1], brain, output))
        self._selector.register(connection, selectors.EVENT_READ, self._seats[-1])

    def _longest_wait(self) -> float | None:
        if self._is_in_match:
            return None
        return LEAST_GAP_SECONDS / 2 if self.quirks.remedies.lines_apart else _TICK_SECONDS

    def _keep_time(self) -> None:
        if self.quirks.remedies.lines_apart:
            for seat in self._seats:
                self._send(seat)
        if self._waited >= self._next_tick:
            self._next_tick = self._waited + _TICK_SECONDS / 2
            for seat in self._seats.copy():
                self._step(seat, seat.brain.tick, self._waited)

    def _read(self, seat: _Seat) -> None:
        data, why = b"", "the server closed it"
        try:
            data = seat.connection.recv(_READ_BYTES)
        except OSError as error:
            why = error.strerror or str(error)
        if data:
            self._step(seat, seat.brain.feed, data)
        elif seat.brain.player is None:
            self._leave(seat, seat.brain.why_not_joined(why))
        else:
            self._leave(seat, cut_off=True)

    def _step(self, seat: _Seat, step: Callable[[T], None], argument: T) -> None:
        """Call `feed` or `tick` of a brain, and send the commands that its bot then queues."""
        if self.marks is not None:
            self.marks.begin(seat.port)
        try:
            step(argument)
        except Exception as error:
            self._leave(seat, error)
            return
        if self.marks is not None:
            self.marks.end()
        self._send(seat)
        if seat.brain.finished:
            self._leave(seat)

    def _send(self, seat: _Seat) -> None:
        if data := seat.output.take(time.monotonic):
            # If the server is gone, the next read says so.
            with suppress(OSError):
                seat.connection.sendall(data)

    def _leave(self, seat: _Seat, failure: Exception | None = None, cut_off: bool = False) -> None:
        player = seat.brain.player
        if self.marks is not None:
            self.marks.begin(seat.port)
        try:
            seat.brain.disconnected()
        except Exception as error:
            failure = failure or error
        if player is not None and isinstance(failure, ServerError):
            self.quirks.note_fault("unplayable", f"a player gave up: {failure}")
        elif player is not None and failure is not None:
            traceback.print_exception(failure)
        if self.marks is not None:
            self.marks.end(has_left=True)
        self._seats.remove(seat)
        self._selector.unregister(seat.connection)
        seat.connection.close()
        if player is None:
            assert failure is not None
            self._could_not_join(failure)
        else:
            self._live -= 1
            self.exits.append(PlayerExit(player.level, failure is not None, cut_off))

    def _could_not_join(self, error: Exception) -> None:
        # A teammate may lose its slot to another client; the team plays on.
        self._live -= 1
        if not (self._live or self.exits):
            raise error
