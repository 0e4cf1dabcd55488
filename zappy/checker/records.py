"""What the attempts at each check have shown, and the verdicts that follow from that."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec import structs

from zappy.checker.catalogue import Check, Phase
from zappy.checker.verdicts import Area, Blocked, CheckResult, Fault, Verdict

_MAX_ATTEMPTS = 5
#: How often a check is played that reaches no verdict: a short one, and a late one.
_MOST_TRIES, _MOST_LATE_TRIES = 3, 2


@dataclass(eq=False)
class CheckRecord:
    """The attempts at one check."""

    check: Check
    #: Whether the user did not choose it, so that it is reported only if it has news.
    is_implied: bool = False
    attempts: int = 0
    seconds: float = 0
    faults: list[Fault] = field(default_factory=list)
    #: Whether the last fault may come of a busy computer, or of others who use the same server.
    is_in_doubt: bool = False
    #: Whether the program, or the checker, was short of a core in the last attempt.
    was_stalled: bool = False
    has_starved: bool = False
    why_no_verdict: str = ""
    #: Set once it has passed, or has turned out not to apply.
    verdict: Verdict | None = None
    message: str = ""
    is_asked: bool = True
    is_done: bool = False

    @property
    def has_failed(self) -> bool:
        is_faulty = self.verdict is None and not self.why_no_verdict and bool(self.faults)
        return self.is_done and is_faulty and not isinstance(self.faults[-1], Blocked)

    @property
    def own_faults(self) -> list[Fault]:
        return [each for each in self.faults if not isinstance(each, Blocked)]

    @property
    def is_undecided(self) -> bool:
        return self.verdict is None and bool(self.why_no_verdict)

    @property
    def has_had_its_attempts(self) -> bool:
        if self.verdict is not None or self.attempts >= _MAX_ATTEMPTS:
            return True
        is_late = self.check.phase is Phase.LATE
        if self.why_no_verdict and self.check.phase is not Phase.LAST:
            tries = self.attempts - len(self.faults)
            return tries >= (_MOST_LATE_TRIES if is_late else _MOST_TRIES)
        if self.check.phase is Phase.LAST or (self.faults[-1].is_proven and not self.is_in_doubt):
            return True
        return len(self.faults) >= (3 if self.is_in_doubt and not is_late else 2)

    @property
    def waits_for_quiet(self) -> bool:
        """Whether its next attempt comes when few other programs run."""
        is_hindered = bool(self.why_no_verdict) and self.was_stalled
        return bool(self.attempts) and (is_hindered or self.check.needs_quiet)

    @property
    def has_crashed_in_plain_play(self) -> bool:
        """Whether the server stopped while a scene was only being set, so at nothing unusual."""
        fault = self.faults[-1]
        is_elsewhere = fault.blame not in ("", self.check.id) and not self.check.provokes
        return fault.ending is not None and is_elsewhere

    @property
    def blamed(self) -> list[str]:
        return [fault.blame for fault in self.faults if fault.blame]

    @property
    def suspects(self) -> list[str]:
        """The checks whose failure would explain why this one has not passed."""
        last = None if self.why_no_verdict or not self.faults else self.faults[-1]
        needs = () if last and last.is_sure else self.check.needs
        if last is None or last.blame not in ("", self.check.id):
            needs += self.check.staging
        return [each for each in (*self.blamed, *needs) if each != self.check.id]

    def start_afresh(self) -> None:
        self.attempts, self.faults, self.why_no_verdict = 0, [], ""
        self.is_done = self.is_in_doubt = False


class CheckRecords(dict[str, CheckRecord]):
    """The records of one run, by their checks' ids."""

    def __init__(self, records: Iterable[CheckRecord]) -> None:
        super().__init__((record.check.id, record) for record in records)

    def depends_on(self, record: CheckRecord, other: CheckRecord) -> bool:
        """Return whether the other's failure could be at the root of this one's trouble."""
        seen, waiting = {record}, [record]
        while waiting:
            for suspect in filter(None, map(self.get, waiting.pop().suspects)):
                if suspect not in seen and suspect.verdict is None:
                    seen.add(suspect)
                    waiting.append(suspect)
        return other in seen and other is not record

    def is_blocked(self, record: CheckRecord) -> bool:
        return any(self._blocks(each, record) for each in map(self.get, record.suspects) if each)

    def is_confirmed(self, record: CheckRecord) -> bool:
        """Return whether its last fault has already been seen twice, by another check."""
        fault = record.faults[-1] if record.faults else None
        failed = [each.faults[-1] for each in self._alike(record) if each.has_failed]
        return fault is not None and any(each.symptom == fault.symptom for each in failed)

    def _alike(self, record: CheckRecord) -> list[CheckRecord]:
        if record.why_no_verdict or not record.faults:
            return []
        ids = (*record.faults[-1].like, *record.check.like)
        return [each for each in map(self.get, ids) if each and each is not record]

    def worth_awaiting(self, record: CheckRecord) -> list[CheckRecord]:
        """Return the open checks whose failure would make another attempt at this one needless."""
        others = [*filter(None, map(self.get, record.suspects)), *self._alike(record)]
        return [
            each
            for each in others
            if not each.is_done
            and each.check.phase is Phase.USUAL
            and not self.depends_on(each, record)
        ]

    def _blocks(self, suspect: CheckRecord, record: CheckRecord) -> bool:
        if not suspect.has_failed:
            return False
        return suspect.faults[-1].habit is None or suspect.check.id in record.blamed

    def blockers(self) -> dict[str, str]:
        """Return, for each check that another's failure blocks, the check at the root."""
        blockers: dict[str, str] = {}
        for record in self.values():
            if record.verdict is None:
                self._blocker(record, blockers)
        return {name: self._true_blocker(name, each) for name, each in blockers.items() if each}

    def _true_blocker(self, name: str, blocker: str) -> str:
        """A check that a crash has stopped is blocked by that, whatever else is wrong."""
        faults = self[name].faults
        ending = faults[-1].ending if faults else None
        if ending is None or ending == self[blocker].faults[-1].ending:
            return blocker
        last = [
            each for each in self.values() if each.check.phase is Phase.LAST and each.has_failed
        ]
        return next((each.check.id for each in last if each.faults[-1].ending == ending), blocker)

    def _blocker(self, record: CheckRecord, blockers: dict[str, str]) -> str:
        name = record.check.id
        if name not in blockers:
            # Entered first, so that of two checks that blame each other one is left to fail.
            blockers[name] = name
            found = ""
            for suspect in filter(None, map(self.get, record.suspects)):
                other = suspect.check.id
                if not found and suspect.verdict is None and blockers.get(other) != other:
                    root = self._blocker(suspect, blockers)
                    found = root or (other if self._blocks(suspect, record) else "")
            blockers[name] = found
        return blockers[name]

    def failures(self, blockers: dict[str, str]) -> dict[str, Fault]:
        records = self.items()
        return {name: r.faults[-1] for name, r in records if r.has_failed and name not in blockers}

    def results(self) -> list[CheckResult]:
        """Return the verdicts so far, less those that would tell the user nothing."""
        blockers = self.blockers()
        failures = self.failures(blockers)
        firsts: dict[str, str] = {}
        for name in failures:
            firsts[name] = self._first_with_cause(name, failures, blockers, firsts)
        is_any_asked = any(each.is_asked and not each.is_implied for each in self.values())
        results = []
        for name, record in self.items():
            first = name
            while firsts.get(first):
                first = firsts[first]
            is_news = name in failures and first == name
            if is_news or (not record.is_implied and (record.is_asked or not is_any_asked)):
                results.append(_result(record, blockers.get(name, ""), first * (first != name)))
        return results

    def _first_with_cause(
        self,
        name: str,
        failures: dict[str, Fault],
        blockers: dict[str, str],
        firsts: dict[str, str],
    ) -> str:
        """Return another failed check that most likely shows the same fault, if there is one."""
        fault = failures[name]
        kin = [each for each in self[name].check.like if each in failures]
        candidates = [
            *fault.like,
            *(each for each in kin if failures[each].symptom == fault.symptom),
        ]
        if self[name].check.phase is Phase.LAST:
            # The check that looks at such a line may not have got as far as to fail on it.
            # What blocks it from another group has only kept its scene from being set.
            blocked = (each for each in fault.like if each in blockers)
            candidates += [
                blockers[each]
                for each in blocked
                if self[blockers[each]].check.group == self[each].check.group
            ]
        if fault.ending and fault.ending.is_telling:
            candidates += firsts
        elif self[name].has_crashed_in_plain_play:
            candidates += [each for each in firsts if self[each].has_crashed_in_plain_play]
        for other in candidates:
            root = other
            while firsts.get(root):
                root = firsts[root]
            if other in failures and root != name and fault.ending == failures[other].ending:
                return other
        return ""


def _result(record: CheckRecord, blocker: str, same_cause_as: str) -> CheckResult:
    check = record.check
    result = CheckResult(
        id=check.id,
        group=check.group,
        verdict=record.verdict or Verdict.SKIP,
        rule=check.rule,
        message=record.message,
        attempts=record.attempts,
        seconds=round(record.seconds, 2),
    )
    if record.verdict is not None:
        return result
    if blocker:
        return structs.replace(result, message=f"blocked by {blocker}", blocked_by=blocker)
    if not record.has_failed:
        why = "the run was interrupted"
        if record.is_done:
            why = record.why_no_verdict or record.faults[-1].got
        return structs.replace(result, message=f"no verdict, because {why}", is_undecided=True)
    fault = record.faults[-1]
    # An exit with a message is no crash where the check has asked for one.
    is_expected = check.area in (Area.FLAGS, Area.BUILD)
    is_crash = fault.ending is not None and (not is_expected or fault.ending.signal)
    area = Area.STABILITY if is_crash else fault.area or check.area
    # A guess from this check alone knows less than the failure that it shares its cause with.
    cause = "" if same_cause_as else fault.cause
    failure = result.failed_with(fault)
    return structs.replace(failure, area=area, same_cause_as=same_cause_as, cause=cause)
