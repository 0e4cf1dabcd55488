"""What all the scenes of one run share: the server's program, and what is known of it so far."""

from dataclasses import dataclass, field

from zappy.checker.run import CheckRun
from zappy.checker.server.monitor.findings import Findings
from zappy.checker.server.target import Target
from zappy.checker.variant import Variant
from zappy.checker.verdicts import Fault, Habit


@dataclass
class ServerRun(CheckRun):
    """What all the scenes of one run share."""

    target: Target
    game: Variant
    #: The most slots a team that the server starts with, if it refuses the usual number.
    most_clients: int | None = None
    #: The share of a core that it would use when idle, which limits how many may run at once.
    idle_share: float = 0
    #: The number of the first episode of random play, and how many to play if the user has said.
    seed: int = 1
    episodes: int | None = None
    #: Whether the long checks may take minutes.
    is_deep: bool = False
    #: Findings that chance can cause once, but hardly twice.
    suspicions: set[object] = field(default_factory=set)
    #: Cleared once a player has failed to find another by ear, which then nobody tries again.
    sound_leads: bool = True
    #: Cleared once a player has seen nobody on its own tile.
    lists_looker: bool = True
    #: Set once a player has found the rows of its view mirrored whichever way it faces.
    mirrors_always: bool = False
    #: The faults that the checks keep clear of.
    habits: set[Habit] = field(default_factory=set)
    #: What the monitors have seen under the checks that found no fault of their own.
    findings: Findings = field(default_factory=Findings)
    #: By the id of a check of random play: its first fault, which the next attempt cuts down.
    first_faults: dict[str, Fault] = field(default_factory=dict)
    has_greeted: bool = False
    #: Set if a server fell silent while it was too short of a core to be judged.
    may_have_hung: bool = False
