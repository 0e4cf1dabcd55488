"""The settings that choose a clock and tune it."""

from typing import Annotated

from zappy.base.settings import Setting, Settings

_MS = (0, 86_400_000)

# For the groups that give these settings another default.
CLOCK = Setting(
    "auto: as fast as the bots allow; lockstep: time waits for every answer",
    metavar="NAME",
    choices=("realtime", "auto", "lockstep"),
)
THINK_MS = Setting("how long lockstep waits for a player's answer; 0 for ever", None, "MS", _MS)
StartMs = Annotated[
    int,
    Setting(
        "how long a match, or any clock but realtime, waits for each team's first player",
        None,
        "MS",
        _MS,
    ),
]


class ClockSettings(Settings, frozen=True, kw_only=True):
    clock: Annotated[str, CLOCK] = "realtime"
    think_ms: Annotated[int, THINK_MS] = 1000
    start_ms: StartMs = 5000
    join_ms: Annotated[
        int, Setting("how long time stands still for a teammate to join", None, "MS", _MS)
    ] = 500
