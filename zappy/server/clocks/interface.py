"""What every clock does."""

from zope.interface import Attribute, Interface

from zappy.game.actions import Action
from zappy.game.commands import Command
from zappy.session.session import Client, Kick, Session


class IClock(Interface):
    """Decides how game time passes, and at what game time each input takes effect."""

    lateness = Attribute("A deque with the seconds by which the latest replies were late, if any.")
    timers = Attribute("An `IReactorTime` on which a second lasts as long as it does for the bots.")

    def start() -> None:
        """Let time run."""

    def stop() -> None:
        """Cancel every timer, for good."""

    def join(client: Client, team: str) -> None:
        """Ask for a slot. The client hears `admitted` or `refused`, now or later."""

    def submit(client: Client, commands: list[Command]) -> None:
        """Take commands that arrived together."""

    def rest(client: Client) -> None:
        """The client has read all that it was sent, and will not write before its next line."""

    def leave(client: Client, why: str) -> None:
        """The client is gone, whether or not it had joined."""

    def thinking_teams() -> set[str]:
        """Return the teams for whom time stands still at this moment."""

    def expect_only_calls(team: str) -> None:
        """That team always announces a newcomer, as the kit does, so no egg need be waited on."""

    def stop_waiting_for(team: str) -> None:
        """No newcomer of that team is coming."""

    def step(units: int) -> None:
        """Let a paused game run this long, and pause it again."""

    def operate(action: Action | Kick, catch_up: bool = True, repeatable: bool = False) -> None:
        """Carry out an operator's action at once. Raises `ActionError`.

        Without `catch_up` it takes effect at the game's present tick, whatever the wall clock
        says. `repeatable` promises that the same seed would bring it again, as a script does.
        """


def note_operator(session: Session, action: Action | Kick) -> None:
    """Record in the result that somebody changed the game at a moment of their own choosing."""
    if isinstance(action, Kick):
        session.results.irreproducible("kick", "an operator kicked a player")
    else:
        session.results.irreproducible("operator", "an operator or a GUI changed the game")
