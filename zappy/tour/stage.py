"""A real game, and the means to put players and things exactly where a scene wants them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from msgspec import structs

from zappy.game import actions as act
from zappy.game import events as ev
from zappy.game.commands import Command, Reason, Verb
from zappy.game.items import as_items
from zappy.game.resources import NOTHING, Resource, Stock, describe_stock
from zappy.game.rules.geometry import COMPASS
from zappy.game.rules.sets import RULES
from zappy.game.settings import GameSettings
from zappy.game.units import TICKS_PER_UNIT
from zappy.session.session import Observer, Session
from zappy.session.staging import Start, make_bare, stage_player, stage_tile
from zappy.wire.gui_lines import GUILines

# Not square, so that a GUI that swaps x and y shows it.
LEAST_SIZE = (12, 10)
RED, BLUE = TEAMS = ("red", "blue")

_MOST_PLAYERS = 30
_SKIPPED_NUMBERS = 11
#: No scene lays more eggs than this without calling `keep_numbers_apart`.
_USUAL_EGGS = 8


class TourStage(Observer):
    """One GUI's game. It starts as a bare map where nobody gets hungry and nothing grows."""

    def __init__(
        self, rules: str, frequency: int, spelling: GUILines, size: tuple[int, int] = LEAST_SIZE
    ) -> None:
        """`size` is the map's width and height. The scenes need at least `LEAST_SIZE`."""
        self.width, self.height = size
        self.spelling = spelling
        #: Units that an egg takes to hatch by itself; None where a client hatches it.
        self.incubation = RULES[rules].incubation
        settings = GameSettings(
            width=self.width,
            height=self.height,
            teams=TEAMS,
            clients=1 if self.incubation is None else _MOST_PLAYERS,
            rules=rules,
            freq=frequency,
            display_eggs=True,
        )
        self._session = Session(settings, sends_lines=False)
        self.view = self._session.view
        self.operate = self._session.operate
        #: What lay on the map as the engine made it, column by column.
        self.natural_stocks = list(self.view.stocks)
        self._events: list[ev.Event] = []
        self._next_egg, self._next_player = len(self.view.eggs), 0
        #: By the engine's number for an egg, the one that the GUI is told.
        self._egg_numbers: dict[int, int] = {}
        self._unseen_rituals: list[ev.RitualStarted] = []
        self._session.subscribe(self)
        make_bare(self._session)
        # If eggs and players had equal numbers, a GUI that mixes the two up would seem right.
        self._skip_player_numbers(_SKIPPED_NUMBERS)
        self.clear()
        self.take_lines()

    def events(self, events: Sequence[ev.Event]) -> None:
        self._events += events
        for event in events:
            if isinstance(event, ev.EggLaid):
                self._next_egg = event.egg + 1
            elif isinstance(event, ev.Joined | ev.Proclaimed):
                self._next_player = event.player + 1

    def take_lines(self) -> bytes:
        """Return what a GUI must be told of all that has happened since the last call."""
        self._session.publish()
        events, self._events = self._events, []
        # A tile is staged one resource at a time, and a GUI gets one line for it, as from a refill.
        changes = (self._as_told(each) for each in events if not isinstance(each, ev.Operate))
        return self.spelling.notifications([*run][-1] for _, run in groupby(changes, _tile_of))

    def _as_told(self, event: ev.Event) -> ev.Event:
        if isinstance(event, ev.EggLaid | ev.EggBroken):
            return structs.replace(event, egg=self.egg_number(event.egg))
        return event

    @contextmanager
    def unseen(self) -> Iterator[None]:
        """Tell the GUI nothing of what happens inside. A scene must yield no cue there."""
        self._session.publish()
        start = len(self._events)
        yield
        self._session.publish()
        hidden, self._events = self._events[start:], self._events[:start]
        self._unseen_rituals += [each for each in hidden if isinstance(each, ev.RitualStarted)]

    # Numbering

    def keep_numbers_apart(self, eggs: int) -> None:
        """See that none of the next so many eggs has the number of a player who is yet to come."""
        # Eggs that hatch by themselves are numbered along with the players.
        if self.incubation is None:
            self._session.publish()
            self._skip_player_numbers(self._next_egg + eggs - self._next_player)

    def _skip_player_numbers(self, count: int) -> None:
        with self.unseen():
            for _ in range(count):
                self.operate(act.BroadcastFrom(b"", 0, 0))

    def lay_namesake(self, player: int, x: int, y: int) -> int:
        """Lay an egg that the GUI knows by a player's number, and return the engine's for it.

        The two differ where eggs hatch by themselves, since the engine then never gives an egg
        the number of another player, as other servers do. Such an egg must not be left to hatch.
        """
        self._session.publish()
        with self.unseen():
            for _ in range(player - self._next_egg if self.incubation is None else 0):
                self.operate(act.AddEgg(BLUE, x, y))
                self.operate(act.BreakEgg(max(self.view.eggs)))
        self.operate(act.AddEgg(BLUE, x, y))
        self._egg_numbers[egg := max(self.view.eggs)] = player
        return egg

    # Acting

    def run(self, units: int) -> None:
        self._session.advance(self.view.now + units * TICKS_PER_UNIT)

    def order(
        self, player: int, verb: Verb, resource: Resource | None = None, text: str = ""
    ) -> int:
        """Start a command, and return the units that it takes."""
        self._session.submit(player, [Command(verb, resource, text.encode())])
        return self.view.rules.durations[verb]

    def connect(self, team: str) -> int:
        """Let a client join a team that has a free slot, and return its player."""
        player = self._session.join(None, team)
        assert not isinstance(player, Reason)
        return player

    def enter(self, team: str, x: int, y: int, facing: int, level: int = 1) -> int:
        """Bring a new player onto a tile, and return its number."""
        if self.incubation is None:
            self.operate(act.AddEgg(team, x, y))
        player = self.connect(team)
        stage_player(self._session, player, Start(at=(x, y), facing=facing, level=level))
        return player

    def put(self, x: int, y: int, stock: Stock) -> None:
        if stock != self.view.stock(x, y):
            stage_tile(self._session, x, y, as_items(stock))

    def put_all(self, stocks: Sequence[Stock]) -> None:
        for index, stock in enumerate(stocks):
            self.put(*divmod(index, self.height), stock)

    def clear(self) -> None:
        """End whatever has begun, at once, and remove every player, egg and resource."""
        view = self.view
        self.operate(act.SetHunger(False))
        # Without its stones a ritual fails. It ends first, so that nobody leaves in the middle.
        for ritual in view.rituals:
            self.put(ritual.x, ritual.y, NOTHING)
        while view.rituals:
            self.run(1)
        for player in list(view.players):
            self.operate(act.Kill(player))
        for egg in list(view.eggs):
            self.operate(act.BreakEgg(egg))
        self.put_all([NOTHING] * len(view.stocks))
        self._unseen_rituals.clear()
        self.keep_numbers_apart(_USUAL_EGGS)

    # Describing

    def shows_player(self, number: int) -> bool:
        """Until a client takes a player that hatched by itself, GUIs know it only as an egg."""
        return self.view.has_client(number)

    def shows_ritual(self, ritual: ev.RitualStarted) -> bool:
        return ritual not in self._unseen_rituals

    def egg_number(self, egg: int) -> int:
        """Return the number by which the GUI knows one of the engine's eggs."""
        return self._egg_numbers.get(egg, egg)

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
        yield f"A map of {self.width} by {self.height} tiles, at {view.frequency} units a second."
        for number, player in view.players.items():
            if self.shows_player(number):
                who = f"Player #{number} of {player.team}, level {player.level}"
                yield f"{who}, {self.where(number)}, carries {self.carried_by(number)}."
        for egg in view.eggs.values():
            yield f"Egg #{self.egg_number(egg.id)} on ({egg.x}, {egg.y})."
        for ritual in filter(self.shows_ritual, view.rituals):
            yield f"A ritual on ({ritual.x}, {ritual.y})."
        for index, stock in enumerate(view.stocks):
            if any(stock):
                yield f"Tile {divmod(index, self.height)} holds {describe_stock(stock)}."
        if view.winner is not None:
            yield f"Team {view.winner} has won."


def _tile_of(event: ev.Event) -> object:
    """Return a key that is equal for two changes of one tile, and for no other two events."""
    return (event.x, event.y) if isinstance(event, ev.TileChanged) else object()
