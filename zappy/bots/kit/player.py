"""A player, as its bot sees it."""

from collections import deque
from collections.abc import Callable, Coroutine
from dataclasses import replace
from random import Random
from typing import Any, overload

from zappy.bots.kit.quirks import Quirks
from zappy.bots.kit.recovery import RecoveringMatcher
from zappy.bots.kit.reply import Reply
from zappy.bots.kit.reply_matching import Expectation, ReplyMatcher
from zappy.bots.kit.sight import Tile, as_tiles
from zappy.game.items import Items, as_items, not_a_resource
from zappy.game.resources import NOTHING, Resource
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.game.rules.sets import Rules
from zappy.game.verbs import Verb
from zappy.wire import ai_replies
from zappy.wire.ai_replies import Died, Elevated, Event
from zappy.wire.dialects import OK, Dialect

#: Events that nobody takes are forgotten, oldest first, past this many.
_KEPT_EVENTS = 1000

_DONE = Expectation(OK.__eq__, lambda _: None)
_OK_OR_KO = Expectation(
    OK.__eq__, lambda _: True, refusable=True, when_refused=False, when_unanswered=lambda: True
)
_MOVES_ITEM = replace(_OK_OR_KO, when_unanswered=bool)
_RITUAL = replace(_MOVES_ITEM, fits=lambda _: False)
_NUMBER = Expectation(ai_replies.NUMBER.fullmatch, int, when_unanswered=int)
_FIRST_OF_TWO = replace(_NUMBER, keeps_next=True)
_NUMBER_IF_KNOWN = Expectation(_NUMBER.fits, int, refusable=True)
_POSITION_IF_KNOWN = Expectation(
    ai_replies.POSITION.fullmatch, lambda line: tuple(map(int, line.split(b","))), refusable=True
)

#: By the direction of a sound, the turns after which a step forward leads towards it.
_TURNS = {
    **dict.fromkeys((8, 1, 2), ()),
    **dict.fromkeys((3, 4), (Verb.LEFT,)),
    5: (Verb.RIGHT, Verb.RIGHT),
    **dict.fromkeys((6, 7), (Verb.RIGHT,)),
}


class Player:
    """What a bot is given: one player, with a method for each command of the game.

    Each command is queued when its method is called, and returns a `Reply` to await.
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
        rules: Rules,
        random: Random,
        start_client: Callable[[], None],
        quirks: Quirks | None = None,
    ) -> None:
        self.team = team
        self.width, self.height = size
        #: What the server said on joining.
        self.free_slots = free_slots
        self.level = 1
        #: The name of the dialect that it speaks.
        self.dialect = dialect.name
        #: The name of the rules that it plays by.
        self.rules = rules.name
        #: Draw from this, and a seeded game can be repeated.
        self.random = random
        self._start_client = start_client
        self._events: deque[Event] = deque(maxlen=_KEPT_EVENTS)
        self._listener: Reply[Any] | None = None
        #: The age at which the listener stops waiting, if it has a limit.
        self._listens_until: int | None = None
        self._is_dead = False
        self._last_items = as_items(NOTHING)
        read = ai_replies.reader_for(dialect)
        self._tiles = Expectation(
            read.is_look,
            lambda line: self._saw(as_tiles(read.look(line))),
            when_unanswered=self._empty_view,
        )
        self._items = Expectation(
            read.is_inventory,
            lambda line: self._counted(as_items(read.inventory(line))),
            when_unanswered=lambda: self._last_items,
        )
        self._matcher = (
            ReplyMatcher(dialect, rules, self._happened)
            if quirks is None
            else RecoveringMatcher(dialect, rules, self._happened, quirks)
        )

    @property
    def age(self) -> int:
        """Units spent in commands and rituals so far; idle time cannot be seen, so is left out."""
        return self._matcher.units

    def forward(self) -> Reply[None]:
        return self._matcher.ask(Verb.FORWARD, _DONE)

    def right(self) -> Reply[None]:
        return self._matcher.ask(Verb.RIGHT, _DONE)

    def left(self) -> Reply[None]:
        return self._matcher.ask(Verb.LEFT, _DONE)

    def look(self) -> Reply[list[Tile]]:
        """The player's own tile, then each row ahead from left to right."""
        return self._matcher.ask(Verb.LOOK, self._tiles)

    def inventory(self) -> Reply[Items]:
        return self._matcher.ask(Verb.INVENTORY, self._items)

    def take(self, resource: Resource) -> Reply[bool]:
        return self._matcher.ask(Verb.TAKE, _MOVES_ITEM, _checked(resource))

    def set(self, resource: Resource) -> Reply[bool]:
        return self._matcher.ask(Verb.SET, _MOVES_ITEM, _checked(resource))

    def broadcast(self, text: str | bytes) -> Reply[bool]:
        """Epitech's own server refuses a text with spaces."""
        data = text.encode() if isinstance(text, str) else text
        if b"\n" in data:
            raise ValueError("a broadcast cannot hold a newline")
        return self._matcher.ask(Verb.BROADCAST, _OK_OR_KO, text=data)

    def eject(self) -> Reply[bool]:
        return self._matcher.ask(Verb.EJECT, _OK_OR_KO)

    def fork(self) -> Reply[bool]:
        """Lay an egg. It gives the team a slot, which `call_teammate` can fill."""
        return self._matcher.ask(Verb.FORK, _OK_OR_KO)

    def incantation(self) -> Reply[bool]:
        """True if the player rose a level meanwhile, in its own ritual or a neighbour's."""
        return self._matcher.ask(Verb.INCANTATION, _RITUAL)

    def connect_nbr(self) -> Reply[int]:
        """The team's free slots."""
        return self._matcher.ask(Verb.CONNECT_NBR, _NUMBER)

    def player_nbr(self) -> Reply[int | None]:
        """The team's connected players; None where the rules lack this command."""
        return self._matcher.ask(Verb.PLAYER_NBR, _NUMBER_IF_KNOWN)

    def player_pos(self) -> Reply[tuple[int, int] | None]:
        """None where the rules lack this command."""
        return self._matcher.ask(Verb.PLAYER_POS, _POSITION_IF_KNOWN)

    def walk_to(self, tile: Tile) -> Reply[None]:
        """Queue the steps to a tile of the last Look: forward first, then sideways."""
        steps = [self.forward() for _ in range(tile.ahead)]
        if tile.right:
            steps.append(self.right() if tile.right > 0 else self.left())
            steps += [self.forward() for _ in range(abs(tile.right))]
        return steps[-1] if steps else _no_step()

    def step_towards(self, direction: int) -> Reply[None]:
        """Queue one step towards a sound, after the turns that it needs; none for direction 0.

        A direction is relative to where the player stood and faced when it heard the sound, so
        after a step, wait for a new message.
        """
        if direction == 0:
            return _no_step()
        if direction not in _TURNS:
            raise ValueError(f"a direction is a number from 0 to 8, not {direction!r}")
        for turn in _TURNS[direction]:
            self._matcher.ask(turn, _DONE)
        return self.forward()

    def call_teammate(self) -> Reply[bool]:
        """If Connect_nbr says that a slot is free, have one more client started for the team.

        The newcomer is told nothing.
        """
        expected = Expectation(
            _NUMBER.fits, self._start_client_if_free, when_unanswered=bool, ends_batch=True
        )
        # Asked twice at the end of a batch, it tells a lockstep server to wait for the newcomer.
        self._matcher.ask(Verb.CONNECT_NBR, _FIRST_OF_TWO)
        return self._matcher.ask(Verb.CONNECT_NBR, expected)

    def _start_client_if_free(self, slots: bytes) -> bool:
        if int(slots):
            self._start_client()
        return int(slots) > 0

    def take_events(self) -> list[Event]:
        """What has happened since events were last taken, oldest first."""
        events = list(self._events)
        self._events.clear()
        return events

    @overload
    def next_event(self) -> Reply[Event]: ...

    @overload
    def next_event(self, within: int | None) -> Reply[Event | None]: ...

    def next_event(self, within: int | None = None) -> Reply[Any]:
        """Take the oldest event, waiting for one if need be; None once `within` units have passed.

        No server tells the time, so the kit counts those units off with an Inventory for each.
        """
        reply: Reply[Any] = Reply() if self._listener is None else self._listener
        if self._events:
            reply._resolve(self._events.popleft())
        else:
            self._listener = reply
            self._listens_until = None if within is None else self.age + within
            self._check_time_limit()
        return reply

    def _check_time_limit(self) -> None:
        if self._listens_until is not None and self.age >= self._listens_until:
            self._tell_listener(None)

    def _tell_listener(self, event: Event | None) -> None:
        assert self._listener is not None
        self._listener._resolve(event)
        self._listener = self._listens_until = None

    def _counted(self, items: Items) -> Items:
        self._last_items = items
        return items

    def _empty_view(self) -> list[Tile]:
        return as_tiles([(int(index == 0), 0, NOTHING) for index in range((self.level + 1) ** 2)])

    def _saw(self, tiles: list[Tile]) -> list[Tile]:
        # Nothing else tells the level of an inherited player, or one that an operator has set.
        if tiles[-1].right == tiles[-1].ahead > 0:
            self.level = min(tiles[-1].ahead, TOP_LEVEL)
        return tiles

    def _happened(self, event: Event) -> None:
        if isinstance(event, Elevated):
            self.level = min(max(1, event.level), TOP_LEVEL)
        elif isinstance(event, Died):
            self._is_dead = True
        if self._listener is None:
            self._events.append(event)
        else:
            self._tell_listener(event)


def _no_step() -> Reply[None]:
    reply: Reply[None] = Reply()
    reply._resolve(None)
    return reply


def _checked(resource: Resource) -> Resource:
    if type(resource) is not Resource:
        raise not_a_resource(resource)
    return resource


#: A bot. It plays one player, and leaves the game by returning.
Strategy = Callable[[Player], Coroutine[Any, Any, None]]
