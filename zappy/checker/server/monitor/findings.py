"""What monitors have judged, and the faults that they have found."""

from collections import Counter, defaultdict
from enum import Enum, auto

from zappy.checker.verdicts import Fault

_KEPT_FAULTS = 4


class Invariant(Enum):
    PLAYER_LINES = auto()
    GUI_LINES = auto()
    AUDIENCE = auto()
    ONE_REPLY = auto()
    EFFECT_AT_END = auto()
    RITUAL_ENDS = auto()


#: An invariant, and the kind of line or of slip. A kind is counted apart from the others.
Topic = tuple[Invariant, str]
#: The kind of a slip that has cost another check its verdict.
BLOCKING = "blocking"


class Findings:
    """Counts the lines that were judged and those that were wrong, by topic."""

    def __init__(self) -> None:
        self.judged: Counter[Topic] = Counter()
        self.broken: Counter[Topic] = Counter()
        #: The first few of each topic.
        self.faults: defaultdict[Topic, list[Fault]] = defaultdict(list)

    def add(self, invariant: Invariant, kind: str = "", fault: Fault | None = None) -> None:
        """Count a line that has been judged, with its fault if it has one."""
        topic = (invariant, kind)
        self.judged[topic] += 1
        if fault is not None:
            self.broken[topic] += 1
            self._keep(topic, fault)

    def absorb(self, other: "Findings", check: str) -> None:
        """Add what was found under the check with that id."""
        self.judged += other.judged
        self.broken += other.broken
        for topic, faults in other.faults.items():
            for fault in faults:
                fault.seen_in = check
                self._keep(topic, fault)

    def _keep(self, topic: Topic, fault: Fault) -> None:
        if len(self.faults[topic]) < _KEPT_FAULTS:
            self.faults[topic].append(fault)
