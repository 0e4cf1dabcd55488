"""A server's program, which the checker starts as often as it needs, each under a supervisor."""

import os
import random
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil
from twisted.internet import protocol
from twisted.internet.defer import DeferredSemaphore
from twisted.internet.endpoints import TCP4ClientEndpoint
from twisted.internet.task import deferLater

from zappy.base.errors import UserError
from zappy.base.settings import cores
from zappy.checker import target
from zappy.checker.target import PLACEHOLDERS, Flags, Server, Setup, Usage, Variant
from zappy.checker.verdicts import ServerExit
from zappy.net.reactor import IReactor
from zappy.programs.command import find_program, split_words, without_a_shell
from zappy.programs.stand_ins import JUDGED_VARIABLE, OWN_PROGRAM, is_stand_in
from zappy.programs.supervision.output import shown
from zappy.programs.supervision.supervised import RunSpec, Supervised, describe_exit

START_SECONDS = 20

_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
# Below the ports that the system gives to outgoing connections, which would race for them.
_PORTS = range(10_000, 32_000)
# The supervisor's terminal becomes the standard input too, which thus stays open and silent.
_WRAPPER = ["/bin/sh", "-c", 'ulimit -c 0; exec "$@" <&1', "sh"]
# Valgrind and AddressSanitizer name the faulty line first, and end with pages of general advice.
_MEMORY_REPORT = re.compile(rb"==\d+==\S* ?(Process terminating|ERROR: AddressSanitizer)")
_REPORT_LINES = 8
_MAX_PROCESSES, _MAX_MIB = 64, 2048


def read_command(words: Sequence[str]) -> list[str]:
    """Return the words of a server's command, given apart or as one. Raises `UserError`."""
    is_one_text = len(words) == 1 and not os.path.isfile(words[0])
    command = without_a_shell(split_words(words[0]) if is_one_text else words)
    used = {name for word in command for name in _PLACEHOLDER.findall(word)}
    if used and used != set(PLACEHOLDERS):
        unknown, missing = used.difference(PLACEHOLDERS), set(PLACEHOLDERS) - used
        problem = f"has {{{min(unknown)}}}" if unknown else f"lacks {{{min(missing)}}}"
        known = " ".join(f"{{{name}}}" for name in PLACEHOLDERS)
        raise UserError(f"the command {problem}; it needs all of {known}, or none")
    command[0] = find_program(command[0], Path.cwd())
    return command


def _may_start_ours_by_mistake(command: Sequence[str]) -> bool:
    """Return whether `zappy_server`, said by this command, would mean the student's own.

    That is so in `valgrind zappy_server`, and in a script that lies beside the student's server.
    Any other script may be a relay that means to start ours.
    """
    if any("zappy_server" in word.split() for word in command):
        return True
    servers = (folder / "zappy_server" for folder in (Path(), Path(command[0]).parent))
    is_named = any(Path(word).name == "zappy_server" for word in command)
    return not is_named and any(each.is_file() and not is_stand_in(each) for each in servers)


class ServerProgram:
    """Starts the server under test, on a free port and with the flags that a check wants."""

    fixed_setup: Setup | None = None

    def __init__(
        self, reactor: IReactor, command: Sequence[str], game: Variant, logs: Path
    ) -> None:
        self.has_school_flags = not any(map(_PLACEHOLDER.search, command))
        self._reactor = reactor
        self._command = list(command)
        self._folder = None
        if len(command) == 1 and "/" in command[0]:
            # Some servers load libraries or settings from the folder that they were built in.
            path = Path(command[0]).absolute()
            self._command, self._folder = [str(path)], str(path.parent)
        self._env = {JUDGED_VARIABLE: OWN_PROGRAM} if _may_start_ours_by_mistake(command) else {}
        self._game = game
        self._logs = logs
        self._ports = iter(random.sample(_PORTS, len(_PORTS)))
        # A server that is slow to start would otherwise starve those that are being timed.
        self._starting = DeferredSemaphore(cores())

    def command_for(self, flags: Flags) -> list[str]:
        if self.has_school_flags:
            return [*self._command, *target.spell_flags(flags, self._game)]
        command: list[str] = []
        for word in self._command:
            if word == "{teams}":
                command += flags["teams"]
            else:
                command.append(_PLACEHOLDER.sub(lambda match: " ".join(flags[match[1]]), word))
        return command

    async def start(self, flags: Flags, port_is_taken: bool = False) -> Server:
        await self._starting.acquire()
        holder = self._bind_free_port()
        port = holder.getsockname()[1]
        if port_is_taken:
            holder.listen()
        else:
            holder.close()
        # A `port` among the flags only says where in their order it stands.
        placed = (
            {**flags, "port": [str(port)]} if "port" in flags else {"port": [str(port)], **flags}
        )
        log = self._logs / f"{port}.log"
        command = [*_WRAPPER, *self.command_for(placed)]
        spec = RunSpec(command, self._folder, self._env, str(log), _MAX_PROCESSES, _MAX_MIB)
        process = Process(self._reactor, port, spec, holder, self._starting)
        if port_is_taken:
            process.end_start()
        return process

    def _bind_free_port(self) -> socket.socket:
        holder = socket.socket()
        for port in self._ports:
            with suppress(OSError):
                holder.bind(("127.0.0.1", port))
                return holder
        holder.close()
        raise UserError("no port is free on 127.0.0.1")


class Process:
    """One run of the program."""

    def __init__(
        self,
        reactor: IReactor,
        port: int,
        spec: RunSpec,
        holder: socket.socket,
        turn: DeferredSemaphore,
    ) -> None:
        self.ending: ServerExit | None = None
        self._reactor = reactor
        self._endpoint = TCP4ClientEndpoint(reactor, "127.0.0.1", port, target.CONNECT_SECONDS)
        self._log = Path(spec.log)
        self._holder = holder
        self._turn: DeferredSemaphore | None = turn
        self._stopped = False
        self._family: list[psutil.Process] = []
        self._supervised = Supervised(self._changed, lambda crash: None)
        self._supervised.launch(reactor, spec)
        self._supervised.start()

    async def connect(self, client: protocol.Protocol) -> bool:
        # No connection is made just to probe, since some servers crash when a client leaves.
        deadline = self._reactor.seconds() + START_SECONDS
        try:
            while self.ending is None:
                if self._supervised.host_trouble:
                    raise UserError(self._supervised.host_trouble)
                if await target.dial(self._endpoint, client):
                    return True
                if self._turn is None or self._reactor.seconds() > deadline:
                    break
                await deferLater(self._reactor, 0.05)
            return False
        finally:
            self.end_start()

    def end_start(self) -> None:
        """Let the next program start."""
        turn, self._turn = self._turn, None
        if turn is not None:
            turn.release()

    def usage(self) -> Usage | None:
        try:
            family = self._processes()
            return Usage(
                sum(sum(each.cpu_times()[:2]) for each in family),
                sum(each.num_ctx_switches().voluntary for each in family),
                any(each.status() == psutil.STATUS_RUNNING for each in family),
            )
        except psutil.Error:
            return None

    def stalled_seconds(self) -> float:
        # The second field is the nanoseconds spent on a run queue; psutil does not offer it.
        with suppress(psutil.Error, OSError):
            files = [Path(f"/proc/{each.pid}/schedstat") for each in self._processes()]
            return sum(int(each.read_text().split()[1]) for each in files) / 1e9
        return 0

    def _processes(self) -> list[psutil.Process]:
        """Listing them means reading about every process of the computer, so it is done once."""
        if not self._family or not all(each.is_running() for each in self._family):
            self._family = psutil.Process(self._supervised.pid).children(recursive=True)
        return self._family

    def output(self) -> list[str]:
        """Return the last lines that it has printed, or the head of a memory checker's report."""
        output = self._supervised.output
        output.catch_up()
        for printed in (output.log.recent, self._log.read_bytes()):
            if reports := list(_MEMORY_REPORT.finditer(printed)):
                return list(map(shown, printed[reports[-1].start() :].splitlines()[:_REPORT_LINES]))
        return output.log.last_lines()

    async def stop(self) -> None:
        self._stopped = True
        self.end_start()
        self._holder.close()
        self._supervised.dismiss()
        await self._supervised.ended
        self._log.unlink(missing_ok=True)

    def _changed(self) -> None:
        supervised = self._supervised
        if self.ending is not None or self._stopped:
            return
        if supervised.fault:
            self.ending = ServerExit(f"was stopped because {supervised.fault}", None, self.output())
        elif supervised.exits:
            status = next(iter(supervised.exits))
            self.ending = ServerExit(describe_exit(status), status, self.output())
