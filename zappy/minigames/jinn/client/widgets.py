"""The game screen's panels. All that the server sends is shown through `plain`."""

from collections import deque

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from zappy.base.text import printable
from zappy.minigames.jinn import wire
from zappy.minigames.jinn.client.model import KnownGame
from zappy.minigames.jinn.wire import Point

_OUR_COLOUR = "#005f87"
_THEIR_COLOURS = ("#af0000", "#008700", "#870087", "#875f00", "#008787", "#5f5faf")
_KEPT_LINES = 200


def plain(text: str, style: str = "") -> Text:
    """Make text safe to show. Textual would read a `str` as markup, and pass on its escapes."""
    return Text(printable(text), style)


def lines(rows: list[Text]) -> Text:
    return Text("\n").join(rows)


def team_style(game: KnownGame, team: str) -> str:
    others = list(dict.fromkeys(p.team for p in game.players.values() if p.team != game.team))
    if team not in others:
        return f"#ffffff on {_OUR_COLOUR}"
    return f"#ffffff on {_THEIR_COLOURS[others.index(team) % len(_THEIR_COLOURS)]}"


def _known(value: int | None) -> str:
    return "?" if value is None else str(value)


def player_list(game: KnownGame) -> Text:
    rows = []
    for player in game.players.values():
        cells = sum(cell.owner == player.name for cell in game.cells.values())
        row = plain("> " if player.name == game.turn else "  ")
        for text, style in ((player.name, ""), (player.team, team_style(game, player.team))):
            word = plain(text, style)
            word.truncate(12, overflow="ellipsis")
            row.append(word).append(" ")
        row.append("dead" if player.name in game.dead else f"{cells}/{len(game.cells)}")
        rows.append(row)
        if player.mana is not None and player.name not in game.dead:
            affinity = "?" if player.affinity is None else wire.AFFINITIES[player.affinity]
            mana = f"{player.mana}/{_known(player.max_mana)} +{_known(player.gain)}"
            rows.append(plain(f"  mana {mana}, {affinity} {_known(player.level)}"))
    return lines(rows)


def cell_details(game: KnownGame, at: Point) -> Text:
    if (cell := game.cells.get(at)) is None:
        return Text()
    defence = f"{game.shown_defence(at)}/{_known(cell.max_defence)}"
    rows = [
        f"{cell.x},{cell.y}: {cell.owner or 'free'}",
        f"Defence {defence}{'' if game.is_mine(at) else ', estimated'}",
        f"Base {_known(cell.base_defence)}, regains {_known(cell.regeneration)}",
        f"Yield {_known(cell.mana_yield)}, attack {_known(cell.attack or cell.base_attack)}",
    ]
    effects = [effect for effect in game.effects.values() if (effect.x, effect.y) == at]
    for spell in dict.fromkeys(effect.spell for effect in effects):
        rounds = [str(effect.rounds_left) for effect in effects if effect.spell == spell]
        rows.append(f"{spell}: {','.join(rounds)} left")
    return lines([plain(row) for row in rows])


def spell_list(game: KnownGame, origin: Point | None, targets: tuple[Point, ...]) -> Text:
    """Each spell with its key and its price as now aimed; dim if it cannot be cast."""
    rows = []
    for key, name in enumerate(game.spells, 2):
        cast = wire.Cast(name, origin, targets)
        price = f"{game.price(cast):3} mana" if name in game.catalogue else ""
        rows.append(plain(f"F{key} {name:22} {price}", "dim" if game.objection(cast) else ""))
    return lines(rows)


class Journal(VerticalScroll, can_focus=False):
    """The latest lines, wrapped anew when the terminal is resized."""

    DEFAULT_CSS = "Journal { height: 1fr; scrollbar-size-vertical: 1; }"

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._rows: deque[Text] = deque(maxlen=_KEPT_LINES)
        self._body = Static()

    def compose(self) -> ComposeResult:
        yield self._body

    def on_mount(self) -> None:
        # The scroll in `add` can come before the new line is laid out, and would leave it hidden.
        self.watch(self, "virtual_size", self._show_latest)

    def add(self, row: Text) -> None:
        self._rows.append(row)
        self._body.update(lines(list(self._rows)))
        self._show_latest()

    def on_resize(self) -> None:
        self._show_latest()

    def _show_latest(self) -> None:
        self.scroll_end(animate=False)
