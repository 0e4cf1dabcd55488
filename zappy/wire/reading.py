"""What the readers of a server's lines return: the best sense of a line, and what was odd in it.

A bot or the viewer plays on with the value, and says once what was odd. The checker judges it.
"""

from enum import Enum, auto
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

#: What servers leave at the ends of a line.
PADDING = b" \t\r\0"


class Flaw(Enum):
    #: The meaning is plain, and no dialect writes it so.
    SPELLING = auto()
    #: An amount below 0, or a direction or a level that is not one digit.
    OUT_OF_RANGE = auto()
    UNKNOWN_WORD = auto()
    #: Two words with no space between them.
    FUSED_WORDS = auto()
    #: An inventory leaves out a resource.
    INCOMPLETE = auto()
    #: A bracket is missing, or the line has other parts than it should.
    WRONG_FORM = auto()


class Oddity(NamedTuple):
    flaw: Flaw
    #: The odd word or, for a notice, the line as its dialect writes it.
    detail: bytes = b""


class Reading(NamedTuple, Generic[T]):
    value: T
    oddity: Oddity | None = None
