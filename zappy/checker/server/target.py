"""The server under test: what it is started with, and the ways of reaching it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from twisted.internet import protocol
from twisted.internet.endpoints import HostnameEndpoint, connectProtocol
from twisted.internet.error import ConnectError, ConnectingCancelledError, DNSLookupError

from zappy.checker.variant import Variant
from zappy.checker.verdicts import ProgramExit
from zappy.net.reactor import IReactor

#: The words that follow each flag, by the name of its placeholder and in the order to give them.
#: Those under `ALONE` are the whole command line.
Flags = Mapping[str, Sequence[str]]

ALONE = "alone"
CONNECT_SECONDS = 10
#: No whole number of microseconds makes a unit at this frequency, which some clocks count on.
HIGH_FREQUENCY = 210
PLACEHOLDERS = ("port", "width", "height", "teams", "clients", "freq")

_SCHOOL_FLAGS = dict(zip(PLACEHOLDERS, ("-p", "-x", "-y", "-n", "-c", "-f"), strict=True))


@dataclass(frozen=True)
class Setup:
    """What a server is started with. The defaults are values that every known server accepts."""

    width: int = 10
    height: int = 10
    teams: tuple[str, ...] = ("red", "blue")
    clients: int = 20
    freq: int = 100

    def flags(self) -> dict[str, Sequence[str]]:
        return {
            "width": [str(self.width)],
            "height": [str(self.height)],
            "teams": self.teams,
            "clients": [str(self.clients)],
            "freq": [str(self.freq)],
        }


class Usage(NamedTuple):
    """What a server's processes have done since they started."""

    cpu_seconds: float
    #: How often they have waited for something.
    sleeps: int
    is_running: bool


class Server(Protocol):
    """One life of a server."""

    #: None while it is up.
    ending: ProgramExit | None

    async def connect(self, client: protocol.Protocol) -> bool:
        """Return whether it accepted. The first call waits until it listens, or has ended."""

    def usage(self) -> Usage | None: ...

    def threads(self) -> list[dict[int, int]] | None:
        """Return, for each of its processes, how often each thread has been given a core."""

    def output(self) -> list[str]:
        """Return all that it has printed so far, up to a limit."""

    def last_words(self) -> list[str]:
        """Return the last lines that it has printed, or the head of a memory checker's report."""

    def stalled_seconds(self) -> float:
        """Return how long it has been ready to run but had no core, in all its life."""

    async def stop(self) -> None: ...


class Target(Protocol):
    #: The settings of a server that is already up; None for a program that the checker starts.
    fixed_setup: Setup | None
    #: Whether the checker writes the flags itself, and so can leave one out or move it.
    has_school_flags: bool
    #: Whether the server is started by another program, which may keep back what it prints.
    is_wrapped: bool

    async def start(self, flags: Flags, port_is_taken: bool = False) -> Server: ...


def spell_flags(flags: Flags, game: Variant) -> list[str]:
    """Return the words of a command line, with the school's flags."""
    if ALONE in flags:
        return list(flags[ALONE])
    names = _SCHOOL_FLAGS | {"freq": game.frequency_flag}
    return [word for name, words in flags.items() for word in (names[name], *words)]


async def dial(endpoint: Any, client: protocol.Protocol) -> bool:
    try:
        await connectProtocol(endpoint, client)
    except (ConnectError, ConnectingCancelledError, DNSLookupError, ValueError):
        return False
    return True


class RunningServer:
    """A server that its author has started. It is its own target, with a single life."""

    has_school_flags = is_wrapped = False

    def __init__(self, reactor: IReactor, host: str, port: int, setup: Setup) -> None:
        self.fixed_setup: Setup | None = setup
        self.ending: ProgramExit | None = None
        self._endpoint = HostnameEndpoint(reactor, host, port, timeout=CONNECT_SECONDS)

    async def start(self, flags: Flags, port_is_taken: bool = False) -> Server:
        return self

    async def connect(self, client: protocol.Protocol) -> bool:
        if self.ending is None and not await dial(self._endpoint, client):
            self.ending = ProgramExit("no longer accepts connections", None, [])
        return self.ending is None

    def usage(self) -> None:
        return None

    def threads(self) -> None:
        return None

    def output(self) -> list[str]:
        return []

    def last_words(self) -> list[str]:
        return []

    def stalled_seconds(self) -> float:
        return 0

    async def stop(self) -> None:
        pass
