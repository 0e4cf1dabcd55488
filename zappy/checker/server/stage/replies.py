"""What the checker expects of the lines that a player is sent.

The reader is generous, so that one odd spelling does not block every other check. The checks of
spelling then compare a line with the way that its dialect writes the same thing.
"""

from typing import NamedTuple

from zappy.checker.verdicts import Fault, Habit, Line, quoted
from zappy.game.commands import Verb
from zappy.game.resources import NOTHING, Resource, Stock, added
from zappy.wire import ai_replies
from zappy.wire.ai_feed import inventory_format
from zappy.wire.ai_replies import Ejected, Elevated, Message, reader_for
from zappy.wire.dialects import Dialect
from zappy.wire.reading import Flaw

#: The check of each command's reply.
OWNERS = {
    Verb.FORWARD: "commands.moves",
    Verb.RIGHT: "commands.moves",
    Verb.LEFT: "commands.moves",
    Verb.LOOK: "look.format",
    Verb.INVENTORY: "commands.inventory",
    Verb.TAKE: "commands.take",
    Verb.SET: "commands.set",
    Verb.CONNECT_NBR: "commands.connect-nbr",
    Verb.BROADCAST: "commands.broadcast",
    Verb.EJECT: "eject.reply",
    Verb.FORK: "commands.fork",
    Verb.INCANTATION: "rituals.first",
    Verb.UNKNOWN: "commands.unknown",
}


class TimedNotice(NamedTuple):
    """A line that can come to a player at any moment."""

    kind: type[ai_replies.Notice]
    line: Line
    #: A direction or a level.
    number: int = 0
    text: bytes = b""


class SeenTile(NamedTuple):
    players: int
    eggs: int
    stock: Stock

    def has_stones_of(self, other: "SeenTile") -> bool:
        """Whether this could be `other` seen later, since refills only add."""
        return all(now >= then for now, then in zip(self.stock[1:], other.stock[1:], strict=True))


class Replies:
    """Reads a player's lines, and raises `Fault` for a list that does not say what it must."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        # A school's subject and its reference server share their commands, but not each reply.
        self._reader = reader_for(dialect, any_language=False)

    def notice(self, line: Line) -> TimedNotice | None:
        notice, oddity = self._reader.read_notice(line.text)
        if oddity and oddity.flaw is Flaw.WRONG_FORM:
            return None
        match notice:
            case Message(direction, text):
                return TimedNotice(Message, line, direction, bytes(text).lstrip(b" ,:"))
            case Ejected(number) | Elevated(number):
                return TimedNotice(type(notice), line, number)
        return TimedNotice(type(notice), line) if notice else None

    def is_list(self, line: Line) -> bool:
        return self._reader.is_list(line.text)

    def is_inventory(self, line: Line) -> bool:
        return self._reader.is_inventory(line.text)

    def tiles(self, line: Line, is_strict: bool = False) -> list[SeenTile]:
        """Read a view. Unless `is_strict`, a missing bracket or fused words are let through."""
        sights, oddity = self._reader.read_look(line.text)
        closed = self._reader.read_look(self._closed(line, self._dialect.look)).oddity
        is_plain = self.is_list(line) and (closed is None or closed.flaw is Flaw.FUSED_WORDS)
        if oddity is None or (is_plain and not is_strict):
            return [SeenTile(*sight) for sight in sights]
        if oddity.flaw is Flaw.WRONG_FORM:
            example = quoted(self._dialect.look % b" tile, tile, ...")
            fault = Fault(
                f"a list such as {example}", line, "the closing bracket is missing" * is_plain
            )
        else:
            is_fused = oddity.flaw is Flaw.FUSED_WORDS
            cause = "two words were written with no space between them" * is_fused
            expected = "only the names of players, eggs and resources"
            fault = Fault(expected, f"the word {quoted(oddity.detail)}", cause, at=line)
        fault.blame, fault.habit = "look.format", Habit.MISSPELLING if is_plain else None
        raise fault

    def amounts(self, line: Line, is_strict: bool = False) -> Stock:
        """Read an inventory. Unless `is_strict`, a missing bracket is let through."""
        stock, oddity = self._reader.read_inventory(line.text)
        if not (oddity and oddity.flaw in (Flaw.WRONG_FORM, Flaw.INCOMPLETE)):
            return stock
        closed = self._closed(line, self._dialect.inventory)
        is_plain = self._reader.read_inventory(closed).oddity is None
        if is_plain and not is_strict:
            return stock
        example = quoted(inventory_format(self._dialect) % added(NOTHING, Resource.FOOD, 10))
        raise Fault(
            f"all seven amounts, as in {example}",
            line,
            "the closing bracket is missing" * is_plain,
            blame="commands.inventory",
            habit=Habit.MISSPELLING if is_plain else None,
        )

    def _closed(self, line: Line, form: bytes) -> bytes:
        """Return a list with its closing bracket, whether or not it had one."""
        return line.text.removesuffix(form[-1:]) + form[-1:]
