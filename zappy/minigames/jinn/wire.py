"""Jinn's messages, `keyword;field;field;#`, in both directions.

A client writes `encode(request)` and reads through an `EventDecoder`; a server writes
`encode(event)` and reads with `parse_request`. A hidden or absent value is None.
On the wire, `@@@@@@@` can stand for any missing field, and `-1` for a missing number.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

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

Point = tuple[int, int]
M = TypeVar("M")


# Client to server


class AskSpells(Struct, frozen=True): ...


class AskTeams(Struct, frozen=True): ...


class AskGame(Struct, frozen=True): ...


class JoinGame(Struct, frozen=True):
    name: str
    team: str
    spells: tuple[str, ...]


class Say(Struct, frozen=True):
    text: str


class Cast(Struct, frozen=True):
    spell: str
    origin: Point | None
    targets: tuple[Point, ...]


class EndTurn(Struct, frozen=True): ...


class LeaveGame(Struct, frozen=True): ...


class Quit(Struct, frozen=True): ...


Request = AskSpells | AskTeams | AskGame | JoinGame | Say | Cast | EndTurn | LeaveGame | Quit


# Server to client


class SpellInfo(Struct, frozen=True):
    name: str
    description: str
    elite: bool
    #: Mana per cell of distance.
    cost: int
    duration: int
    range: int
    max_targets: int
    success: int


class SpellList(Struct, frozen=True):
    spells: tuple[SpellInfo, ...]


class TeamList(Struct, frozen=True):
    names: tuple[str, ...]


class GameInfo(Struct, frozen=True):
    seats: int
    players: int
    spells_per_player: int


class PlayerInfo(Struct, frozen=True):
    name: str
    team: str
    mana: int | None = None
    max_mana: int | None = None
    gain: int | None = None
    #: An index of `AFFINITIES`.
    affinity: int | None = None
    level: int | None = None


class JoinAccepted(Struct, frozen=True):
    player: PlayerInfo
    spells: tuple[str, ...]


class ErrorMessage(Struct, frozen=True):
    text: str = ""


class GameStarted(Struct, frozen=True): ...


class Turn(Struct, frozen=True):
    name: str


class RoundEnded(Struct, frozen=True): ...


class CellInfo(Struct, frozen=True):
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


class EffectInfo(Struct, frozen=True):
    spell: str
    id: int
    caster: str
    rounds_left: int
    x: int
    y: int


class CastResult(Struct, frozen=True):
    spell: str
    x: int
    y: int
    success: bool


class Chat(Struct, frozen=True):
    author: str
    text: str


class PlayerDied(Struct, frozen=True):
    name: str


class PlayerLeft(Struct, frozen=True):
    name: str


class TeamWon(Struct, frozen=True):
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


class _Fields:
    """Reads a message's fields in order. One that is missing or malformed raises `ValueError`."""

    def __init__(self, words: Sequence[str]) -> None:
        self.left = list(reversed(words))

    def text(self, default: str | None = None) -> str:
        """Return the next field, or `default` if one is given and the field is missing."""
        if default is None and not self.left:
            raise ValueError("champ manquant")
        word = self.left.pop() if self.left else NO_TEXT
        return default if default is not None and word == NO_TEXT else word

    def number(self) -> int:
        if (word := self.text()) == NO_TEXT:
            return -1
        if not _NUMBER.fullmatch(word):
            raise ValueError("nombre attendu")
        return int(word)

    def hidden(self) -> int | None:
        return None if (number := self.number()) == -1 else number

    def rest(self, read: Callable[["_Fields"], M]) -> tuple[M, ...]:
        items = []
        while self.left:
            items.append(read(self))
        return tuple(items)

    def names(self) -> tuple[str, ...]:
        return tuple(name for name in self.rest(_Fields.text) if name != NO_TEXT)

    def point(self) -> Point:
        return self.number(), self.number()

    def affinity(self) -> int | None:
        if self.left and self.left[-1] in AFFINITIES:
            return AFFINITIES.index(self.text())
        return number if 0 <= (number := self.number()) < len(AFFINITIES) else None

    def player(self) -> PlayerInfo:
        name, team = self.text(), self.text()
        mana, most, gain = self.hidden(), self.hidden(), self.hidden()
        return PlayerInfo(name, team, mana, most, gain, self.affinity(), self.hidden())

    def spell(self) -> SpellInfo:
        name, description, elite = self.text(), self.text(""), self.number() > 0
        return SpellInfo(name, description, elite, *(self.number() for _ in range(5)))

    def cell(self) -> CellInfo:
        (x, y), owner = self.point(), self.text()
        return CellInfo(
            x, y, None if owner == NO_TEXT else owner, *(self.hidden() for _ in range(7))
        )

    def cast(self) -> Cast:
        spell, origin = self.text(), self.point()
        targets = tuple(target for target in self.rest(_Fields.point) if target != (-1, -1))
        return Cast(spell, None if min(origin) < 0 else origin, targets)


_Table = Mapping[type, tuple[str, Callable[[_Fields], M]]]

_REQUESTS: _Table[Request] = {
    AskSpells: ("sort", lambda _: AskSpells()),
    AskTeams: ("equipe", lambda _: AskTeams()),
    AskGame: ("informationpartie", lambda _: AskGame()),
    JoinGame: ("joueur", lambda f: JoinGame(f.text(""), f.text(""), f.names())),
    Say: ("message", lambda f: Say(f.text(""))),
    Cast: ("action", _Fields.cast),
    EndTurn: ("fintour", lambda _: EndTurn()),
    LeaveGame: ("quitterpartie", lambda _: LeaveGame()),
    Quit: ("quitter", lambda _: Quit()),
}
_EVENTS: _Table[Event] = {
    SpellList: ("sort", lambda f: SpellList(f.rest(_Fields.spell))),
    TeamList: ("equipe", lambda f: TeamList(f.names())),
    GameInfo: ("informationpartie", lambda f: GameInfo(f.number(), f.number(), f.number())),
    JoinAccepted: ("joueur", lambda f: JoinAccepted(f.player(), f.names())),
    ErrorMessage: ("erreur", lambda f: ErrorMessage(f.text(""))),
    GameStarted: ("demaragepartie", lambda _: GameStarted()),
    Turn: ("tourde", lambda f: Turn(f.text())),
    RoundEnded: ("fintourpartie", lambda _: RoundEnded()),
    PlayerInfo: ("infojoueur", _Fields.player),
    CellInfo: ("infocase", _Fields.cell),
    EffectInfo: (
        "infosort",
        lambda f: EffectInfo(f.text(), f.number(), f.text(), f.number(), *f.point()),
    ),
    CastResult: ("reussitesort", lambda f: CastResult(f.text(), *f.point(), f.text() == "TRUE")),
    Chat: ("message", lambda f: Chat(f.text(), f.text(""))),
    PlayerDied: ("mort", lambda f: PlayerDied(f.text())),
    PlayerLeft: ("quitterpartie", lambda f: PlayerLeft(f.text())),
    TeamWon: ("finpartie", lambda f: TeamWon(f.text())),
}
_KEYWORDS = {kind: entry[0] for kind, entry in (*_REQUESTS.items(), *_EVENTS.items())}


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
    text = ";".join([_KEYWORDS[type(message)], *filter(None, words), "#"])
    return text.encode(errors="replace")


def _parse(table: _Table[M], frame: bytes) -> M | Junk:
    # Line breaks may come between messages, from someone who types them into netcat.
    words = [word for word in frame.lstrip().decode(errors="replace").split(";") if word]
    if not words or (read := dict(table.values()).get(words[0])) is None:
        return Junk("message inconnu")
    try:
        return read(_Fields(words[1:]))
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
