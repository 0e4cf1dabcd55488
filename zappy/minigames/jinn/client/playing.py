"""The game screen."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import Screen
from textual.widgets import Input, Static

from zappy.minigames.jinn import wire
from zappy.minigames.jinn.client import widgets
from zappy.minigames.jinn.client.board import Board
from zappy.minigames.jinn.client.link import Link
from zappy.minigames.jinn.client.model import Game
from zappy.minigames.jinn.client.news import status
from zappy.minigames.jinn.client.widgets import Journal, plain

_KEYS = "Arrows move  Space target  + origin  F2… cast  t end turn  Tab chat  Esc quit"
_TITLES = {
    "board": "Board",
    "spells": "Spells",
    "players": "Players",
    "cell": "Cell",
    "news": "Notifications",
    "talk": "Chat",
}


class GameScreen(Screen[None]):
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
        #players { height: 1fr; scrollbar-size-vertical: 1; }
        #cell { height: 7; }
        #bottom { height: 30%; }
        #news, #talk { width: 1fr; }
        #say, #say:focus { height: 1; border: none; padding: 0; }
        #keys { height: 1; color: $text-muted; }
    }
    """

    def __init__(self, game: Game, link: Link) -> None:
        super().__init__()
        self._game, self._link = game, link
        self._board = Board(game)
        self.news, self.chat = Journal("news"), Journal("chat")

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        with Horizontal():
            with Vertical():
                yield self._board
                yield Static(id="spells")
            with Vertical(id="side"):
                yield VerticalScroll(Static(id="roster"), id="players", can_focus=False)
                yield Static(id="cell")
        with Horizontal(id="bottom"):
            yield self.news
            with Vertical(id="talk"):
                yield self.chat
                yield Input(placeholder="Tab to chat", max_length=200, id="say")
        yield Static(_KEYS, id="keys")

    def on_mount(self) -> None:
        for name, title in _TITLES.items():
            self.query_one(f"#{name}").border_title = title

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

    def on_board_aimed(self) -> None:
        self.redraw()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if text := wire.clean(event.value).strip():
            self._link.send(wire.Say(text))
        event.input.clear()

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
