"""Who may change a game's speed. At a high one, every player starves in a moment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from twisted.internet.interfaces import IReactorTime
from twisted.logger import LogLevel

from zappy.net.ports.endpoints import Network
from zappy.net.security.audit import ThrottledAudit
from zappy.net.security.origin import Origin


@dataclass(eq=False)
class SpeedControl:
    """The one way by which GUIs and the viewer's page change the frequency. It logs who asks."""

    set_frequency: Callable[[int], None]
    reactor: IReactorTime
    #: Clients on this computer and in these may, unless it is `read_only`.
    networks: Sequence[Network] = ()
    read_only: bool = False
    #: Says in the log what `set_frequency` achieves.
    verb: str = "set the frequency to"

    def __post_init__(self) -> None:
        # Apart, so that a crowd of refusals cannot hide who made a change.
        self._changes = ThrottledAudit(self.reactor, LogLevel.info)
        self._refusals = ThrottledAudit(self.reactor, LogLevel.warn)

    def allows(self, origin: Origin) -> bool:
        address = origin.address
        is_listed = address is not None and any(address in each for each in self.networks)
        return not self.read_only and (origin.is_this_computer or is_listed)

    def request(self, client: str, origin: Origin, frequency: int) -> bool:
        """Set the frequency if `origin` may, and return whether it may. `client` is "A GUI"."""
        who = f"{client} at {origin.peer}"
        if self.allows(origin):
            self._changes.write(origin, f"{who} {self.verb} {frequency}")
            self.set_frequency(frequency)
            return True
        if self.read_only:
            remedy = ": --gui-read-only forbids it"
        else:
            remedy = f"; --gui-speed-from {origin.address} allows it" if origin.address else ""
        self._refusals.write(origin, f"{who} may not change the frequency{remedy}")
        return False

    def flush_log(self) -> None:
        """Log what is still held back. Call it as the program ends."""
        self._changes.flush()
        self._refusals.flush()
