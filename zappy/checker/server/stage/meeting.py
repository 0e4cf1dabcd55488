"""Brings players together, though none of them is told where it is."""

from contextlib import suppress

from zappy.checker.server.stage.errands import (
    WALKING,
    face,
    feed,
    go_to,
    go_to_first_ritual,
    go_to_tile,
    hear,
    snack,
    sweep,
)
from zappy.checker.server.stage.party import NotPlaced, Party
from zappy.checker.server.stage.player import AHEAD, AIClient, join
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.target import Setup
from zappy.checker.verdicts import Fault, Inconclusive, NotMet
from zappy.game.commands import Verb
from zappy.game.resources import Resource
from zappy.game.rules.geometry import NORTH, SOUTH
from zappy.game.rules.sets import MEAL_UNITS
from zappy.wire.dialects import OK

#: The checks that must pass for two players to meet.
MEETING_ALONE = f"{WALKING} look.others"
MEETING = f"{MEETING_ALONE} look.nobody-else"
#: Two players use up all its eggs, so none can be mistaken for a player. MEETING_ALONE then does.
TWO_PLAYERS = Setup(clients=1)

_MOST_LOOKS, _LONGEST_LAP = 180, 20
#: What to do before a step towards a sound, by its direction.
_TURNS = {3: [Verb.LEFT], 4: [Verb.LEFT], 5: [Verb.LEFT] * 2, 6: [Verb.RIGHT], 7: [Verb.RIGHT]}


async def pair(scene: ServerScene, teams: tuple[int, int] = (0, 1)) -> tuple[AIClient, AIClient]:
    """Return two new players on one tile, as `meet` leaves them."""
    host, guest = [await join(scene, team) for team in teams]
    await meet(host, guest)
    return host, guest


async def meet(host: AIClient, guest: AIClient) -> None:
    """Bring the guest to the host's tile, which becomes (0, 0) on axes that the two now share."""
    await approach(host, guest)
    await guest.do(Verb.FORWARD)
    for _ in range(4):
        if before := (await host.look()).tiles[AHEAD].players:
            break
        await host.do(Verb.LEFT)
    await guest.walk(Verb.LEFT, Verb.LEFT, Verb.FORWARD)
    view = await host.look()
    if host.company(view) != 1 or view.tiles[AHEAD].players != before - 1:
        raise Inconclusive("two players could not be lined up")
    host.x = host.y = guest.x = guest.y = 0
    host.facing, guest.facing = NORTH, SOUTH
    host.notices.clear()
    guest.notices.clear()


async def approach(host: AIClient, guest: AIClient) -> None:
    """Bring the guest to the host's tile: by ear or, if sounds mislead, by sight."""
    run = host.scene.run
    if run.sound_leads and await _follow_sound(host, guest):
        return
    if await _follow_stones(host, guest):
        return
    # The search may be long, and the host's tile may have been laid out for a ritual.
    home = (host.x, host.y)
    await feed(host, 11 * MEAL_UNITS)
    await go_to(host, *home)
    moves, side = sweep(host.scene), max(host.scene.size)
    for _ in range(min(side * (side // 3 + 2), _MOST_LOOKS)):
        view = await guest.look()
        await snack(guest, view)
        others = [guest.company(view), *(tile.players for tile in view.tiles[1:4])]
        if any(others):
            place = (guest.x, guest.y, guest.facing)
            await go_to_tile(guest, next(index for index, count in enumerate(others) if count))
            if await _are_together(host, guest):
                return
            await go_to(guest, *place[:2])
            await face(guest, place[2])
        await guest.walk(*next(moves))
    raise NotMet("two players could not find each other")


async def _follow_sound(host: AIClient, guest: AIClient) -> bool:
    # A look first, which shows whether the server lists the looker.
    await guest.look()
    await host.look()
    try:
        for _ in range(min(sum(host.scene.size) // 2 + 3, 60)):
            if (direction := (await hear(host, guest)).number) == 0:
                break
            await guest.walk(*_TURNS.get(direction, []), Verb.FORWARD)
    except Fault as fault:
        if fault.blame != "sound.heard":
            raise
    found = await _are_together(host, guest)
    host.scene.run.sound_leads &= found
    return found


async def _follow_stones(host: AIClient, guest: AIClient) -> bool:
    """Place both by the stones that they see on two laps, which only a square map allows."""
    width, height = host.scene.size
    if width != height or width > _LONGEST_LAP:
        return False
    home = (host.x, host.y)
    with suppress(NotPlaced):
        await Party(host.scene).take_in([host, guest])
        for player in (host, guest):
            await go_to(player, *home)
        return await _are_together(host, guest)
    return False


async def _are_together(host: AIClient, guest: AIClient) -> bool:
    return bool(guest.company(await guest.look()) and host.company(await host.look()))


async def spoil_first_ritual(caller: AIClient, thief: AIClient) -> bool:
    """Have one player start a ritual, and the other take its linemate. Return whether it could."""
    scene = caller.scene
    await go_to_first_ritual(caller)
    await approach(caller, thief)
    await thief.walk(Verb.FORWARD, Verb.LEFT, Verb.LEFT)
    caller.send(Verb.INCANTATION)
    began = scene.now
    await scene.wait(5)
    await thief.do(Verb.FORWARD)
    stones = (await thief.look()).here.stock[Resource.LINEMATE]
    taken = [(await thief.ask(Verb.TAKE, Resource.LINEMATE)).text for _ in range(min(stones, 10))]
    await thief.do(Verb.FORWARD)
    if scene.units(scene.now - began) > 0.8 * scene.rules.durations[Verb.INCANTATION]:
        raise Inconclusive("the thief came too late")
    return set(taken) == {OK}
