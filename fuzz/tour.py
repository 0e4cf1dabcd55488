"""The target for what `zappy tour` and the minigames read.

Each input is read as a GUI's request, as a command typed into the tour, and as the messages of
Jinn, the grid and the relay.
"""

from contextlib import suppress
from functools import cache

from fuzz.common import Target
from tests.tour.test_tour import Tour
from zappy.base.errors import UserError
from zappy.minigames.grid import packets
from zappy.minigames.jinn import wire
from zappy.minigames.relay import wire as relay
from zappy.tour.guide import COMMANDS
from zappy.tour.stage import TourStage
from zappy.wire.gui_requests import BadRequest, answer

_WORDS = [
    *(name.encode() for name in COMMANDS),
    *(b"msz", b"mct", b"tna", b"sgt", b"bct ", b"sst ", b"ppo ", b"pin ", b"plv ", b"#11", b" 1"),
    *(b"action;a;", b"infocase;", b"infojoueur;", b"joueur;", b"sort;", b"@@@@@@@;", b"1;", b"#"),
    *(packets.LOGIN, packets.LOCATE, packets.MOVE, b"AND", b"[" * 600, b"]" * 600, b"9" * 2500),
    *(b'{"type":"position","position":', b'{"type":"join","name":"', b"\\ud800", b"\xff"),
]


@cache
def _tours() -> tuple[TourStage, Tour]:
    """Return one to send requests to, and one to type into."""
    return Tour().connect().protocol.performance.stage, Tour()


def tour(data: bytes) -> None:
    stage, terminal = _tours()
    # A byte from 128 up stands for a word, so that the fuzzer finds whole commands quickly.
    data = b"".join(_WORDS[b - 128] if 0 <= b - 128 < len(_WORDS) else bytes([b]) for b in data)
    wire.parse_request(data)
    with suppress(UserError):
        wire.EventDecoder().feed(data)
    splitter = packets.Splitter()
    for packet in splitter.feed(data[:3]) + splitter.feed(data[3:]):
        packets.read_name(packet)
    with suppress(relay.Rejected):
        if isinstance(message := relay.parse(relay.FROM_CLIENT, data), relay.Position):
            relay.weight(0, message.position)

    line = data.partition(b"\n")[0]
    if isinstance(refusal := answer(stage.spelling, stage.view, line), BadRequest):
        assert refusal.why and refusal.why.isprintable()

    terminal.guide.command(line)
    assert terminal.said().isprintable()


_A_POSITION = bytes([128 + _WORDS.index(b'{"type":"position","position":')]) + b'[1,"a"]}'
TOUR = Target(tour, [b"bct 1 1", b"ppo #99", b"pause", _A_POSITION], [], 24)
