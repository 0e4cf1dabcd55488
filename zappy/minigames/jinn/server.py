"""Puts clients into a game, and a new game in the place of each that ends."""

from random import Random

from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IAddress, IReactorTime
from twisted.logger import Logger

from zappy.minigames.hosting import MinigameServer
from zappy.minigames.jinn import wire
from zappy.minigames.jinn.board import Wizard
from zappy.minigames.jinn.game import JinnGame, RequestRefused
from zappy.minigames.jinn.settings import JinnSettings
from zappy.net.connections.protocol import LineProtocol
from zappy.net.timer import Timer

# A channel cuts its input at newlines. With the two swapped, it cuts and bounds Jinn's messages.
_SWAP = bytes.maketrans(b"#\n", b"\n#")

_log = Logger("zappy.jinn")


class JinnServer(MinigameServer):
    """Passes clients' requests to the game and its events back, and times the turns."""

    banner = "Jinn. `server.game` is the game in progress, and `server.pool` has the connections."

    def __init__(self, settings: JinnSettings, reactor: IReactorTime) -> None:
        """Make the first game. Raises `UserError` if the spell file is wrong."""
        super().__init__(settings, reactor)
        self._turn_limit = settings.turn_limit
        self._random = Random(settings.seed)
        self.game = JinnGame(settings.read_rules(), self._random)
        self._clients: dict[Wizard, JinnProtocol] = {}
        self._timed_turn = 0
        self._timer = Timer(reactor)

    def buildProtocol(self, addr: IAddress | None) -> "JinnProtocol":
        return JinnProtocol(self)

    def stopService(self) -> Deferred[None]:
        # First, or the last player to be disconnected would win.
        self._new_game()
        return super().stopService()

    def handle(self, client: "JinnProtocol", request: wire.Request) -> None:
        try:
            self._apply(client, request)
        except RequestRefused as refusal:
            client.send(wire.ErrorMessage(str(refusal)))
        self._publish()

    def _apply(self, client: "JinnProtocol", request: wire.Request) -> None:
        game, rules, player = self.game, self.game.rules, client.player
        match request:
            case wire.AskSpells():
                client.send(wire.SpellList(tuple(spell.info for spell in rules.catalogue)))
            case wire.AskTeams():
                client.send(wire.TeamList(tuple(game.teams)))
            case wire.AskGame():
                client.send(wire.GameInfo(rules.seats, len(game.players), rules.spells_per_player))
            case wire.JoinGame() if player is None:
                client.player = player = game.join(request)
                client.role = f"player {player.name!r} of {player.team!r}"
                self._clients[player] = client
                _log.info("Joined: {role}, at {peer}", role=client.role, peer=client.channel.peer)
            case wire.Say() if player:
                game.say(player, request.text)
            case wire.Cast() if player:
                game.cast(player, request)
            case wire.Cast():
                raise RequestRefused("vous n'etes pas dans la partie")
            case wire.EndTurn() if player:
                game.end_turn(player)
            case wire.LeaveGame() | wire.Quit():
                if player:
                    _log.info("Left: {role}", role=client.role)
                    self._unseat(player)
                    game.leave(player)
                if isinstance(request, wire.Quit):
                    client.channel.close()

    def _unseat(self, player: Wizard) -> "JinnProtocol":
        client = self._clients.pop(player)
        client.player, client.role = None, JinnProtocol.role
        return client

    def _publish(self) -> None:
        """Act on whatever the game has just done."""
        game = self.game
        for player, events in game.take_events().items():
            self._clients[player].send(*events)
        if game.winner is not None:
            _log.info("Team {team} wins in turn {turn}", team=repr(game.winner), turn=game.turn)
            self._new_game()
        elif self._turn_limit and game.current and game.turn != self._timed_turn:
            self._timed_turn = game.turn
            self._timer.start(self._turn_limit, self._time_up, game.current)

    def _time_up(self, player: Wizard) -> None:
        self._clients[player].send(wire.ErrorMessage("temps ecoule"))
        self.game.end_turn(player)
        self._publish()

    def _new_game(self) -> None:
        """Replace the game, and disconnect its players. Other clients may join the new one."""
        self._timer.cancel()
        self._timed_turn = 0
        self.game = JinnGame(self.game.rules, self._random)
        for player in list(self._clients):
            self._unseat(player).channel.close()


class JinnProtocol(LineProtocol):
    """One client's connection: it reads requests for the server, and writes its events."""

    def __init__(self, server: JinnServer) -> None:
        super().__init__(server.pool)
        self.player: Wizard | None = None
        self._server = server

    def opened(self) -> None:
        # Not "join": a person may spend minutes on the creation screen.
        self.begin_handshake("send a Jinn message")

    def dataReceived(self, data: bytes) -> None:
        super().dataReceived(data.translate(_SWAP))

    def line_received(self, line: bytes) -> None:
        message = wire.parse_request(line.translate(_SWAP))
        if isinstance(message, wire.Junk):
            self.send(wire.ErrorMessage(message.why))
        else:
            self.end_handshake()
            self._server.handle(self, message)

    def send(self, *events: wire.Event) -> None:
        # In one write: the original client cannot join a message that comes in two reads.
        self.channel.send(b"".join(map(wire.encode, events)))

    def closed(self, why: str) -> None:
        self._server.handle(self, wire.LeaveGame())
