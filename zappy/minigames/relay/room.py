"""`zappy relay`: a room to walk about in, built on the client library."""

from contextlib import suppress
from string import ascii_letters
from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Footer, Static

from zappy.base.text import printable
from zappy.minigames.relay import RelayError, RelayPlayer
from zappy.minigames.relay.floor import HEIGHT, WIDTH, Floor, starting_cell

_COLOURS = ("cyan", "magenta", "green", "yellow", "red", "bright_blue")


class Room(App[RelayError]):
    """Shows the lobby and then the floor. It returns the error that ended it, if any."""

    ENABLE_COMMAND_PALETTE = False
    CSS = f"""
    #status {{ padding: 0 1; }}
    #floor {{ border: round $primary; width: {2 * WIDTH + 3}; height: {HEIGHT + 2}; }}
    #players {{ border: round $primary; width: 1fr; height: auto; min-height: {HEIGHT + 2}; }}
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "start", "Start"),
        Binding("left,q,a", "walk('left')", "Walk", key_display="arrows, wasd or zqsd"),
        Binding("right,d", "walk('right')", show=False),
        Binding("up,z,w", "walk('up')", show=False),
        Binding("down,s", "walk('down')", show=False),
        Binding("escape,ctrl+c", "quit", "Leave"),
    ]

    def __init__(self, player: RelayPlayer, invitation: str = "") -> None:
        """`invitation` tells, in the lobby, how others can join."""
        super().__init__()
        self._invitation = invitation
        self.floor: Floor | None = None
        self._player = player
        self._names = dict(player.names)
        self._panels = {name: Static(id=name) for name in ("status", "floor", "players")}

    def compose(self) -> ComposeResult:
        yield self._panels["status"]
        yield Horizontal(self._panels["floor"], self._panels["players"])
        yield Footer()

    def on_mount(self) -> None:
        self.run_worker(self._follow())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "start":
            return self.floor is None and self._player.id == self._player.host
        return action != "walk" or self.floor is not None

    def action_start(self) -> None:
        self._player.start()

    def action_walk(self, direction: str) -> None:
        # A key held down through a long stall fills the queue.
        with suppress(ValueError):
            self._player.send(direction)

    async def _follow(self) -> None:
        try:
            await self._wait_for_start()
            await self._play()
        except RelayError as error:
            self.exit(error)

    async def _wait_for_start(self) -> None:
        player = self._player
        async for names in player.lobby():
            self._names = dict(names)
            if player.id == player.host:
                self._say(f"Lobby. You are the host: press Enter to start.{self._invitation}")
            else:
                self._say(f"Lobby. Waiting for {names.get(player.host, 'the host')} to start.")
            self._draw()
            self.refresh_bindings()

    async def _play(self) -> None:
        player = self._player
        self._say("Waiting for everybody's position.")
        self._names = dict(player.names)
        self.floor = floor = Floor(await player.place(starting_cell(player.game.seed, player.id)))
        self._draw()
        self.refresh_bindings()
        news = ""
        async for frame in player.frames():
            floor.apply(frame)
            for gone in frame.left:
                news = f" {self._names.get(gone, 'A player')} left."
            if frame.events or frame.left:
                self._draw()
            self._say(f"Frame {frame.frame}.{news}")

    def _say(self, status: str) -> None:
        self._panels["status"].update(Text(printable(status)))

    def _mark(self, player: int) -> Text:
        rank = list(self._names).index(player) if player in self._names else -1
        letter = "@" if player == self._player.id else ascii_letters[rank % 52].swapcase()
        return Text(letter, f"bold {_COLOURS[rank % len(_COLOURS)]}")

    def _draw(self) -> None:
        cells = self.floor.cells if self.floor else {}
        marks = {cell: self._mark(player) for player, cell in cells.items()}
        empty = Text("·", "dim")
        rows = (
            Text.assemble(" ", Text(" ").join(marks.get((x, y), empty) for x in range(WIDTH)))
            for y in range(HEIGHT)
        )
        self._panels["floor"].update(Text("\n").join(rows))
        legend = (
            Text.assemble(" ", self._mark(player), " ", printable(name))
            for player, name in self._names.items()
            if self.floor is None or player in cells
        )
        self._panels["players"].update(Text("\n").join(legend))
