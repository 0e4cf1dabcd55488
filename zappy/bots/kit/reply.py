"""The one thing that a bot awaits."""

from collections.abc import Generator
from typing import Generic, TypeVar

from zappy.game.values import PLAIN_KINDS, Value

T = TypeVar("T")

_NOT_AWAITED = "this is a Reply, not its result; is an await missing?"


class PlayerGone(Exception):
    """Raised where a bot awaits, once its player has died or its connection has closed."""


class Reply(Generic[T]):
    """The coming result of a command. The command is queued whether or not this is awaited.

    Testing or comparing it as if it were the result raises `TypeError`.
    """

    __slots__ = ("_value", "done")

    _value: T

    def __init__(self) -> None:
        self.done = False

    def _resolve(self, value: T) -> None:
        if not self.done:
            self._value = value
            self.done = True

    def __bool__(self) -> bool:
        raise TypeError(_NOT_AWAITED)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, (*PLAIN_KINDS, Value)):
            raise TypeError(_NOT_AWAITED)
        return NotImplemented

    __hash__ = object.__hash__

    def __await__(self) -> Generator["Reply[T]", None, T]:
        if not self.done:
            yield self
        return self._value
