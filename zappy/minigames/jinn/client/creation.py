"""The screen on which a player picks a name, a team and spells."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Input, OptionList, Static

from zappy.base.text import printable
from zappy.minigames.jinn import wire
from zappy.minigames.jinn.client.link import JinnConnection
from zappy.minigames.jinn.client.model import KnownGame
from zappy.minigames.jinn.client.widgets import lines, plain

_KEYS = "Left/Right change field  Up/Down move  Enter or Space pick  F3 join  F2 cancel"
_TITLES = {"teams": "Teams", "about": "About", "name": "Your name", "team": "Your team, old or new"}
_NAME_LENGTH = 32


class Choices(OptionList):
    """A list of options that keeps its highlight in place when its rows change."""

    # With priority, like Left and Right, so that keys which arrive together act in order.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space,plus", "select", priority=True),
        Binding("up", "cursor_up", priority=True),
        Binding("down", "cursor_down", priority=True),
    ]
    rows: tuple[str, ...] = ()

    def show(self, rows: tuple[str, ...]) -> None:
        if rows != self.rows:
            self.rows, place = rows, self.highlighted or 0
            self.clear_options()
            self.add_options([plain(row) for row in rows])
            self.highlighted = min(place, len(rows) - 1) if rows else None


class CreationScreen(Screen[None]):
    """Offers the teams and the spells, and asks to join once the choice is complete."""

    AUTO_FOCUS = "#spells"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "app.focus_previous", priority=True),
        Binding("right", "app.focus_next", priority=True),
        Binding("f3", "join"),
        Binding("f2,escape", "app.quit"),
    ]
    DEFAULT_CSS = """
    CreationScreen {
        #teams, #spells, #about, #name, #team { border: round $secondary; padding: 0 1; }
        #teams:focus, #spells:focus, #name:focus, #team:focus { border: heavy $accent; }
        #status { height: 1; padding: 0 1; text-style: bold; }
        #teams, #name, #team { width: 1fr; }
        #teams, #spells { height: 100%; max-height: 100%; }
        #spells { width: 2fr; }
        #about { height: 6; }
        #names { height: 3; }
        #problem { height: 1; padding: 0 1; color: $text-error; }
        #keys { height: 1; color: $text-muted; }
    }
    """

    def __init__(self, game: KnownGame, link: JinnConnection, name: str, team: str) -> None:
        super().__init__()
        self._game, self._link = game, link
        self._teams, self._spells = Choices(id="teams"), Choices(id="spells")
        self._name_field = Input(name, max_length=_NAME_LENGTH, id="name")
        self._team_field = Input(team, max_length=_NAME_LENGTH, id="team")
        self._chosen: list[str] = []

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        yield Horizontal(self._teams, self._spells)
        yield Static(id="about")
        yield Horizontal(self._name_field, self._team_field, id="names")
        yield Static(id="problem")
        yield Static(_KEYS, id="keys")

    def on_mount(self) -> None:
        for name, title in _TITLES.items():
            self.query_one(f"#{name}").border_title = title
        self.redraw()

    @property
    def _wanted(self) -> int:
        return self._game.settings.spells_per_player if self._game.settings else 0

    def redraw(self) -> None:
        game = self._game
        seats = game.settings and f"{game.settings.players} of {game.settings.seats} seats taken"
        self.query_one("#status", Static).update(f"Jinn: {seats or 'waiting for the server'}")
        self._teams.show(game.teams)
        self._spells.show(tuple(map(self._row, game.catalogue.values())))
        self._spells.border_title = f"Spells: {len(self._chosen)} of {self._wanted} chosen"

    def _row(self, spell: wire.SpellInfo) -> str:
        key = f"F{self._chosen.index(spell.name) + 2}" if spell.name in self._chosen else ""
        return f"[{key:2}] {spell.name}{' (elite)' if spell.elite else ''}"

    def complain(self, text: str) -> None:
        self.query_one("#problem", Static).update(plain(text))

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        spells = list(self._game.catalogue.values())
        if event.option_list is self._spells and event.option_index < len(spells):
            spell = spells[event.option_index]
            reach = f"range {spell.range}, targets {spell.max_targets}, rounds {spell.duration}"
            numbers = f"Mana {spell.cost} a cell, {reach}, success {spell.success}%"
            about = lines([plain(numbers, "bold"), plain(spell.description)])
            self.query_one("#about", Static).update(about)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.complain("")
        if event.option_list is self._teams:
            self._team_field.value = printable(self._teams.rows[event.option_index])
            return
        name = list(self._game.catalogue)[event.option_index]
        if name in self._chosen:
            self._chosen.remove(name)
        elif len(self._chosen) < self._wanted:
            self._chosen.append(name)
        else:
            self.complain(f"You have {self._wanted} already. Pick a chosen spell to drop it.")
        self.redraw()

    def on_input_submitted(self) -> None:
        self.action_join()

    def action_join(self) -> None:
        name, typed = wire.clean(self._name_field.value).strip(), self._team_field.value
        # The field holds a listed team in its escaped form.
        listed = (team for team in self._game.teams if printable(team) == typed)
        team = next(listed, wire.clean(typed).strip())
        if not name:
            self.complain("Type your name.")
            self._name_field.focus()
        elif not team:
            self.complain("Select a team, or type the name of a new one.")
            self._team_field.focus()
        elif len(self._chosen) < self._wanted:
            self.complain(f"Choose {self._wanted} spells, with Enter or Space.")
            self._spells.focus()
        else:
            self._link.send(wire.JoinGame(name, team, tuple(self._chosen)))
