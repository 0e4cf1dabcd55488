"""A player, as its bot sees it."""

from collections import deque
from collections.abc import Callable, Coroutine
from random import Random
from typing import Any

from zappy.bots.events import Elevated, Event
from zappy.bots.pairing import Expectation, Pairing
from zappy.bots.reply import Reply
from zappy.bots.sight import Items, Tile, as_tiles
from zappy.game.commands import Command, Verb
from zappy.game.resources import Resource
from zappy.wire import ai_replies
from zappy.wire.dialects import OK, Dialect

#: Events that nobody takes are forgotten, oldest first, past this many.
_KEPT_EVENTS = 1000

_DONE = Expectation(OK.__eq__, lambda _: None)
_OK_OR_KO = Expectation(OK.__eq__, lambda _: True, refusable=True, when_refused=False)
_RITUAL = Expectation(lambda _: False, bool, refusable=True, when_refused=False)
_NUMBER = Expectation(ai_replies.NUMBER.fullmatch, int)
_FIRST_OF_TWO = Expectation(_NUMBER.fits, int, keeps_next=True)
_NUMBER_IF_KNOWN = Expectation(_NUMBER.fits, int, refusable=True)
_POSITION_IF_KNOWN = Expectation(
    ai_replies.POSITION.fullmatch,
    lambda line: tuple(map(int, line.split(b","))),
    refusable=True,
)


class Player:
    """Each command is queued when its method is called, and returns a `Reply` to await.

    Call several before awaiting one, and they travel together. The kit makes the players;
    a bot only receives one.
    """

    def __init__(
        self,
        *,
        team: str,
        size: tuple[int, int],
        free_slots: int,
        dialect: Dialect,
        random: Random,
        start_client: Callable[[], None],
    ) -> None:
        self.team = team
        self.width, self.height = size
        #: What the server said on joining.
        self.free_slots = free_slots
        self.level = 1
        #: The name of the dialect that it speaks.
        self.dialect = dialect.name
        #: Draw from this, and a seeded game can be repeated.
        self.random = random
        self._start_client = start_client
        self._events: deque[Event] = deque(maxlen=_KEPT_EVENTS)
        self._listener: Reply[Event] | None = None
        self._tiles = Expectation(
            ai_replies.is_list,
            lambda line: self._saw(as_tiles(ai_replies.read_look(line, dialect))),
        )
        self._items = Expectation(
            ai_replies.is_inventory, lambda line: Items(*ai_replies.read_inventory(line, dialect))
        )
        self._pairing = Pairing(dialect, self._happened)

    @property
    def age(self) -> int:
        """Units spent in commands and rituals so far; idle time cannot be seen, so is left out."""
        return self._pairing.units

    def forward(self) -> Reply[None]:
        return self._pairing.ask(Command(Verb.FORWARD), _DONE)

    def right(self) -> Reply[None]:
        return self._pairing.ask(Command(Verb.RIGHT), _DONE)

    def left(self) -> Reply[None]:
        return self._pairing.ask(Command(Verb.LEFT), _DONE)

    def look(self) -> Reply[list[Tile]]:
        """The player's own tile, then each row ahead from left to right."""
        return self._pairing.ask(Command(Verb.LOOK), self._tiles)

    def inventory(self) -> Reply[Items]:
        return self._pairing.ask(Command(Verb.INVENTORY), self._items)

    def take(self, resource: Resource) -> Reply[bool]:
        return self._pairing.ask(Command(Verb.TAKE, _checked(resource)), _OK_OR_KO)

    def set(self, resource: Resource) -> Reply[bool]:
        return self._pairing.ask(Command(Verb.SET, _checked(resource)), _OK_OR_KO)

    def broadcast(self, text: str | bytes) -> Reply[bool]:
        """Epitech's own server refuses a text with spaces."""
        data = text.encode() if isinstance(text, str) else text
        if b"\n" in data:
            raise ValueError("a broadcast cannot hold a newline")
        return self._pairing.ask(Command(Verb.BROADCAST, text=data), _OK_OR_KO)

    def eject(self) -> Reply[bool]:
        return self._pairing.ask(Command(Verb.EJECT), _OK_OR_KO)

    def fork(self) -> Reply[bool]:
        """Lay an egg. It gives the team a slot, which `call_teammate` can fill."""
        return self._pairing.ask(Command(Verb.FORK), _OK_OR_KO)

    def incantation(self) -> Reply[bool]:
        """True if the player rose a level meanwhile, in its own ritual or a neighbour's."""
        return self._pairing.ask(Command(Verb.INCANTATION), _RITUAL)

    def connect_nbr(self) -> Reply[int]:
        """The team's free slots."""
        return self._pairing.ask(Command(Verb.CONNECT_NBR), _NUMBER)

    def player_nbr(self) -> Reply[int | None]:
        """The team's connected players; None where the rules lack this command."""
        return self._pairing.ask(Command(Verb.PLAYER_NBR), _NUMBER_IF_KNOWN)

    def player_pos(self) -> Reply[tuple[int, int] | None]:
        """None where the rules lack this command."""
        return self._pairing.ask(Command(Verb.PLAYER_POS), _POSITION_IF_KNOWN)

    def walk_to(self, tile: Tile) -> Reply[None]:
        """Queue the steps to a tile of the last Look: forward first, then sideways."""
        steps = [self.forward() for _ in range(tile.ahead)]
        if tile.right:
            steps.append(self.right() if tile.right > 0 else self.left())
            steps += [self.forward() for _ in range(abs(tile.right))]
        if not steps:
            steps.append(Reply())
            steps[0]._resolve(None)
        return steps[-1]

    def call_teammate(self) -> Reply[bool]:
        """If Connect_nbr says that a slot is free, have one more client started for the team.

        The newcomer is told nothing.
        """
        expected = Expectation(_NUMBER.fits, self._start_client_if_free, ends_batch=True)
        # Asked twice at the end of a batch, it tells a lockstep server to wait for the newcomer.
        self._pairing.ask(Command(Verb.CONNECT_NBR), _FIRST_OF_TWO)
        return self._pairing.ask(Command(Verb.CONNECT_NBR), expected)

    def _start_client_if_free(self, slots: bytes) -> bool:
        if int(slots):
            self._start_client()
        return int(slots) > 0

    def take_events(self) -> list[Event]:
        """What has happened since events were last taken, oldest first."""
        events = list(self._events)
        self._events.clear()
        return events

    def next_event(self) -> Reply[Event]:
        """Take the oldest event, waiting for one if need be."""
        reply = self._listener or Reply()
        if self._events:
            reply._resolve(self._events.popleft())
        else:
            self._listener = reply
        return reply

    def _saw(self, tiles: list[Tile]) -> list[Tile]:
        # Nothing else tells the level of an inherited player, or one that an operator has set.
        if tiles[-1].right == tiles[-1].ahead > 0:
            self.level = tiles[-1].ahead
        return tiles

    def _happened(self, event: Event) -> None:
        if isinstance(event, Elevated):
            self.level = event.level
        if self._listener is None:
            self._events.append(event)
        else:
            self._listener._resolve(event)
            self._listener = None


def _checked(resource: Resource) -> Resource:
    if isinstance(resource, str):
        raise TypeError(f"give a Resource, such as Resource.FOOD, not {resource!r}")
    return Resource(resource)


#: A bot. It plays one player, and leaves the game by returning.
Strategy = Callable[[Player], Coroutine[Any, Any, None]]
