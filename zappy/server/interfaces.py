"""The seams of the server."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from zope.interface import Interface

from zappy.game.actions import Action
from zappy.game.commands import Command, Reason
from zappy.game.events import Event
from zappy.wire.ai_feed import Seat


class Client(Seat, Protocol):
    """An AI's connection, as the game sees it."""

    #: None until it has joined.
    player: int | None

    def admitted(self, player: int, team: str) -> None: ...

    def refused(self, team: str, reason: Reason) -> None: ...


@dataclass
class Timing:
    """What a clock knows of how the game was played."""

    #: Why the same seed may not give the same game.
    doubts: list[str] = field(default_factory=list)
    #: By team.
    thinking_seconds: dict[str, float] = field(default_factory=dict)
    timeouts: Counter[str] = field(default_factory=Counter)


class IGameObserver(Interface):
    def observe(events: Sequence[Event]) -> None:
        """Take the next events of the game, in order. They are shared: do not change them."""


class IClock(Interface):
    """Decides how game time passes, and at what game time each input takes effect."""

    def start() -> None:
        """Let time run."""

    def stop() -> None:
        """Cancel every timer, for good."""

    def join(client: Client, team: str) -> None:
        """Ask for a slot. The client hears `admitted` or `refused`, now or later."""

    def submit(client: Client, commands: list[Command]) -> None:
        """Take commands that arrived together."""

    def leave(client: Client, why: str) -> None:
        """The client is gone, whether or not it had joined."""

    def thinking_teams() -> set[str]:
        """Those for whom time stands still at this moment."""

    def stop_waiting_for(team: str) -> None:
        """No newcomer of that team is coming."""

    def timing() -> Timing:
        """So far."""

    def step(units: int) -> None:
        """Let a paused game run this long, and pause it again."""

    def operate(action: Action) -> None:
        """Carry out an operator's action at once. Raises `ActionError`."""
