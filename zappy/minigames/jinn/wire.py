"""Jinn's messages, `keyword;field;field;#`, in both directions.

A client writes `encode(request)` and reads through `event_decoder()`; a server writes
`encode(event)` and reads through `request_decoder()`. A hidden or absent value is None.
On the wire, `@@@@@@@` can stand for any missing field, and `-1` for a missing number.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Generic, TypeVar

PORT = 14790
NO_TEXT = "@@@@@@@"
AFFINITIES = ("Feu", "Eau", "Terre", "Air", "Ténébre", "Lumière", "Inconnu")
MAX_REQUEST = 4096
MAX_EVENT = 65536

GAME_FULL = "la partie est pleine"
BAD_NAME = "nom de joueur ou d'equipe invalide"
#: The original server ends these two with neither `;` nor `#`.
_UNTERMINATED = tuple(f"erreur;{text}".encode() for text in (GAME_FULL, BAD_NAME))
_NUMBER = re.compile(r"-?[0-9]{1,10}")

Point = tuple[int, int]
M = TypeVar("M")


# Client to server


@dataclass(frozen=True)
class AskSpells: ...


@dataclass(frozen=True)
class AskTeams: ...


@dataclass(frozen=True)
class AskGame: ...


@dataclass(frozen=True)
class JoinGame:
    name: str
    team: str
    spells: tuple[str, ...]


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Cast:
    spell: str
    origin: Point | None
    targets: tuple[Point, ...]


@dataclass(frozen=True)
class EndTurn: ...


@dataclass(frozen=True)
class LeaveGame: ...


@dataclass(frozen=True)
class Quit: ...


Request = AskSpells | AskTeams | AskGame | JoinGame | Say | Cast | EndTurn | LeaveGame | Quit


# Server to client


@dataclass(frozen=True)
class SpellInfo:
    name: str
    description: str
    elite: bool
    #: Mana per cell of distance.
    cost: int
    duration: int
    range: int
    max_targets: int
    success: int


@dataclass(frozen=True)
class SpellList:
    spells: tuple[SpellInfo, ...]


@dataclass(frozen=True)
class TeamList:
    names: tuple[str, ...]


@dataclass(frozen=True)
class GameInfo:
    seats: int
    players: int
    spells_per_player: int


@dataclass(frozen=True)
class PlayerInfo:
    name: str
    team: str
    mana: int | None = None
    max_mana: int | None = None
    gain: int | None = None
    #: An index of `AFFINITIES`.
    affinity: int | None = None
    level: int | None = None


@dataclass(frozen=True)
class JoinAccepted:
    player: PlayerInfo
    spells: tuple[str, ...]


@dataclass(frozen=True)
class ErrorMessage:
    text: str = ""


@dataclass(frozen=True)
class GameStarted: ...


@dataclass(frozen=True)
class Turn:
    name: str


@dataclass(frozen=True)
class RoundEnded: ...


@dataclass(frozen=True)
class CellInfo:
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


@dataclass(frozen=True)
class EffectInfo:
    spell: str
    id: int
    caster: str
    rounds_left: int
    x: int
    y: int


@dataclass(frozen=True)
class CastResult:
    spell: str
    x: int
    y: int
    success: bool


@dataclass(frozen=True)
class Chat:
    author: str
    text: str


@dataclass(frozen=True)
class PlayerDied:
    name: str


@dataclass(frozen=True)
class PlayerLeft:
    name: str


@dataclass(frozen=True)
class TeamWon:
    team: str


Event = (
    SpellList | TeamList | GameInfo | JoinAccepted | ErrorMessage | GameStarted | Turn | RoundEnded
) | (PlayerInfo | CellInfo | EffectInfo | CastResult | Chat | PlayerDied | PlayerLeft | TeamWon)


@dataclass(frozen=True)
class Junk:
    """What a decoder gives for a message that it cannot read. `why` quotes none of it."""

    why: str


class Oversized(ValueError):
    """A message passed the decoder's bound, so the stream cannot be read further."""


def clean(text: str) -> str:
    """The text without the two characters that the framing cannot carry."""
    return text.replace(";", "").replace("#", "")


def is_name(text: str) -> bool:
    """Whether the text can stand for something in a field, and be shown as it is."""
    return text.strip() not in ("", NO_TEXT) and text.isprintable() and text == clean(text)


class _Fields:
    """Reads a message's fields in order. Raises `ValueError`."""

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
        parts = [getattr(value, f.name) for f in fields(value)] if is_dataclass(value) else value
        for part in parts:
            yield from _words(part)


def encode(message: Request | Event) -> bytes:
    """Text is put through `clean`, so that none can become a field or a message of its own."""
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


class Decoder(Generic[M]):
    """Turns a stream, cut anywhere, into messages. It keeps at most `limit` bytes."""

    def __init__(self, table: _Table[M], limit: int, unterminated: Sequence[bytes] = ()) -> None:
        self._readers = dict(table.values())
        self._limit = limit
        self._unterminated = unterminated
        self._partial = b""

    def feed(self, data: bytes) -> list[M | Junk]:
        """The messages that `data` completes. Raises `Oversized`."""
        messages: list[M | Junk] = []
        *whole, rest = (self._partial + data).split(b"#")
        self._partial = b""
        for index, frame in enumerate((*whole, rest)):
            while text := next(filter(frame.startswith, self._unterminated), None):
                messages.append(self.parse(text))
                frame = frame.removeprefix(text)
            if len(frame) > self._limit:
                raise Oversized(f"a message of more than {self._limit} bytes")
            if index == len(whole):
                self._partial = frame
            elif frame.strip(b"; \r\n"):
                messages.append(self.parse(frame))
        return messages

    def parse(self, frame: bytes) -> M | Junk:
        """One message, without its `#`."""
        # Line breaks may come between messages, from someone who types them into netcat.
        words = [word for word in frame.lstrip().decode(errors="replace").split(";") if word]
        if not words or words[0] not in self._readers:
            return Junk("message inconnu")
        try:
            return self._readers[words[0]](_Fields(words[1:]))
        except ValueError as error:
            return Junk(f"{words[0]}: {error}")


def request_decoder(limit: int = MAX_REQUEST) -> Decoder[Request]:
    """What a server reads with."""
    return Decoder(_REQUESTS, limit)


def event_decoder(limit: int = MAX_EVENT) -> Decoder[Event]:
    """What a client reads with."""
    return Decoder(_EVENTS, limit, _UNTERMINATED)
