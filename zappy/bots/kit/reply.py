"""The one thing that a bot awaits."""

from collections.abc import Generator
from typing import Generic, TypeVar

T = TypeVar("T")


class PlayerGone(Exception):
    """Raised where a bot awaits, once its player has died or its connection has closed."""


class Reply(Generic[T]):
    """The coming result of a command. The command is queued whether or not this is awaited."""

    __slots__ = ("_value", "done")

    _value: T

    def __init__(self) -> None:
        self.done = False

    def _resolve(self, value: T) -> None:
        if not self.done:
            self._value = value
            self.done = True

    def __await__(self) -> Generator["Reply[T]", None, T]:
        if not self.done:
            yield self
        return self._value
