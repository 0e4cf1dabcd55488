"""The terminal client's screen."""

from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Footer, Input, Static

from zappy.base.errors import UserError
from zappy.base.text import printable
from zappy.minigames.grid.client import TICK_SECONDS, ClientPhase, GridClient
from zappy.minigames.grid.rules import LONGEST_NAME, SIZE, GridCell


def draw_board(client: GridClient) -> Text:
    # Oneself last, to win a shared cell.
    marks = {client.opponent_cell: ("M", "bold red"), client.cell: ("O", "bold green")}
    return Text("\n").join(
        Text(" ").join(Text(*marks.get(GridCell(x, y), (".", ""))) for x in range(SIZE))
        for y in range(SIZE)
    )


def describe(client: GridClient) -> str:
    if client.phase is ClientPhase.PLAYING:
        gone = " (has left)" if client.opponent_left else ""
        return f"O {client.name}   M {client.opponent}{gone}"
    return f"Try another: {client.refusal}." if client.refusal else client.phase.value


class GridApp(App[UserError]):
    """Shows a `GridClient`, and passes keys to it. It returns the error that ended it, if any."""

    TITLE = "The grid"
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    Screen { align: center middle; }
    #status, #board { text-align: center; margin-bottom: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("z,w,up", "walk(0, -1)", "up", key_display="z w ↑"),
        Binding("q,a,left", "walk(-1, 0)", "left", key_display="q a ←"),
        Binding("s,down", "walk(0, 1)", "down", key_display="s ↓"),
        Binding("d,right", "walk(1, 0)", "right", key_display="d →"),
        Binding("escape,ctrl+c", "quit", "leave", key_display="esc", priority=True),
    ]

    def __init__(self, client: GridClient, tick_seconds: float | None = TICK_SECONDS) -> None:
        """Make the app. If `tick_seconds` is None, it has no timer and the caller calls `tick`."""
        super().__init__()
        self._client = client
        self._tick_seconds = tick_seconds
        self._shown: object = None
        self._status = Static(id="status")
        self._board = Static(id="board")
        self._entry = Input(max_length=LONGEST_NAME, placeholder="name")

    def compose(self) -> ComposeResult:
        yield from (self._status, self._board, self._entry, Footer())

    def on_mount(self) -> None:
        self._show()
        if self._tick_seconds is not None:
            self.set_interval(self._tick_seconds, self.tick)

    def tick(self) -> None:
        if self.return_value is not None:
            return
        try:
            self._client.tick()
        except UserError as error:
            self.exit(error)
        else:
            self._show()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._client.log_in(event.value.strip())
        self._show()

    def action_walk(self, dx: int, dy: int) -> None:
        self._client.walk(dx, dy)
        self._show()

    def _show(self) -> None:
        client = self._client
        status = printable(describe(client))
        state = (status, client.cell, client.opponent_cell)
        if state == self._shown:
            return
        self._shown = state
        # As Text, or a name such as [red] would be read as markup.
        self._status.update(Text(status))
        self._board.update(draw_board(client))
        self._board.display = client.phase is ClientPhase.PLAYING
        self._entry.display = naming = client.phase is ClientPhase.NAMING
        self.set_focus(self._entry if naming else None)
