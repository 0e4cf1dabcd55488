"""The one engine behind the server, replays and socket-free play."""

from collections.abc import Iterable

from zappy.game import events as ev
from zappy.game.actions import Action
from zappy.game.commands import Command, Reason
from zappy.game.engine import operator
from zappy.game.engine.endings import EndConditions
from zappy.game.engine.queues import CommandQueues
from zappy.game.engine.slots import EggsAreSlots, EggsHatch
from zappy.game.engine.world import World, WorldPlayer, WorldTeam
from zappy.game.rules.sets import RULES, Rules
from zappy.game.settings import GameSettings
from zappy.game.view import GameView


class Game:
    """A game of Zappy, moved by `advance` and by four inputs that take effect at `now`.

    The same settings and inputs give the same events, however the calls to `advance` are
    sliced. Inputs for a player who is gone, or for a finished game, are ignored. A game can
    be copied with `copy.deepcopy` or pickled, and the copy plays on alone.
    """

    def __init__(self, settings: GameSettings, rules: Rules | None = None) -> None:
        """Without `rules`, it plays by the latest version of those that the settings name."""
        self.settings = settings
        self.world = world = World(settings, rules or RULES[settings.rules])
        self.view: GameView = world
        incubation = world.rules.incubation
        world.slots = EggsAreSlots(world) if incubation is None else EggsHatch(world, incubation)
        # The opening position follows from the settings; events tell what changes it.
        world.events.clear()
        self._endings = EndConditions(world)
        self._queues = CommandQueues(world, self._endings)

    @property
    def now(self) -> int:
        """In ticks."""
        return self.world.agenda.now

    @property
    def units(self) -> int:
        return self.world.units

    @property
    def teams(self) -> dict[str, WorldTeam]:
        return self.world.teams

    @property
    def players(self) -> dict[int, WorldPlayer]:
        return self.world.players

    def advance(self, time: int) -> None:
        """Run whatever is due up to `time`. A paused game stands still."""
        while not self.advance_a_slice(time):
            pass

    def advance_a_slice(self, time: int) -> bool:
        """Like `advance`, but return False when a crowd has made much work and more is due.

        The present tick may then be half done, so give no input before advancing to it again.
        """
        return self.world.paused or self.world.agenda.run_until(time)

    def next_deadline(self) -> int | None:
        return self.world.agenda.next_deadline()

    def take_events(self) -> list[ev.Event]:
        """Return what happened since the last call."""
        if events := self.world.events.copy():
            self.world.events.clear()
        return events

    def join(self, team: str) -> int | Reason:
        """Return the new player's number, or why there is none."""
        world = self.world
        if world.winner is not None:
            return Reason.GAME_OVER
        if team not in world.teams:
            return Reason.UNKNOWN_TEAM
        if not world.free_slots(team):
            return Reason.TEAM_FULL
        world.emit(ev.Join(self.now, team))
        player = world.slots.admit(world.teams[team])
        self._endings.anyone_joined = True
        return player.id

    def leave(self, player: int, why: str) -> None:
        world = self.world
        if world.has_client(player) and world.winner is None:
            world.emit(ev.Leave(self.now, player, why))
            world.slots.release(world.players[player], why)

    def submit(self, player: int, command: Command) -> None:
        self.submit_all(player, (command,))

    def submit_all(self, player: int, commands: Iterable[Command]) -> None:
        if (sender := self.world.players.get(player)) is not None and self.world.winner is None:
            self._queues.submit(sender, commands)

    def operate(self, action: Action) -> None:
        """Carry out an action. One that makes no sense raises `ActionError`, and does nothing."""
        operator.check(action, self.world, self._queues.rituals)
        self.world.emit(ev.Operate(self.now, action))
        operator.perform(action, self.world, self._queues, self._endings)

    def apply(self, entry: ev.Input) -> None:
        """Advance to a recorded input and give it again."""
        self.advance(entry.time)
        match entry:
            case ev.Join():
                self.join(entry.team)
            case ev.Leave():
                self.leave(entry.player, entry.why)
            case ev.Submit():
                self.submit(entry.player, entry.command)
            case ev.Operate():
                self.operate(entry.action)
