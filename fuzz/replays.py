"""The target for replays. It edits a real recording, since random bytes fail its checksums."""

import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cache
from typing import Any

import msgspec
from twisted.internet.task import Clock

from fuzz.common import Target, pick, scratch_file, watching_the_log
from tests.helpers import ROOT, Peer
from zappy.game import events as ev
from zappy.game.actions import Action
from zappy.game.commands import Reason, Verb
from zappy.game.rules.sets import RULES
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay import format
from zappy.replay.explain.report import explain_game
from zappy.replay.explain.transcript import transcript
from zappy.replay.reader import Replay, ReplayError
from zappy.replay.result import describe_result
from zappy.replay.verify import CannotVerify, Difference, possible_cause, verify
from zappy.server.playback import PlaybackFactory
from zappy.viewer.source import ReplaySource
from zappy.wire.dialects import DIALECTS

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
    path = ROOT / "tests/released/9616707/version-1.zr"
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
    parts = [b"%b%d\n" % (format.MAGIC, format.VERSION)]
    for kind, time, content in frames:
        encoded = content if isinstance(content, bytes) else msgspec.msgpack.encode(content)
        body = zlib.compress(encoded, 1)
        head = format.FRAME_HEAD.pack(kind, time, len(body))
        parts += head, format.CHECKSUM.pack(zlib.crc32(head)), body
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
            return _example(pick(kind.types, number), number // len(kind.types))
        case info.StructType():
            tag = {kind.tag_field: kind.tag} if kind.tag_field else {}
            fields = {
                each.encode_name: _example(each.type, number >> at % 4 * 2)
                for at, each in enumerate(kind.fields)
            }
            return [*tag.values(), *fields.values()] if kind.array_like else tag | fields
        case info.EnumType():
            return pick(list(kind.cls), number).value
        case info.TupleType():
            return [_example(each, number) for each in kind.item_types]
        case info.ListType() | info.VarTupleType():
            return [_example(kind.item_type, number)] * pick((7, 1, 0), number)
    plain = {info.IntType: number & 3, info.BoolType: bool(number & 1), info.StrType: "red"}
    return (plain | {info.BytesType: b"hi", info.DictType: {}}).get(type(kind))


@cache
def _event_kinds() -> list[Any]:
    kinds = list(msgspec.inspect.multi_type_info(format.EVENT_TYPES))
    # Each action deserves the chance that an event has.
    return kinds + [msgspec.inspect.type_info(ev.Operate)] * len(Action.__args__)


def _edit(frames: list[Unpacked], edit: bytes) -> None:
    """Flipped bytes seldom get past the decoder, so most edits change decoded values."""
    frame, how = pick(frames, edit[0]), edit[1] % 12
    where, number = int.from_bytes(edit[2:4]), int.from_bytes(edit[4:6])
    content = frame[2]
    if how == 0:
        raw = content if isinstance(content, bytes) else msgspec.msgpack.encode(content)
        at = where % (len(raw) + 1)
        frame[2] = raw[:at] + edit[4:5] + raw[at + edit[5] % 3 :]
    elif how == 1:
        frames.insert(where % (len(frames) + 1), deepcopy(frame))
    elif how == 2:
        frame[1] = number * pick((1, TICKS_PER_UNIT), where)
    elif how == 3 and len(frames) > 1:
        frames.remove(frame)
    elif isinstance(content, bytes) or not content:
        return
    elif how == 4 and isinstance(content, list):
        at = edit[2] * len(content) // 256
        time = content[at].get("time", 0) if isinstance(content[at], dict) else 0
        content.insert(at, _example(pick(_event_kinds(), edit[3]), number) | {"time": time})
    else:
        places = _places(content, [])
        node, key = pick(places, where)
        if how == 5:
            del node[key]
        elif how == 6:
            node[key] = deepcopy(pick(_ODDITIES, number))
        elif how == 7 and isinstance(node, list):
            node.insert(number % len(node), deepcopy(node[key]))
        elif how == 7:
            node[pick(_NUMBERS, number)] = node.pop(key)
        elif how == 8 or not isinstance(node[key], int | str):
            other, name = pick([each for each in places if each[1] == key], number)
            node[key] = deepcopy(other[name])
        else:
            node[key] = pick(_NAMES if isinstance(node[key], str) else _NUMBERS, number)


def replay(data: bytes) -> None:
    """Every six bytes are one edit of a real recording."""
    frames = unpacked_recording()
    for at in range(0, min(len(data), 8 * _EDIT_BYTES) - _EDIT_BYTES + 1, _EDIT_BYTES):
        _edit(frames, data[at : at + _EDIT_BYTES])
    use_replay(framed(frames))


def use_replay(content: bytes) -> None:
    """Each use runs even if `check` objects, since the commands do not call it first."""
    try:
        opened = Replay(scratch_file("game.zr", content))
    except ReplayError:
        return
    uses: list[Callable[[Replay], object]] = [Replay.check, _verify, _explain, ReplaySource, _play]
    for use in uses:
        with watching_the_log(), suppress(ReplayError):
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
    list(explain_game(opened))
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


REPLAY = Target(replay, [b"", *(bytes([n, n, n, 9 * n, 0, n]) for n in range(12))], [], 24)
