"""The spellings of the AI protocol. A dialect is a table of words and punctuation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from zappy.game.commands import Verb
from zappy.game.resources import Resource

OK = b"ok"
KO = b"ko"
GRAPHIC = b"GRAPHIC"


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    greeting: bytes
    verbs: Mapping[Verb, bytes]
    #: Indexed by `Resource`.
    resources: tuple[bytes, ...]
    player: bytes
    egg: bytes
    #: The whole Look reply round the tiles, and what precedes a tile's first item.
    look: bytes
    tile_indent: bytes
    #: The whole Inventory reply round the entries, one entry, and what separates two.
    inventory: bytes
    inventory_entry: bytes
    inventory_separator: bytes
    #: None where a ritual starts in silence.
    ritual_started: bytes | None
    elevated: bytes
    message: bytes
    pushed: bytes
    dead: bytes


EPITECH = Dialect(
    name="epitech",
    greeting=b"WELCOME",
    verbs={verb: verb.capitalize().encode() for verb in Verb if verb is not Verb.UNKNOWN},
    resources=tuple(resource.label.encode() for resource in Resource),
    player=b"player",
    egg=b"egg",
    look=b"[%b ]",
    tile_indent=b" ",
    inventory=b"[ %b ]",
    inventory_entry=b"%b %d",
    inventory_separator=b", ",
    ritual_started=b"Elevation underway",
    elevated=b"Current level: %d",
    message=b"message %d, %b",
    pushed=b"eject: %d",
    dead=b"dead",
)

COMPACT = replace(
    EPITECH,
    name="compact",
    look=b"[%b]",
    tile_indent=b"",
    inventory=b"[%b]",
    inventory_entry=b"%b: %d",
    ritual_started=None,
    elevated=b"Elevation underway Current level: %d",
)

DIALECTS = {dialect.name: dialect for dialect in (EPITECH, COMPACT)}
