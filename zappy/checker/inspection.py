"""One `zappy check`: runs the checks of one program or of several, and gathers their verdicts."""

import os
import shlex
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from zappy.arena.match.entrant import Entrant, Program
from zappy.arena.match.manifest import from_argument
from zappy.base.settings import cores
from zappy.checker.ai.program import AICommand
from zappy.checker.ai.scene import AIRun, AIScene
from zappy.checker.catalogue import Check
from zappy.checker.clients.processes import ClientCommand
from zappy.checker.clients.scene import ClientRunner
from zappy.checker.gui.scene import GUIRun, GUIScene
from zappy.checker.gui.screen import Screens, find_screens
from zappy.checker.report.contents import Report
from zappy.checker.roles import implied_checks_of
from zappy.checker.run import CheckRun
from zappy.checker.runner import CheckRunner
from zappy.checker.server.launch.preflight import try_program
from zappy.checker.server.launch.program import ServerProgram
from zappy.checker.server.runner import ServerRunner
from zappy.checker.server.stage.run import ServerRun
from zappy.checker.variant import Choice, Variant
from zappy.checker.verdicts import CannotStart, CheckResult
from zappy.net.reactor import IReactor
from zappy.programs.command import find_program, split_words, without_a_shell
from zappy.programs.roles import Role

#: Stands between a role and the id of its check, in the report on a repository.
ROLE_SEPARATOR = "/"
#: How many connections the checks may have open at once.
CONNECTIONS = 1000

#: An AI's scenes take turns at the processor by themselves.
_AI_LANES, _MOST_GUI_LANES = 100, 4


class Wishes(NamedTuple):
    """What the user has asked of a run, besides which checks it has."""

    choice: Choice = Choice()
    seed: int = 1
    episodes: int | None = None
    is_deep: bool = False
    keeps_screenshots: bool = False
    wants_own_screen: bool = False


class _Part(NamedTuple):
    prefix: str
    runner: CheckRunner[Any]
    run: CheckRun
    remarks: Callable[[], list[str]]


@dataclass
class Inspection:
    """Checks programs one after the other. `report` tells at any time what is known."""

    reactor: IReactor
    wishes: Wishes
    #: A folder for the programs' output, and for a copy of a repository.
    scratch: Path
    on_progress: Callable[[str], None]
    #: Whether each id starts with its program's role.
    is_of_several: bool = False
    #: Where the programs lie, if that is a copy. The report names their files without it.
    copy: Path | None = None
    #: More variables for an AI.
    ai_env: Mapping[str, str] = field(default_factory=dict)
    _parts: list[_Part] = field(default_factory=list)
    _screens: Screens | None = None

    def __post_init__(self) -> None:
        self._began = self.reactor.seconds()
        self.game = self.wishes.choice.assumed

    def close(self) -> None:
        if self._screens is not None:
            self._screens.close()

    @property
    def screens(self) -> Screens:
        if self._screens is None:
            self._screens = find_screens(self.scratch, self.wishes.wants_own_screen)
        return self._screens

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    # Each raises `CannotStart` if the program does not get as far as a check

    async def start_server(self, command: Sequence[str]) -> ServerRun:
        choice = self.wishes.choice
        program = ServerProgram(self.reactor, command, choice.assumed, self.new_folder())
        return await try_program(self.reactor, program, choice)

    async def check_server(self, run: ServerRun, checks: Sequence[Check]) -> None:
        wishes, role = self.wishes, Role.SERVER
        run.seed, run.episodes, run.is_deep = wishes.seed, wishes.episodes, wishes.is_deep
        runner = ServerRunner(run, checks, implied_checks_of(role), self._progress_of(role))
        self.game = run.game
        await self.add(role, runner, run, lambda: self._on_dialect(role, run.game))

    def ai_command(self, entrant: Entrant, folders: Sequence[Path]) -> AICommand:
        places = [str(each) for each in folders]
        entrant = structs.replace(entrant, env={**entrant.env, **self.ai_env})
        return AICommand(self.reactor, entrant, places, self.game, self.new_folder())

    async def check_ai(self, program: AICommand, checks: Sequence[Check]) -> None:
        role = Role.AI
        run = AIRun(self.reactor, self.game, program, self.wishes.choice, self.wishes.seed)
        scenes, implied = partial(AIScene, run), implied_checks_of(role)
        runner = ClientRunner(run, scenes, _AI_LANES, checks, implied, self._progress_of(role))

        def remarks() -> list[str]:
            why = program.needs_real_time_because
            slow = [f"The AI played in real time, because {why}."] * bool(why)
            return [*self._on_dialect(role, run.game), *slow]

        await self.add(role, runner, run, remarks)
        self.game = self.game if self.is_of_several else run.game

    def gui_command(self, words: Sequence[str], folders: Sequence[Path]) -> ClientCommand:
        has_school_flags = not any("{port}" in word for word in words)
        places = [str(each) for each in folders]
        return ClientCommand(self.reactor, words, places, {}, self.new_folder(), has_school_flags)

    async def check_gui(self, program: ClientCommand, checks: Sequence[Check]) -> None:
        role, screens, keeps = Role.GUI, self.screens, self.wishes.keeps_screenshots
        run = GUIRun(self.reactor, self.game, program, screens, keeps)
        # On the user's own screen, one window at a time can be followed.
        lanes = 1 if self.wishes.wants_own_screen else min(max(2, cores()), _MOST_GUI_LANES)
        scenes, implied = partial(GUIScene, run), implied_checks_of(role)
        runner = ClientRunner(run, scenes, lanes, checks, implied, self._progress_of(role))

        def remarks() -> list[str]:
            if screens.blind_because:
                return [f"There are no screenshots of the GUI, because {screens.blind_because}."]
            has_drawn = any(map(any, run.fingerprints.values()))
            hint = "Whether the GUI draws the right things, only eyes can judge: add --out DIR for"
            return [f"{hint} a screenshot of each step."] * (has_drawn and not keeps)

        await self.add(role, runner, run, remarks)

    async def add(
        self,
        role: Role | None,
        runner: CheckRunner[Any],
        run: CheckRun,
        remarks: Callable[[], list[str]] = list,
    ) -> None:
        """Run checks whose verdicts belong in the report."""
        prefix = f"{role}{ROLE_SEPARATOR}" if role and self.is_of_several else ""
        self._parts.append(part := _Part(prefix, runner, run, remarks))
        try:
            await runner.run()
        except CannotStart:
            self._parts.remove(part)
            raise

    def _progress_of(self, role: Role) -> Callable[[str], None]:
        label = f"The {role.label}: " * self.is_of_several
        return lambda text: self.on_progress(label + text)

    def _on_dialect(self, role: Role, game: Variant) -> list[str]:
        if game.dialect is self.wishes.choice.assumed.dialect:
            return []
        words = f"The {role.label} speaks the {game.dialect.name} dialect"
        return [f"{words}, and was held to the {game.rules.name} rules."]

    def report(self, role: str) -> Report:
        report = Report([], self.reactor.seconds() - self._began, self.game, role)
        for prefix, runner, run, remarks in self._parts:
            report.results += [_with_prefix(each, prefix) for each in runner.results()]
            report.screenshots |= {prefix + name: each for name, each in run.screenshots.items()}
            report.remarks += remarks()
        if self.copy is not None:
            report.results = [_without_folder(f"{self.copy}/", each) for each in report.results]
        return report


def _with_prefix(result: CheckResult, prefix: str) -> CheckResult:
    names = {
        name: prefix + value
        for name in ("id", "group", "blocked_by", "same_cause_as", "seen_in")
        if (value := getattr(result, name))
    }
    if result.blocked_by:
        names["message"] = f"blocked by {names['blocked_by']}"
    repeat_with = tuple(prefix + each for each in result.repeat_with)
    return structs.replace(result, **names, repeat_with=repeat_with)


def _without_folder(path: str, result: CheckResult) -> CheckResult:
    if crash := result.crash:
        crash = structs.replace(crash, output=[line.replace(path, "") for line in crash.output])
    got, message = result.got.replace(path, ""), result.message.replace(path, "")
    return structs.replace(result, got=got, message=message, crash=crash)


def read_client(words: Sequence[str], folder: Path) -> tuple[list[str], list[Path]]:
    """Return a client's command, and the folders in which it may be meant to run.

    A program that is named alone runs in its own folder, or else in `folder`. Raises `UserError`.
    """
    is_one_text = len(words) == 1 and not os.path.isfile(folder / words[0])
    command = without_a_shell(split_words(words[0]) if is_one_text else words)
    command[0] = find_program(command[0], folder)
    if len(command) > 1 or "/" not in command[0]:
        return command, [folder]
    path = Path(os.path.abspath(folder / command[0]))  # noqa: PTH100 (a link must not be followed)
    return [str(path)], list(dict.fromkeys([path.parent, folder]))


def read_ai(words: Sequence[str], folder: Path) -> tuple[Entrant, list[Path]]:
    """Return the bot that a match would take these words for, and the folders as above."""
    is_file = len(words) == 1 and os.path.isfile(folder / words[0])
    is_text = len(words) == 1 and not (is_file and not words[0].endswith((".py", ".toml")))
    entrant = from_argument(words[0] if is_text else shlex.join(words), folder)
    if is_file and isinstance(entrant.launch, Program) and not words[0].endswith(".toml"):
        command, folders = read_client(words, folder)
        return from_argument(shlex.join(command), folder), folders
    return entrant, [Path(entrant.folder or folder)]
