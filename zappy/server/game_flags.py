"""The settings that servers, matches and benches have in common. Each gives its own defaults."""

from typing import Annotated

from zappy.game.rules import RULES
from zappy.game.settings import MAX_SIDE, MAX_SLOTS
from zappy.game.units import MAX_FREQUENCY
from zappy.net.settings import MAX_SEED, Setting
from zappy.wire.dialects import DIALECTS

_MS = (0, 86_400_000)

Width = Annotated[int, Setting("map width", "-x", within=(1, MAX_SIDE))]
Height = Annotated[int, Setting("map height", "-y", within=(1, MAX_SIDE))]
Clients = Annotated[int, Setting("slots that each team starts with", "-c", within=(1, MAX_SLOTS))]
Frequency = Annotated[int, Setting("time units a second", "-f", within=(1, MAX_FREQUENCY))]
RulesName = Annotated[str, Setting("what happens", metavar="NAME", choices=tuple(RULES))]
DialectName = Annotated[
    str | None,
    Setting(
        "how it is spelled; the rules' own if not given", metavar="NAME", choices=tuple(DIALECTS)
    ),
]
Seed = Annotated[
    int | None, Setting("decides all chance; random if not given", within=(0, MAX_SEED))
]
DisplayEggs = Annotated[bool, Setting("show eggs in Look", "-e")]
ClockName = Annotated[
    str,
    Setting("lockstep: time waits for the bots", metavar="NAME", choices=("realtime", "lockstep")),
]
ThinkMs = Annotated[
    int, Setting("lockstep: a player's time for one standstill; 0 for ever", None, "MS", _MS)
]
StartMs = Annotated[
    int,
    Setting(
        "how long a lockstep game or a match waits for each team's first player", None, "MS", _MS
    ),
]
JoinMs = Annotated[int, Setting("lockstep: wait for a teammate", None, "MS", _MS)]
