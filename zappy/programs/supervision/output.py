"""The terminals to which a program prints, and the log that keeps what it printed."""

import os
import re
import select
import termios
import tty
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from twisted.internet.interfaces import IReadDescriptor
from zope.interface import implementer

from zappy.net.reactor import IReactor

#: Of a program's output, this much of the start is kept, and as much of the end.
KEPT_BYTES = 256 * 1024

#: What the library of the game's clock prints, if it is asked to, as a signal kills a process.
CRASH_LINE = re.compile(rb"zappy: fatal signal (\d\d)\n")
#: How a bot may begin a line, to say whose it is: with the local port of that player's socket.
MARK = re.compile(rb"^@(\d{1,5}) ", re.MULTILINE)

_SHOWN_LINES, _SHOWN_CHARACTERS, _RECENT_BYTES = 6, 200, 16384
_TRACEBACK = b"Traceback (most recent call last)"
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
# A program that prints without end must not keep the reader to itself.
_MOST_READS = 16
#: A process's terminal is remembered after its end, for the report of its crash.
_MOST_REMEMBERED = 1000


def shown(line: bytes) -> str:
    """Return the start of a printed line, without its colours."""
    return without_colours(line)[:_SHOWN_CHARACTERS].expandtabs(2).rstrip()


def without_colours(line: bytes) -> str:
    return _COLOURS.sub("", line.decode(errors="replace"))


def last_lines(printed: bytes) -> list[str]:
    return list(map(shown, CRASH_LINE.sub(b"", printed).strip().splitlines()[-_SHOWN_LINES:]))


class CappedLog:
    """A file that keeps the start and the end of a program's output."""

    def __init__(self, path: str) -> None:
        self._file = Path(path).open("wb", buffering=0)  # noqa: SIM115
        self.recent = b""
        self._size = 0
        self._tail = bytearray()

    def write(self, data: bytes) -> None:
        self.recent = (self.recent + data)[-_RECENT_BYTES:]
        room = max(0, KEPT_BYTES - self._size)
        self._size += len(data)
        self._tail += data[room:]
        del self._tail[:-KEPT_BYTES]
        with suppress(OSError):
            self._file.write(data[:room])

    def last_lines(self) -> list[str]:
        return last_lines(self.recent)

    def close(self) -> None:
        left_out = self._size - KEPT_BYTES - len(self._tail)
        gap = b"\n[%d bytes left out]\n" % left_out if left_out > 0 else b""
        if not self._file.closed:
            with suppress(OSError), self._file:
                self._file.write(gap + self._tail)


@implementer(IReadDescriptor)
class Terminal:
    """A pseudo-terminal that a program prints to. Into a pipe, C's printf would write nothing until
    its buffer is full."""

    def __init__(self, output: "ProgramOutput", parent: "Terminal | None" = None) -> None:
        """`parent` is the terminal that its process had at its birth. Raises `OSError`."""
        self.parent = parent
        self.recent = b""
        #: How many bytes have come from it, and how many the whole program had printed by then.
        self.size = self.printed_at = 0
        #: The living players whose processes print here, or else the last one.
        self.players: list[int] = []
        self._output = output
        self._our_end, self.programs_end = os.openpty()
        self.path = os.ttyname(self.programs_end)
        self.is_open = self._is_held = True
        tty.setraw(self.programs_end)
        os.set_blocking(self._our_end, False)

    @property
    def number(self) -> int:
        return int(self.path.rpartition("/")[2])

    @property
    def player(self) -> int | None:
        """The player that all its lines come from, if there is just one."""
        return self.players[0] if len(self.players) == 1 else None

    def descends_from(self, other: "Terminal") -> bool:
        terminal: Terminal | None = self
        while terminal not in (None, other):
            terminal = terminal and terminal.parent
        return terminal is other

    def read(self) -> int:
        """Read once, without waiting, and return how much came."""
        try:
            data = os.read(self._our_end, 65536) if self.is_open else b""
        except BlockingIOError:
            return 0
        except OSError:  # Linux's way to say that no process has it open any longer.
            data = b""
        if data:
            self._output.took(self, data)
        else:
            self.close()
        return len(data)

    def type(self, data: bytes) -> None:
        """Enter text, for a program that has the terminal as its input too."""
        if self.is_open:
            os.write(self._our_end, data)

    def let_reads_end(self) -> None:
        """Have a read of it find the end of the file, after a moment, if nothing has been typed.

        A line editor, as in Python's debugger, sets modes of its own and so does wait.
        """
        modes = termios.tcgetattr(self.programs_end)
        modes[-1][termios.VMIN], modes[-1][termios.VTIME] = 0, 1
        termios.tcsetattr(self.programs_end, termios.TCSANOW, modes)

    def let_go(self) -> None:
        """Close our copy of the program's end, so that the terminal ends with its last process."""
        if self._is_held:
            self._is_held = False
            os.close(self.programs_end)

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._output.forget(self)
            self.let_go()
            os.close(self._our_end)

    def fileno(self) -> int:
        return self._our_end

    def doRead(self) -> None:
        self.read()

    def connectionLost(self, reason: object) -> None:
        for _ in range(_MOST_READS):
            self.read()
        self.close()

    def logPrefix(self) -> str:
        return "output"


class ProgramOutput:
    """Reads what a program prints into its log.

    All its processes print to the `shared` terminal, but for those that are given their own. Only
    then can their lines be told apart.
    """

    def __init__(
        self,
        reactor: IReactor,
        log: str,
        on_traceback: Callable[[Terminal], object],
        most_own_terminals: int = 0,
    ) -> None:
        """`on_traceback` is called at the first sign of each Python traceback."""
        self.log = CappedLog(log)
        #: Each is given whatever is read, and where.
        self.listeners: list[Callable[[Terminal, bytes], None]] = []
        #: Is called when Python's debugger waits for a line from a terminal.
        self.on_prompt: Callable[[Terminal], None] = lambda terminal: None
        self._on_traceback = on_traceback
        self._reactor = reactor
        self._most_own = most_own_terminals
        self._size = 0
        self._open: dict[int, Terminal] = {}
        self._held: list[Terminal] = []
        self._by_process: dict[int, Terminal] = {}
        # Unlike epoll, this makes Linux pass on what a terminal has only just been given.
        self._poller = select.poll()
        self.shared = self._watch(Terminal(self))

    def catch_up(self) -> int:
        """Read what has been printed so far, without waiting for the reactor. Return its size."""
        before = self._size
        for _ in range(_MOST_READS):
            if not sum([self._open[file].read() for file, _ in self._poller.poll(0)]):
                break
        return self._size - before

    def new_terminal(self, parent: Terminal | None = None) -> Terminal | None:
        """Return a terminal for one process, or None if there is none to spare."""
        if len(self._open) > self._most_own or not self.shared.is_open:
            return None
        try:
            self._held.append(terminal := Terminal(self, parent))
        except OSError:
            return None
        return self._watch(terminal)

    def terminal_for_newborn(self, process: int) -> tuple[Terminal | None, list[int]]:
        """Return a new process's own terminal, and which of its descriptors must move there.

        Output that the program has sent elsewhere stays there.
        """
        inherited = self._terminals_in_use(process) if self._most_own else {}
        own = self._by_process.get(process)
        if inherited and own not in inherited.values():
            own = self.new_terminal(inherited[max(inherited)])
        if not (inherited and own):
            return None, []
        self.note_process(process, own)
        return own, list(inherited)

    def note_process(self, process: int, terminal: Terminal) -> None:
        self._by_process[process] = terminal
        if len(self._by_process) > self._most_own + _MOST_REMEMBERED:
            del self._by_process[next(p for p, t in self._by_process.items() if not t.is_open)]

    def let_go_of_terminals(self) -> None:
        """Every terminal that was handed out has been opened by its process by now."""
        while self._held:
            self._held.pop().let_go()

    def terminal_of(self, process: int) -> Terminal | None:
        """Return the terminal to which a living process prints, unless all share that one."""
        in_use = self._terminals_in_use(process).values()
        return next((each for each in in_use if each is not self.shared), None)

    def hears_output_of(self, process: int) -> bool:
        """Return whether a process's standard output is a terminal of its own."""
        return self._terminals_in_use(process).get(1) not in (None, self.shared)

    def family_of(self, process: int) -> list[Terminal]:
        """Return the terminals of a process and of its descendants, the latest to print first."""
        if (own := self._by_process.get(process)) is None:
            return [self.shared]
        family = [each for each in self._by_process.values() if each.descends_from(own)]
        return sorted(family, key=lambda terminal: -terminal.printed_at)

    def close(self) -> None:
        if self._open:
            self.catch_up()
            for terminal in list(self._open.values()):
                terminal.close()
        self.log.close()

    def took(self, terminal: Terminal, data: bytes) -> None:
        has_traceback = _TRACEBACK in terminal.recent[1 - len(_TRACEBACK) :] + data
        self._size += len(data)
        terminal.recent = (terminal.recent + data)[-_RECENT_BYTES:]
        terminal.size, terminal.printed_at = terminal.size + len(data), self._size
        self.log.write(data)
        for listener in self.listeners:
            listener(terminal, data)
        if has_traceback:
            self._on_traceback(terminal)

    def forget(self, terminal: Terminal) -> None:
        self._reactor.removeReader(terminal)
        self._poller.unregister(terminal)
        del self._open[terminal.fileno()]

    def _watch(self, terminal: Terminal) -> Terminal:
        self._open[terminal.fileno()] = terminal
        self._poller.register(terminal, select.POLLIN)
        self._reactor.addReader(terminal)
        return terminal

    def _terminals_in_use(self, process: int) -> dict[int, Terminal]:
        """Return those of ours that a process has as its standard output and error."""
        by_path, found = {each.path: each for each in self._open.values()}, {}
        for file in (1, 2):
            with suppress(OSError, KeyError):
                found[file] = by_path[str(Path(f"/proc/{process}/fd/{file}").readlink())]
        return found
