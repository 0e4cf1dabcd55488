"""A real game, and the means to put players and things exactly where a scene wants them."""

from collections.abc import Iterator, Sequence

from zappy.game import actions as act
from zappy.game import events as ev
from zappy.game.commands import Command, Reason, Verb
from zappy.game.resources import NOTHING, Resource, Stock, describe_stock
from zappy.game.rules.geometry import EAST, NORTH, SOUTH, WEST
from zappy.game.rules.sets import RULES
from zappy.game.settings import GameSettings
from zappy.game.units import TICKS_PER_UNIT
from zappy.session.session import Observer, Session
from zappy.wire.ai_feed import EmptySeat
from zappy.wire.gui_lines import GUILines

# Not square, so that a GUI that swaps x and y shows it.
WIDTH, HEIGHT = 12, 10
RED, BLUE = TEAMS = ("red", "blue")
COMPASS = {NORTH: "north", EAST: "east", SOUTH: "south", WEST: "west"}

_MOST_PLAYERS = 30
_SKIPPED_NUMBERS = 8


class _SilentClient(EmptySeat):
    """Stands in for an AI's connection. Scenes give the commands, and nobody reads the replies."""

    player: int | None = None

    def admitted(self, player: int, team: str) -> None: ...
    def refused(self, team: str, reason: Reason) -> None: ...


class Stage(Observer):
    """Starts as a bare map where nobody gets hungry and nothing grows."""

    def __init__(self, rules: str, frequency: int, spelling: GUILines) -> None:
        self.spelling = spelling
        #: Units that an egg takes to hatch by itself; None where a client hatches it.
        self.incubation = RULES[rules].incubation
        settings = GameSettings(
            width=WIDTH,
            height=HEIGHT,
            teams=TEAMS,
            clients=1 if self.incubation is None else _MOST_PLAYERS,
            rules=rules,
            freq=frequency,
            display_eggs=True,
        )
        self._session = Session(settings)
        self.view = self._session.view
        #: What lay on the map as the engine made it, column by column.
        self.natural_stocks = list(self.view.stocks)
        self._events: list[ev.Event] = []
        self._session.subscribe(self)
        self.operate(act.SetRefills(False))
        self.clear()
        # Each of these uses up a player's number. If eggs and players had equal numbers, a GUI
        # that mixes the two up would seem right.
        for _ in range(_SKIPPED_NUMBERS):
            self.operate(act.BroadcastFrom(b"", 0, 0))
        self.take_lines()

    def events(self, events: Sequence[ev.Event]) -> None:
        self._events += events

    def take_lines(self) -> bytes:
        """Return what a GUI must be told of all that has happened since the last call."""
        events, self._events = self._events, []
        return self.spelling.notifications(events)

    # Acting

    def operate(self, action: act.Action) -> None:
        self._session.operate(action)
        self._session.publish()

    def run(self, units: int) -> None:
        self._session.advance(self.view.now + units * TICKS_PER_UNIT)
        self._session.publish()

    def order(
        self, player: int, verb: Verb, resource: Resource | None = None, text: str = ""
    ) -> int:
        """Start a command, and return the units that it takes."""
        self._session.submit(player, [Command(verb, resource, text.encode())])
        self._session.publish()
        return self.view.rules.durations[verb]

    def connect(self, team: str) -> int:
        """Let a client join a team that has a free slot, and return its player."""
        player = self._session.join(_SilentClient(), team)
        assert not isinstance(player, Reason)
        return player

    def enter(self, team: str, x: int, y: int, facing: int, level: int = 1) -> int:
        """Bring a new player onto a tile, and return its number."""
        if self.incubation is None:
            self.operate(act.AddEgg(team, x, y))
        # The classic rules scatter food for each newcomer, which would bury the scene.
        stocks, seen = list(self.view.stocks), len(self._events)
        player = self.connect(team)
        self.put_all(stocks)
        self._events[seen:] = [e for e in self._events[seen:] if not isinstance(e, ev.TileChanged)]
        self.operate(act.Teleport(player, x, y, facing))
        if level > 1:
            self.operate(act.SetLevel(player, level))
        return player

    def put(self, x: int, y: int, stock: Stock) -> None:
        """Replace what lies on a tile. GUIs get one line for it, as from a refill."""
        seen = len(self._events)
        for resource in Resource:
            if self.view.stock(x, y)[resource] != stock[resource]:
                self.operate(act.SetTile(resource, stock[resource], x, y))
        del self._events[seen:-1]

    def put_all(self, stocks: Sequence[Stock]) -> None:
        for index, stock in enumerate(stocks):
            self.put(*divmod(index, HEIGHT), stock)

    def clear(self) -> None:
        """End whatever has begun, at once, and remove every player, egg and resource."""
        view = self.view
        self.operate(act.SetHunger(False))
        for player in list(view.players):
            self.operate(act.Kill(player))
        while view.rituals:
            self.run(1)
        self._remove_eggs()
        self.put_all([NOTHING] * len(view.stocks))

    def _remove_eggs(self) -> None:
        """No action removes an egg, so each hatches and dies unseen. GUIs learn that it broke."""
        view, seen = self.view, len(self._events)
        eggs = list(view.eggs.values())
        if eggs and self.incubation is not None:
            self.run(self.incubation)
        for egg in eggs:
            self.operate(act.Kill(self.connect(egg.team)))
        tiles = [e for e in self._events[seen:] if isinstance(e, ev.TileChanged)]
        self._events[seen:] = [*(ev.EggBroken(view.now, egg.id) for egg in eggs), *tiles]

    # Describing

    def shows_player(self, number: int) -> bool:
        """Until a client takes a player that hatched by itself, GUIs know it only as an egg."""
        return self.view.has_client(number)

    def where(self, number: int) -> str:
        player = self.view.players[number]
        return f"on ({player.x}, {player.y}), facing {COMPASS[player.facing]}"

    def lying_on(self, x: int, y: int) -> str:
        return describe_stock(self.view.stock(x, y))

    def carried_by(self, number: int) -> str:
        """Return a player's inventory as `pin` gives it, which depends on the dialect."""
        food, *stones = self.view.players[number].inventory
        uncounted = 0 if self.spelling.style.counts_meals else 1
        return describe_stock((max(0, food - uncounted), *stones))

    def describe(self) -> Iterator[str]:
        """Yield a line for everything that a GUI should be showing."""
        view = self.view
        yield f"A map of {WIDTH} by {HEIGHT} tiles, at {view.frequency} units a second."
        for number, player in view.players.items():
            if self.shows_player(number):
                who = f"Player #{number} of {player.team}, level {player.level}"
                yield f"{who}, {self.where(number)}, carries {self.carried_by(number)}."
        for egg in view.eggs.values():
            yield f"Egg #{egg.id} on ({egg.x}, {egg.y})."
        for ritual in view.rituals:
            yield f"A ritual on ({ritual.x}, {ritual.y})."
        for index, stock in enumerate(view.stocks):
            if any(stock):
                yield f"Tile {divmod(index, HEIGHT)} holds {describe_stock(stock)}."
        if view.winner is not None:
            yield f"Team {view.winner} has won."
