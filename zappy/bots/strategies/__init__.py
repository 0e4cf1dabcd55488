"""The bundled AIs."""

from collections.abc import Iterator, Mapping
from importlib import import_module

from zappy.bots.kit.player import Strategy

#: Each has a module of its name here, with a function of that name.
_NAMES = ("champion", "classicist", "forager", "raider", "sweeper", "hunter", "idle")


class _Strategies(Mapping[str, Strategy]):
    """Imports each only when it is asked for, since a hand-in's sandbox hides their modules."""

    def __getitem__(self, name: str) -> Strategy:
        if name not in self:
            raise KeyError(name)
        strategy: Strategy = getattr(import_module(f"{__name__}.{name}"), name)
        return strategy

    def __contains__(self, name: object) -> bool:
        return name in _NAMES

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


STRATEGIES: Mapping[str, Strategy] = _Strategies()
DEFAULT_STRATEGY = "champion"
