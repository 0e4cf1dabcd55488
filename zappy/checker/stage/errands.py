"""Sets scenes with nothing but a player's own commands: walking, fetching and meeting."""

from collections import Counter
from collections.abc import Callable, Iterator

from zappy.checker.stage.player import AHEAD, AIClient, View, join
from zappy.checker.stage.replies import SeenTile, TimedNotice
from zappy.checker.stage.scene import CheckScene
from zappy.checker.target import Setup
from zappy.checker.verdicts import Fault, Inconclusive, NotMet, quoted
from zappy.game.commands import Verb
from zappy.game.resources import STONES, Resource, describe_stock
from zappy.game.rules.elevation import REQUIREMENTS
from zappy.game.rules.geometry import EAST, NORTH, SOUTH, WEST, cone
from zappy.game.rules.sets import MEAL_UNITS
from zappy.wire.ai_replies import Message
from zappy.wire.dialects import KO

#: The checks that must pass for a player to find its way, to fetch things, and to meet another.
WALKING = "look.size look.ahead look.sides look.turns look.wraps"
FETCHING = f"{WALKING} commands.take commands.set resources.kinds"
MEETING_ALONE = f"{WALKING} look.others"
MEETING = f"{MEETING_ALONE} look.nobody-else"
#: Two players use up all its eggs, so none can be mistaken for a player. MEETING_ALONE then does.
TWO_PLAYERS = Setup(clients=1)

_PECKISH_BELOW_UNITS = 7 * MEAL_UNITS
_MOST_LOOKS = 90
#: What to do before a step towards a sound, by its direction.
_TURNS = {3: [Verb.LEFT], 4: [Verb.LEFT], 5: [Verb.LEFT] * 2, 6: [Verb.RIGHT], 7: [Verb.RIGHT]}


async def face(player: AIClient, facing: int) -> None:
    while player.facing != facing:
        await player.do(Verb.RIGHT if (facing - player.facing) % 4 == 1 else Verb.LEFT)


async def go_to(player: AIClient, x: int, y: int) -> None:
    dx, dy = x - player.x, y - player.y
    width, height = player.scene.size
    if width == height:
        # On any other map, the player does not know which of its axes is the longer.
        dx, dy = ((each + width // 2) % width - width // 2 for each in (dx, dy))
    legs = [(EAST if dx > 0 else WEST, abs(dx)), (SOUTH if dy > 0 else NORTH, abs(dy))]
    for facing, steps in sorted(legs, key=lambda leg: leg[0] != player.facing):
        if steps:
            await face(player, facing)
            await player.walk(*[Verb.FORWARD] * steps)
    player.x, player.y = x, y


async def go_to_tile(player: AIClient, index: int) -> None:
    """Walk to a tile of the player's last view."""
    dx, dy = cone(player.facing, 1)[index]
    await go_to(player, player.x + dx, player.y + dy)


def sweep(scene: CheckScene) -> Iterator[list[Verb]]:
    """Yield the moves between the looks that show a whole map, in strips three tiles wide."""
    while True:
        yield from [[Verb.FORWARD]] * (max(scene.size) - 1)
        yield [Verb.RIGHT, Verb.FORWARD, Verb.FORWARD, Verb.FORWARD, Verb.LEFT]


async def find(player: AIClient, wanted: Callable[[SeenTile], object], what: str) -> View:
    """Walk until the player stands alone on a tile that is wanted, eating on the way."""
    moves = sweep(player.scene)
    for _ in range(_MOST_LOOKS):
        view = await player.look()
        if wanted(view.here) and not player.company(view):
            return view
        await _snack(player, view)
        near = [i for i in (AHEAD, 1, 3) if wanted(view.tiles[i]) and not view.tiles[i].players]
        if near:
            await go_to_tile(player, near[0])
        else:
            await player.walk(*next(moves))
    raise Inconclusive(f"a player found no {what}")


async def _snack(player: AIClient, view: View) -> None:
    for _ in range(view.here.stock[Resource.FOOD]):
        if player.life_left < _PECKISH_BELOW_UNITS:
            await take_if_there(player, Resource.FOOD)


async def take_if_there(player: AIClient, resource: Resource) -> bool:
    """Where food comes and goes, what was seen a moment ago may be gone through no fault."""
    try:
        await player.do(Verb.TAKE, resource)
    except Fault as fault:
        if fault.reply != KO or not (player.scene.is_classic or player.scene.is_shared):
            raise
        return False
    return True


async def fetch(player: AIClient, *resources: Resource) -> None:
    """Pick these up, wherever they lie."""
    lacking = Counter(resources)
    while lacking := +lacking:
        what = " or ".join(each.label for each in lacking)
        view = await find(player, lambda tile: any(tile.stock[each] for each in lacking), what)
        for resource, count in lacking.items():
            for _ in range(min(count, view.here.stock[resource])):
                lacking[resource] -= await take_if_there(player, resource)


async def fetch_any_stone(player: AIClient) -> Resource:
    view = await find(player, lambda tile: any(tile.stock[1:]), "stone")
    stone = next(each for each in STONES if view.here.stock[each])
    await player.do(Verb.TAKE, stone)
    return stone


async def feed(player: AIClient, units: int) -> None:
    """Pick up food until the player has so long to live."""
    while player.life_left < units:
        await fetch(player, Resource.FOOD)


def stones_for(level: int) -> list[Resource]:
    return [each for each in STONES for _ in range(REQUIREMENTS[level].stones[each])]


async def lay_out(player: AIClient, level: int) -> View:
    """Give the player's tile just the stones of the ritual from that level, and no others."""
    needed = REQUIREMENTS[level]
    for _ in range(3):
        view = await player.look()
        if view.here.stock[1:] == needed.stones[1:]:
            return view
        for stone in STONES:
            surplus = view.here.stock[stone] - needed.stones[stone]
            for _ in range(-surplus):
                await player.do(Verb.SET, stone)
            for _ in range(surplus):
                await player.do(Verb.TAKE, stone)
    raise Inconclusive(f"a tile could not be given {describe_stock(needed.stones)}")


async def go_to_first_ritual(player: AIClient) -> View:
    """Bring the player to a tile on which it can rise to level 2."""
    await find(player, lambda tile: tile.stock[Resource.LINEMATE], "linemate")
    return await lay_out(player, 1)


async def hear(speaker: AIClient, listener: AIClient, text: bytes = b"here") -> TimedNotice:
    """Have one player broadcast, and return what the other hears."""
    await speaker.say(text)
    since = speaker.connection.sent_at
    for _ in range(100):
        if (heard := await listener.notice(Message)) is None:
            break
        # On a shared server others may be talking.
        if heard.text[:2] == text[:2] or not speaker.scene.is_shared:
            return heard
    expected = quoted(speaker.scene.dialect.message.replace(b"%d", b"K") % text)
    raise listener.connection.silence(
        f"{expected} for {listener.connection.name}", since, blame="sound.heard"
    )


async def pair(scene: CheckScene, teams: tuple[int, int] = (0, 1)) -> tuple[AIClient, AIClient]:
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
    """Bring the guest to the host's tile: by ear, or by sight if sounds mislead."""
    run = host.scene.run
    if run.sound_leads and await _follow_sound(host, guest):
        return
    # The search may be long, and the host's tile may have been laid out for a ritual.
    home = (host.x, host.y)
    await feed(host, 11 * MEAL_UNITS)
    await go_to(host, *home)
    moves, side = sweep(host.scene), max(host.scene.size)
    for _ in range(min(side * (side // 3 + 2), 2 * _MOST_LOOKS)):
        view = await guest.look()
        await _snack(guest, view)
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


async def _are_together(host: AIClient, guest: AIClient) -> bool:
    return bool(guest.company(await guest.look()) and host.company(await host.look()))
