"""Who hears a sound from where. It is asked for every listener, so the answers are kept."""

from collections.abc import Callable, Iterable

from zappy.game.geometry import shortest
from zappy.game.view import Figure

_KEPT_ANSWERS = 200_000
# An offset and a facing make one integer, which hashes far faster than a tuple.
_X, _Y, _ZERO = 1 << 14, 1 << 3, (1 << 24) + (1 << 13)


class Acoustics(dict[int, int]):
    def __init__(self, width: int, height: int, hearing: Callable[[int, int, int], int]) -> None:
        self._size = (width, height)
        self._hearing = hearing

    def directions(self, x: int, y: int, listeners: Iterable[Figure]) -> dict[int, int]:
        """By the listeners' numbers."""
        source = _ZERO + x * _X + y * _Y
        return {ear.id: self[source - ear.x * _X - ear.y * _Y + ear.facing] for ear in listeners}

    def __missing__(self, key: int) -> int:
        if len(self) >= _KEPT_ANSWERS:
            self.clear()
        across, rest = divmod(key, _X)
        down, facing = divmod(rest, _Y)
        dx, dy = across - _ZERO // _X, down - _ZERO % _X // _Y
        width, height = self._size
        direction = self[key] = self._hearing(shortest(dx, width), shortest(dy, height), facing)
        return direction
