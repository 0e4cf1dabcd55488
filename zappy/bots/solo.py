"""Plays a team with one player a process. Each is forked from a parent that only counts them."""

import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from zappy.base.errors import UserError
from zappy.bots.kit.brain import MAX_CONNECTIONS
from zappy.bots.kit.quirks import Quirks
from zappy.bots.tcp import PlayerExit, Team

_CALL, _LEFT, _ODD, _REFUSED = "call", "left", "odd", "refused"


class SoloTeam:
    """Plays a team with a child process for each player, and gathers how each one left."""

    def __init__(self, make_team: Callable[[str], Team]) -> None:
        """`make_team` takes a seed."""
        self.exits: list[PlayerExit] = []
        self._make_team = make_team
        # Children inherit it, so a later one knows the faults that an earlier one met.
        self._quirks = Quirks()
        # Not at the top, where it would slow the start of every bot.
        import multiprocessing.connection

        self._wait = multiprocessing.connection.wait
        self._context = multiprocessing.get_context("fork")
        self._children: dict[Any, Any] = {}

    def play(self) -> None:
        """Return when the last player is gone. Raises `UserError` if the first cannot join."""
        # Only an orderly exit takes the children along.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        self._start()
        while self._children:
            for pipe in self._wait(list(self._children)):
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
        elif kind == _REFUSED and len(self._children) == 1 and not self.exits:
            raise UserError(detail)
        elif kind == _LEFT:
            self.exits.append(detail)
        elif kind == _ODD:
            fault, text, self._quirks.remedies = detail
            self._quirks.report(fault, text)

    def _play_one(self, parent: Any) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        team = self._make_team(os.urandom(8).hex())
        team.call_teammate = lambda: parent.send((_CALL, None))
        team.quirks = quirks = self._quirks
        quirks.tell = lambda fault, text: parent.send((_ODD, (fault, text, quirks.remedies)))
        try:
            team.play()
        except UserError as error:
            parent.send((_REFUSED, str(error)))
        else:
            parent.send((_LEFT, team.exits[0]))
