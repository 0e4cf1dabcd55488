"""Jinn's messages, `keyword;field;field;#`, in both directions.

A client writes `encode(request)` and reads through an `EventDecoder`; a server writes
`encode(event)` and reads with `parse_request`. A hidden or absent value is None.
A message's `tag` is its keyword, and its fields' types say how they are read.
On the wire, `@@@@@@@` can stand for any missing field, and `-1` for a missing number.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from inspect import get_annotations
from typing import Annotated, Any, TypeVar, cast, get_args

from msgspec import Struct, structs

from zappy.base.errors import UserError

PORT = 14790
NO_TEXT = "@@@@@@@"
AFFINITIES = ("Feu", "Eau", "Terre", "Air", "Ténébre", "Lumière", "Inconnu")
MAX_REQUEST = 4096
MAX_EVENT = 65536

GAME_FULL = "la partie est pleine"
BAD_NAME = "nom de joueur ou d'equipe invalide"
NAME_TAKEN = "Nom de joueur existant"
#: The original server ends these two with neither `;` nor `#`.
_UNTERMINATED = tuple(f"erreur;{text}".encode() for text in (GAME_FULL, BAD_NAME))
_NUMBER = re.compile(r"-?[0-9]{1,10}")

M = TypeVar("M")
Point = tuple[int, int]
FreeText = Annotated[str, "empty if it is missing"]
Affinity = Annotated[int | None, "an index of AFFINITIES, or the word there"]
Success = Annotated[bool, "TRUE or FALSE"]


# Client to server


class AskSpells(Struct, frozen=True, tag="sort"): ...


class AskTeams(Struct, frozen=True, tag="equipe"): ...


class AskGame(Struct, frozen=True, tag="informationpartie"): ...


class JoinGame(Struct, frozen=True, tag="joueur"):
    name: FreeText
    team: FreeText
    spells: tuple[str, ...]


class Say(Struct, frozen=True, tag="message"):
    text: FreeText


class Cast(Struct, frozen=True, tag="action"):
    spell: str
    origin: Point | None
    targets: tuple[Point, ...]


class EndTurn(Struct, frozen=True, tag="fintour"): ...


class LeaveGame(Struct, frozen=True, tag="quitterpartie"): ...


class Quit(Struct, frozen=True, tag="quitter"): ...


Request = AskSpells | AskTeams | AskGame | JoinGame | Say | Cast | EndTurn | LeaveGame | Quit


# Server to client


class SpellInfo(Struct, frozen=True):
    name: str
    description: FreeText
    elite: bool
    #: Mana per cell of distance.
    cost: int
    duration: int
    range: int
    max_targets: int
    success: int


class SpellList(Struct, frozen=True, tag="sort"):
    spells: tuple[SpellInfo, ...]


class TeamList(Struct, frozen=True, tag="equipe"):
    names: tuple[str, ...]


class GameInfo(Struct, frozen=True, tag="informationpartie"):
    seats: int
    players: int
    spells_per_player: int


class PlayerInfo(Struct, frozen=True, tag="infojoueur"):
    name: str
    team: str
    mana: int | None = None
    max_mana: int | None = None
    gain: int | None = None
    affinity: Affinity = None
    level: int | None = None


class JoinAccepted(Struct, frozen=True, tag="joueur"):
    player: PlayerInfo
    spells: tuple[str, ...]


class ErrorMessage(Struct, frozen=True, tag="erreur"):
    text: FreeText = ""


class GameStarted(Struct, frozen=True, tag="demaragepartie"): ...


class Turn(Struct, frozen=True, tag="tourde"):
    name: str


class RoundEnded(Struct, frozen=True, tag="fintourpartie"): ...


class CellInfo(Struct, frozen=True, tag="infocase"):
    x: int
    y: int
    owner: str | None
    base_defence: int | None = None
    max_defence: int | None = None
    defence: int | None = None
    regeneration: int | None = None
    mana_yield: int | None = None
    base_attack: int | None = None
    attack: int | None = None


class EffectInfo(Struct, frozen=True, tag="infosort"):
    spell: str
    id: int
    caster: str
    rounds_left: int
    x: int
    y: int


class CastResult(Struct, frozen=True, tag="reussitesort"):
    spell: str
    x: int
    y: int
    success: Success


class Chat(Struct, frozen=True, tag="message"):
    author: str
    text: FreeText


class PlayerDied(Struct, frozen=True, tag="mort"):
    name: str


class PlayerLeft(Struct, frozen=True, tag="quitterpartie"):
    name: str


class TeamWon(Struct, frozen=True, tag="finpartie"):
    team: str


Event = (
    SpellList | TeamList | GameInfo | JoinAccepted | ErrorMessage | GameStarted | Turn | RoundEnded
) | (PlayerInfo | CellInfo | EffectInfo | CastResult | Chat | PlayerDied | PlayerLeft | TeamWon)


class Junk(Struct, frozen=True):
    """What a decoder gives for a message that it cannot read. `why` quotes none of it."""

    why: str


def clean(text: str) -> str:
    """The text without the two characters that the framing cannot carry."""
    return text.replace(";", "").replace("#", "")


def is_name(text: str) -> bool:
    """Whether the text can stand for something in a field, and be shown as it is."""
    return text.strip() not in ("", NO_TEXT) and text.isprintable() and text == clean(text)


class _Fields(deque[str]):
    """A message's unread fields. Reading one that is missing or malformed raises `ValueError`."""

    def read(self, kind: Any) -> Any:
        """Read a value of one of the types in `_READERS`, or a struct of such values."""
        if kind in _READERS:
            return _READERS[kind](self)
        return kind(*map(self.read, get_annotations(kind).values()))

    def rest(self, kind: Any) -> Iterator[Any]:
        while self:
            yield self.read(kind)

    def text(self) -> str:
        if not self:
            raise ValueError("champ manquant")
        return self.popleft()

    def text_or_none(self) -> str | None:
        return None if (word := self.text()) == NO_TEXT else word

    def number(self) -> int:
        if not _NUMBER.fullmatch(word := self.text_or_none() or "-1"):
            raise ValueError("nombre attendu")
        return int(word)

    def affinity(self) -> int | None:
        if self and self[0] in AFFINITIES:
            return AFFINITIES.index(self.text())
        return number if 0 <= (number := self.number()) < len(AFFINITIES) else None


_READERS: dict[object, Callable[[_Fields], object]] = {
    str: _Fields.text,
    str | None: _Fields.text_or_none,
    FreeText: lambda f: (f.text_or_none() or "") if f else "",
    int: _Fields.number,
    int | None: lambda f: None if (number := f.number()) == -1 else number,
    Affinity: _Fields.affinity,
    bool: lambda f: f.number() > 0,
    Success: lambda f: f.text() == "TRUE",
    Point: lambda f: (f.number(), f.number()),
    Point | None: lambda f: None if min(point := f.read(Point)) < 0 else point,
    tuple[Point, ...]: lambda f: tuple(point for point in f.rest(Point) if point != (-1, -1)),
    tuple[str, ...]: lambda f: tuple(name for name in f.rest(str) if name != NO_TEXT),
    tuple[SpellInfo, ...]: lambda f: tuple(f.rest(SpellInfo)),
}
_REQUESTS = {kind.__struct_config__.tag: kind for kind in get_args(Request)}
_EVENTS = {kind.__struct_config__.tag: kind for kind in get_args(Event)}


def keyword(message: Request | Event) -> str:
    return str(message.__struct_config__.tag)


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield clean(value)
    elif isinstance(value, int | None):
        yield "-1" if value is None else str(int(value))
    else:
        for part in structs.astuple(value) if isinstance(value, Struct) else value:
            yield from _words(part)


def encode(message: Request | Event) -> bytes:
    """Spell a message. Its text is cleaned, so that none can become a field or a message."""
    words = list(_words(message))
    match message:
        case Cast(origin=None):
            words.insert(1, "-1")
        case JoinGame():
            # Readers skip an empty field, and would take the team for the name.
            words = [word or NO_TEXT for word in words]
        case CellInfo(owner=None):
            words[2] = NO_TEXT
        case PlayerInfo(affinity=int(affinity)):
            words[5] = AFFINITIES[affinity]
        case CastResult(success=success):
            words[3] = "TRUE" if success else "FALSE"
    return ";".join([keyword(message), *filter(None, words), "#"]).encode(errors="replace")


def _parse(kinds: Mapping[str, type[M]], frame: bytes) -> M | Junk:
    # Line breaks may come between messages, from someone who types them into netcat.
    words = [word for word in frame.lstrip().decode(errors="replace").split(";") if word]
    if not words or words[0] not in kinds:
        return Junk("message inconnu")
    try:
        return cast(M, _Fields(words[1:]).read(kinds[words[0]]))
    except ValueError as error:
        return Junk(f"{words[0]}: {error}")


def parse_request(frame: bytes) -> Request | Junk:
    """Read one message of a client's, given without its `#`."""
    return _parse(_REQUESTS, frame)


class EventDecoder:
    """Turns a server's bytes, cut anywhere, into events. It keeps at most `MAX_EVENT` bytes."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[Event | Junk]:
        """Return the events that `data` completes. Raises `UserError` for one that is too long."""
        events: list[Event | Junk] = []
        *whole, rest = (self._partial + data).split(b"#")
        for index, frame in enumerate((*whole, rest)):
            while text := next(filter(frame.startswith, _UNTERMINATED), None):
                events.append(_parse(_EVENTS, text))
                frame = frame.removeprefix(text)
            if len(frame) > MAX_EVENT:
                raise UserError(f"the server sent a message of more than {MAX_EVENT} bytes")
            if index == len(whole):
                self._partial = frame
            elif frame.strip(b"; \r\n"):
                events.append(_parse(_EVENTS, frame))
        return events
