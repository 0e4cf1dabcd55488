"""The game screen."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import Screen
from textual.widgets import Input, Static

from zappy.minigames.jinn import wire
from zappy.minigames.jinn.client import widgets
from zappy.minigames.jinn.client.board import BoardWidget
from zappy.minigames.jinn.client.link import JinnConnection
from zappy.minigames.jinn.client.model import KnownGame
from zappy.minigames.jinn.client.news import status
from zappy.minigames.jinn.client.widgets import Journal, plain

_KEYS = "Arrows move  Space target  + origin  F2… cast  t end turn  Tab chat  Esc quit"
_HINT = "Tab to chat; #fintour is a command"
#: For the panels whose id is not their title.
_TITLES = {"news": "Notifications", "talk": "Chat"}


class GameScreen(Screen[None]):
    """Shows the board, the players, the news and the chat, and sends the player's moves."""

    AUTO_FOCUS = "#board"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", priority=True),
        Binding("escape", "app.quit"),
    ]
    DEFAULT_CSS = """
    GameScreen {
        #board, #spells, #players, #cell, #news, #talk { border: round $secondary; }
        #board:focus, #talk:focus-within { border: heavy $accent; }
        #status, #keys, #spells, #roster, #cell { text-wrap: nowrap; text-overflow: ellipsis; }
        #status { height: 1; padding: 0 1; text-style: bold; }
        #status.acting { background: $success-muted; }
        #side { width: 36; }
        #players { height: auto; max-height: 40%; scrollbar-size-vertical: 1; }
        #cell, #spells { height: 1fr; }
        #bottom { height: 30%; }
        #news, #talk { width: 1fr; }
        #say, #say:focus { height: 1; border: none; padding: 0; }
        #keys { height: 1; color: $text-muted; }
    }
    """

    def __init__(self, game: KnownGame, link: JinnConnection) -> None:
        super().__init__()
        self._game, self._link = game, link
        self._board = BoardWidget(game)
        self.news, self.chat = Journal("news"), Journal("chat")
        #: The keywords of typed questions. An answer has the same one.
        self._awaited: set[str] = set()

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        with Horizontal():
            with Vertical():
                yield VerticalScroll(Static(id="roster"), id="players", can_focus=False)
                yield self._board
            with Vertical(id="side"):
                yield Static(id="cell")
                yield Static(id="spells")
        with Horizontal(id="bottom"):
            yield self.news
            with Vertical(id="talk"):
                yield self.chat
                yield Input(placeholder=_HINT, max_length=200, id="say")
        yield Static(_KEYS, id="keys")

    def on_mount(self) -> None:
        for name in ("board", "spells", "players", "cell", "news", "talk"):
            self.query_one(f"#{name}").border_title = _TITLES.get(name, name.title())

    def redraw(self) -> None:
        game, board = self._game, self._board
        panels = {
            "status": plain(status(game)),
            "roster": widgets.player_list(game),
            "cell": widgets.cell_details(game, board.cursor),
            "spells": widgets.spell_list(game, board.origin, board.targets),
        }
        for name, text in panels.items():
            self.query_one(f"#{name}", Static).update(text)
        self.query_one("#status").set_class(game.my_turn, "acting")
        board.refresh()

    def on_board_widget_aimed(self) -> None:
        self.redraw()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.startswith("#"):
            for command in filter(None, (each.strip("; ") for each in event.value.split("#"))):
                self._send_command(command)
        elif text := wire.clean(event.value).strip():
            self._link.send(wire.Say(text))
        event.input.clear()

    def _send_command(self, command: str) -> None:
        """Send a message of the protocol as it was typed. The server is its only judge."""
        frame = command.encode(errors="replace")
        self._link.write(frame + b";#")
        self.news.add(plain(f"Sent {command};#"))
        request = wire.parse_request(frame)
        if isinstance(request, wire.LeaveGame | wire.Quit):
            self.app.exit()
        elif isinstance(request, wire.Cast) and request.spell in self._game.catalogue:
            self._game.note_sent(request)
        elif isinstance(request, wire.AskSpells | wire.AskTeams | wire.AskGame):
            self._awaited.add(wire.keyword(request))

    def show_if_asked_for(self, event: wire.Event) -> None:
        """Show the answer to a typed question. The client's own questions get no such line."""
        if wire.keyword(event) in self._awaited:
            self._awaited.remove(wire.keyword(event))
            self.news.add(plain(wire.encode(event).decode()))

    def action_cast(self, index: int) -> None:
        game = self._game
        if index >= len(game.spells):
            return
        cast = wire.Cast(game.spells[index], self._board.origin, self._board.targets)
        if objection := game.objection(cast):
            self.news.add(plain(objection, "yellow"))
        else:
            game.note_sent(cast)
            self._link.send(cast)

    def action_end_turn(self) -> None:
        if self._game.my_turn:
            self._link.send(wire.EndTurn())
        else:
            self.news.add(plain("It is not your turn.", "yellow"))
