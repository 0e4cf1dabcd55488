"""The target for `zappy play`: a server's lines and a browser's messages. Nothing may be raised."""

import json
from types import SimpleNamespace
from typing import Any

from twisted.internet.defer import succeed
from twisted.internet.task import Clock
from twisted.web.http_headers import Headers

from fuzz.common import CUT, STRETCH, Target, pick, split, stretched, watching_the_log
from tests.helpers import Peer, transport_from
from zappy.game.commands import Verb
from zappy.game.rules.sets import RULES
from zappy.play.client import PersonalClient
from zappy.play.page import PlayPage
from zappy.wire.dialects import DIALECTS

_LINES = (
    *(b"ok", b"ko", b"3", b"4,5", b"dead", b"eject: 3", b"message 1, hi", b"[ player food,, ]"),
    *(b"[ food 9, sibur 1 ]", b"{nourriture 9}", b"Elevation underway", b"Current level: 2"),
)
_MESSAGES = (
    *(b'{"type":"do","deeds":[{"verb":"%b"}]}' % verb.value.encode() for verb in Verb),
    b'{"type":"do","deeds":[{"verb":"take","resource":0},{"verb":"broadcast","text":"a b"}]}',
    b'{"type":"type","line":"Take food"}',
    b'{"type":"refresh","on":false}',
    b'{"type":"cancel"}',
    b'{"type":"join"}',
)


class _Server:
    """Stands in for an endpoint."""

    peer: Peer

    def connect(self, factory: Any) -> object:
        transport = transport_from("127.0.0.1")
        transport.setTcpNoDelay = lambda is_on: None
        self.peer = Peer(factory.buildProtocol(None), transport)
        return succeed(None)


def play(data: bytes) -> None:
    """Two bytes choose the game. The first byte of a chunk says who sends it, and how."""
    (dialect, rules), data = split(data, 2)
    clock, server = Clock(), _Server()
    client = PersonalClient(
        "red",
        pick([None, *DIALECTS.values()], dialect),
        pick([None, *RULES.values()], rules),
        clock,
    )
    client.endpoint = server
    request: Any = SimpleNamespace(
        channel=SimpleNamespace(transport=transport_from("127.0.0.1")),
        requestHeaders=Headers(),
        getHeader=lambda name: b"http://localhost",
    )
    tab = PlayPage(client, clock).buildProtocol(request)
    with watching_the_log():
        client.join()
        for chunk in stretched(data).split(CUT)[:40]:
            (control,), text = split(chunk, 1)
            clock.advance(pick((0, 0.07, 1, 30), control >> 2))
            match control & 3:
                case 0:
                    server.peer.protocol.dataReceived(text)
                case 1:
                    server.peer.send(*(pick(_LINES, byte) for byte in text[:20]))
                case 2:
                    tab.textMessageReceived(text.decode(errors="replace"))
                case 3:
                    for byte in text[:20]:
                        tab.textMessageReceived(pick(_MESSAGES, byte).decode())
            if control >= 0xF0:
                server.peer.hang_up()
            json.loads(tab.next_update(even_if_unchanged=True) or b"")


_JOINED = b"\0\0\0WELCOME\n1\n9 9\n" + CUT
PLAY = Target(
    play,
    [
        *(_JOINED + b"\2" + each + CUT + b"\5\7\x08\0\1" for each in _MESSAGES),
        *(_JOINED + b"\3\0\4" + CUT + b"\4" + each + b"\n" for each in _LINES),
        b"\0\0\0BIENVENUE\n1\n9 9\n" + CUT + b"\0{ joueur,, }\nniveau actuel : 2\n",
    ],
    [
        CUT,
        *(STRETCH + each + STRETCH for each in (b"9", b"[", b" ", b",")),
        b'"a":',
        b"\\ud800",
        b"9" * 19,
        b"-1",
        *(each + b"\n" for each in _LINES),
    ],
    512,
)
