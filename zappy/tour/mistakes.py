"""Says in words what is wrong with a line from a GUI. A server only answers `suc` or `sbp`."""

import re

from zappy.base.text import suggestion
from zappy.game.units import MAX_FREQUENCY
from zappy.game.view import WorldView

#: Each request, and the names of its parameters.
_FORMS = {
    "msz": (),
    "bct": ("X", "Y"),
    "mct": (),
    "tna": (),
    "ppo": ("#n",),
    "plv": ("#n",),
    "pin": ("#n",),
    "sgt": (),
    "sst": ("T",),
}
_WORD = re.compile(r"[^ \t]+")
_NUMBER = re.compile(r"-?[0-9]{1,18}")


def stray_bytes(line: bytes) -> str | None:
    """Name the usual ways in which a C or C++ program sends more, or less, than it means to."""
    if b"\0" in line:
        return "it holds a NUL byte; send the length of the text, not the size of its buffer"
    if b"\\n" in line:
        return "it holds a backslash and an n, which are no newline"
    return None


def mistake_in(line: bytes, world: WorldView) -> str | None:
    """Return why a server refuses this request, or None if it does not."""
    if why := stray_bytes(line):
        return why
    name, *parameters = _WORD.findall(line.decode(errors="replace")) or [""]
    if not name:
        return "the line is empty; end each request with exactly one newline"
    if name not in _FORMS:
        if name[:3] in _FORMS:
            return f"a space or a newline must follow {name[:3]}"
        return f"there is no such request{suggestion(name[:8], _FORMS)}"
    if len(parameters) != len(_FORMS[name]):
        return f"the form is '{' '.join((name, *_FORMS[name]))}'"
    allowed = {"X": range(world.width), "Y": range(world.height), "T": range(1, MAX_FREQUENCY + 1)}
    for meaning, word in zip(_FORMS[name], parameters, strict=True):
        digits = word.removeprefix("#") if meaning == "#n" else word
        if not _NUMBER.fullmatch(digits):
            return f"{meaning} must be a whole number"
        signed = digits.startswith("-")
        if meaning == "#n":
            if signed or int(digits) not in world.players:
                return "no living player has that number"
        elif signed or int(digits) not in allowed[meaning]:
            return f"{meaning} must be from {allowed[meaning][0]} to {allowed[meaning][-1]}"
    return None
