"""Takes a class from its hand-ins to an assessment of each, and keeps each as it is made."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec import structs

from zappy import __version__
from zappy.arena.feedback.contents import BuildFeedback, advice_for, file_stems
from zappy.arena.folder import ASSESSMENTS, TRIALS, ResultsFolder
from zappy.arena.intake.admitted import Admitted, with_teammates
from zappy.arena.intake.building import BUILD_GROWTH, installed_software
from zappy.arena.intake.entries import Entry, fingerprint
from zappy.arena.intake.event_file import EventPlan
from zappy.arena.intake.trial import try_entries
from zappy.arena.intake.workshop import Workshop
from zappy.arena.match.job import REPLAY_FILE, Job
from zappy.arena.match.play.referee import ELEVATION
from zappy.arena.match.runner import Runner, Task
from zappy.arena.match.teammates import TRIED_ALONE
from zappy.arena.series import Fixture, Series, seed_of
from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.checker.classroom.confined import Examination, examine
from zappy.checker.classroom.findings import Assessment, Findings, Solo
from zappy.checker.inspection import Wishes
from zappy.checker.repository.building import BUILD_SECONDS
from zappy.programs.blame import Unusable

#: Is given what is being counted, and returns a function to tell how many of all are done.
Counting = Callable[[str], Callable[[int, int], None]]

_KEYS_OF_THE_AI = {"build", "folder", "command", "strategy"}


@dataclass
class Assessor:
    """Assesses the hand-ins of a class's file. Its methods raise `UserError`."""

    plan: EventPlan
    wishes: Wishes
    #: The checks that were asked for; all, if there are none.
    names: Sequence[str]
    results: ResultsFolder
    workshop: Workshop
    runner: Runner
    counting: Counting
    #: Is called whenever an assessment has been stored.
    on_change: Callable[[], object] = lambda: None
    assessments: dict[str, Assessment] = field(default_factory=dict)
    #: Why this computer could not assess a hand-in, which says nothing about that.
    troubles: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.hand_ins = {name: each for name, each in self.plan.entries.items() if each.source}
        self.stems = file_stems(self.hand_ins)

    def read_stored(self, compared: Sequence[Entry]) -> None:
        """Take up the assessments that still hold. Only the `compared` are fetched to see that."""
        count = self.counting("Hand-ins compared")
        for done, (name, entry) in enumerate(self.hand_ins.items()):
            count(done, len(self.hand_ins))
            with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                data = (self.results.path / self._file_of(name)).read_bytes()
                stored = msgspec.json.decode(data, type=Assessment)
                is_as_asked = stored.basis == self._basis(entry, stored.version)
                if is_as_asked and (entry not in compared or self._still_holds(stored, entry)):
                    self.assessments[name] = stored

    def _still_holds(self, stored: Assessment, entry: Entry) -> bool:
        try:
            version = self.workshop.current_version(entry)
        except UserError as error:
            version = stored.version
            self.troubles[entry.name] = f"whether it has changed is not known: {error}"
        has_new_software = stored.software != installed_software() and _lacked_something(stored)
        return version == stored.version and not has_new_software

    def assess(self, entries: Sequence[Entry]) -> None:
        """Do what is missing of these hand-ins' assessments."""
        known = self.assessments
        due = [e for e in entries if e.name not in known or known[e.name].findings is None]
        versions = {e.name: known[e.name].version for e in due if e.name in known}
        bots = self.workshop.admit_all(due, versions, self.counting("AIs built"))
        self.troubles |= {name: bot.host_trouble for name, bot in bots.items() if bot.host_trouble}
        bots = {name: bot for name, bot in bots.items() if not bot.host_trouble}
        if untried := {name: bot for name, bot in bots.items() if name not in known}:
            self._try(untried)
        self._check({name: bot for name, bot in bots.items() if known[name].findings is None})

    def _basis(self, entry: Entry, version: str | None) -> str:
        plan, limits = self.plan, (entry.hand_in.max_size, entry.hand_in.build_seconds)
        asked = [plan.heading.seed, plan.game_table, self.wishes, self.names]
        return fingerprint([__version__, version, entry.recipe, limits, asked])

    def _file_of(self, name: str) -> str:
        return f"{ASSESSMENTS}/{self.stems[name]}.json"

    def _store(self, assessment: Assessment) -> None:
        self.results.write({self._file_of(assessment.name): msgspec.json.encode(assessment)})
        self.assessments[assessment.name] = assessment
        self.on_change()

    def _try(self, bots: Mapping[str, Admitted]) -> None:
        """Play each AI beside a rival that talks, and then alone for a whole game."""
        rules, runner = self.plan.rules, self.runner
        bots = with_teammates(bots, rules, runner, self.counting(TRIED_ALONE))
        counter = self.counting("AIs tried beside a rival")
        assessments = {
            trial.name: Assessment(
                name=trial.name,
                version=(bot := bots[trial.name]).version,
                basis=self._basis(self.hand_ins[trial.name], bot.version),
                software=installed_software(),
                build=BuildFeedback.of(bot),
                trial=trial,
                has_files=bot.version is not None,
            )
            for trial in try_entries(bots, rules, self.results, runner, counter)
        }
        connecting = {name: bots[name] for name, e in assessments.items() if e.trial.connects}
        for name in assessments.keys() - connecting.keys():
            self._store(assessments[name])
        for name, solo in self._play_alone(connecting):
            self._store(structs.replace(assessments[name], solo=solo))

    def _play_alone(self, bots: Mapping[str, Admitted]) -> Iterator[tuple[str, Solo]]:
        self.results.claim([f"{TRIALS}/{self.stems[name]}" for name in bots])
        folder, seed = self.results.path / TRIALS, seed_of(self.plan.heading.seed, "alone")
        entrants = {name: bot.entrant for name, bot in bots.items() if bot.entrant}
        series = Series(
            entrants, Job(rules=self.plan.rules, folder=str(folder), record=REPLAY_FILE)
        )
        fixtures = [Fixture(self.stems[name], (name,), seed) for name in entrants]
        (count := self.counting("AIs played alone"))(0, len(fixtures))
        for done, (fixture, result) in enumerate(series.play(self.runner, fixtures), 1):
            (team,) = result.teams
            advice = advice_for(team, folder / fixture.key / REPLAY_FILE)
            has_won = result.reason == ELEVATION
            yield team.name, Solo(team=team, units=result.units, has_won=has_won, advice=advice)
            count(done, len(fixtures))

    def _check(self, bots: Mapping[str, Admitted]) -> None:
        with ExitStack() as copies:
            tasks = list(filter(None, (self._task(bot, copies) for bot in bots.values())))
            (count := self.counting("Repositories checked"))(0, len(tasks))
            for done, (task, answer) in enumerate(self.runner.do(tasks), 1):
                findings = msgspec.json.decode(answer, type=Findings)
                if findings.trouble:
                    self.troubles[task.label] = findings.trouble
                else:
                    self._store(structs.replace(self.assessments[task.label], findings=findings))
                count(done, len(tasks))

    def _task(self, bot: Admitted, copies: ExitStack) -> Task | None:
        entry, assessment = self.hand_ins[bot.name], self.assessments[bot.name]
        if not assessment.has_files:
            self._store(structs.replace(assessment, findings=Findings()))
            return None
        try:
            with writing(self.results.path):
                version, source = copies.enter_context(self.workshop.fetched(entry, bot.version))
            if version != bot.version:
                raise Unusable("it has changed since its AI was tried")
        except UserError as error:
            self.troubles[bot.name] = str(error)
            return None
        ai, keys = bot.entrant if assessment.trial.connects else None, entry.hand_in
        if ai and ai.folder and ai.files:
            ai = structs.replace(ai, folder=str(Path(ai.folder).relative_to(ai.files)))
        spec = Examination(
            wishes=self.wishes,
            names=list(self.names),
            sandbox=self.workshop.sandbox_of(entry),
            env=entry.env,
            build_network=keys.build_network,
            # The key is meant for the AI alone, and a GUI takes far longer.
            build_seconds=max(keys.build_seconds, BUILD_SECONDS),
            most_bytes=2 * BUILD_GROWTH * keys.max_size * 2**20,
            ai=ai,
            ai_has_keys=not _KEYS_OF_THE_AI.isdisjoint(entry.table),
        )
        ai_files = bot.entrant.files if bot.entrant else None
        folders = [str(source), *filter(None, [ai_files])]
        return Task(bot.name, examine, msgspec.json.encode(spec), folders)


def _lacked_something(assessment: Assessment) -> bool:
    """Return whether a tool or a library that is installed later may change its verdicts."""
    results = assessment.findings.results if assessment.findings else []
    is_unbuilt = any(e.group in ("build", "starts") and e.verdict != "pass" for e in results)
    return is_unbuilt or bool(assessment.trial.needs or assessment.build.needs)
