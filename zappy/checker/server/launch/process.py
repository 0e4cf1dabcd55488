"""One run of a server's program: connects to it, and tells what it does and how it ends."""

import fcntl
import socket
import termios
from contextlib import suppress
from pathlib import Path

import psutil
from twisted.internet import protocol
from twisted.internet.defer import DeferredSemaphore
from twisted.internet.endpoints import TCP4ClientEndpoint
from twisted.internet.task import deferLater

from zappy.base.errors import UserError
from zappy.checker.server import target
from zappy.checker.server.target import Usage
from zappy.checker.verdicts import ProgramExit
from zappy.net.reactor import IReactor
from zappy.programs.supervision.last_words import frames_of, memory_report
from zappy.programs.supervision.output import shown
from zappy.programs.supervision.supervised import RunSpec, Supervised, describe_exit

START_SECONDS = 20

_FIRST_LINES, _LAST_LINES, _MOST_LINES = 3, 3, 200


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
        self.ending: ProgramExit | None = None
        self.port = port
        self._reactor = reactor
        self._endpoint = TCP4ClientEndpoint(reactor, "127.0.0.1", port, target.CONNECT_SECONDS)
        self._log = Path(spec.log)
        self._holder = holder
        self._turn: DeferredSemaphore | None = turn
        self._stopped = self._has_accepted = False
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
                    self._has_accepted = True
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

    def threads(self) -> list[dict[int, int]] | None:
        # Only Linux lets a thread be looked at as if it were a process.
        with suppress(psutil.Error):
            return [
                {each.id: sum(psutil.Process(each.id).num_ctx_switches()) for each in one.threads()}
                for one in self._processes()
            ]
        return None

    def listens_on(self) -> list[tuple[str, int]]:
        """Return the address and the port of each of its listening sockets."""
        self._family = []
        with suppress(psutil.Error):
            sockets = [each for one in self._processes() for each in one.net_connections("tcp")]
            return [(s.laddr[0], s.laddr[1]) for s in sockets if s.status == psutil.CONN_LISTEN]
        return []

    def has_left_processes(self) -> bool:
        """Return whether something that it started runs on, now that it has ended."""
        self._family = []
        with suppress(psutil.Error):
            return any(each.status() != psutil.STATUS_ZOMBIE for each in self._processes())
        return False

    def press_enter(self) -> None:
        self._supervised.output.shared.type(b"\n")

    def has_unread_input(self) -> bool:
        terminal = self._supervised.output.shared.programs_end
        return any(fcntl.ioctl(terminal, termios.FIONREAD, bytes(4)))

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
        self._supervised.output.catch_up()
        return list(map(shown, self._log.read_bytes().strip().splitlines()[:_MOST_LINES]))

    def last_words(self) -> list[str]:
        output = self._supervised.output
        output.catch_up()
        for printed in (output.log.recent, self._log.read_bytes()):
            if report := memory_report(printed):
                return report
        lines = [each for each in self.output() if each]
        if self._has_accepted or not _FIRST_LINES + _LAST_LINES < len(lines) < _MOST_LINES:
            return output.log.last_lines()
        # A program that refuses its flags says why first, and then prints its usage.
        return [*lines[:_FIRST_LINES], "…", *lines[-_LAST_LINES:]]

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
            what = f"was stopped because {supervised.fault}"
            self.ending = ProgramExit(what, None, self.last_words())
        elif supervised.exits:
            status, words = next(iter(supervised.exits)), self.last_words()
            self.ending = ProgramExit(describe_exit(status), status, words, frames_of(words))
