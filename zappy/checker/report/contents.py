"""All that a report holds, whatever its format."""

from collections.abc import Callable
from dataclasses import dataclass, field

from zappy.checker.variant import Variant
from zappy.checker.verdicts import CheckResult, Screenshot, Verdict

#: Gives the command that repeats a failure.
Repeater = Callable[[CheckResult], str]

_FAILED, _UNDECIDED = 1, 2


@dataclass
class Report:
    results: list[CheckResult]
    seconds: float
    game: Variant
    #: What was checked: server, ai, gui or repository.
    role: str = "server"
    #: Sentences on how the run went, which belong to no check.
    remarks: list[str] = field(default_factory=list)
    #: By the id of a check.
    screenshots: dict[str, list[Screenshot]] = field(default_factory=dict)

    @property
    def exit_status(self) -> int:
        if any(each.verdict is Verdict.FAIL for each in self.results):
            return _FAILED
        return _UNDECIDED * any(each.is_undecided for each in self.results)
