"""The target for what `zappy tour` and Jinn read.

Each input is read as a GUI's request, as a command typed into the tour, and as Jinn's messages.
"""

from contextlib import suppress
from functools import cache

from fuzz.common import Target
from tests.tour.test_tour import Tour
from zappy.base.errors import UserError
from zappy.minigames.jinn import wire
from zappy.tour.guide import COMMANDS
from zappy.tour.stage import TourStage
from zappy.wire.gui_requests import BadRequest, answer

_WORDS = [
    *(name.encode() for name in COMMANDS),
    *(b"msz", b"mct", b"tna", b"sgt", b"bct ", b"sst ", b"ppo ", b"pin ", b"plv ", b"#11", b" 1"),
    *(b"action;a;", b"infocase;", b"infojoueur;", b"joueur;", b"sort;", b"@@@@@@@;", b"1;", b"#"),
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

    line = data.partition(b"\n")[0]
    if isinstance(refusal := answer(stage.spelling, stage.view, line), BadRequest):
        assert refusal.why and refusal.why.isprintable()

    terminal.guide.command(line)
    assert terminal.said().isprintable()


TOUR = Target(tour, [b"bct 1 1", b"ppo #99", b"pause"], [], 24)
