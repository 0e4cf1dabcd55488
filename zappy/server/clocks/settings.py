"""The settings that choose a clock and tune it."""

from typing import Annotated

from zappy.base.settings import Setting, Settings
from zappy.net.ports.endpoints import Network, parse_network

_MS = (0, 86_400_000)

#: The names of the clocks. Only a match, which starts the bots itself, has the virtual one.
REAL_TIME, LOCKSTEP, VIRTUAL = "realtime", "lockstep", "virtual"

_CLOCK = Setting(
    "how time passes: lockstep waits for every answer",
    metavar="NAME",
    choices=(REAL_TIME, LOCKSTEP),
)
StartMs = Annotated[
    int,
    Setting("how long a match, or lockstep, waits for each team's first player", None, "MS", _MS),
]
SpeedFrom = Annotated[
    tuple[Network, ...],
    Setting(
        "let GUIs and browsers at this address, such as 10.0.0.7 or 10.0.0.0/24, change the "
        "frequency (default: only on this computer)",
        metavar="ADDRESS",
        parse=parse_network,
    ),
]


class ClockSettings(Settings, frozen=True, kw_only=True):
    clock: Annotated[str, _CLOCK] = REAL_TIME
    think_ms: Annotated[
        int,
        Setting("how long lockstep waits for a player's answer; 0 means for ever", None, "MS", _MS),
    ] = 1000
    start_ms: StartMs = 5000
    join_ms: Annotated[
        int, Setting("how long lockstep waits for a teammate to join", None, "MS", _MS)
    ] = 500
