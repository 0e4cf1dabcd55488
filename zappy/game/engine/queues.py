"""Each player's queue of commands.

Commands run one at a time and are answered in order. The next starts at the very tick at
which its predecessor ends, so a full queue never drifts. None starts while the game is paused
or its player is frozen.
"""

from collections.abc import Iterable

from zappy.game import events as ev
from zappy.game.commands import Command, Reason, Verb
from zappy.game.engine.agenda import cancel
from zappy.game.engine.effects import EFFECTS
from zappy.game.engine.endings import EndConditions
from zappy.game.engine.rituals import Rituals
from zappy.game.engine.world import World, WorldPlayer
from zappy.game.rules.sets import QUEUE_LIMIT
from zappy.game.units import TICKS_PER_UNIT


class CommandQueues:
    """Queues each player's commands, and starts and finishes them in turn."""

    def __init__(self, world: World, endings: EndConditions) -> None:
        self._world = world
        durations = world.rules.durations
        self._ticks = {verb: units * TICKS_PER_UNIT for verb, units in durations.items()}
        # These commands act as they start. Each says whether it then takes its time.
        self._openings = {Verb.FORK: self._open_fork, Verb.INCANTATION: self._open_ritual}
        self._plain_ticks = {
            v: ticks for v, ticks in self._ticks.items() if ticks and v not in self._openings
        }
        self.rituals = Rituals(world, endings, self._freeze, self._thaw)

    def submit(self, player: WorldPlayer, commands: Iterable[Command]) -> None:
        world, queue = self._world, player.queue
        events, now, number = world.events, world.agenda.now, player.id
        for command in commands:
            events.append(ev.Submit(now, number, command))
            if player.held < QUEUE_LIMIT:
                player.held += 1
                queue.append(command)
                if player.running is None:
                    self.proceed(player)
            elif not world.rules.answers_overflow:
                events.append(ev.Ignored(now, number, command))
            elif isinstance(queue[-1], int):
                queue[-1] += 1
            else:
                queue.append(1)

    def proceed(self, player: WorldPlayer) -> None:
        """Work through the queue until a command takes time."""
        world, queue = self._world, player.queue
        while queue and player.running is None and not (player.frozen or world.paused):
            command = queue.pop(0)
            if isinstance(command, int):
                world.emit(ev.Overflowed(world.agenda.now, player.id, command))
            elif ticks := self._plain_ticks.get(command.verb) or self._start(player, command):
                player.running = command
                player.occupy(world.agenda.now, ticks)
                player.deadline = world.agenda.plan(ticks, self._finish, player)
            else:
                player.held -= 1

    def _start(self, player: WorldPlayer, command: Command) -> int:
        """Start a command that is not plain. Return its ticks, or 0 if it has left the queue."""
        ticks = self._ticks.get(command.verb)
        if ticks is None:
            flaw = command.flaw if command.verb is Verb.UNKNOWN else None
            self._world.refuse(player, command, flaw or Reason.UNKNOWN_COMMAND)
            return 0
        opening = self._openings.get(command.verb)
        if opening is None or command.flaw is not None:
            self._perform(player, command)
            return 0
        return ticks if opening(player, command) else 0

    def _open_fork(self, player: WorldPlayer, command: Command) -> bool:
        if has_room := self._world.admits_egg(player, command):
            self._world.emit(ev.ForkStarted(self._world.agenda.now, player.id))
        return has_room

    def _open_ritual(self, player: WorldPlayer, command: Command) -> bool:
        if shortfall := self.rituals.shortfall(player.x, player.y, player.level):
            self._world.refuse(player, command, Reason.RITUAL_UNMET, shortfall)
        else:
            self.rituals.start(player.x, player.y, player.level, player.id)
        # The ritual keeps the time and gives the answer, so the command leaves the queue.
        return False

    def _perform(self, player: WorldPlayer, command: Command) -> None:
        if command.flaw is None:
            EFFECTS[command.verb](self._world, player, command)
        else:
            self._world.refuse(player, command, command.flaw)

    def _finish(self, player: WorldPlayer) -> int | None:
        """End the running command. If a plain one follows, return its ticks to the agenda."""
        command = player.running
        assert command is not None
        player.held -= 1
        if command.flaw is None:
            EFFECTS[command.verb](self._world, player, command)
        else:
            self._world.refuse(player, command, command.flaw)
        queue = player.queue
        if queue and type(following := queue[0]) is Command and following.verb in self._plain_ticks:
            del queue[0]
            ticks = self._plain_ticks[following.verb]
            player.running = following
            player.busy_until += ticks
            return ticks
        player.running = player.deadline = None
        if queue:
            self.proceed(player)
        return None

    def _freeze(self, player: WorldPlayer) -> None:
        player.frozen = True
        player.occupy(self._world.agenda.now, self._ticks[Verb.INCANTATION])
        if player.deadline is not None:
            player.ticks_left = cancel(player.deadline) - self._world.agenda.now
            player.deadline = None

    def _thaw(self, players: list[WorldPlayer]) -> None:
        # Free them all first: one's next command may draw the others into a new ritual.
        agenda = self._world.agenda
        for player in players:
            player.frozen = False
            if player.running is not None:
                player.deadline = agenda.plan(player.ticks_left, self._finish, player)
        for player in players:
            self.proceed(player)
