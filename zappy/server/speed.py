"""Who may change a game's speed. At a high one, every player starves in a moment."""

from collections.abc import Callable, Sequence

from twisted.internet.interfaces import IReactorTime
from twisted.logger import LogLevel

from zappy.net.ports.endpoints import Network
from zappy.net.security.audit import ThrottledAudit
from zappy.net.security.origin import Origin


class SpeedControl:
    """The one way by which GUIs and the viewer's page change the frequency. It logs who asks."""

    def __init__(
        self,
        set_frequency: Callable[[int], None],
        reactor: IReactorTime,
        networks: Sequence[Network] = (),
        *,
        read_only: bool = False,
        verb: str = "set the frequency to",
    ) -> None:
        """Clients on this computer and in `networks` may, unless it is `read_only`.

        `verb` says in the log what `set_frequency` achieves.
        """
        self._set_frequency = set_frequency
        self._networks = networks
        self._read_only = read_only
        self._verb = verb
        # Apart, so that a crowd of refusals cannot hide who made a change.
        self._changes = ThrottledAudit(reactor, LogLevel.info)
        self._refusals = ThrottledAudit(reactor, LogLevel.warn)

    def allows(self, origin: Origin) -> bool:
        address = origin.address
        is_listed = address is not None and any(address in each for each in self._networks)
        return not self._read_only and (origin.is_this_computer or is_listed)

    def request(self, client: str, origin: Origin, frequency: int) -> bool:
        """Set the frequency if `origin` may, and return whether it may. `client` is "A GUI"."""
        who = f"{client} at {origin.peer}"
        if self.allows(origin):
            self._changes.write(origin, f"{who} {self._verb} {frequency}")
            self._set_frequency(frequency)
            return True
        self._refusals.write(origin, f"{who} may not change the frequency{self._remedy(origin)}")
        return False

    def _remedy(self, origin: Origin) -> str:
        if self._read_only:
            return ": --gui-read-only forbids it"
        return "" if origin.address is None else f"; --gui-speed-from {origin.address} allows it"

    def flush_log(self) -> None:
        """Log what is still held back. Call it as the program ends."""
        self._changes.flush()
        self._refusals.flush()
