"""Targets for what AIs, GUIs and operators send to a server, and what a viewer reads of one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote_from_bytes

from fuzz.common import CUT, Finding, Target, pick, scratch_file, split, watching_the_log
from tests.helpers import Peer, Table
from zappy.base.errors import UserError
from zappy.game.commands import Verb
from zappy.game.rules.sets import RULES
from zappy.game.units import TICKS_PER_UNIT
from zappy.server.admin.protocol import AdminFactory
from zappy.server.console.commands import COMMANDS
from zappy.server.console.script import Script
from zappy.viewer.history import GameHistory
from zappy.wire.dialects import DIALECTS, KO
from zappy.wire.gui_reader import GUIReader, MapTooLarge

TOKEN = "correct-horse-battery"

_WAITS = (0, 1, 7, 8, 42, 130, 310, 650)
_MAX_CHUNKS = 24


@contextmanager
def serving(head: bytes, **settings: Any) -> Iterator[Table]:
    """Three bytes choose the rules, the dialect, and the clock with the other switches."""
    with watching_the_log():
        table = Table(
            wild=True,
            width=3 if head[2] & 2 else 1,
            height=2,
            clients=2,
            rules=pick(list(RULES), head[0]),
            dialect=pick(list(DIALECTS), head[1]),
            clock="lockstep" if head[2] & 1 else "realtime",
            display_eggs=bool(head[2] & 4),
            match_duration=10 if head[2] & 8 else 0,
            verbose=True,
            **settings,
        )
        yield table
        table.server.stopService()
    if any(table.exits):
        raise Finding(f"the server asked to exit with {table.exits}")


def converse(table: Table, peers: list[Peer], data: bytes) -> None:
    """The first byte of a chunk says who sends it, and what happens first."""
    for chunk in (b"\0" + data).split(CUT)[:_MAX_CHUNKS]:
        (control,), text = split(chunk, 1)
        seat = (control & 3) % len(peers)
        for _ in range(2):
            table.reactor.advance(_WAITS[control >> 2 & 7] / 2 / table.world.frequency)
        if table.exits:
            return
        peer = peers[seat]
        if control >> 5 == 7 or peer.closed or peer.dropped:
            peer.hang_up()
            peer = peers[seat] = table.connect()
        elif control >> 5 == 6 and peer.transport.producer:
            peer.stop_reading()
        elif control >> 5 == 5 and peer.transport.producer:
            peer.resume_reading()
        if peer.transport.producerState == "producing":
            peer.protocol.dataReceived(text)
        peer.data()
    for _ in range(4):
        table.reactor.advance(8 / table.world.frequency)


def ai(data: bytes) -> None:
    head, data = split(data, 3)
    with serving(head) as table:
        table.watch()
        converse(table, [table.connect() for _ in range(3)], data)
        if data[:1] == b"P":
            _post_from_a_web_page(table, data[1:])


def _post_from_a_web_page(table: Table, text: bytes) -> None:
    """Whatever the page's address and the body are, the browser must not be let in."""
    peer, path = table.connect(), quote_from_bytes(text.partition(b"\n")[0], safe="/?&=%#")
    peer.protocol.dataReceived(b"POST /%b HTTP/1.1\r\n\r\n%b" % (path.encode(), text))
    table.reactor.advance(1 / table.world.frequency)
    assert table.exits or peer.data().splitlines()[1:] in ([], [KO])


def gui(data: bytes) -> None:
    """An even first byte sends requests to a server; an odd one reads a server's lines."""
    (mode,), data = split(data, 1)
    if mode & 1:
        _read_as_a_viewer(data)
        return
    head, data = split(data, 3)
    with serving(head) as table:
        player = table.connect()
        player.send("red")
        converse(table, [table.watch(), table.watch(), player], data)


def _read_as_a_viewer(data: bytes) -> None:
    reader, history = GUIReader(), None
    for number, line in enumerate(data.split(b"\n")):
        now = number * 7 * TICKS_PER_UNIT
        try:
            reader.read(line, now)
        except MapTooLarge:
            return
        reader.pass_time(now)
        events = reader.take_events()
        if history is not None:
            history.learn_teams(reader.picture.team_names)
            history.add(events, now)
            if reader.picture.winner is not None:
                history.end(None)
        elif reader.picture.stocks:
            history = GameHistory(reader.picture, None, "fuzz")
    if history is not None:
        history.close_segment()


def admin(data: bytes) -> None:
    """An even first byte is an operator's session; an odd one is a script, read and run."""
    (mode,), data = split(data, 1)
    head, data = split(data, 3)
    tokens = scratch_file("tokens", f"fuzzer {TOKEN}\n".encode())
    with serving(head, admin_token_file=tokens, auto_start=not mode & 2, max_eggs=50) as table:
        if mode & 1:
            with suppress(UserError):
                table.server.subscribe(Script(scratch_file("script", data), table.server))
            data = CUT + b"\x10" + CUT + b"\x18"
        operator = Peer(AdminFactory(table.server).buildProtocol(None))
        operator.send(f"login {TOKEN}")
        peers = [operator, table.connect(), table.connect(), table.watch()]
        peers[1].send("red")
        peers[2].send("blue")
        table.reactor.advance(0)
        converse(table, peers, data)


def _ai_seeds() -> Iterator[bytes]:
    for number, dialect in enumerate(DIALECTS.values()):
        verbs, food = dialect.verbs, dialect.resources[0]
        tails = {Verb.TAKE: b" " + food, Verb.SET: b" " + food, Verb.BROADCAST: b" hi"}
        lines = [word + tails.get(verb, b"") + b"\n" for verb, word in verbs.items()]
        chunks = [b"red\n", b"\1blue\n", b"\4" + b"".join(lines[:7]), b"\5" + b"".join(lines[7:])]
        for switches in (2, 5):
            yield bytes([number, number, switches]) + CUT.join([*chunks, b"\x1ered\n", b"\xf8"])
    yield b"\0\0\0POST / HTTP/1.1\r\nHost: a\r\n\r\nGRAPHIC\nsst 1\n"


_REQUESTS = b"msz\nbct 0 1\nmct\ntna\nppo #0\nplv 0\npin #0\nsgt\nsst 50\n"
_NEWS = (
    b"msz 3 2\nsgt 10\ntna red\nbct 0 0 1 0 0 0 0 0 0\npnw #0 0 0 1 1 red\nppo #0 1 1 2\n"
    b"pin #0 1 1 9 0 0 0 0 0 0\npex #0\npgt #0 0\npdr #0 1\npfk #0\nenw #1 #0 1 1\npbc #0 hi\n"
    b"pic 1 1 1 #0\npie 1 1 1\nplv #0 2\nebo #1\nedi #1\npdi #0\nsmg hi\nseg red\n"
)
_ORDERS = [
    b"help\nstatus --json\nresult\nteams\nplayers --json\nclients\ntile 0 0\nmap --json\ntail\n",
    b"setTile linemate 1 0 0\ntp 0 0 0\nincantate 1 0 0\nsetLevel 1 8\nsetInventory 0 food 1\n",
    b'noFood true\nnoRefill on\nsetFreq 64\nfork red 0 1\nbroadcast "a b" 0 0\nsend_ais x\n',
    b"pause\nsend_guis x\nkill 1\nkick #0\nsetClientsNb 3\nquit\n",
    b"start\npause true\nstep 50\nresume\nclear\nrestart\n",
]
_AI_WORDS = sorted(
    {word for each in DIALECTS.values() for word in (*each.verbs.values(), *each.resources)}
)
_COMMON_WORDS = [CUT, b"red\n", b"GRAPHIC\n", b"\r\n", b" -1", b" 999999999", "é²".encode()]

AI = Target(ai, list(_ai_seeds()), [*_COMMON_WORDS, *(word + b"\n" for word in _AI_WORDS)])
GUI = Target(
    gui,
    [b"\1" + _NEWS, *(bytes([0, n, n, n]) + _REQUESTS + CUT + b"\x15mct\n" for n in range(6))],
    [*_COMMON_WORDS, *(_REQUESTS + _NEWS).splitlines(keepends=True)],
)
ADMIN = Target(
    admin,
    [
        bytes([script, n, n, n + clock])
        + (b"".join(b"7 /%b # why\n" % line for line in text.splitlines()) if script else text)
        + (b"" if script else CUT + b"\x19Fork\n" + CUT + b"\x18status\n")
        for n, text in enumerate(_ORDERS)
        for script in (0, 1)
        for clock in (0, 1)
    ],
    [*_COMMON_WORDS, b" --json", *b"".join(_ORDERS).splitlines(keepends=True)]
    + [name.encode() for name in COMMANDS],
)
