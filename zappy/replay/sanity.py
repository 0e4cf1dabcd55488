"""What well-typed content must also satisfy before anything uses it. Each raises `ValueError`."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from zappy.game import events as ev
from zappy.game.action_checks import MAX_ON_TILE
from zappy.game.picture import Picture
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.game.rules.geometry import FACINGS
from zappy.game.settings import GameSettings
from zappy.game.units import MAX_FREQUENCY

_MAX_IN_VIEW = 1000 * MAX_ON_TILE


def _all_alive(numbers: Iterable[int], world: Picture) -> bool:
    return all(number in world.players for number in numbers)


def _is_small_view(tiles: Iterable[ev.Sight]) -> bool:
    return sum(abs(n) for p, e, stock in tiles for n in (p, e, *stock)) < _MAX_IN_VIEW


#: By the name of a field, in whichever event, figure or egg it stands.
_FIELDS: dict[str, Callable[[Any, Picture], bool]] = {
    "x": lambda x, world: 0 <= x < world.width,
    "y": lambda y, world: 0 <= y < world.height,
    "facing": lambda facing, _: facing in FACINGS,
    "level": lambda level, _: 1 <= level <= TOP_LEVEL,
    "team": lambda team, world: team in world.team_names,
    "winner": lambda team, world: team in world.team_names,
    "frequency": lambda frequency, _: 1 <= frequency <= MAX_FREQUENCY,
    "player": lambda number, world: number in world.players,
    "players": _all_alive,
    "raised": _all_alive,
    "failed": _all_alive,
    "heard": lambda heard, world: _all_alive(heard, world) and set(heard.values()) <= set(range(9)),
    "dismissed": _all_alive,
    "held": lambda numbers, world: _all_alive(numbers or (), world),
    "tiles": lambda tiles, _: _is_small_view(tiles),
}


@cache
def _checks(kind: Any) -> list[tuple[str, Callable[[Any, Picture], bool]]]:
    # These name a player who is not there yet.
    skipped = "player" if kind in (ev.Joined, ev.Hatched, ev.Proclaimed) else None
    names = [name for name in kind.__struct_fields__ if name in _FIELDS and name != skipped]
    return [(name, _FIELDS[name]) for name in names]


def _check_fields(record: object, world: Picture) -> None:
    kind: Any = type(record)
    for name, holds in _checks(kind):
        if not holds(getattr(record, name), world):
            raise ValueError(f"the {name} of a {kind.__name__} is impossible")


def check_picture(picture: Picture, settings: GameSettings) -> None:
    size = (settings.width, settings.height, settings.width * settings.height, list(settings.teams))
    fits = size == (picture.width, picture.height, len(picture.stocks), picture.team_names)
    if not (fits and 1 <= picture.frequency <= MAX_FREQUENCY):
        raise ValueError("a snapshot does not fit the settings")
    for each in (*picture.players.values(), *picture.eggs.values()):
        _check_fields(each, picture)


def check_alone(event: ev.Event) -> None:
    """Check what can be checked without the world, as far as spelling the event needs it."""
    if type(event) is ev.Saw and not (event.tiles and _is_small_view(event.tiles)):
        raise ValueError("the tiles of a Saw are impossible")


def check_event(event: ev.Event, world: Picture) -> None:
    _check_fields(event, world)
    if type(event) is ev.Overflowed and event.count < 1:
        raise ValueError("a queue overflows by less than one command")
    if type(event) is ev.EggBroken and event.egg not in world.eggs:
        raise ValueError("an egg breaks that was never laid")
    if type(event) is ev.Hatched and event.player not in world.eggs:
        raise ValueError("an egg hatches that was never laid")
    if isinstance(event, ev.Joined | ev.Hatched):
        living = world.players.get(event.player)
        if living is not None and living.team != event.team:
            raise ValueError("a living player changes its team")
