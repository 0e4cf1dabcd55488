"""Finds the process that plays each player of a team, and so the terminal that it prints to."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from zappy.programs.supervision.output import Terminal
from zappy.programs.supervision.supervised import Supervised
from zappy.server.ai import AIProtocol
from zappy.server.clocks.links import Link
from zappy.server.host import GameHost


class Connection(NamedTuple):
    """The bot's end of a player's connection."""

    port: int
    #: None if it could not be found.
    process: int | None


class PlayerProcesses:
    """One team's connections, by player."""

    def __init__(self, server: GameHost, team: str, processes: Supervised) -> None:
        self._server = server
        self._team = team
        self._processes = processes
        self._known: dict[int, Connection] = {}

    def current(self) -> dict[int, Connection]:
        """Return the connections that the team has now, and note each newcomer at its terminal."""
        transports = dict(self._transports())
        self._known = {n: each for n, each in self._known.items() if n in transports}
        for player in sorted(transports.keys() - self._known.keys()):
            port = (transport := transports[player]).getPeer().port
            process = transport.process if isinstance(transport, Link) else self._holder_of(port)
            self._known[player] = Connection(port, process)
            if process and (terminal := self._processes.output.terminal_of(process)):
                self._seat(player, terminal)
        return self._known

    def _seat(self, player: int, terminal: Terminal) -> None:
        # What it has printed so far may be an earlier player's.
        terminal.read()
        terminal.players = [*(n for n in terminal.players if n in self._known), player]

    def _transports(self) -> Iterator[tuple[int, Any]]:
        players = self._server.view.teams[self._team].players
        for client in (each.receiver for each in self._server.pool.channels if each.is_open):
            if isinstance(client, AIProtocol) and client.player in players:
                assert client.player is not None
                yield client.player, client.transport

    def _holder_of(self, port: int) -> int | None:
        import psutil

        with suppress(psutil.Error):
            family = psutil.Process(self._processes.pid).children(recursive=True)
            taken = {each.process for each in self._known.values()}
            # A child inherits its parent's socket, but as a rule has a player of its own.
            for process in sorted(family, key=lambda each: (each.pid in taken, each.pid)):
                with suppress(psutil.Error):
                    if any(each.laddr.port == port for each in process.net_connections("tcp")):
                        return process.pid
        return None
