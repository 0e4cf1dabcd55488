"""What a player sees. The stones that lie about are the landmarks."""

from itertools import islice

from zappy.checker.catalogue import Group
from zappy.checker.server.stage import errands
from zappy.checker.server.stage.errands import WALKING
from zappy.checker.server.stage.meeting import TWO_PLAYERS, approach
from zappy.checker.server.stage.player import AHEAD, AIClient, View, join
from zappy.checker.server.stage.replies import SeenTile
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.target import Setup
from zappy.checker.verdicts import (
    Fault,
    Habit,
    Inconclusive,
    NotApplicable,
    NotAsked,
    NotMet,
    quoted,
)
from zappy.game.commands import Verb
from zappy.game.resources import describe_stock
from zappy.wire.ai_feed import spell_look

LOOK = Group("look", Setup(width=12, height=10), needs="commands.moves")

_LEFT, _RIGHT = 1, 3
_LONGEST_LAP = 30


def stones_of(tile: SeenTile) -> str:
    return describe_stock((0, *tile.stock[1:]))


async def _view_with_landmark(player: AIClient, index: int, *unlike: int) -> View:
    """Walk until that tile has stones which tell it from the others."""
    for _, moves in zip(range(40), errands.sweep(player.scene), strict=False):
        view = await player.look()
        if not any(view.tiles[other].has_stones_of(view.tiles[index]) for other in unlike):
            return view
        await player.walk(*moves)
    raise Inconclusive("no stone was found to steer by")


@LOOK.check(lane="format", units=120)
async def format_(scene: ServerScene, player: AIClient) -> None:
    """Look is answered with a list of tiles between commas, each with its things between spaces."""
    # A slip may show only where two particular things lie together, so it sees most of the map.
    for moves in islice(errands.sweep(scene), 8 if scene.is_shared else 40):
        line = await player.ask(Verb.LOOK)
        usual = spell_look(scene.dialect, scene.replies.tiles(line, is_strict=True))
        if not scene.notes:
            scene.note_spelling(
                line, usual, "AIs that count on the reference server's spaces and order"
            )
        await player.walk(*moves)


@LOOK.check("format", units=60)
async def size(scene: ServerScene, player: AIClient) -> None:
    """At level 1 a player sees 4 tiles: its own and the three in the row ahead."""
    for _ in range(4):
        line = await player.ask(Verb.LOOK)
        if (count := len(tiles := scene.replies.tiles(line))) != 4:
            is_trailing = count == 5 and not any((tiles[4].players, *tiles[4].stock))
            cause = "there is a comma after the last tile too" if is_trailing else ""
            raise Fault("4 tiles", f"{count} in {quoted(line.text)}", cause, at=line)
        await player.walk(Verb.FORWARD, Verb.LEFT)


@LOOK.check("format", units=10)
async def itself(scene: ServerScene) -> None:
    """A player sees itself on the first tile, unless the dialect leaves the looker out."""
    if not scene.dialect.looker_is_listed:
        raise NotAsked(f"the {scene.dialect.name} dialect does not list the looker")
    if not (view := await (await join(scene)).look()).here.players:
        if not scene.is_classic:
            raise Fault(f"{quoted(scene.dialect.player)} on the first tile", view.line)
        scene.note(
            "It does not list the looker, which trips AIs that count the players for a ritual."
        )


@LOOK.check("size itself", lane="empty", needs_start=True, units=120)
async def nobody_else(player: AIClient) -> None:
    """A player who is alone on the map sees no other, and no egg is shown as one."""
    for _ in range(8):
        view = await player.look()
        if player.company(view) > 0 or any(tile.players for tile in view.tiles[1:]):
            raise Fault("no other player", view.line)
        await player.do(Verb.FORWARD)


@LOOK.check("size resources.stay-put", lane="ahead", units=200)
async def ahead(player: AIClient) -> None:
    """Tile 2 of a view is the one that Forward leads to, whichever way the player faces."""
    for _ in range(4):
        before = await _view_with_landmark(player, AHEAD, 0)
        await player.do(Verb.FORWARD)
        if not (after := await player.look()).here.has_stones_of(before.tiles[AHEAD]):
            cause = "Forward does not move the player" if after.tiles == before.tiles else ""
            raise Fault(f"{stones_of(before.tiles[AHEAD])} on the first tile", after.line, cause)
        await player.do(Verb.LEFT)


async def _sees_after_turn(
    player: AIClient, index: int, turn: Verb, cause_if_mirrored: str
) -> None:
    """Step and turn so that a tile at the side of the view comes to lie straight ahead."""
    other = _LEFT + _RIGHT - index
    before = await _view_with_landmark(player, index, other)
    await player.walk(Verb.FORWARD, turn)
    seen = (after := await player.look()).tiles[AHEAD]
    if not seen.has_stones_of(before.tiles[index]):
        expected = f"{stones_of(before.tiles[index])} on tile 2, which was tile {index} before"
        fault = Fault(expected, after.line)
        await player.walk(turn, turn)
        if (await player.look()).tiles[AHEAD].stock[1:] == before.tiles[index].stock[1:]:
            fault.got += "; that tile lies on the other side"
            fault.cause = cause_if_mirrored
            if index == _LEFT:
                fault.habit, fault.is_sure = Habit.MIRRORED_ROWS, True
        raise fault


@LOOK.check("ahead wraps size resources.stay-put", lane="sides", units=200)
async def sides(player: AIClient) -> None:
    """Each row of a view runs from the player's left to its right, whichever way it faces."""
    for _ in range(4):
        await _sees_after_turn(
            player, _LEFT, Verb.LEFT, "the row is mirrored for this facing, or Left turns right"
        )


@LOOK.check("sides ahead wraps size resources.stay-put", lane="sides", units=200)
async def turns(player: AIClient) -> None:
    """Right is a quarter turn the other way from Left, whichever way the player faces."""
    for _ in range(4):
        await _sees_after_turn(player, _RIGHT, Verb.RIGHT, "Right turns the same way as Left")


@LOOK.check("ahead size resources.stay-put", lane="wraps", units=700)
async def wraps(scene: ServerScene, player: AIClient) -> None:
    """The map wraps: whoever walks straight on sees across each edge, and comes back."""
    if max(scene.size) > _LONGEST_LAP:
        raise NotApplicable(
            f"a player would starve on its way round a map wider than {_LONGEST_LAP}"
        )
    laps: list[set[int]] = []
    for _ in range(4):
        await errands.feed(player, 21 * max(scene.size) + 200)
        views = [await player.look()]
        for _ in range(max(scene.size) + 1):
            await player.do(Verb.FORWARD)
            views.append(await player.look())
            if not views[-1].here.has_stones_of(ahead := views[-2].tiles[AHEAD]):
                raise Fault(f"{stones_of(ahead)} on the first tile", views[-1].line)
        laps.append(
            {
                side
                for side in scene.size
                if all(
                    map(
                        SeenTile.has_stones_of,
                        views[side].tiles + views[side + 1].tiles,
                        views[0].tiles + views[1].tiles,
                    )
                )
            }
        )
        if not laps[-1]:
            steps = " or ".join(map(str, dict.fromkeys(scene.size)))
            expected = f"the first view again after {steps} steps"
            cause = "the player stops at the edge" if views[-1].tiles == views[-2].tiles else ""
            raise Fault(expected, "other views", cause)
        await player.do(Verb.LEFT)
    if not set(scene.size) <= set().union(*laps):
        expected = "laps of {} and of {} steps".format(*scene.size)
        cause = "one of width and height is used for both"
        raise Fault(expected, f"only laps of {min(laps[0])}", cause)


@LOOK.check(staging=f"{WALKING} commands.take commands.set", lane="ahead", units=200)
async def piles(player: AIClient) -> None:
    """A view names each item, so two of a kind are named twice."""
    item = await errands.fetch_any_stone(player)
    await errands.fetch(player, item)
    for _ in range(2):
        await player.do(Verb.SET, item)
    if (view := await player.look()).here.stock[item] < 2:
        expected = f"{item.label} at least twice on the first tile"
        raise Fault(expected, view.line, blame="commands.set")


@LOOK.check(WALKING, setup=TWO_PLAYERS, units=400)
async def others(scene: ServerScene) -> None:
    """A player sees other players, on its own tile and on the tiles ahead."""
    host, guest = await join(scene), await join(scene, 1)
    try:
        await approach(host, guest)
    except NotMet:
        if scene.is_shared:
            raise
        raise Fault("another player somewhere on the map", "none in any view") from None
    await guest.walk(Verb.FORWARD, Verb.LEFT, Verb.LEFT)
    if not (view := await guest.look()).tiles[AHEAD].players:
        raise Fault(f"{quoted(scene.dialect.player)} on tile 2", view.line)
