"""What a GUI is told, unasked, as the game goes on."""

from functools import partial

from zappy.checker.server.checks.protocol.gui import GUI as GUI
from zappy.checker.server.checks.protocol.gui import ask_about, second_watcher
from zappy.checker.server.stage import errands
from zappy.checker.server.stage.errands import FETCHING
from zappy.checker.server.stage.meeting import MEETING_ALONE, TWO_PLAYERS, approach
from zappy.checker.server.stage.player import AIClient
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.stage.watcher import GUIReport, Watcher, watch
from zappy.checker.verdicts import Fault, on_fault
from zappy.game.commands import Verb
from zappy.game.resources import STONES, Resource, Stock, added
from zappy.game.rules.geometry import STEP, turned
from zappy.game.rules.sets import MEAL_UNITS
from zappy.wire.ai_replies import Died


async def watched(scene: ServerScene) -> tuple[Watcher, AIClient, int]:
    """Return a GUI, a new player, and the player's number."""
    watcher = await watch(scene)
    player, born = await watcher.admit()
    return watcher, player, born.numbers[0]


@GUI.check("arrival commands.moves", lane="events")
async def moves(scene: ServerScene) -> None:
    """Each step and turn is reported with `ppo`."""
    watcher = await watch(scene)
    player, born = await watcher.admit()
    before = born.numbers[:4]
    for verb in (Verb.FORWARD, Verb.RIGHT, Verb.LEFT):
        await watcher.settle()
        await player.do(verb)
        report = await watcher.expect("ppo", before[0])
        # Some servers report every player now and then, so the first may be from before the move.
        if report.numbers == before:
            changed = await watcher.wait_for(partial(_tells_of_move, before))
            report = changed or report
        is_turn = verb is not Verb.FORWARD
        if (report.numbers[1:3] == before[1:3], report.numbers[3] != before[3]) != (
            is_turn,
            is_turn,
        ):
            what = "a new facing on the same tile" if is_turn else "a new tile and the same facing"
            raise Fault(f"a `ppo` with {what}", report.line)
        before = report.numbers


def _tells_of_move(before: tuple[int, ...], report: GUIReport) -> bool:
    return report.word == "ppo" and report.numbers[:1] == before[:1] and report.numbers != before


async def _pose(watcher: Watcher, number: int) -> GUIReport:
    """Return where a player is now: by its last move or, if that is not reported, by a request."""
    told = [r for r in await watcher.settle() if r.word == "ppo" and r.numbers[:1] == (number,)]
    if told:
        return told[-1]._replace(line=watcher.connection.attend(told[-1].line))
    return await ask_about(watcher, "ppo", number, "gui.ppo")


@GUI.check("arrival look.wraps look.turns", like="moves", lane="events", units=120)
async def compass(scene: ServerScene) -> None:
    """Facings are 1 north, 2 east, 3 south and 4 west, and Forward moves one tile that way."""
    watcher, player, number = await watched(scene)
    width, height = scene.size
    await player.do(Verb.RIGHT)
    before = await _pose(watcher, number)
    for _ in range(4):
        await player.walk(Verb.RIGHT, Verb.FORWARD)
        after = await _pose(watcher, number)
        (_, x, y, facing), (_, new_x, new_y, new_facing) = before.numbers, after.numbers
        if new_facing != (due := turned(facing, 1)):
            raise Fault(f"facing {due} after Right from facing {facing}", after.line)
        dx, dy = STEP[due]
        if dy and height > 2 and (new_x, new_y) == (x, (y - dy) % height):
            scene.note(
                "North is increasing Y here, "
                "so GUIs written for the reference server show players walking backwards."
            )
        elif (new_x, new_y) != (tile := ((x + dx) % width, (y + dy) % height)):
            raise Fault("tile {} {}, one step from {} {}".format(*tile, x, y), after.line)
        before = after


@GUI.check("arrival", staging=FETCHING, lane="events", units=100)
async def objects(scene: ServerScene) -> None:
    """Take is reported with `pgt` and Set with `pdr`, each with the resource's number."""
    watcher, player, number = await watched(scene)
    stone = await errands.fetch_any_stone(player)
    await watcher.expect("pgt", number, stone)
    await player.do(Verb.SET, stone)
    await watcher.expect("pdr", number, stone)


async def _take_a_stone(scene: ServerScene) -> tuple[Watcher, int, Stock]:
    """Return a GUI that has forgotten all before the Take, the player's number and the tile."""
    watcher, player, number = await watched(scene)
    view = await errands.find(player, lambda tile: any(tile.stock[1:]), "stone")
    await watcher.settle()
    await player.do(Verb.TAKE, stone := next(each for each in STONES if view.here.stock[each]))
    return watcher, number, added(view.here.stock, stone, -1)


@GUI.check("arrival", like="pin", lane="amounts", units=100)
async def new_inventory(scene: ServerScene) -> None:
    """After a Take, the player's new amounts are reported with `pin`."""
    watcher, number, _ = await _take_a_stone(scene)
    since = scene.now
    if not await watcher.wait_for(
        lambda each: (
            each.word == "pin" and each.numbers[:1] == (number,) and sum(each.numbers[4:]) == 1
        )
    ):
        raise watcher.missing("pin", f"a `pin` with the stone of player {number}", since)


@GUI.check("arrival", like="bct", lane="amounts", units=100)
async def new_tile(scene: ServerScene) -> None:
    """After a Take, the tile's new amounts are reported with `bct`."""
    watcher, _, left = await _take_a_stone(scene)
    since = scene.now
    if not await watcher.wait_for(lambda each: each.word == "bct" and each.numbers[3:] == left[1:]):
        stones = " ".join(map(str, left[1:]))
        raise watcher.missing("bct", f"a `bct` with the stones {stones} after the food", since)


@GUI.check("arrival", like="sound.heard", lane="events")
async def broadcast(scene: ServerScene) -> None:
    """A broadcast is reported with `pbc` and its text."""
    watcher, player, number = await watched(scene)
    await player.say(b"hello")
    await watcher.expect("pbc", number, text=b"hello")


@GUI.check("arrival commands.fork", lane="events")
async def fork(watcher: Watcher) -> None:
    """A Fork is reported with `pfk`, and its egg with `enw`."""
    player, born = await watcher.admit()
    await player.do(Verb.FORK)
    await watcher.expect("pfk", born.numbers[0])
    await watcher.expect("enw", None, *born.numbers[:3])


@GUI.check("arrival", lane="events")
async def hatching(scene: ServerScene) -> None:
    """When a client takes an egg, that is reported with `ebo`."""
    scene.modern_only()
    watcher, _, _ = await watched(scene)
    try:
        await watcher.expect("ebo")
    except Fault:
        # A server may keep its starting slots apart from the eggs, and the subject once did.
        scene.note(
            "No `ebo` came when a client took a starting slot, "
            "so a GUI that shows those eggs keeps them for ever."
        )


@GUI.check("arrival", lane="events")
async def second_gui(scene: ServerScene, first: Watcher) -> None:
    """Every GUI is told what happens."""
    await first.settle()
    if (second := await second_watcher(scene)) is None:
        scene.note("It refuses a second GUI, so nobody can watch beside the first.")
        return
    with on_fault(where=" for GUI 2", blame="gui.second-gui"):
        _, born = await second.admit()
    await first.expect("pnw", *born.numbers)


@GUI.check("arrival robustness.disconnect", lane="events")
async def departure(scene: ServerScene) -> None:
    """A player whose client has left is reported with `pdi`."""
    scene.modern_only()
    watcher, player, number = await watched(scene)
    player.connection.close()
    await watcher.expect("pdi", number)


@GUI.check("arrival hunger.death", lane="death", units=400)
async def starvation(scene: ServerScene) -> None:
    """A player who starves is reported with `pdi`."""
    watcher, player, number = await watched(scene)
    player.may_die = True
    for _ in range(8):
        await player.ask(Verb.SET, Resource.FOOD)
    # On some servers, food that is set down still counts as life.
    if not await player.notice(Died, 10 * MEAL_UNITS):
        raise Fault("a player to starve", "it lives on", blame="hunger.death")
    await watcher.expect("pdi", number)


@GUI.check("arrival", staging=f"eject.reply {MEETING_ALONE}", setup=TWO_PLAYERS, units=300)
async def eject(scene: ServerScene) -> None:
    """An Eject is reported with `pex`."""
    watcher, pusher, number = await watched(scene)
    victim, born = await watcher.admit(1)
    await approach(pusher, victim)
    await watcher.settle()
    await pusher.do(Verb.EJECT)
    report = await watcher.expect("pex")
    if report.numbers[0] == born.numbers[0]:
        # The subject does not say whose number it is.
        scene.note("Its `pex` names the victim, which trips GUIs that expect the pusher.")
    elif report.numbers[0] != number:
        raise Fault(watcher.describe("pex", number), report.line)
    # The classic reference server names the victims in `pex` instead.
    victims = (born.numbers[0],)
    if not scene.is_classic and not await watcher.wait_for(
        lambda each: each.word == "ppo" and each.numbers[:1] == victims
    ):
        scene.note("It sends no `ppo` for the victim, so a GUI leaves it on its old tile.")
