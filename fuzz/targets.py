"""Functions of bytes that feed Zappy's parsers, and raise on a finding.

A finding is an undocumented exception, a logged failure or a request to exit with an error.
Nothing here listens, connects or starts a process.
"""

import io
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from twisted.internet.task import Clock
from twisted.logger import formatEvent, globalLogPublisher

from tests.helpers import ROOT, Peer, Table
from zappy.arena.entrant import from_argument
from zappy.arena.plan import read_plan
from zappy.game import events as ev
from zappy.game.actions import Action
from zappy.game.commands import Reason, Verb
from zappy.game.rules import RULES
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.endpoints import Endpoint
from zappy.net.errors import UserError
from zappy.net.settings import parse_settings
from zappy.replay import layout
from zappy.replay.explain import Explanation
from zappy.replay.reader import Replay, ReplayError
from zappy.replay.result import describe_result
from zappy.replay.transcript import transcript
from zappy.replay.verify import CannotVerify, Difference, possible_cause, verify
from zappy.server.admin.protocol import AdminFactory
from zappy.server.console.commands import COMMANDS
from zappy.server.console.script import Script, read_script
from zappy.server.playback import PlaybackFactory
from zappy.server.settings import ServerSettings
from zappy.viewer.chronicle import Chronicle
from zappy.viewer.source import ReplaySource
from zappy.wire.dialects import DIALECTS
from zappy.wire.gui_reader import GUIReader, MapTooLarge

T = TypeVar("T")

#: Ends a chunk. The byte after it says who sends the next one, and what happens first.
CUT = b"\xfe"
TOKEN = "correct-horse-battery"

_WAITS = (0, 1, 7, 8, 42, 130, 310, 650)
_MAX_CHUNKS = 24


class Finding(Exception):
    """The product caught a bug itself, or logged what cannot be shown."""


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="zappy-fuzz-")


def _file(name: str, content: bytes) -> Path:
    path = Path(_scratch().name) / name
    path.write_bytes(content)
    return path


def _pick(choices: Sequence[T], number: int) -> T:
    return choices[number % len(choices)]


def _split(data: bytes, size: int) -> tuple[bytes, bytes]:
    return data[:size].ljust(size, b"\0"), data[size:]


@contextmanager
def _watching_the_log() -> Iterator[None]:
    events: list[Any] = []
    observer: Any = events.append
    globalLogPublisher.addObserver(observer)
    try:
        yield
    finally:
        globalLogPublisher.removeObserver(observer)
    for event in events:
        if "log_failure" in event:
            raise Finding(formatEvent(event)) from event["log_failure"].value
        if formatEvent(event).startswith("Unable to format event"):
            raise Finding(formatEvent(event))


@contextmanager
def _serving(head: bytes, **settings: Any) -> Iterator[Table]:
    """Three bytes choose the rules, the dialect, and the clock with the other switches."""
    with _watching_the_log():
        table = Table(
            wild=True,
            width=3 if head[2] & 2 else 1,
            height=2,
            clients=2,
            rules=_pick(list(RULES), head[0]),
            dialect=_pick(list(DIALECTS), head[1]),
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


def _converse(table: Table, peers: list[Peer], data: bytes) -> None:
    for chunk in (b"\0" + data).split(CUT)[:_MAX_CHUNKS]:
        (control,), text = _split(chunk, 1)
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
    head, data = _split(data, 3)
    with _serving(head) as table:
        table.watch()
        _converse(table, [table.connect() for _ in range(3)], data)


def gui(data: bytes) -> None:
    """An even first byte sends requests to a server; an odd one reads a server's lines."""
    (mode,), data = _split(data, 1)
    if mode & 1:
        _read_as_a_viewer(data)
        return
    head, data = _split(data, 3)
    with _serving(head) as table:
        player = table.connect()
        player.send("red")
        _converse(table, [table.watch(), table.watch(), player], data)


def _read_as_a_viewer(data: bytes) -> None:
    reader, chronicle = GUIReader(), None
    for number, line in enumerate(data.split(b"\n")):
        now = number * 7 * TICKS_PER_UNIT
        try:
            event = reader.read(line, now)
        except MapTooLarge:
            return
        if chronicle is not None:
            chronicle.add([event] if event else [], now)
        elif reader.picture.stocks:
            chronicle = Chronicle(reader.picture, None, "fuzz")
    if chronicle is not None:
        chronicle.close_segment()


def admin(data: bytes) -> None:
    """An even first byte is an operator's session; an odd one is a script, read and run."""
    (mode,), data = _split(data, 1)
    head, data = _split(data, 3)
    tokens = _file("tokens", f"fuzzer {TOKEN}\n".encode())
    with _serving(head, admin_token_file=tokens, auto_start=not mode & 2, max_eggs=50) as table:
        if mode & 1:
            with suppress(UserError):
                Script(table.server, read_script(_file("script", data)))
            data = CUT + b"\x10" + CUT + b"\x18"
        operator = Peer(AdminFactory(table.server).buildProtocol(None))
        operator.send(f"login {TOKEN}")
        peers = [operator, table.connect(), table.connect(), table.watch()]
        peers[1].send("red")
        peers[2].send("blue")
        table.reactor.advance(0)
        _converse(table, peers, data)


def settings(data: bytes) -> None:
    """The first byte chooses flags, an endpoint, a server's file, a tournament or a bot."""
    (mode,), data = _split(data, 1)
    # The parsers open files that their input names, so no path may be absolute or climb.
    for slash in (b"/", b"\\u002f", b"\\u002F", b"\\U0000002f", b"\\U0000002F"):
        data = data.replace(slash, b"_/")
    path = _file("given.toml", data)
    _file("bot.toml", b'strategy = "forager"\n')
    _file("bot.py", b"")
    # As a command line would hold it.
    text = data.replace(b"\0", b"").decode(errors="surrogateescape")
    with suppress(UserError):
        match mode % 6:
            case 0:
                _parse_flags(text.split("\n"))
            case 1:
                with suppress(ValueError):
                    Endpoint.parse(text, path.parent, ("team", "dialect"))
            case 2:
                _parse_flags(["--config", str(path)])
            case 3:
                read_plan(path)
            case 4:
                from_argument(path.name, path.parent)
            case 5:
                from_argument(text, path.parent)


def _parse_flags(words: list[str]) -> None:
    try:
        with redirect_stdout(io.StringIO()):
            parse_settings(ServerSettings(), words, "zappy", "").game_settings(0)
    except SystemExit as stop:
        if stop.code:
            raise Finding(f"the parser exited with {stop.code}") from stop


#: A frame's kind, time and decoded content.
Unpacked = list[Any]

_EDIT_BYTES = 6
_NUMBERS = (*range(-2, 11), 255, 500, 10**4, 10**6, 2**31, 2**63 - 1, 2**64 - 1, -(2**63))
_ODDITIES: tuple[object, ...] = (None, True, "", "\n", b"", b"a\nb", 0.5, [], {}, [0], {0: 0})
_NAMES = (
    *("red", "blue", "realtime", "lockstep", *RULES, *DIALECTS),
    *(each.value for kind in (Verb, Reason, ev.Cause, ev.Ending) for each in kind),
)


@cache
def _recording() -> list[Unpacked]:
    path = ROOT / "tests/replay/version-1.zr"
    whole = path.read_bytes()
    return [
        [kind, time, msgspec.msgpack.decode(zlib.decompress(whole[offset : offset + size]))]
        for kind, time, offset, size in Replay(path).frames
    ]


def unpacked_recording() -> list[Unpacked]:
    frames: list[Unpacked] = msgspec.msgpack.decode(msgspec.msgpack.encode(_recording()))
    return frames


def framed(frames: Sequence[Unpacked]) -> bytes:
    """A replay file with right checksums. Content that is bytes is taken as encoded."""
    parts = [b"%b%d\n" % (layout.MAGIC, layout.VERSION)]
    for kind, time, content in frames:
        encoded = content if isinstance(content, bytes) else msgspec.msgpack.encode(content)
        body = zlib.compress(encoded, 1)
        head = layout.FRAME_HEAD.pack(kind, time, len(body))
        parts += head, layout.CHECKSUM.pack(zlib.crc32(head)), body
    return b"".join(parts)


def _places(node: Any, found: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    for key in node if isinstance(node, dict) else range(len(node)):
        found.append((node, key))
        if isinstance(node[key], dict | list):
            _places(node[key], found)
    return found


def _example(kind: Any, number: int) -> Any:
    """A well-typed value, for the events and fields that the recording lacks."""
    info = msgspec.inspect
    match kind:
        case info.UnionType():
            return _example(_pick(kind.types, number), number // len(kind.types))
        case info.StructType():
            tag = {kind.tag_field: kind.tag} if kind.tag_field else {}
            fields = {
                each.encode_name: _example(each.type, number >> at % 4 * 2)
                for at, each in enumerate(kind.fields)
            }
            return [*tag.values(), *fields.values()] if kind.array_like else tag | fields
        case info.EnumType():
            return _pick(list(kind.cls), number).value
        case info.TupleType():
            return [_example(each, number) for each in kind.item_types]
        case info.ListType() | info.VarTupleType():
            return [_example(kind.item_type, number)] * _pick((7, 1, 0), number)
    plain = {info.IntType: number & 3, info.BoolType: bool(number & 1), info.StrType: "red"}
    return (plain | {info.BytesType: b"hi", info.DictType: {}}).get(type(kind))


@cache
def _event_kinds() -> list[Any]:
    kinds = list(msgspec.inspect.multi_type_info(layout.EVENT_TYPES))
    # Each action deserves the chance that an event has.
    return kinds + [msgspec.inspect.type_info(ev.Operate)] * len(Action.__args__)


def _edit(frames: list[Unpacked], edit: bytes) -> None:
    """Flipped bytes seldom get past the decoder, so most edits change decoded values."""
    frame, how = _pick(frames, edit[0]), edit[1] % 12
    where, number = int.from_bytes(edit[2:4]), int.from_bytes(edit[4:6])
    content = frame[2]
    if how == 0:
        raw = content if isinstance(content, bytes) else msgspec.msgpack.encode(content)
        at = where % (len(raw) + 1)
        frame[2] = raw[:at] + edit[4:5] + raw[at + edit[5] % 3 :]
    elif how == 1:
        frames.insert(where % (len(frames) + 1), deepcopy(frame))
    elif how == 2:
        frame[1] = number * _pick((1, TICKS_PER_UNIT), where)
    elif how == 3 and len(frames) > 1:
        frames.remove(frame)
    elif isinstance(content, bytes) or not content:
        return
    elif how == 4 and isinstance(content, list):
        at = edit[2] * len(content) // 256
        time = content[at].get("time", 0) if isinstance(content[at], dict) else 0
        content.insert(at, _example(_pick(_event_kinds(), edit[3]), number) | {"time": time})
    else:
        places = _places(content, [])
        node, key = _pick(places, where)
        if how == 5:
            del node[key]
        elif how == 6:
            node[key] = deepcopy(_pick(_ODDITIES, number))
        elif how == 7 and isinstance(node, list):
            node.insert(number % len(node), deepcopy(node[key]))
        elif how == 7:
            node[_pick(_NUMBERS, number)] = node.pop(key)
        elif how == 8 or not isinstance(node[key], int | str):
            other, name = _pick([each for each in places if each[1] == key], number)
            node[key] = deepcopy(other[name])
        else:
            node[key] = _pick(_NAMES if isinstance(node[key], str) else _NUMBERS, number)


def replay(data: bytes) -> None:
    """Every six bytes are one edit of a real recording."""
    frames = unpacked_recording()
    for at in range(0, min(len(data), 8 * _EDIT_BYTES) - _EDIT_BYTES + 1, _EDIT_BYTES):
        _edit(frames, data[at : at + _EDIT_BYTES])
    use_replay(framed(frames))


def use_replay(content: bytes) -> None:
    """Each use runs even if `check` objects, since the commands do not call it first."""
    try:
        opened = Replay(_file("game.zr", content))
    except ReplayError:
        return
    uses: list[Callable[[Replay], object]] = [Replay.check, _verify, _explain, ReplaySource, _play]
    for use in uses:
        with _watching_the_log(), suppress(ReplayError):
            use(opened)


def _verify(opened: Replay) -> None:
    try:
        verify(opened)
    except Difference as difference:
        possible_cause(opened, difference)
    except CannotVerify:
        pass


def _explain(opened: Replay) -> None:
    if opened.result:
        describe_result(opened.result)
    list(Explanation(opened).lines())
    for player in (0, 1):
        list(transcript(opened, player))


def _play(opened: Replay) -> None:
    clock = Clock()
    peer = Peer(PlaybackFactory(opened, 10_000, clock).buildProtocol(None))
    peer.send("GRAPHIC")
    for _ in range(12):
        clock.advance(0.02)
        peer.send("ppo 0", "pin 1", "bct 0 0")
    peer.send("mct")
    clock.advance(0.02)
    peer.hang_up()


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: list[bytes]
    #: For libFuzzer's dictionary.
    words: list[bytes]
    max_bytes: int = 1024


def _ai_seeds() -> Iterator[bytes]:
    for number, dialect in enumerate(DIALECTS.values()):
        verbs, food = dialect.verbs, dialect.resources[0]
        tails = {Verb.TAKE: b" " + food, Verb.SET: b" " + food, Verb.BROADCAST: b" hi"}
        lines = [word + tails.get(verb, b"") + b"\n" for verb, word in verbs.items()]
        chunks = [b"red\n", b"\1blue\n", b"\4" + b"".join(lines[:7]), b"\5" + b"".join(lines[7:])]
        for switches in (2, 5):
            yield bytes([number, number, switches]) + CUT.join([*chunks, b"\x1ered\n", b"\xf8"])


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
_SERVER = b'port = 1\nteams = ["a", "b"]\nlisten = ["tls:2:team=a"]\nrecord = "x"\nverbose = true\n'
_BOT = b'name = "a"\ncommand = ["{python}", "bot.py"]\nfolder = "."\nenv = {A = 1}\n'
_TOURNAMENT = (
    b'name = "t"\nseed = 1\n[game]\nwidth = 9\n[[bot]]\nmanifest = "bot.toml"\n[[bot]]\n%b'
    b'[[bot]]\nstrategy = "idle"\n[[stage]]\nformat = "swiss"\nrounds = 2\nbest_of = 3\ntop = 2\n'
) % _BOT
_SETTING_NAMES = [name.encode() for name in ServerSettings.__struct_fields__]
_AI_WORDS = sorted(
    {word for each in DIALECTS.values() for word in (*each.verbs.values(), *each.resources)}
)
_COMMON_WORDS = [CUT, b"red\n", b"GRAPHIC\n", b"\r\n", b" -1", b" 999999999", "é²".encode()]

TARGETS = {
    "ai": Target(ai, list(_ai_seeds()), [*_COMMON_WORDS, *(word + b"\n" for word in _AI_WORDS)]),
    "gui": Target(
        gui,
        [b"\1" + _NEWS, *(bytes([0, n, n, n]) + _REQUESTS + CUT + b"\x15mct\n" for n in range(6))],
        [*_COMMON_WORDS, *(_REQUESTS + _NEWS).splitlines(keepends=True)],
    ),
    "admin": Target(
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
    ),
    "settings": Target(
        settings,
        [
            b"\0-p\n1\n-n\na\nb\n--listen\ntcp:2:dialect=compact\n--record=~x\n-v\noff",
            b"\1tls:1:interface=[::1]:certKey=~a\\:b",
            b"\1unix:a:team=red",
            b"\2" + _SERVER,
            b"\3" + _TOURNAMENT,
            b"\4" + _BOT,
            b'\4strategy = "bot.py"\nteammates = "per-slot"\n',
            b"\5{python} 'bot.py' -p {port}",
        ],
        [b"\\u0000", b"\\n", b"~", b"=--", b"\n--\n", b".toml", b".py", b"1979-05-27", b"nan"]
        + [b"0x" + b"f" * 60, b"a" * 60, b"--config\n", b"[[", b"]]", b"{}", b'""']
        + [form % name for name in _SETTING_NAMES for form in (b"\n--%b\n", b"\n%b = ")],
    ),
    "replay": Target(replay, [b"", *(bytes([n, n, n, 9 * n, 0, n]) for n in range(12))], [], 24),
}
