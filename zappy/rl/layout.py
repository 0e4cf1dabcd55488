"""Named parts of a flat array, whose values all lie between 0 and 1."""

from math import prod
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Mask = NDArray[np.int8]


def squash(count: Any, half: Any = 1) -> Any:
    """Map a count, or an array of them, to [0, 1) so that `half` gives 0.5. Nothing is clipped."""
    return count / (count + half)


def unsquash(value: Any, half: Any = 1) -> Any:
    return value * half / (1 - value)


class Part(NamedTuple):
    shape: tuple[int, ...]
    #: For counts, the one that is stored as 0.5: one for all, or one for each along the last
    #: axis. None for flags, which are stored as they are.
    half: float | tuple[float, ...] | None = None


class Layout:
    """Says where each named part lies in a flat array, and converts between the two."""

    def __init__(self, **parts: Part) -> None:
        self._parts = parts
        self.size = sum(prod(part.shape) for part in parts.values())

    def space(self) -> Space[Any]:
        return Box(0, 1, (self.size,), np.float32)

    def zeros(self) -> dict[str, Floats]:
        return {name: np.zeros(part.shape, np.float32) for name, part in self._parts.items()}

    def pack(self, counts: dict[str, Floats]) -> Floats:
        """Return the flat array for parts that hold plain counts."""
        stored = [
            counts[name] if half is None else squash(counts[name], np.array(half, np.float32))
            for name, (_, half) in self._parts.items()
        ]
        return np.concatenate([each.ravel() for each in stored])

    def unpack(self, array: Floats) -> dict[str, NDArray[np.int64]]:
        """Return each part of a flat array in its own shape, as plain counts."""
        if np.shape(array) != (self.size,):
            raise ValueError(f"expected an array of shape {(self.size,)}, not {np.shape(array)}")
        parts, start = {}, 0
        for name, (shape, half) in self._parts.items():
            values = np.asarray(array[start : start + prod(shape)], np.float64).reshape(shape)
            counts = values if half is None else unsquash(values, np.array(half))
            parts[name] = counts.round().astype(np.int64)
            start += values.size
        return parts
