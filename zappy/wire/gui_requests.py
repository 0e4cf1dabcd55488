"""Answers a GUI's requests from a read-only view of the world."""

import re
from collections.abc import Callable, Iterator

from zappy.game.actions import SetFrequency
from zappy.game.units import MAX_FREQUENCY
from zappy.game.view import Figure, WorldView
from zappy.wire import gui_lines as lines
from zappy.wire.gui_lines import GUILines

UNKNOWN_REQUEST = b"suc\n"
BAD_PARAMETER = b"sbp\n"

#: Lines to send, many lines to stream, or a change that the GUI asks for.
Answer = bytes | Iterator[bytes] | SetFrequency

_WORD = re.compile(rb"[^ \t]+")
_NUMBER = re.compile(rb"\d{1,18}")


class _BadParameter(Exception):
    pass


def _number(word: bytes, allowed: range) -> int:
    if not _NUMBER.fullmatch(word) or int(word) not in allowed:
        raise _BadParameter
    return int(word)


def _player(world: WorldView, word: bytes) -> Figure:
    digits = word.removeprefix(b"#")
    if not _NUMBER.fullmatch(digits) or int(digits) not in world.players:
        raise _BadParameter
    return world.players[int(digits)]


def _bct(spelling: GUILines, world: WorldView, x_word: bytes, y_word: bytes) -> bytes:
    x, y = _number(x_word, range(world.width)), _number(y_word, range(world.height))
    return lines.BCT % (x, y, *world.stock(x, y))


def _ppo(spelling: GUILines, world: WorldView, word: bytes) -> bytes:
    player = _player(world, word)
    return spelling.ppo % (player.id, player.x, player.y, player.facing)


def _plv(spelling: GUILines, world: WorldView, word: bytes) -> bytes:
    player = _player(world, word)
    return spelling.plv % (player.id, player.level)


def _pin(spelling: GUILines, world: WorldView, word: bytes) -> bytes:
    player = _player(world, word)
    return spelling.pin(player.id, player.x, player.y, player.inventory)


#: For each request, its number of parameters and what answers it.
_REQUESTS: dict[bytes, tuple[int, Callable[..., Answer]]] = {
    b"msz": (0, lambda _, world: lines.MSZ % (world.width, world.height)),
    b"bct": (2, _bct),
    b"mct": (0, lambda _, world: lines.map_lines(world)),
    b"tna": (0, lambda _, world: lines.team_lines(world)),
    b"ppo": (1, _ppo),
    b"plv": (1, _plv),
    b"pin": (1, _pin),
    b"sgt": (0, lambda _, world: lines.SGT % world.frequency),
    b"sst": (1, lambda _, __, word: SetFrequency(_number(word, range(1, MAX_FREQUENCY + 1)))),
}


def answer(spelling: GUILines, world: WorldView, line: bytes) -> Answer:
    name, *parameters = _WORD.findall(line) or [b""]
    if name not in _REQUESTS:
        return UNKNOWN_REQUEST
    count, respond = _REQUESTS[name]
    if len(parameters) != count:
        return BAD_PARAMETER
    try:
        return respond(spelling, world, *parameters)
    except _BadParameter:
        return refusal_of_sst(spelling, world) if name == b"sst" else BAD_PARAMETER


def refusal_of_sst(spelling: GUILines, world: WorldView) -> bytes:
    """Return `sbp`, or the unchanged frequency in a dialect that answers every `sst` with `sgt`."""
    return lines.SGT % world.frequency if spelling.style.new_frequency == b"sgt" else BAD_PARAMETER
