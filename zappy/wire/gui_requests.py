"""Answers a GUI's requests from a read-only view of the world, or says what is wrong with them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from zappy.base.text import suggestion
from zappy.game.actions import SetFrequency
from zappy.game.units import MAX_FREQUENCY
from zappy.game.view import Figure, WorldView
from zappy.wire import gui_lines as lines
from zappy.wire.gui_lines import GUILines

UNKNOWN_REQUEST = b"suc\n"
BAD_PARAMETER = b"sbp\n"

_WORD = re.compile(r"[^ \t]+")
_NUMBER = re.compile(r"-?[0-9]{1,18}")


class BadRequest(NamedTuple):
    """What a server replies to a request that it refuses, and the reason, which it keeps back."""

    reply: bytes
    why: str
    #: Whether all that is wrong is that the player is gone, which a GUI cannot always know yet.
    is_too_late: bool = False


class _NoSuchPlayer(ValueError):
    pass


#: Lines to send, many lines to stream, a change that the GUI asks for, or a refusal.
Answer = bytes | Iterator[bytes] | SetFrequency | BadRequest

#: Each request with the names of its parameters, and what answers it.
_REQUESTS: dict[str, tuple[tuple[str, ...], Callable[..., Answer]]] = {
    "msz": ((), lambda _, world: lines.MSZ % (world.width, world.height)),
    "bct": (("X", "Y"), lambda _, world, x, y: lines.BCT % (x, y, *world.stock(x, y))),
    "mct": ((), lambda _, world: lines.map_lines(world)),
    "tna": ((), lambda _, world: lines.team_lines(world)),
    "ppo": (("#n",), lambda spelling, _, p: spelling.ppo % (p.id, p.x, p.y, p.facing)),
    "plv": (("#n",), lambda spelling, _, p: spelling.plv % (p.id, p.level)),
    "pin": (("#n",), lambda spelling, _, p: spelling.pin(p.id, p.x, p.y, p.inventory)),
    "sgt": ((), lambda _, world: lines.SGT % world.frequency),
    "sst": (("T",), lambda _, __, frequency: SetFrequency(frequency)),
}


def answer(spelling: GUILines, world: WorldView, line: bytes) -> Answer:
    name, *words = _WORD.findall(line.decode(errors="replace")) or [""]
    if name not in _REQUESTS:
        return BadRequest(UNKNOWN_REQUEST, _why_unknown(name))
    parameters, respond = _REQUESTS[name]
    if len(words) != len(parameters):
        return BadRequest(BAD_PARAMETER, f"the form is '{' '.join((name, *parameters))}'")
    try:
        values = [_read(world, *pair) for pair in zip(parameters, words, strict=True)]
    except ValueError as error:
        reply = refusal_of_sst(spelling, world) if name == "sst" else BAD_PARAMETER
        return BadRequest(reply, str(error), isinstance(error, _NoSuchPlayer))
    return respond(spelling, world, *values)


def refusal_of_sst(spelling: GUILines, world: WorldView) -> bytes:
    """Return `sbp`, or the unchanged frequency in a dialect that answers every `sst` with `sgt`."""
    return lines.SGT % world.frequency if spelling.style.new_frequency == b"sgt" else BAD_PARAMETER


def stray_bytes(line: bytes) -> str | None:
    """Name the usual ways in which a C or C++ program sends more, or less, than it means to."""
    if b"\0" in line:
        return "it holds a NUL byte; send the length of the text, not the size of its buffer"
    if b"\\n" in line:
        return "it holds a backslash and an n, which are no newline"
    return None


def _why_unknown(name: str) -> str:
    if not name:
        return "the line is empty; end each request with exactly one newline"
    if name[:3] in _REQUESTS:
        return f"a space or a newline must follow {name[:3]}"
    return f"there is no such request{suggestion(name[:8], _REQUESTS)}"


def _read(world: WorldView, parameter: str, word: str) -> int | Figure:
    """Return a parameter's number or player. Raises `ValueError`, which says what is wrong."""
    digits = word.removeprefix("#") if parameter == "#n" else word
    if not _NUMBER.fullmatch(digits):
        raise ValueError(f"{parameter} must be a whole number")
    # Even -0 is refused.
    number = int(digits) if digits.isdigit() else -1
    if parameter == "#n":
        if number not in world.players:
            raise _NoSuchPlayer("no living player has that number")
        return world.players[number]
    ranges = {"X": range(world.width), "Y": range(world.height), "T": range(1, MAX_FREQUENCY + 1)}
    if number not in (allowed := ranges[parameter]):
        raise ValueError(f"{parameter} must be from {allowed[0]} to {allowed[-1]}")
    return number


def resembles_request(line: bytes) -> bool:
    """Return whether a refused line is meant for one of the protocol's requests, or for none."""
    name = "".join(_WORD.findall(line.decode(errors="replace"))[:1])
    return not name.isalpha() or name[:3].lower() in _REQUESTS
