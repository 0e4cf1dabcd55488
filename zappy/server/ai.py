"""The connection of an AI: one player."""

from twisted.internet.interfaces import IAddress, IDelayedCall
from twisted.internet.protocol import ServerFactory

from zappy.game.commands import Command, Reason
from zappy.game.narration import EXPLANATIONS
from zappy.server.gui import GUIFactory
from zappy.server.handshake import GreetingProtocol
from zappy.server.host import GameServer
from zappy.wire.ai_commands import BLANKS, CommandReader
from zappy.wire.dialects import DIALECTS, GRAPHIC


class AIProtocol(GreetingProtocol):
    def __init__(self, factory: "AIFactory") -> None:
        super().__init__(factory.server, factory.dialect)
        self.player: int | None = None
        self._factory = factory
        self._dismissed = self._misdirected = False
        # A restart gives the server another clock, on which this player's number is not ours.
        self._clock = factory.server.clock
        self._read = factory.reader.read
        self._commands: list[Command] = []
        #: Runs while all but the first line of the welcome is held back.
        self._pause: IDelayedCall | None = None

    def line_received(self, line: bytes) -> None:
        if self.player is not None:
            self._commands.append(self._read(line))
            return
        name = line.strip(BLANKS)
        team = name.decode(errors="surrogateescape")
        if name == GRAPHIC and self._factory.guis is not None:
            gui = self._factory.guis.buildProtocol(None)
            self.hand_over(gui)
            gui.line_received(line)
        elif name == GRAPHIC:
            self.refuse_name(name, "this port is for AIs")
        elif not self._factory.admits(team):
            # The operator's ports are the cause, so the log says it, but once a connection.
            self.refuse_name(name, "that team cannot be joined on this port", not self._misdirected)
            self._misdirected = True
        else:
            # What follows the name means commands or another name, as the answer decides.
            self.channel.hold()
            self.suspend_handshake()
            self._clock = self.server.clock
            self._clock.join(self, team)

    def _take_lines(self, lines: list[bytes]) -> None:
        self._clock.submit(self, list(map(self._read, lines)))

    def batch_ended(self) -> None:
        if self._commands:
            commands, self._commands = self._commands, []
            self._clock.submit(self, commands)

    def closed(self, why: str) -> None:
        super().closed(why)
        self._end_pause()
        # Under some rules the player is somebody else's by now.
        if self._dismissed:
            return
        self._clock.leave(self, why)

    # The game's side

    def admitted(self, player: int, team: str) -> None:
        self.player = player
        self.role = f"player #{player} of {team}"
        self.end_handshake()
        if self.dialect.handshake_pause:
            self._held_back = bytearray()
            self._pause = self.server.reactor.callLater(
                self.dialect.handshake_pause, self._end_pause
            )
        self.channel.take_lines = self._take_lines
        self.channel.release()

    def refused(self, team: str, reason: Reason) -> None:
        self.refuse_name(team.encode(errors="surrogateescape"), EXPLANATIONS[reason])
        self.resume_handshake()
        self.channel.release()

    def send(self, data: bytes) -> None:
        if self._pause is None:
            self.channel.send(data)
        elif self._held_back:
            self._held_back += data
        else:
            slots, _, rest = data.partition(b"\n")
            self.channel.send(slots + b"\n")
            self._held_back += rest

    def close(self) -> None:
        self._dismissed = True
        self._end_pause()
        self.channel.close()

    def _end_pause(self) -> None:
        pause, self._pause = self._pause, None
        if pause is not None:
            if pause.active():
                pause.cancel()
            self.channel.send(bytes(self._held_back))


class AIFactory(ServerFactory[AIProtocol]):
    """Serves AIs. With `guis`, a client that says `GRAPHIC` is handed over to that factory."""

    noisy = False

    def __init__(
        self,
        server: GameServer,
        guis: GUIFactory | None = None,
        *,
        team: str | None = None,
        dialect: str | None = None,
    ) -> None:
        """With `team`, no other can be joined here. `dialect` replaces the server's."""
        self.server = server
        self.guis = guis
        self.dialect = DIALECTS[dialect or server.settings.dialect_name]
        self.reader = CommandReader(self.dialect)
        self._team = team
        self._tied_teams = server.settings.tied_teams

    def admits(self, team: str) -> bool:
        return team not in self._tied_teams if self._team is None else team == self._team

    def buildProtocol(self, addr: IAddress | None) -> AIProtocol:
        return AIProtocol(self)
