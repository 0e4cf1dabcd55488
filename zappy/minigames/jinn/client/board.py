"""The board, with the cursor and the marks that aim a spell."""

from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widget import Widget

from zappy.minigames.jinn.client.model import KnownGame
from zappy.minigames.jinn.client.widgets import lines, plain, team_style
from zappy.minigames.jinn.wire import Point

_FREE_STYLES = ("#d0d0d0 on #303030", "#d0d0d0 on #444444")
_ACTIONS = {
    "left": "move(-1, 0)",
    "right": "move(1, 0)",
    "up": "move(0, -1)",
    "down": "move(0, 1)",
    "space": "toggle_target",
    "plus": "toggle_origin",
    "t": "screen.end_turn",
    # Digits too, since many terminals and laptops keep the function keys for themselves.
    **{f"f{index + 2},{index + 1}": f"screen.cast({index})" for index in range(9)},
}


def _window(cursor: int, cells: int, fitting: int) -> range:
    """The cells to show along one axis, when not all may fit."""
    shown = max(1, min(cells, fitting))
    first = max(0, min(cursor - shown // 2, cells - shown))
    return range(first, first + shown)


def _centred(text: str, width: int) -> Text:
    fitted = plain(text)
    fitted.truncate(width, overflow="ellipsis")
    fitted.align("center", width)
    return fitted


class BoardWidget(Widget, can_focus=True):
    """Draws the cells, and keeps the cursor, the origin and the targets of the next cast."""

    DEFAULT_CSS = "BoardWidget { height: 1fr; content-align: center middle; }"
    # With priority, like Tab, so that keys which arrive together act in order.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(keys, action, priority=True) for keys, action in _ACTIONS.items()
    ]

    class Aimed(Message):
        """The cursor or a mark has moved."""

    def __init__(self, game: KnownGame) -> None:
        super().__init__(id="board")
        self._game = game
        self.cursor: Point = (0, 0)
        self.origin: Point | None = None
        self._marked: list[Point] = []

    @property
    def targets(self) -> tuple[Point, ...]:
        return tuple(self._marked) or (self.cursor,)

    def action_move(self, right: int, down: int) -> None:
        to = self.cursor[0] + right, self.cursor[1] + down
        if to in self._game.cells:
            self.cursor = to
            self.post_message(self.Aimed())

    def action_toggle_target(self) -> None:
        if self.cursor in self._marked:
            self._marked.remove(self.cursor)
        else:
            self._marked.append(self.cursor)
        self.post_message(self.Aimed())

    def action_toggle_origin(self) -> None:
        self.origin = None if self.origin == self.cursor else self.cursor
        self.post_message(self.Aimed())

    def render(self) -> Text:
        game, (room_x, room_y) = self._game, self.size
        if not game.cells:
            return Text()
        width = max(7, min(16, room_x // game.width))
        height = max(1, min(5, room_y // game.height))
        columns = _window(self.cursor[0], game.width, room_x // width)
        rows = []
        for y in _window(self.cursor[1], game.height, room_y // height):
            drawn = [self._draw((x, y), width - 1, height) for x in columns]
            rows += [Text(" ").join(parts) for parts in zip(*drawn, strict=True)]
        return lines(rows)

    def _draw(self, at: Point, width: int, height: int) -> list[Text]:
        game = self._game
        blank = Text(" " * width)
        if at not in game.cells:
            return [blank] * height
        marks = "+" * (at == self.origin) + "×" * (at in self._marked)
        owner = game.cells[at].owner
        words = [marks + (owner or "·"), game.shown_defence(at)]
        # The last row of a tall cell parts it from the cell below.
        filled = height - (height > 2)
        above = [""] * max(0, (filled - 2) // 2)
        team = game.team_at(at)
        style = _FREE_STYLES[sum(at) % 2] if team is None else team_style(game, team)
        left, right = "[]" if at == self.cursor else "  "
        style += " bold" * (at == self.cursor)
        rows = [
            Text.assemble(left, _centred(word, width - 2), right, style=style)
            for word in [*above, *words, *[""] * filled][:filled]
        ]
        return rows + [blank] * (height - filled)
