"""The form of each line that a GUI is sent, and its reader, for the viewer and the checker."""

import re
from functools import cache
from typing import NamedTuple

from zappy.wire.reading import PADDING, Flaw, Oddity, Reading

_STOCK = "q0 q1 q2 q3 q4 q5 q6"
#: What follows each word. `text` is the rest of the line, and `…` any further numbers.
FORMS = {
    "msz": "X Y",
    "bct": f"X Y {_STOCK}",
    "tna": "text",
    "pnw": "#n X Y O L text",
    "ppo": "#n X Y O",
    "plv": "#n L",
    "pin": f"#n X Y {_STOCK}",
    # The classic reference server adds the victims.
    "pex": "#n …",
    "pbc": "#n text",
    "pic": "X Y L #n …",
    "pie": "X Y R",
    "pfk": "#n",
    "pdr": "#n i",
    "pgt": "#n i",
    "pdi": "#n",
    "enw": "#e #n X Y",
    "eht": "#e",
    "ebo": "#e",
    "edi": "#e",
    "sgt": "T",
    "sst": "T",
    "seg": "text",
    "smg": "text",
    "suc": "",
    "sbp": "",
}

#: The ways in which a server says no to a request.
REFUSALS = ("sbp", "suc", "ko")

_WORD = re.compile(rb"(\S*)\s*")
# What stands in the second group is more than the protocol allows.
_NUMBER = re.compile(rb"#?(-?\d{1,10})((?:\.\d+)?,?)(?:\s+|$)")
_MOST_NUMBERS = 50_000


class GUILine(NamedTuple):
    word: str
    numbers: tuple[int, ...]
    #: What follows the numbers.
    text: bytes


@cache
def _shape(word: str) -> tuple[int, str]:
    """Return how many numbers a known word needs, and `text`, `…` or nothing for what follows."""
    fields = FORMS[word].split()
    last = fields.pop() if fields[-1:] in (["text"], ["…"]) else ""
    return len(fields), last


def read_gui_line(line: bytes) -> Reading[GUILine]:
    line = line.strip(PADDING)
    head = _WORD.match(line)
    assert head is not None
    word, place = head[1].decode(errors="replace"), head.end()
    if word not in FORMS:
        return Reading(GUILine(word, (), line[place:]), Oddity(Flaw.UNKNOWN_WORD, head[1]))
    (needed, last), numbers, is_plain = _shape(word), list[int](), True
    most = needed if last == "text" else _MOST_NUMBERS
    while len(numbers) < most and (match := _NUMBER.match(line, place)):
        numbers.append(int(match[1]))
        place, is_plain = match.end(), is_plain and not match[2]
    value = GUILine(word, tuple(numbers), line[place:])
    has_enough = len(numbers) >= needed if last == "…" else len(numbers) == needed
    if has_enough and is_plain and (last == "text" or not value.text):
        return Reading(value)
    return Reading(value, Oddity(Flaw.WRONG_FORM))
