"""The page of `zappy play` over HTTP: what it is shown, and what it may ask for."""

from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from twisted.internet.interfaces import IReactorTime
from twisted.web.server import Request

from zappy.game.commands import Verb
from zappy.game.resources import Resource
from zappy.game.rules.sets import RULES
from zappy.play.client import MOST_UNSENT, PersonalClient
from zappy.play.knowledge import Knowledge, shown
from zappy.viewer.history import encode, rule_facts
from zappy.viewer.pages import Page, Tab

#: One line, of a length that a person types. static/play/index.html has the same limit.
_Text = Annotated[str, Meta(max_length=1000, pattern=r"\A[^\n]*\Z")]


class _Deed(Struct):
    verb: Verb
    resource: Resource | None = None
    text: _Text = ""


class _Do(Struct, tag="do"):
    """Commands that are still to be spelled in the server's dialect."""

    deeds: Annotated[list[_Deed], Meta(max_length=MOST_UNSENT)]


class _Type(Struct, tag="type"):
    line: _Text


class _Refresh(Struct, tag="refresh"):
    on: bool


class _Cancel(Struct, tag="cancel"):
    """Forget the lines that have not been sent."""


class _Join(Struct, tag="join"):
    """Take another player, once the last is gone."""


_DECODER = msgspec.json.Decoder(_Do | _Type | _Refresh | _Cancel | _Join)


class _PlayersTab(Tab):
    update_seconds = 0.03

    def __init__(self, client: PersonalClient, reactor: IReactorTime, request: Request) -> None:
        super().__init__(reactor, request)
        self._client = client
        # A browser always names the page that opens a WebSocket, and `Page` has refused any other.
        self._can_act = self.origin.is_this_computer and request.getHeader(b"Origin") is not None
        self._last_update = b""
        self._messages_taken = 0

    def next_update(self, even_if_unchanged: bool) -> bytes | None:
        own = {"canAct": self._can_act, "taken": self._messages_taken}
        update = encode(_state_of(self._client) | own)
        if update == self._last_update and not even_if_unchanged:
            return None
        self._last_update = update
        return update

    def textMessageReceived(self, message: str) -> None:
        self._messages_taken += 1
        if self._can_act:
            with suppress(msgspec.DecodeError, RecursionError):
                self._obey(_DECODER.decode(message))

    def _obey(self, wish: object) -> None:
        client = self._client
        dialect = client.handshake.dialect
        match wish:
            case _Do(deeds) if all(deed.verb in dialect.verbs for deed in deeds):
                client.send([dialect.spell(d.verb, d.resource, d.text.encode()) for d in deeds])
            case _Type(line):
                client.send([line.encode()])
            case _Refresh(on):
                client.refreshes = on
                client.proceed()
            case _Cancel():
                client.unsent.clear()
            case _Join() if client.why_out and not (client.host and client.host.outcome()):
                client.join()


class PlayPage(Page):
    """Shows one client to any tab that can reach it. Only a tab on this computer can act."""

    def __init__(self, client: PersonalClient, reactor: IReactorTime) -> None:
        super().__init__("play/index.html")
        self._client = client
        self._reactor = reactor

    def buildProtocol(self, request: Request) -> Tab:
        return _PlayersTab(self._client, self._reactor, request)


def _state_of(client: PersonalClient) -> dict[str, object]:
    """Return all that the page shows. static/play/types.js describes it."""
    host, dialect = client.host, client.handshake.dialect
    rules = client.rules or RULES[dialect.usual_rules]
    return {
        "rules": rule_facts(rules) | {"rules": client.rules and rules.name},
        "words": [dialect.verbs[verb].decode() for verb in rules.durations],
        "resourceWords": [word.decode() for word in dialect.resources],
        "team": client.team,
        "address": client.address,
        "size": client.handshake.size,
        "timeWaits": host is not None,
        "outcome": host and host.outcome(),
        "notes": host.notes() if host else [],
        "whyOut": client.why_out,
        "awaited": client.awaited(),
        "secondsAUnit": client.seconds_a_unit,
        "refreshes": client.refreshes,
        "unsent": [shown(line) for line, _ in client.unsent],
        "wire": client.wire.lines(),
        "player": client.knowledge and _player_of(client.knowledge),
    }


def _player_of(knowledge: Knowledge) -> dict[str, object]:
    return {
        "level": knowledge.level,
        "tiles": [(players, eggs, *stock) for players, eggs, stock in knowledge.tiles],
        "hasMoved": knowledge.has_moved,
        "inventory": knowledge.inventory,
        "life": knowledge.life,
        "sounds": list(knowledge.sounds),
        "pending": [each.line for each in knowledge.pending],
        "isInRitual": knowledge.is_in_ritual,
        "news": knowledge.news,
    }
