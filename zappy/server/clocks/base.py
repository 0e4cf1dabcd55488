"""What every clock does."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable

from twisted.internet.interfaces import IReactorTime
from twisted.python.failure import Failure

from zappy.game.actions import Action, SetPaused
from zappy.game.commands import Command
from zappy.session.session import Client, Kick, Session

OnCrash = Callable[[Failure], None]


class GameClock(ABC):
    """Decides how game time passes, and at what game time each input takes effect."""

    def __init__(self, session: Session, reactor: IReactorTime, on_crash: OnCrash) -> None:
        #: The seconds by which the latest replies were late, if any.
        self.lateness: deque[float] = deque(maxlen=1)
        #: On these a second lasts as long as it does for the bots.
        self.timers = self._reactor = reactor
        self._session = session
        self._game = session.view
        self._on_crash = on_crash

    @abstractmethod
    def start(self) -> None:
        """Let time run."""

    @abstractmethod
    def stop(self) -> None:
        """Cancel every timer, for good."""

    @abstractmethod
    def join(self, client: Client, team: str) -> None:
        """Ask for a slot. The client hears `admitted` or `refused`, now or later."""

    @abstractmethod
    def submit(self, client: Client, commands: list[Command]) -> None:
        """Take commands that arrived together."""

    @abstractmethod
    def leave(self, client: Client, why: str) -> None:
        """The client is gone, whether or not it had joined."""

    @abstractmethod
    def operate(self, action: Action | Kick, scripted: bool = False) -> None:
        """Carry out an operator's action at once. Raises `ActionError`.

        The same seed would bring a `scripted` action again. It takes effect at the game's present
        tick, whatever the wall clock says.
        """

    @abstractmethod
    def step(self, units: int) -> None:
        """Let a paused game run this long, and pause it again."""

    def hold(self, is_held: bool) -> None:
        """Keep time still while a person looks into the game, or stop doing so.

        Most clocks can only pause the game, which the caller then resumes in its own time.
        """
        if is_held and not self._game.paused and self._game.winner is None:
            self.operate(SetPaused(True), scripted=True)

    # A clock that waits for the bots overrides what it needs of these.

    def thinking_teams(self) -> set[str]:
        """Return the teams for whom time stands still at this moment."""
        return set()

    def rest(self, client: Client) -> None:  # noqa: B027
        """The client has read all that it was sent, and will not write before its next line."""

    def expect_only_calls(self, team: str) -> None:  # noqa: B027
        """That team always announces a newcomer, as the kit does, so no egg need be waited on."""

    def stop_waiting_for(self, team: str) -> None:  # noqa: B027
        """No newcomer of that team is coming."""

    def _note_operator(self, action: Action | Kick) -> None:
        """Record in the result that somebody changed the game at a moment of their own choosing."""
        results = self._session.results
        if isinstance(action, Kick):
            results.irreproducible("kick", "an operator kicked a player")
        else:
            results.irreproducible("operator", "an operator or a GUI changed the game")

    def _crash(self, failure: Failure) -> None:
        self.stop()
        self._on_crash(failure)
