"""What a GUI is told, unasked, as the game goes on."""

from typing import NamedTuple

from zappy.checker.checks.protocol.gui import GUI as GUI
from zappy.checker.checks.protocol.gui import ask_about
from zappy.checker.stage import errands
from zappy.checker.stage.errands import FETCHING, MEETING_ALONE, TWO_PLAYERS
from zappy.checker.stage.player import AIClient
from zappy.checker.stage.scene import CheckScene
from zappy.checker.stage.watcher import GUIReport, Watcher, watch
from zappy.checker.verdicts import Fault, Inconclusive, on_fault
from zappy.game.commands import Verb
from zappy.game.resources import STONES, Resource
from zappy.game.rules.geometry import STEP, turned
from zappy.game.rules.sets import MEAL_UNITS
from zappy.wire.ai_replies import Died, Elevated


async def _watched(scene: CheckScene) -> tuple[Watcher, AIClient, int]:
    """Return a GUI, a new player, and the player's number."""
    watcher = await watch(scene)
    player, born = await watcher.admit()
    return watcher, player, born.numbers[0]


@GUI.check("arrival commands.moves", lane="events")
async def moves(scene: CheckScene) -> None:
    """Each step and turn is reported with `ppo`."""
    watcher, player, number = await _watched(scene)
    for verb in (Verb.FORWARD, Verb.RIGHT, Verb.LEFT):
        await watcher.settle()
        await player.do(verb)
        await watcher.expect("ppo", number)


@GUI.check("arrival ppo look.wraps look.turns", lane="events", units=120)
async def compass(scene: CheckScene) -> None:
    """Facings are 1 north, 2 east, 3 south and 4 west, and Forward moves one tile that way."""
    watcher, player, number = await _watched(scene)
    width, height = scene.size
    before = await ask_about(watcher, "ppo", number, "gui.ppo")
    for _ in range(4):
        await player.walk(Verb.RIGHT, Verb.FORWARD)
        after = await ask_about(watcher, "ppo", number, "gui.ppo")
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


@GUI.check(f"arrival {FETCHING}", lane="events", units=100)
async def objects(scene: CheckScene) -> None:
    """Take is reported with `pgt` and Set with `pdr`, each with the resource's number."""
    watcher, player, number = await _watched(scene)
    stone = await errands.fetch_any_stone(player)
    await watcher.expect("pgt", number, stone)
    await player.do(Verb.SET, stone)
    await watcher.expect("pdr", number, stone)


async def _take_a_stone(scene: CheckScene) -> tuple[Watcher, int]:
    """Return a GUI that has forgotten all before the Take, and the player's number."""
    watcher, player, number = await _watched(scene)
    view = await errands.find(player, lambda tile: any(tile.stock[1:]), "stone")
    await watcher.settle()
    await player.do(Verb.TAKE, next(each for each in STONES if view.here.stock[each]))
    return watcher, number


@GUI.check("arrival pin", lane="amounts", units=100)
async def new_inventory(scene: CheckScene) -> None:
    """After a Take, the player's new amounts are reported with `pin`."""
    watcher, number = await _take_a_stone(scene)
    since = scene.now
    if not await watcher.wait_for(
        lambda each: each.word == "pin" and each.numbers[:1] == (number,) and any(each.numbers[4:])
    ):
        raise watcher.missing("pin", f"a `pin` with the stone of player {number}", since)


@GUI.check("arrival bct", lane="amounts", units=100)
async def new_tile(scene: CheckScene) -> None:
    """After a Take, the tile's new amounts are reported with `bct`."""
    await (await _take_a_stone(scene))[0].expect("bct")


@GUI.check("arrival sound.heard", lane="events")
async def broadcast(scene: CheckScene) -> None:
    """A broadcast is reported with `pbc` and its text."""
    watcher, player, number = await _watched(scene)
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
async def hatching(scene: CheckScene) -> None:
    """When a client takes an egg, that is reported with `ebo`."""
    scene.modern_only()
    watcher, _, _ = await _watched(scene)
    try:
        await watcher.expect("ebo")
    except Fault:
        # A server may keep its starting slots apart from the eggs, and the subject once did.
        scene.note(
            "No `ebo` came when a client took a starting slot, "
            "so a GUI that shows those eggs keeps them for ever."
        )


@GUI.check("arrival", lane="events")
async def second_gui(scene: CheckScene, first: Watcher) -> None:
    """Every GUI is told what happens."""
    await first.settle()
    _, born = await (await watch(scene, "GUI 2")).admit()
    await first.expect("pnw", *born.numbers)


@GUI.check("arrival robustness.disconnect", lane="events")
async def departure(scene: CheckScene) -> None:
    """A player whose client has left is reported with `pdi`."""
    scene.modern_only()
    watcher, player, number = await _watched(scene)
    player.connection.close()
    await watcher.expect("pdi", number)


@GUI.check("arrival commands.set hunger.death hunger.food-is-life", lane="death", units=400)
async def starvation(scene: CheckScene) -> None:
    """A player who starves is reported with `pdi`."""
    watcher, player, number = await _watched(scene)
    player.may_die = True
    for _ in range(8):
        await player.do(Verb.SET, Resource.FOOD)
    if not await player.notice(Died, 3 * MEAL_UNITS):
        raise Fault("a player to starve", "it lives on", blame="hunger.death")
    await watcher.expect("pdi", number)


@GUI.check(f"arrival eject.reply {MEETING_ALONE}", setup=TWO_PLAYERS, units=300)
async def eject(scene: CheckScene) -> None:
    """An Eject is reported with `pex`."""
    watcher, pusher, number = await _watched(scene)
    victim, born = await watcher.admit(1)
    await errands.approach(pusher, victim)
    await watcher.settle()
    await pusher.do(Verb.EJECT)
    report = await watcher.expect("pex")
    if report.numbers[0] == born.numbers[0]:
        # The subject does not say whose number it is.
        scene.note("Its `pex` names the victim, which trips GUIs that expect the pusher.")
    elif report.numbers[0] != number:
        raise Fault(f"`pex #{number}`", report.line)
    # The classic reference server names the victims in `pex` instead.
    if not scene.is_classic:
        with on_fault(where=" for the victim"):
            await watcher.expect("ppo", born.numbers[0], blame="gui.moves")


class _Ritual(NamedTuple):
    #: What each check found, by the word of the report that it wants.
    reports: dict[str, GUIReport | Fault]
    numbers: list[int]

    def report(self, word: str) -> GUIReport:
        if isinstance(found := self.reports[word], Fault):
            raise found
        return found


async def _watch_ritual(scene: CheckScene) -> _Ritual:
    watcher, caller, number = await _watched(scene)
    await errands.go_to_first_ritual(caller)
    players, numbers = [caller], [number]
    if not scene.is_classic:
        guest, born = await watcher.admit(1)
        await errands.approach(caller, guest)
        players, numbers = [caller, guest], [number, born.numbers[0]]
    await watcher.settle()
    caller.send(Verb.INCANTATION)
    if not await caller.notice(Elevated, scene.rules.durations[Verb.INCANTATION]):
        raise Fault("a ritual that succeeds", "the player does not rise", blame="rituals.first")
    if len(players) > 1 and not await players[1].notice(Elevated):
        numbers.pop()
    ritual = _Ritual({}, numbers)
    for word, values in (("pic", ()), ("pie", ()), ("plv", (number, 2))):
        try:
            ritual.reports[word] = await watcher.expect(word, *values)
        except Fault as fault:
            fault.transcript = fault.transcript or tuple(scene.transcript.recent)
            fault.is_sure = True
            ritual.reports[word] = fault
    if any(each.word == "pic" for each in watcher.reports) and scene.is_shared:
        raise Inconclusive("other players held a ritual at the same time")
    return ritual


_RITUAL = f"arrival rituals.first {FETCHING} {MEETING_ALONE}"


@GUI.check(_RITUAL, setup=TWO_PLAYERS, lane="ritual", units=700)
async def ritual_start(scene: CheckScene) -> None:
    """A ritual's start is reported with `pic`: its tile, the present level and all its players."""
    ritual = await scene.once(_watch_ritual)
    report = ritual.report("pic")
    _, _, level, *listed = report.numbers
    if level != 1:
        cause = "it gives the level to be reached" * (level == 2)
        raise Fault("level 1", report.line, cause, is_sure=True)
    if not set(listed) >= set(ritual.numbers):
        expected = "the players " + " and ".join(map(str, ritual.numbers))
        cause = "only the caller is listed" * (listed == ritual.numbers[:1])
        raise Fault(expected, report.line, cause, is_sure=True)


@GUI.check(_RITUAL, setup=TWO_PLAYERS, lane="ritual", units=1)
async def ritual_end(scene: CheckScene) -> None:
    """A ritual's end is reported with `pie X Y 1`, or with 0 if it failed."""
    if (report := (await scene.once(_watch_ritual)).report("pie")).numbers[2] != 1:
        cause = "it gives the new level in place of the result" * (report.numbers[2] == 2)
        raise Fault("`pie X Y 1`", report.line, cause, is_sure=True)


@GUI.check(_RITUAL, setup=TWO_PLAYERS, lane="ritual", units=1)
async def new_level(scene: CheckScene) -> None:
    """A player's new level is reported with `plv`."""
    (await scene.once(_watch_ritual)).report("plv")
