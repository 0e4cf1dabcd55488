"""How a game ends: six players at the top, the time limit, or a ruling."""

from zappy.game import events as ev
from zappy.game.engine.agenda import Deadline, cancel
from zappy.game.engine.world import World, WorldTeam
from zappy.game.rules.elevation import TOP_LEVEL, WINNERS_NEEDED
from zappy.game.units import TICKS_PER_UNIT


class EndConditions:
    """Watches for a victory and for the time limit, and ends the game."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._time_limit: Deadline | None = None
        self.anyone_joined = False
        if seconds := world.settings.match_duration:
            self._plan_time_limit(seconds * world.frequency * TICKS_PER_UNIT)

    def check_victory(self) -> None:
        for team in self._world.teams.values():
            at_top = sum(player.level == TOP_LEVEL for player in team.players.values())
            if at_top >= WINNERS_NEEDED:
                self.end(team, ev.Ending.ELEVATION)
                return

    def rescale_time_limit(self, old_frequency: int, new_frequency: int) -> None:
        """Move the limit for a new frequency, so that as many seconds are left as before."""
        if self._time_limit is not None:
            ticks = cancel(self._time_limit) - self._world.agenda.now
            self._plan_time_limit(max(1, ticks * new_frequency // old_frequency))

    def _plan_time_limit(self, ticks: int) -> None:
        world = self._world
        self._time_limit = world.agenda.plan(ticks, self._time_is_up, world, for_world=True)

    def _time_is_up(self, world: World) -> None:
        self._time_limit = None
        if self.anyone_joined:
            # max() keeps the first of equals, and a tie goes to the team named last.
            self.end(max(reversed(world.teams.values()), key=_best_level), ev.Ending.TIME_LIMIT)

    def end(self, winner: WorldTeam, ending: ev.Ending) -> None:
        world = self._world
        world.winner = winner.name
        world.agenda.close()
        dismissed = tuple(world.players) if world.rules.all_die_at_the_end else ()
        world.emit(ev.GameOver(world.agenda.now, winner.name, ending, dismissed))


def _best_level(team: WorldTeam) -> int:
    return max((player.level for player in team.players.values()), default=0)
