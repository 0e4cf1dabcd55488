"""Our end of a supervisor: starts a program under one, and follows what becomes of it."""

import json
import os
import signal
import socket
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from twisted.internet.defer import Deferred
from twisted.internet.error import ProcessDone
from twisted.internet.interfaces import IReactorTime
from twisted.internet.protocol import ProcessProtocol
from twisted.python.failure import Failure

from zappy.net.reactor import IReactor
from zappy.programs.supervision import supervisor
from zappy.programs.supervision.last_words import last_crash_report
from zappy.programs.supervision.output import CRASH_LINE, ProgramOutput, Terminal, last_lines
from zappy.programs.supervision.sandbox import HOME, ORIGINALS, PACKAGES, Sandbox

SUPERVISOR = [sys.executable, "-P", "-m", supervisor.__name__]

# Python prints a traceback in pieces, and the last one names the error.
_TRACEBACK_SECONDS = 0.1
_INFO_DESCRIPTOR = 5
#: Linux has 4,096 terminals in all, and many games may run at once.
_MOST_TERMINALS = 100

#: Takes over the socket that listens in a sandbox, and the descriptor of the clock's page, if any.
Serve = Callable[[socket.socket, int | None], None]


class ClockSpec(NamedTuple):
    """How to give a program the game's clock. In a sandbox, the supervisor makes link and page."""

    library: str
    #: The path by which the program loads the library.
    library_link: str
    page: str
    page_bytes: int
    variables: Mapping[str, str]


class RunSpec(NamedTuple):
    """What a supervisor is to run, where, and within which limits."""

    command: Sequence[str]
    folder: str | None
    #: Beside the variables of this process, or of the sandbox.
    env: Mapping[str, str]
    #: The file that gets the output.
    log: str
    max_processes: int
    #: In MiB.
    max_memory: int
    sandbox: Sandbox | None = None
    #: The folder that a sandbox shows as its home. `folder` lies in it.
    files: str | None = None
    clock: ClockSpec | None = None
    #: The one port that a sandbox can reach.
    port: int | None = None
    #: How often the limits are looked at. Each look reads about every process of the computer.
    check_seconds: float = 0.2
    #: Whether each process is to print to a terminal of its own. On the game's clock that is every
    #: process, and otherwise each start. A sandbox cannot reach such terminals.
    has_own_terminals: bool = False
    #: Whether its standard input is its own terminal, so that a debugger can be typed to.
    reads_its_terminal: bool = False

    def environment(self, **more: object) -> dict[str, str]:
        """Return the supervisor's variables, one of which holds this spec."""
        spec = self._asdict() | more
        spec |= {"sandbox": None, "clock": self.clock and self.clock._asdict()}
        if self.sandbox is not None:
            inner = Path(self.folder).relative_to(self.files) if self.files and self.folder else ""
            spec |= {"folder": str(Path(HOME, inner)), "log": None, "files": None}
        inherited = dict(os.environ) if self.sandbox is None else self.sandbox.environment()
        # Not as an argument, since everybody can read those and a bot's env may hold a secret.
        return inherited | {supervisor.SPEC_VARIABLE: json.dumps(spec)}


class ProgramCrash(NamedTuple):
    """A process that failed, or printed a traceback."""

    #: Such as "one of its processes was killed by SIGSEGV".
    what: str
    last_output: list[str]
    #: False for a traceback, after which the process may well go on.
    is_exit: bool
    #: The player of that process, if that is known.
    player: int | None = None


def describe_exit(status: int) -> str:
    """Return how a process ended, in words. The status `-N` stands for signal N."""
    if status >= 0:
        return f"exited with status {status}"
    names = {each.value: each.name for each in signal.Signals}
    return f"was killed by {names.get(-status, f'signal {-status}')}"


class Supervised(ProcessProtocol):
    """A program under a supervisor. Each `start` runs its command once.

    None of its processes outlives `dismiss`, or this process.
    """

    def __init__(
        self, on_change: Callable[[], None], on_crash: Callable[[ProgramCrash], None]
    ) -> None:
        #: A limit that it passed, or why it could not be run. It has been killed then.
        self.fault: str | None = None
        #: Whether the fault is that its command could not be run.
        self.could_not_run = False
        #: Why this computer could not run it, which is not the program's fault.
        self.host_trouble: str | None = None
        #: How many processes ended with each status.
        self.exits: Counter[int] = Counter()
        #: The processes that run now, and the starts that the supervisor has not yet reported.
        self.running = self.starting = 0
        self.ended: Deferred[None] = Deferred()
        #: Whether the supervisor ended without cleaning up.
        self.was_killed = False
        self.pid = 0
        self._on_change = on_change
        self._on_crash = on_crash
        self._partial = b""
        self._starts = 0
        self._handover: socket.socket | None = None
        self._has_opened_port = False
        #: The crashes that are being printed, each as a `ProgramCrash` has `what` and `is_exit`.
        self._crashing: dict[Terminal, tuple[str, bool]] = {}
        #: By path: those that have been named to the supervisor, which has yet to answer.
        self._offered: dict[str, Terminal] = {}

    def launch(
        self,
        reactor: IReactor,
        spec: RunSpec,
        serve: Serve | None = None,
        timers: IReactorTime | None = None,
    ) -> None:
        """Start the supervisor. A sandbox needs `serve`, and bubblewrap, or raises `UserError`.

        `timers` is the clock that the program lives on, if that is not the reactor's.
        """
        self._timers = timers or reactor
        most_terminals = _MOST_TERMINALS if spec.has_own_terminals else 0
        self.output = ProgramOutput(reactor, spec.log, self._traceback_began, most_terminals)
        if spec.has_own_terminals:
            self.output.listeners.append(self._look_for_a_signal)
        self._gives_terminals = spec.clock is None
        terminal = self.output.shared.programs_end
        files: dict[int, int | str] = {0: "w", 1: "r", 2: 2, supervisor.OUTPUT_DESCRIPTOR: terminal}
        if spec.sandbox is None:
            env = spec.environment()
            child = reactor.spawnProcess(self, sys.executable, SUPERVISOR, env, childFDs=files)
            self.pid = child.pid
            return
        assert serve is not None
        self._serve = serve
        bubblewrap = spec.sandbox.for_game(spec.files)
        command = [*bubblewrap, "--info-fd", str(_INFO_DESCRIPTOR), *SUPERVISOR]
        env = spec.environment(copy=spec.files and [ORIGINALS, HOME, PACKAGES])
        self._handover, theirs = socket.socketpair()
        info, info_end = os.pipe()
        files |= {2: terminal, supervisor.HANDOVER_DESCRIPTOR: theirs.fileno()}
        files |= {_INFO_DESCRIPTOR: info_end}
        reactor.spawnProcess(self, command[0], command, env, childFDs=files)
        theirs.close()
        os.close(info_end)
        # Bubblewrap says this as soon as it has forked.
        with os.fdopen(info, "rb") as file:
            self.pid = json.loads(file.read() or b"{}").get("child-pid", 0)

    def _hand_over_port(self) -> None:
        assert self._handover is not None
        listener, *pages = socket.recv_fds(self._handover, 1, 2)[1]
        self._has_opened_port = True
        self._serve(socket.socket(fileno=listener), pages[0] if pages else None)

    def start(self) -> None:
        assert self.transport is not None
        self._starts += 1
        self.starting += 1
        if terminal := self._gives_terminals and self.output.new_terminal():
            self._offered[terminal.path] = terminal
            terminal.let_reads_end()
        self.transport.write(f"{terminal.path if terminal else ''}\n".encode())

    def check_limits(self) -> None:
        """Have the supervisor look at its processes now, as it does when one has ended."""
        if self.pid and not self.ended.called:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGCHLD)

    def dismiss(self) -> None:
        assert self.transport is not None
        self.transport.closeStdin()

    def outReceived(self, data: bytes) -> None:
        *lines, self._partial = (self._partial + data).split(b"\n")
        for report in map(json.loads, lines):
            if "fault" in report:
                self.fault = self.fault or report["fault"]
                self.could_not_run |= "could_not_run" in report
            elif "host_trouble" in report:
                self.host_trouble = report["host_trouble"]
            elif "listening" in report:
                if not self.ended.called:
                    self._hand_over_port()
            elif "terminal" in report:
                (terminal := self._offered.pop(report["terminal"])).let_go()
                self.output.note_process(report["process"], terminal)
            elif "exit" in report:
                self.exits[status := report["exit"]] += 1
                if status:
                    self.output.catch_up()
                    what = f"one of its processes {describe_exit(status)}"
                    self._crashed(what, self.output.family_of(report["process"]), is_exit=True)
            else:
                self.running, self.starting = report["running"], self._starts - report["starts"]
                if not self.running:
                    self.report_crashes()
        self._on_change()

    def _traceback_began(self, terminal: Terminal) -> None:
        self._saw_crash(terminal, "it printed a Python traceback", is_exit=False)

    def _look_for_a_signal(self, terminal: Terminal, data: bytes) -> None:
        """A program that waits for its own children would hide their crashes from us."""
        if found := CRASH_LINE.search(data):
            what = f"one of its processes {describe_exit(-int(found[1]))}"
            self._saw_crash(terminal, what, is_exit=True)

    def _saw_crash(self, terminal: Terminal, what: str, is_exit: bool) -> None:
        if terminal not in self._crashing:
            self._crashing[terminal] = (what, is_exit)
            self._timers.callLater(_TRACEBACK_SECONDS, self._crash_printed, terminal)

    def _crash_printed(self, terminal: Terminal) -> None:
        if terminal in self._crashing and not self.ended.called:
            self.output.catch_up()
            what, is_exit = self._crashing.pop(terminal)
            self._crashed(what, [terminal], is_exit)
            self._on_change()

    def report_crashes(self) -> None:
        """Wait no longer for the rest of any report, since the program or its game is over."""
        self.output.catch_up()
        crashing, self._crashing = self._crashing, {}
        for terminal, (what, is_exit) in crashing.items():
            self._crashed(what, [terminal], is_exit)

    def _crashed(self, what: str, terminals: Sequence[Terminal], is_exit: bool) -> None:
        """A launcher often fails because its child has, so several terminals may tell why."""
        # Teammates go on printing, and would push the report out of the last lines.
        reports = ((each, last_crash_report(each.recent)) for each in terminals)
        terminal, report = next((each for each in reports if each[1]), (terminals[0], []))
        players = terminal.players if report else [n for each in terminals for n in each.players]
        player = players[0] if len(players) == 1 else None
        self._on_crash(ProgramCrash(what, report or last_lines(terminal.recent), is_exit, player))

    def processExited(self, reason: Failure) -> None:
        self.output.close()
        self.was_killed = reason.check(ProcessDone) is None
        if self._handover is not None:
            self._close_sandbox(self._handover)
        self.ended.callback(None)
        self._on_change()

    def _close_sandbox(self, handover: socket.socket) -> None:
        handover.close()
        if self.was_killed and not self._has_opened_port:
            # None of the program's code has run yet.
            why = self.output.log.last_lines()[-1:]
            self.host_trouble = ": ".join(["the sandbox could not start", *why])
        elif self.was_killed:
            # A fault and no void game, or a bot that is losing could earn another try this way.
            self.fault = self.fault or "its sandbox broke down"
        # The kernel has ended all that was in it.
        self.was_killed = False
