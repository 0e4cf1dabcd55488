"""A server's program, which the checker starts as often as it needs, each under a supervisor."""

import os
import random
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from twisted.internet.defer import DeferredSemaphore

from zappy.base.errors import UserError
from zappy.base.settings import cores
from zappy.checker.server import target
from zappy.checker.server.launch.process import Process
from zappy.checker.server.target import PLACEHOLDERS, Flags, Setup
from zappy.checker.variant import Variant
from zappy.net.reactor import IReactor
from zappy.programs.command import find_program, split_words, without_a_shell
from zappy.programs.stand_ins import JUDGED_VARIABLE, OWN_PROGRAM, is_stand_in
from zappy.programs.supervision.supervised import RunSpec

_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
# Below the ports that the system gives to outgoing connections, which would race for them.
_PORTS = range(10_000, 32_000)
# The supervisor's terminal becomes the standard input too, which thus stays open and silent.
_WRAPPER = ["/bin/sh", "-c", 'ulimit -c 0; exec "$@" <&1', "sh"]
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
        self.is_wrapped = len(command) > 1
        self.game = game
        self._reactor = reactor
        self._command = list(command)
        self._folder = None
        if len(command) == 1 and "/" in command[0]:
            # Some servers load libraries or settings from the folder that they were built in.
            path = Path(command[0]).absolute()
            self._command, self._folder = [str(path)], str(path.parent)
        self._env = {JUDGED_VARIABLE: OWN_PROGRAM} if _may_start_ours_by_mistake(command) else {}
        self._logs = logs
        self._ports = iter(random.sample(_PORTS, len(_PORTS)))
        # A server that is slow to start would otherwise starve those that are being timed.
        self._starting = DeferredSemaphore(cores())

    def command_for(self, flags: Flags) -> list[str]:
        if self.has_school_flags:
            return [*self._command, *target.spell_flags(flags, self.game)]
        command: list[str] = []
        for word in self._command:
            if word == "{teams}":
                command += flags["teams"]
            else:
                command.append(_PLACEHOLDER.sub(lambda match: " ".join(flags[match[1]]), word))
        return command

    async def start(self, flags: Flags, port_is_taken: bool = False) -> Process:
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
        # Dozens of supervisors run at once, and must not make the computer busy by themselves.
        spec = spec._replace(check_seconds=2)
        process = Process(self._reactor, port, spec, holder, self._starting)
        if port_is_taken or target.ALONE in flags:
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
