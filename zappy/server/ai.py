"""The connection of an AI: one player."""

import socket
from collections.abc import Callable
from contextlib import suppress

from twisted.internet.interfaces import IAddress
from twisted.internet.protocol import ServerFactory

from zappy.base.text import quote
from zappy.game.commands import Command, Reason
from zappy.game.narration import EXPLANATIONS
from zappy.net.ports.endpoints import is_loopback
from zappy.net.timer import Timer
from zappy.server.clocks.settings import REAL_TIME
from zappy.server.gui import GUIFactory
from zappy.server.handshake import GreetingProtocol
from zappy.server.host import GameHost
from zappy.server.mistakes.tracker import ConnectionTracker
from zappy.wire.ai_commands import BLANKS, CommandReader
from zappy.wire.dialects import DIALECTS, GRAPHIC, REST


class AIProtocol(GreetingProtocol):
    """One AI's connection: it names a team, and then each line is a command for its player."""

    def __init__(self, factory: "AIFactory") -> None:
        super().__init__(factory.server, factory.dialect)
        self.player: int | None = None
        self.share = factory.team
        self._factory = factory
        self._is_timed = factory.server.settings.clock != REAL_TIME
        self._bytes_sent = len(self.dialect.greeting) + 1
        self._dismissed = self._misdirected = False
        # A restart gives the server another clock, on which this player's number is not ours.
        self._clock = factory.server.clock
        self._read = factory.reader.read
        self._commands: list[Command] = []
        #: Runs while all but the first line of the welcome is held back.
        self._pause = Timer(self._clock.timers)
        self._held_back = bytearray()
        self._pause_seconds = self.dialect.handshake_pause
        #: None unless the server looks for mistakes.
        self._tracker: ConnectionTracker | None = None

    def opened(self) -> None:
        self._factory.last_try = "connected, but never sent a team's name"
        team = self._factory.present_team
        self._tracker = self.server.mistakes.follow(self.dialect, team, self._ports())
        super().opened()

    def _ports(self) -> tuple[int, int] | None:
        """Return the client's port and ours, if the client is on this computer."""
        if self.transport is None or not is_loopback(self.channel.host or ""):
            return None
        return self.transport.getPeer().port, self.transport.getHost().port  # type: ignore[attr-defined]

    def _stop_following(self) -> None:
        if self._tracker is not None:
            self.server.mistakes.forget(self._tracker)
            self._tracker = None

    def dataReceived(self, data: bytes) -> None:
        if self._is_timed and not data.endswith(b"\n"):
            self._acknowledge_at_once()
        if self.server.started:
            self.channel.feed(data)
        if self._tracker is not None:
            self._tracker.received(data, self.channel.unfinished_line)
        if self.player is None and (name := self.channel.unfinished_line):
            self._factory.last_try = f"sent {quote(name)} with no newline after it"

    def _acknowledge_at_once(self) -> None:
        """Acknowledge what has come, or the client's system may hold the rest back for 40 ms."""
        with suppress(AttributeError, OSError):
            handle = self.transport.getHandle()  # type: ignore[union-attr]
            handle.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def line_received(self, line: bytes) -> None:
        if self.player is not None:
            self._commands.append(self._read(line))
            return
        name = line.strip(BLANKS)
        team = name.decode(errors="surrogateescape")
        self._factory.last_try = f"asked for the team {quote(name)}"
        if name == GRAPHIC and self._factory.guis is not None:
            self._stop_following()
            gui = self._factory.guis.buildProtocol(None)
            self.hand_over(gui)
            gui.line_received(line)
        elif name == GRAPHIC:
            self.refuse_name(name, "this port is for AIs")
        elif not self._factory.admits(team):
            # The operator's ports are the cause, so the log says it, but once a connection.
            self.refuse_name(name, "that team cannot be joined on this port", not self._misdirected)
            self._misdirected = True
            self._note_wrong_team(name)
        else:
            # What follows the name means commands or another name, as the answer decides.
            self.channel.hold()
            self.suspend_handshake()
            self._clock = self.server.clock
            self._clock.join(self, team)

    def _take_lines(self, lines: list[bytes]) -> None:
        self._submit(list(map(self._read, lines)))

    def _submit(self, commands: list[Command]) -> None:
        if self._is_timed and any(each.text.startswith(REST) for each in commands):
            rests = commands[-1].text == REST + b"%d" % self._bytes_sent
            if not (commands := [each for each in commands if not each.text.startswith(REST)]):
                if rests:
                    self._clock.rest(self)
                return
        if self._tracker is not None:
            self._tracker.wrote(commands)
            if self._is_timed and self._tracker.may_be_behind:
                self._acknowledge_at_once()
        self._clock.submit(self, commands)

    def _note_wrong_team(self, name: bytes) -> None:
        if self._tracker is not None:
            teams = filter(self._factory.admits, self.server.view.teams)
            self._tracker.named_wrong_team(name, teams)

    def batch_ended(self) -> None:
        if self._commands:
            commands, self._commands = self._commands, []
            self._submit(commands)

    def closed(self, why: str) -> None:
        super().closed(why)
        self._end_pause()
        self._stop_following()
        # Under some rules the player is somebody else's by now.
        if not self._dismissed:
            self._clock.leave(self, why)

    # The game's side

    def admitted(self, player: int, team: str) -> None:
        self.player = player
        self.role = f"player #{player} of {team}"
        if self._tracker is not None:
            self._tracker.admitted(self.server.view.players[player])
        self.end_handshake()
        self.channel.take_lines = self._take_lines
        self.channel.release()

    def refused(self, team: str, reason: Reason) -> None:
        name = team.encode(errors="surrogateescape")
        if reason is Reason.UNKNOWN_TEAM:
            self._note_wrong_team(name)
        self.refuse_name(name, EXPLANATIONS[reason])
        self.resume_handshake()
        self.channel.release()

    def send(self, data: bytes) -> None:
        self._bytes_sent += len(data)
        if self._tracker is not None:
            self._tracker.sent(data)
        if self._pause.pending:
            self._held_back += data
        elif not self._pause_seconds:
            self.channel.send(data)
        else:
            self._pause.start(self._pause_seconds, self._end_pause)
            self._pause_seconds = 0
            slots, _, rest = data.partition(b"\n")
            self.channel.send(slots + b"\n")
            self._held_back += rest

    def close(self) -> None:
        self._dismissed = True
        self._end_pause()
        self.channel.close()

    def _end_pause(self) -> None:
        self._pause.cancel()
        if self._held_back:
            self.channel.send(bytes(self._held_back))
            self._held_back.clear()


class AIFactory(ServerFactory[AIProtocol]):
    """Serves AIs. With `guis`, a client that says `GRAPHIC` is handed over to that factory."""

    noisy = False

    def __init__(
        self,
        server: GameHost,
        guis: GUIFactory | None = None,
        *,
        team: str | None = None,
        dialect: str | None = None,
    ) -> None:
        """With `team`, only that team can be joined here, or the one that a restart puts in its
        place. `dialect` replaces the server's."""
        self.server = server
        self.guis = guis
        self.dialect = DIALECTS[dialect or server.settings.dialect_name]
        self.reader = CommandReader(self.dialect)
        self.team = team
        #: What the latest client did to name its team, for telling why nobody has joined.
        self.last_try: str | None = None
        self.new_protocol: Callable[[AIFactory], AIProtocol] = AIProtocol

    @property
    def present_team(self) -> str | None:
        """The team whose port this is in the game in progress; None for a port open to all."""
        return self.team and (self.server.successors.get(self.team) or self.team)

    def admits(self, team: str) -> bool:
        if self.team is None:
            return team not in self.server.settings.tied_teams
        return team == self.present_team

    def buildProtocol(self, addr: IAddress | None) -> AIProtocol | None:
        # Closed before the next is accepted, so that a leak takes no descriptor from other teams.
        if self.team is not None and (why := self.server.pool.why_full(self.team)):
            self.server.pool.note_drop(self.team, f"{why} (max_connections)", "max_connections")
            return None
        return self.new_protocol(self)
