"""Answers a GUI's requests from a read-only view of the world."""

import re
from collections.abc import Callable, Iterator

from zappy.game.actions import SetFrequency
from zappy.game.units import MAX_FREQUENCY
from zappy.game.view import Figure, WorldView
from zappy.wire import gui_lines as lines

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


def _bct(world: WorldView, x_word: bytes, y_word: bytes) -> bytes:
    x, y = _number(x_word, range(world.width)), _number(y_word, range(world.height))
    return lines.BCT % (x, y, *world.stock(x, y))


def _ppo(world: WorldView, word: bytes) -> bytes:
    player = _player(world, word)
    return lines.PPO % (player.id, player.x, player.y, player.facing)


def _plv(world: WorldView, word: bytes) -> bytes:
    player = _player(world, word)
    return lines.PLV % (player.id, player.level)


def _pin(world: WorldView, word: bytes) -> bytes:
    player = _player(world, word)
    return lines.PIN % (player.id, player.x, player.y, *player.inventory)


#: For each request, its number of parameters and what answers it.
_REQUESTS: dict[bytes, tuple[int, Callable[..., Answer]]] = {
    b"msz": (0, lambda world: lines.MSZ % (world.width, world.height)),
    b"bct": (2, _bct),
    b"mct": (0, lines.map_lines),
    b"tna": (0, lines.team_lines),
    b"ppo": (1, _ppo),
    b"plv": (1, _plv),
    b"pin": (1, _pin),
    b"sgt": (0, lambda world: lines.SGT % world.frequency),
    b"sst": (1, lambda _, word: SetFrequency(_number(word, range(1, MAX_FREQUENCY + 1)))),
}


def answer(world: WorldView, line: bytes) -> Answer:
    name, *parameters = _WORD.findall(line) or [b""]
    if name not in _REQUESTS:
        return UNKNOWN_REQUEST
    count, respond = _REQUESTS[name]
    if len(parameters) != count:
        return BAD_PARAMETER
    try:
        return respond(world, *parameters)
    except _BadParameter:
        return BAD_PARAMETER
