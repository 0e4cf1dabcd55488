"""Sets scenes with nothing but a player's own commands: walking, fetching and calling."""

from collections import Counter
from collections.abc import Callable, Iterator
from math import atan2, ceil, floor, pi
from typing import NamedTuple

from zappy.checker.server.stage.player import AHEAD, AIClient, View
from zappy.checker.server.stage.replies import SeenTile, TimedNotice
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.verdicts import Fault, Inconclusive, Line, quoted
from zappy.game.commands import Verb
from zappy.game.resources import STONES, Resource, describe_stock
from zappy.game.rules.elevation import REQUIREMENTS
from zappy.game.rules.geometry import EAST, NORTH, SOUTH, STEP, WEST, cone
from zappy.game.rules.sets import MEAL_UNITS
from zappy.wire.ai_replies import Elevated, Message, RitualStarted
from zappy.wire.dialects import KO

#: The checks that must pass for a player to find its way, and to fetch things.
WALKING = "look.size look.ahead look.sides look.turns look.wraps"
FETCHING = f"{WALKING} commands.take commands.set resources.kinds"

_PECKISH_BELOW_UNITS = 7 * MEAL_UNITS
_MOST_LOOKS = 90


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


def sweep(scene: ServerScene) -> Iterator[list[Verb]]:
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
        await snack(player, view)
        near = [i for i in (AHEAD, 1, 3) if wanted(view.tiles[i]) and not view.tiles[i].players]
        if near:
            await go_to_tile(player, near[0])
        else:
            await player.walk(*next(moves))
    raise Inconclusive(f"a player found no {what}")


async def snack(player: AIClient, view: View) -> None:
    for _ in range(view.here.stock[Resource.FOOD]):
        if player.life_left < _PECKISH_BELOW_UNITS:
            await take_if_there(player, Resource.FOOD)


async def take_if_there(player: AIClient, resource: Resource) -> bool:
    """Where food comes and goes, what was seen a moment ago may be gone through no fault."""
    scene = player.scene
    try:
        await player.do(Verb.TAKE, resource)
    except Fault as fault:
        if fault.reply != KO or not (scene.is_classic or scene.is_shared or scene.has_rivals):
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


def directions_heard(dx: int, dy: int, facing: int) -> set[int]:
    """Return the directions that a server may give for a sound from there.

    The subjects do not say where one direction ends, so both neighbours of its true line will do.
    """
    step_x, step_y = STEP[facing]
    eighths = round(atan2(dx * step_y - dy * step_x, dx * step_x + dy * step_y) / (pi / 4), 6)
    return {floor(eighths) % 8 + 1, ceil(eighths) % 8 + 1} if dx or dy else {0}


def describe_offset(dx: int, dy: int, facing: int) -> str:
    """Say where a tile lies for a player with that facing."""
    right, down = dx, dy
    for _ in range(facing - NORTH):
        right, down = down, -right
    parts = [f"{abs(down)} {'behind' if down > 0 else 'ahead'}"] * bool(down)
    parts += [f"{abs(right)} to the {'right' if right > 0 else 'left'}"] * bool(right)
    return " and ".join(parts) or "on the same tile"


class RitualOutcome(NamedTuple):
    """What one player was told about a ritual."""

    started: TimedNotice | None
    #: The new level, or any other line.
    end: TimedNotice | Line

    @property
    def line(self) -> Line:
        return self.end.line if isinstance(self.end, TimedNotice) else self.end


async def ritual_outcome(player: AIClient, expected: str, blame: str = "") -> RitualOutcome:
    """Wait for the end of a ritual, or for its refusal."""
    scene, started = player.scene, None
    since, deadline = scene.now, scene.deadline(0.8 * scene.rules.durations[Verb.INCANTATION])
    earlier = list(player.notices)
    player.notices.clear()
    while line := (earlier.pop(0) if earlier else await player.next_line(deadline)):
        if isinstance(line, Line) or line.kind is Elevated:
            return RitualOutcome(started, line)
        if line.kind is RitualStarted:
            started = started or line
    raise player.connection.silence(f"{expected} for {player.connection.name}", since, blame=blame)
