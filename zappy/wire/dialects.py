"""The spellings of the AI protocol. A dialect is a table of words and punctuation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated

from zappy.base.flags import Setting
from zappy.game.resources import Resource
from zappy.game.verbs import Verb

OK = b"ok"
KO = b"ko"
GRAPHIC = b"GRAPHIC"
#: Our one addition to the protocol, which a match asks of the kit. With the number of bytes that
#: the client has read, it makes a line that says: I wait for an event, so do not wait for me.
REST = b"\0rest "
REST_VARIABLE = "ZAPPY_SAY_RESTS"
#: Asks the kit to begin each printed line with "@PORT ", the local port of the player's socket.
MARK_VARIABLE = "ZAPPY_MARK_OUTPUT"


@dataclass(frozen=True)
class GUIStyle:
    id_prefix: bytes = b"#"
    #: The word that announces a new frequency. Where it is `sgt`, a bad `sst` gets that too.
    new_frequency: bytes = b"sst"
    #: Whether `pin` counts the food that is being eaten, and comes at each meal.
    counts_meals: bool = True
    greets_with_levels: bool = True


@dataclass(frozen=True, eq=False)
class Dialect:
    """Every word and pattern of one spelling. The server and the kit both go by it."""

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
    tile_separator: bytes = b","
    looker_is_listed: bool = True
    #: Whether Inventory gives food as units of life.
    food_as_life: bool = False
    #: The older reading of a line: any case, one space after the verb, and no blank before it.
    old_grammar: bool = False
    #: Whether the school's server for it refuses CRLF, and a broadcast that is not one word. Ours
    #: takes both, and names them as mistakes.
    strict_at_school: bool = False
    closes_on_refusal: bool = False
    #: Seconds between the slot count and the map's size, for bots that read once for each.
    handshake_pause: float = 0
    gui: GUIStyle = GUIStyle()
    #: Whether its subject has a protocol for GUIs. Our server serves them in any case.
    has_gui: bool = True
    #: The default of a bot's `--rules`, since no server says which it plays by.
    usual_rules: str = "reference"

    def spell(self, verb: Verb, resource: Resource | None = None, text: bytes = b"") -> bytes:
        """Return the line that an AI sends for a command, without its line ending."""
        word = self.verbs[verb]
        if resource is not None:
            return b"%b %b" % (word, self.resources[resource])
        return b"%b %b" % (word, text) if verb is Verb.BROADCAST else word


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
    strict_at_school=True,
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
    strict_at_school=False,
)


def _verbs(words: bytes) -> dict[Verb, bytes]:
    """The ones that differ, in the order below; the rest are the modern words in lower case."""
    own = map(Verb, "forward right left look inventory take set eject incantation".split())  # noqa: SIM905
    usual = {verb: word.lower() for verb, word in EPITECH.verbs.items()}
    return usual | dict(zip(own, words.split(), strict=True))


FRENCH = Dialect(
    name="french",
    greeting=b"BIENVENUE",
    verbs=_verbs(b"avance droite gauche voir inventaire prend pose expulse incantation"),
    resources=(b"nourriture", *EPITECH.resources[1:]),
    player=b"joueur",
    egg=b"oeuf",
    look=b"{%b}",
    tile_indent=b" ",
    inventory=b"{%b}",
    inventory_entry=b"%b %d",
    inventory_separator=b",",
    ritual_started=b"elevation en cours",
    elevated=b"niveau actuel : %d",
    message=b"message %d,%b",
    pushed=b"deplacement %d",
    dead=b"mort",
    old_grammar=True,
    closes_on_refusal=True,
    handshake_pause=0.05,
    gui=GUIStyle(id_prefix=b"", new_frequency=b"sgt", counts_meals=False, greets_with_levels=False),
    usual_rules="classic",
)

FRENCH_SUBJECT = replace(
    FRENCH,
    name="french-subject",
    tile_indent=b"",
    tile_separator=b", ",
    inventory_separator=b", ",
    food_as_life=True,
)

FORTY_TWO = replace(
    FRENCH_SUBJECT,
    name="42",
    greeting=b"WELCOME",
    verbs=_verbs(b"advance right left see inventory take put kick incantation"),
    resources=EPITECH.resources,
    player=b"player",
    egg=b"egg",
    ritual_started=b"elevation in progress",
    elevated=b"current level : %d",
    pushed=b"moving %d",
    dead=b"death",
    looker_is_listed=False,
    food_as_life=False,
)

ZERO_ONE_EDU = replace(
    FORTY_TWO,
    name="01-edu",
    verbs=_verbs(b"advance right left see inventory pick drop kick enchantment"),
    resources=(b"food", b"jade", b"peridot", b"amber", b"amethyst", b"garnet", b"ammolite"),
    ritual_started=b"evolution in progress",
    has_gui=False,
    usual_rules="01-edu",
)

DIALECTS = {
    each.name: each for each in (EPITECH, COMPACT, FRENCH, FRENCH_SUBJECT, FORTY_TWO, ZERO_ONE_EDU)
}

DialectName = Annotated[
    str | None,
    Setting(
        "how commands are spelled (default: as the rule set does)", metavar="NAME", choices=DIALECTS
    ),
]
