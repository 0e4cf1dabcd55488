"""Values for a bot's author, which raise where Python would call a mistaken comparison false.

`event == "dead"`, `Died in events` and `items == {"food": 1}` read well and can never hold. A bot
with such a line runs without an error, and never does what the line was written for.
"""

from collections.abc import Collection
from typing import ClassVar

#: What a value is mistaken for: a text, a number, a container, or its own class.
PLAIN_KINDS = (Collection, int, type)


class Value:
    """The base of a frozen dataclass with `eq=False`. It equals one of its class with equal fields.

    Comparing it with one of `PLAIN_KINDS` raises `TypeError`.
    """

    __match_args__: ClassVar[tuple[str, ...]]

    def _key(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in self.__match_args__)

    def __hash__(self) -> int:
        return hash(self._key())

    def __eq__(self, other: object) -> bool:
        if type(other) is type(self):
            return self._key() == other._key()
        if isinstance(other, PLAIN_KINDS):
            remedy = "use isinstance" if isinstance(other, type) else "compare one of its fields"
            raise TypeError(f"{self!r} can never equal {other!r}; {remedy}")
        return NotImplemented


class RawBytes(bytes):
    """Bytes as a server sent them. Comparing them with a `str` raises `TypeError`."""

    __slots__ = ()
    __hash__ = bytes.__hash__

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            raise TypeError(f"the bytes {self!r} can never equal the str {other!r}; decode them")
        return bytes.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other
