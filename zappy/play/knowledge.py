"""All that one player has been told, and which of its commands each line answers. No I/O.

The kit's matcher would not do here. It adds commands of its own and holds lines back, whereas a
person's lines must go out as they were typed, whatever they are.
"""

from collections import deque
from collections.abc import Callable
from itertools import count, islice

from msgspec import Struct

from zappy.game.commands import Command, Verb
from zappy.game.resources import Resource, Stock
from zappy.game.rules.sets import MEAL_UNITS, Rules
from zappy.server.mistakes import spelling
from zappy.wire import ai_replies
from zappy.wire.ai_commands import CommandReader, school_refuses_text
from zappy.wire.ai_replies import Sight
from zappy.wire.dialects import KO, OK, Dialect
from zappy.wire.reading import PADDING, Flaw

#: Of broadcasts, and of all other lines.
KEPT_LINES = 150
KEPT_SOUNDS = 30

_SHOWN_BYTES = 4000
_SHOWN_SOUND_BYTES = 200
#: A Look of level 8.
_MOST_TILES = 81
_CANNOT_FAIL = frozenset({Verb.FORWARD, Verb.LEFT, Verb.RIGHT, Verb.LOOK, Verb.INVENTORY})
_GIVE_NUMBERS = frozenset({Verb.CONNECT_NBR, Verb.PLAYER_NBR, Verb.PLAYER_POS, Verb.UNKNOWN})
_SOME_REPLY_IS_LOST = (
    "The server left out a reply, to this or to a command before it, "
    "so the notes above may name the wrong commands."
)
#: By so much a turn changes the number of a direction.
_TURNS = {Verb.LEFT: -2, Verb.RIGHT: 2}


def shown(line: bytes, limit: int = _SHOWN_BYTES) -> str:
    return line[:limit].decode(errors="backslashreplace") + "…" * (len(line) > limit)


class WireLine(Struct, rename="camel"):
    number: int
    text: str
    is_sent: bool
    #: What it means, where that is not plain.
    note: str = ""
    is_automatic: bool = False
    is_bad: bool = False
    is_sound: bool = False


class Sound(Struct):
    number: int
    text: str
    #: As the server told it, and as it is now that the player may have turned.
    told: int
    direction: int
    #: How often the player has changed its tile since.
    steps: int = 0


class Pending(Struct):
    """A command that has been sent, and not yet answered."""

    command: Command
    line: WireLine


class Wire:
    """The latest lines of a connection. Broadcasts are kept apart, so as to push no other out."""

    def __init__(self) -> None:
        self._numbers = count()
        self._kept = {kind: deque[WireLine](maxlen=KEPT_LINES) for kind in (False, True)}

    def add(self, line: bytes, is_sent: bool, is_sound: bool = False) -> WireLine:
        text = shown(line, _SHOWN_SOUND_BYTES if is_sound else _SHOWN_BYTES)
        self._kept[is_sound].append(WireLine(next(self._numbers), text, is_sent, is_sound=is_sound))
        return self._kept[is_sound][-1]

    def lines(self) -> list[WireLine]:
        return sorted([*self._kept[False], *self._kept[True]], key=lambda line: line.number)


class Knowledge:
    """One player's picture of itself, from when it has joined."""

    def __init__(
        self, dialect: Dialect, rules: Rules, wire: Wire, why_ko: Callable[[], str | None]
    ) -> None:
        """`why_ko` is called once for each ko, and gives its reason if the game is our own."""
        self.dialect = dialect
        self.rules = rules
        self.level = 1
        self.tiles: list[Sight] = []
        #: Whether the player has moved or turned since those were seen, and whether anything else
        #: may have changed them.
        self.has_moved = False
        self.should_look = True
        self.inventory: Stock | None = None
        #: The units that its commands and rituals have taken since its last Inventory.
        self.units_since_inventory = 0
        self.sounds: deque[Sound] = deque(maxlen=KEPT_SOUNDS)
        self.pending: deque[Pending] = deque()
        #: Whether a reply was given to one of several commands since the queue was last known to
        #: be right. If the server has left an answer out, that may have been the wrong one.
        self.may_be_out_of_step = False
        self.is_in_ritual = self.is_dead = False
        #: Whether its ritual should have ended long ago, so that any list shows it to be over.
        self.is_ritual_overdue = False
        #: The latest line that the person should not miss.
        self.news: WireLine | None = None
        self._wire = wire
        self._why_ko = why_ko
        self._commands = CommandReader(dialect)
        self._replies = ai_replies.reader_for(dialect)
        self._rituals_are_announced = False

    @property
    def life(self) -> int | None:
        """About how many units its food lasts."""
        if self.inventory is None:
            return None
        meals = self.units_since_inventory // MEAL_UNITS
        return max(0, self.inventory[Resource.FOOD] - meals) * MEAL_UNITS

    def sent(self, line: bytes, is_automatic: bool) -> None:
        entry = self._wire.add(line, is_sent=True)
        entry.is_automatic = is_automatic
        self.pending.append(Pending(self._commands.read(line), entry))

    def received(self, line: bytes) -> None:
        notice = self._replies.read_notice(line).value
        entry = self._wire.add(line, False, isinstance(notice, ai_replies.Message))
        if notice is not None:
            self._noticed(notice, entry)
            return
        meant = self._replies.repaired(line.strip(PADDING))
        if meant == KO:
            self._refused(entry)
        elif self._replies.is_inventory(meant):
            self._answered_by_list(Verb.INVENTORY, entry)
            self.inventory, self.units_since_inventory = self._replies.inventory(meant), 0
        elif self._replies.is_look(meant):
            self._answered_by_list(Verb.LOOK, entry)
            oddity = self._replies.read_look(meant).oddity
            if oddity and oddity.flaw is Flaw.UNKNOWN_WORD:
                self._tell(entry, f"No dialect has the word {shown(oddity.detail, 40)!r}.", True)
            self.tiles = self._replies.look(meant)[:_MOST_TILES]
            self.has_moved = self.should_look = False
            self._rituals_are_announced |= self._replies.announces_rituals(meant)
        elif self.pending and meant == OK:
            command = self._retire().command
            self._done(command)
            entry.note = self._hint(command)
        elif self.pending and self.pending[0].command.verb in _GIVE_NUMBERS:
            asked = self._retire()
            is_slots = asked.command.verb is Verb.CONNECT_NBR
            self._tell(entry, "The team's free slots." if is_slots else "")
        else:
            self._tell(entry, "This answers nothing that was asked.")

    def _tell(self, entry: WireLine, note: str, is_bad: bool = False) -> None:
        entry.note, entry.is_bad, self.news = note, is_bad, entry

    def _retire(self) -> Pending:
        answered = self.pending.popleft()
        self.may_be_out_of_step = bool(self.pending)
        if answered.command.verb is not Verb.INCANTATION:
            self.units_since_inventory += self.rules.durations.get(answered.command.verb, 0)
        return answered

    def _is_next(self, verb: Verb) -> bool:
        return bool(self.pending) and self.pending[0].command.verb is verb

    def _answered_by_list(self, verb: Verb, entry: WireLine) -> None:
        """A server answers in order, so a list shows that it has left out any earlier reply."""
        if self.is_ritual_overdue:
            self._ritual_ended()
            self._tell(entry, "The server plays on, and never ended your ritual.", is_bad=True)
        verbs = [each.command.verb for each in self.pending]
        # A line that is no command to us may be one to this server.
        place = next((verbs.index(each) for each in (verb, Verb.UNKNOWN) if each in verbs), None)
        if place is None:
            return
        note = _SOME_REPLY_IS_LOST if self.may_be_out_of_step else "The server never answered this."
        for lost in islice(self.pending, place):
            self._tell(lost.line, note, is_bad=True)
            self.has_moved = self.should_look = True
        for _ in range(place + 1):
            self._retire()
        self.may_be_out_of_step = False

    def _noticed(self, notice: ai_replies.Notice, entry: WireLine) -> None:
        match notice:
            case ai_replies.Message(direction, text):
                heard = shown(text, _SHOWN_SOUND_BYTES)
                self.sounds.append(Sound(entry.number, heard, direction, direction))
            case ai_replies.Ejected():
                self._stepped()
                self._tell(entry, "Another player has pushed you off your tile.", is_bad=True)
            case ai_replies.RitualStarted():
                if self._is_next(Verb.INCANTATION):
                    self._retire()
                self.is_in_ritual = self._rituals_are_announced = True
                self._tell(entry, "You are frozen in a ritual.")
            case ai_replies.Elevated(level):
                if self._is_next(Verb.INCANTATION) and not self.is_in_ritual:
                    self._retire()
                self.level = level
                self._ritual_ended()
                self._tell(entry, f"You have risen to level {level}.")
            case ai_replies.Died():
                self.is_dead = True
                self.pending.clear()

    def _ritual_ended(self) -> None:
        self.is_in_ritual = self.is_ritual_overdue = False
        self.should_look = True
        self.units_since_inventory += self.rules.durations[Verb.INCANTATION]

    def _refused(self, entry: WireLine) -> None:
        why = self._why_ko()
        command = self.pending[0].command if self.pending else None
        # Where rituals start in silence, only its end tells that a neighbour's has held the player.
        cannot_fail = command is None or (command.verb in _CANNOT_FAIL and command.flaw is None)
        if self.is_in_ritual or (cannot_fail and not self._rituals_are_announced):
            self._ritual_ended()
            what, hint = "The ritual failed", ""
        elif command is None:
            what, hint = "This answers nothing that was asked", ""
        else:
            what, hint = f"{self._retire().line.text[:60]} failed", self._hint(command)
            self.should_look |= command.flaw is None and command.verb not in _CANNOT_FAIL
        reason = f": {why}." if why else ". The protocol gives no reason."
        self._tell(entry, f"{what}{reason} {hint}".rstrip(), is_bad=True)

    def _hint(self, command: Command) -> str:
        if command.flaw is not None:
            return spelling.mend(command.text, self.dialect, self.rules.durations)
        if command.text and school_refuses_text(self.dialect, command.text):
            return "Epitech's server takes only one word, or a text in double quotes."
        return ""

    def _done(self, command: Command) -> None:
        if command.resource is not None:
            self._carry(command.resource, 1 if command.verb is Verb.TAKE else -1)
        elif command.verb in _TURNS:
            self.has_moved = self.should_look = True
            for sound in self.sounds:
                if sound.direction:
                    sound.direction = (sound.direction - 1 + _TURNS[command.verb]) % 8 + 1
        elif command.verb in (Verb.FORWARD, Verb.UNKNOWN):
            self._stepped()
        else:
            self.should_look = True

    def _stepped(self) -> None:
        self.has_moved = self.should_look = True
        for sound in self.sounds:
            sound.steps += 1

    def _carry(self, resource: Resource, amount: int) -> None:
        """So many have gone from the player's tile into its inventory."""
        if self.inventory is not None:
            self.inventory = _added(self.inventory, resource, amount)
        if self.tiles and not self.has_moved:
            players, eggs, stock = self.tiles[0]
            self.tiles[0] = (players, eggs, _added(stock, resource, -amount))


def _added(stock: Stock, resource: Resource, amount: int) -> Stock:
    return tuple(max(0, n + amount * (each == resource)) for each, n in enumerate(stock))
