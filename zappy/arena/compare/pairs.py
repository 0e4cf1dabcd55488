"""Plays two versions of a bot on one seed after another, until the answer is known."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from zappy.arena.compare.tally import VERSIONS, Tally
from zappy.arena.compare.verdict import Verdict
from zappy.arena.folder import remove_tree
from zappy.arena.match.job import Job
from zappy.arena.match.runner import LocalRunner
from zappy.arena.series import Fixture, Series, take_turns
from zappy.base.errors import UserError
from zappy.programs.supervision.last_words import error_line


@dataclass
class PairedGames:
    """The games of one comparison. Only the pairs that its report names are kept on the disk."""

    #: For each version: the series in which it has the name `tally.bot`, beside the opponents.
    series: Mapping[str, Series]
    opponents: Sequence[str]
    seeds: Sequence[int]
    folder: Path
    tally: Tally
    _on_disk: set[int] = field(default_factory=set)

    def folder_of(self, seed: int) -> Path:
        return self.folder / f"seed-{seed}"

    def replay_of(self, seed: int, version: str) -> Path:
        return self.folder_of(seed) / f"{version}.zr"

    def play(self, runner: LocalRunner) -> Iterator[None]:
        """Yield after each pair. They count in the order of their seeds, since the games that end
        first are not a fair sample. Raises `UserError`."""
        groups = (self._jobs(number) for number in range(len(self.seeds)))
        for number, (old, new) in enumerate(runner.play_in_order(groups)):
            self.tally.add(self._opponent(number), old, new)
            if number == 0:
                self._check_that_both_play()
            self._on_disk.add(old.seed)
            self._keep_only(self.tally.seeds_worth_keeping())
            yield
            if self.tally.verdict is not Verdict.UNDECIDED:
                return

    def tidy_up(self) -> None:
        """Remove the games that were under way, and did not come to count."""
        self._on_disk.update(self.seeds)
        self._keep_only(self.tally.seeds_worth_keeping())

    def _keep_only(self, seeds: set[int]) -> None:
        for folder in map(self.folder_of, self._on_disk - seeds):
            with suppress(OSError):
                if folder.exists():
                    remove_tree(folder)
        self._on_disk &= seeds

    def _opponent(self, number: int) -> str | None:
        return self.opponents[number % len(self.opponents)] if self.opponents else None

    def _jobs(self, number: int) -> list[Job]:
        seed, bots = self.seeds[number], [self.tally.bot]
        if opponent := self._opponent(number):
            bots = list(take_turns([*bots, opponent], number // len(self.opponents))[1])
        return [
            self.series[version].job(
                Fixture(
                    f"{self.folder_of(seed).name}/{version}",
                    tuple(bots),
                    seed,
                    replay=self.replay_of(seed, version).absolute(),
                )
            )
            for version in VERSIONS
        ]

    def _check_that_both_play(self) -> None:
        """Any bot would be better than one that was only started wrongly."""
        pair = self.tally.pairs[0]
        for version in VERSIONS:
            if not (team := self.tally.team(getattr(pair, version))).joined:
                said = error_line(team.last_output) or "".join(team.last_output[-1:])
                log = self.folder_of(pair.seed) / version / team.log
                raise UserError(
                    f"the {version} version does not play: {team.forfeit or 'it never joined'}"
                    f"{f' ({said.strip()})' if said else ''}. Its output is in {log}"
                )
