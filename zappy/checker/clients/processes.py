"""Starts an AI or a GUI under a supervisor, and follows its processes."""

import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import psutil

from zappy.arena.match.job import MatchRules
from zappy.base.errors import UserError
from zappy.checker.clients.program_log import ProgramLog
from zappy.checker.verdicts import CannotStart, Inconclusive
from zappy.net.reactor import IReactor
from zappy.programs.supervision.supervised import RunSpec, Supervised
from zappy.programs.supervision.usage import processor_use

_NO_CORE_DUMP = ["/bin/sh", "-c", 'ulimit -c 0; exec "$@"', "sh"]


class ClientProcesses(Protocol):
    """All the processes of a program in one scene."""

    log: ProgramLog

    @property
    def is_running(self) -> bool: ...

    def start(self) -> None:
        """Run its command once more."""

    def raise_if_stopped(self) -> None:
        """Raise an error if the processes were ended by a limit of ours, or by this computer."""

    def processor_use(self) -> tuple[float, bool]:
        """Return their processor time, and whether one of them wants more just now."""

    async def stop(self) -> None: ...


class SupervisedProcesses:
    """Implements `ClientProcesses` for a real program."""

    def __init__(self, now: Callable[[], float]) -> None:
        self.log = ProgramLog(now)
        self._exits: Counter[int] = Counter()
        self._is_stopping = False

    def follow(self, supervised: Supervised) -> None:
        """Take a supervisor that has been launched, and that reports its changes to `changed`."""
        self._supervised = supervised
        supervised.output.listeners.append(lambda _, data: self.log.printed(data))

    def changed(self) -> None:
        self._supervised.output.catch_up()
        for status in (self._supervised.exits - self._exits).elements():
            self.log.exited(status)
        self._exits = self._supervised.exits.copy()

    @property
    def is_running(self) -> bool:
        return bool(self._supervised.running or self._supervised.starting)

    def start(self) -> None:
        self._supervised.start()

    def raise_if_stopped(self) -> None:
        supervised = self._supervised
        if supervised.host_trouble:
            raise UserError(supervised.host_trouble)
        if supervised.could_not_run:
            raise CannotStart(supervised.fault)
        if supervised.fault:
            raise Inconclusive(f"it was stopped when {supervised.fault}")
        if supervised.ended.called and not self._is_stopping:
            raise Inconclusive("something killed the process that watches over it")

    def processor_use(self) -> tuple[float, bool]:
        try:
            return processor_use(self._supervised.pid)
        except psutil.Error:
            return 0, False

    async def stop(self) -> None:
        if not self._is_stopping:
            self._supervised.output.catch_up()
            self._is_stopping = self.log.is_closed = True
            self._supervised.dismiss()
            await self._supervised.ended


class ClientProgram(Protocol):
    #: Whether the checker writes the flags itself, and so can leave one out or move it.
    has_school_flags: bool

    def launch(self, flags: Sequence[str], env: Mapping[str, str]) -> ClientProcesses:
        """Start it once, in real time, with these words after its command."""

    def try_next_folder(self) -> bool:
        """From now on, run it in the next folder that it may be meant for, if there is one."""


@dataclass
class ClientCommand:
    """Implements `ClientProgram` for a real program."""

    reactor: IReactor
    words: Sequence[str]
    #: Where it may be meant to run. The first is used.
    folders: list[str]
    env: Mapping[str, str]
    #: A folder for its output.
    logs: Path
    has_school_flags: bool = True

    def try_next_folder(self) -> bool:
        if is_there_one := len(self.folders) > 1:
            del self.folders[0]
        return is_there_one

    def launch(self, flags: Sequence[str], env: Mapping[str, str]) -> ClientProcesses:
        limits, processes = MatchRules(), SupervisedProcesses(self.reactor.seconds)
        spec = RunSpec(
            [*_NO_CORE_DUMP, *self.command_with(flags)],
            self.folders[0],
            {**self.env, **env},
            str(Path(self.new_log_folder(), "output.log")),
            limits.max_processes,
            limits.max_memory,
        )
        supervised = Supervised(processes.changed, lambda crash: None)
        supervised.launch(self.reactor, spec)
        processes.follow(supervised)
        processes.start()
        return processes

    def command_with(self, flags: Sequence[str]) -> list[str]:
        """A command that has its own flags gets the school's values in its placeholders."""
        if self.has_school_flags:
            return [*self.words, *flags]
        given, words = dict(zip(flags[::2], flags[1::2], strict=True)), list(self.words)
        for flag, placeholder in (("-p", "{port}"), ("-n", "{team}"), ("-h", "{host}")):
            words = [word.replace(placeholder, given.get(flag, "")) for word in words]
        return words

    def new_log_folder(self) -> str:
        return tempfile.mkdtemp(dir=self.logs)
