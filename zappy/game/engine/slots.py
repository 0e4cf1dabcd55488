"""The two ways in which clients get players, and eggs become slots."""

from msgspec import structs

from zappy.game import events as ev
from zappy.game.engine.agenda import cancel
from zappy.game.engine.world import Slots, World, WorldPlayer, WorldTeam
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import Egg


def _report(kind: type[ev.Joined], world: World, p: WorldPlayer, egg: int, slots_left: int) -> None:
    figure = (p.id, p.team, p.x, p.y, p.facing, p.level, p.inventory)
    world.emit(kind(world.now, *figure, egg, slots_left))


class EggsAreSlots(Slots):
    """A client hatches its team's oldest egg, and its player goes when it does."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._eggs_laid = 0
        for name in world.team_names[:: -1 if world.lists_reversed else 1]:
            for _ in range(world.settings.clients):
                self.lay_egg(name, ev.NOBODY, *world.board.random_tile())

    def free(self, team: WorldTeam) -> int:
        return len(team.eggs)

    def admit(self, team: WorldTeam) -> WorldPlayer:
        world = self._world
        egg = world.eggs.pop(next(iter(team.eggs)))
        world.lift_egg(egg)
        player = world.add_player(world.new_player_number(), team, egg.x, egg.y)
        _report(ev.Joined, world, player, egg.id, self.free(team))
        return player

    def release(self, player: WorldPlayer, why: str) -> None:
        self._world.remove(player, ev.Cause.DISCONNECTED, why)

    def lay_egg(self, team: str, parent: int, x: int, y: int) -> None:
        self._world.add_egg(Egg(self._eggs_laid, team, parent, x, y))
        self._eggs_laid += 1


class EggsHatch(Slots):
    """An egg hatches by itself. A player without a client gets hungry like any other, and is the
    first that a client is given; failing that, a vacant starting slot gives a new one."""

    def __init__(self, world: World, units: int) -> None:
        self._world = world
        self._ticks = units * TICKS_PER_UNIT
        for team in world.teams.values():
            team.vacancies = world.settings.clients

    def free(self, team: WorldTeam) -> int:
        return team.vacancies + len(team.ownerless)

    def admit(self, team: WorldTeam) -> WorldPlayer:
        world = self._world
        if team.ownerless:
            player = team.ownerless.pop(next(iter(team.ownerless)))
            world.eggs.pop(player.id, None)
            _report(ev.Adopted, world, player, player.id, self.free(team))
            return player
        team.vacancies -= 1
        player = world.add_player(world.new_player_number(), team, *world.board.random_tile())
        player.frees_a_slot = True
        _report(ev.Joined, world, player, ev.NOBODY, self.free(team))
        return player

    def release(self, player: WorldPlayer, why: str) -> None:
        if player.deadline is not None:
            cancel(player.deadline)
        player.queue.clear()
        player.running = player.deadline = None
        player.held = 0
        self._world.teams[player.team].ownerless[player.id] = player
        self._world.emit(ev.Abandoned(self._world.agenda.now, player.id, why))

    def lay_egg(self, team: str, parent: int, x: int, y: int) -> None:
        egg = Egg(self._world.new_player_number(), team, parent, x, y)
        self._world.add_egg(egg)
        self._world.agenda.plan(self._ticks, self._hatch, egg, for_world=True)

    def _hatch(self, egg: Egg) -> None:
        world, team = self._world, self._world.teams[egg.team]
        if egg.id not in world.eggs:
            return
        world.lift_egg(egg)
        world.eggs[egg.id] = structs.replace(egg, hatched=True)
        player = team.ownerless[egg.id] = world.add_player(egg.id, team, egg.x, egg.y)
        place = (egg.x, egg.y, player.facing)
        world.emit(ev.Hatched(world.now, egg.id, egg.team, *place, player.inventory))
