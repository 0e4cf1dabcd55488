"""A whole game, played by bundled bots in front of a GUI."""

from dataclasses import replace
from typing import NamedTuple

from zappy.bots import Player, Resource
from zappy.bots.loading import load_strategy
from zappy.bots.strategies.classicist import TEAM_SIZE
from zappy.bots.strategies.moves import gather
from zappy.checker.catalogue import Group, Phase
from zappy.checker.checks.deep.comparisons import describe_stones, with_evidence
from zappy.checker.checks.deep.cross_checker import CrossChecker, Topic
from zappy.checker.stage.bots import Bots
from zappy.checker.stage.errands import FETCHING, MEETING
from zappy.checker.stage.scene import CheckScene
from zappy.checker.stage.watcher import Watcher, read_report, watch
from zappy.checker.target import Setup
from zappy.checker.verdicts import Fault, Inconclusive
from zappy.game.rules.elevation import REQUIREMENTS, TOP_LEVEL

# Odd sides leave no sound with two ways of the same length.
DEEP = Group("deep", Setup(width=11, height=13, clients=1), needs_start=True, phase=Phase.LONG)

#: A game is given up after this many units without a new level.
_STALE_UNITS, _STALE_CLASSIC_UNITS = 3000, 12_000
#: Exact rituals take the bots ten times as long.
_CLASSIC_FREQUENCY = 300
_POLL_SECONDS = 0.05
#: Fewer wrong lines than this may come of the order in which lines arrived.
_LEAST_WRONG = 3

_PLAYING = (
    f"{FETCHING} {MEETING} rituals.first rituals.together rituals.guest-rises rituals.duration "
    "rituals.freezes eggs.fork-adds-slot eggs.birthplace eggs.free-slots queue.holds-ten "
    "framing.lines-together hunger.lifetime resources.refill"
)
_PICTURE = (
    "gui.accepted gui.arrival gui.moves gui.compass gui.new-inventory gui.new-tile gui.departure"
)
_RITUALS = f"{_PICTURE} gui.ritual-start gui.ritual-end gui.new-level"


class _Game(NamedTuple):
    checker: CrossChecker
    #: Why there was no GUI, if there was none.
    blindness: Fault | None
    #: Why the game stopped short; empty if it was won.
    unfinished: str


async def _crier(player: Player) -> None:
    """Give the others something to hear, from ever new places."""
    while True:
        await player.broadcast("news")
        for _ in range(3):
            await gather(player, [Resource.FOOD])


async def _play(scene: CheckScene) -> _Game:
    if scene.is_classic:
        scene.setup = replace(scene.setup, clients=TEAM_SIZE, freq=_CLASSIC_FREQUENCY)
    checker, team = CrossChecker(scene), scene.setup.teams[0]
    watcher: Watcher | None = None
    blindness = None
    try:
        watcher = await watch(scene)
        watcher.connection.send(b"mct")
        for report in await watcher.settle():
            checker.report(report)
    except Fault as fault:
        blindness = fault
    scene.give_up_at = float("inf")
    bots = Bots(scene, checker.reply, checker.command)
    bots.add(team, load_strategy("champion"))
    if not scene.is_classic:
        bots.add(scene.setup.teams[1], _crier)
    patience = scene.seconds(_STALE_CLASSIC_UNITS if scene.is_classic else _STALE_UNITS)
    level, risen_at = 0, scene.now
    try:
        while bots.are_playing(team) and not (checker.won_at or checker.victories):
            if checker.top_level > level:
                level, risen_at = checker.top_level, scene.now
                scene.run.on_activity(f"bots are playing, at level {level} of {TOP_LEVEL}")
            if scene.now > risen_at + patience:
                break
            await _follow(scene, watcher, checker, scene.now + _POLL_SECONDS)
        await _follow(scene, watcher, checker, scene.now + 1 + scene.delay_since(scene.now - 5))
    except Fault as fault:
        blindness = fault
    finally:
        await bots.stop()
        scene.run.on_activity("")
    checker.catch_up(is_final=True)
    is_won = bool(checker.won_at or checker.victories)
    ending = await scene.ending(0)
    # A server may exit after a victory, but not crash.
    scene.is_over = is_won and (ending is None or (ending.status or 0) >= 0)
    why = bots.trouble or ("none was left" if scene.now < risen_at + patience else "they got stuck")
    unfinished = f"the bots reached only level {checker.top_level}: {why}"
    return _Game(checker, blindness, "" if is_won else unfinished)


async def _follow(
    scene: CheckScene, watcher: Watcher | None, checker: CrossChecker, until: float
) -> None:
    """Give the cross-checker what the GUI is told until then."""
    while watcher and scene.now < until and (line := await watcher.connection.skim(until)):
        checker.report(read_report(line))
    await scene.pause(max(0, until - scene.now))
    checker.catch_up()
    # A refill may go unreported, and would be mistaken for a stone that a ritual has spared.
    for spot in checker.rituals if watcher else ():
        assert watcher is not None
        watcher.connection.send(b"bct %d %d" % spot)


async def _won(scene: CheckScene) -> _Game:
    played = await scene.once(_play)
    if played.unfinished:
        raise Inconclusive(played.unfinished)
    return played


async def _watched(scene: CheckScene) -> CrossChecker:
    played = await scene.once(_play)
    if played.blindness:
        raise played.blindness
    return played.checker


def _judge(checker: CrossChecker, topic: Topic, least_wrong: int = 1) -> None:
    wrong, compared = checker.wrong[topic], checker.compared[topic]
    if wrong >= least_wrong:
        fault = checker.faults[topic]
        fault.got += f" ({wrong} of {compared} were wrong)"
        raise fault
    if not compared:
        raise Inconclusive("the game gave nothing to compare")


@DEEP.check(_PLAYING, units=3000)
async def game(scene: CheckScene) -> None:
    """A team of bundled bots can play through all seven rituals, one level at a time."""
    played = await scene.once(_play)
    if played.checker.wrong[Topic.LEVEL_STEPS]:
        _judge(played.checker, Topic.LEVEL_STEPS)
    if played.unfinished and played.checker.wrong[Topic.REFUSALS]:
        raise Fault("a victory", played.unfinished, blame="deep.ritual-needs")
    await _won(scene)


@DEEP.check("look.size rituals.wider-view rituals.guest-rises", units=1)
async def view_sizes(scene: CheckScene) -> None:
    """At level L a player sees (L + 1)² tiles."""
    _judge((await scene.once(_play)).checker, Topic.VIEW_SIZES)


@DEEP.check(f"{_RITUALS} rituals.together", units=1)
async def ritual_needs(scene: CheckScene) -> None:
    """At every level, a ritual that has its players and its stones succeeds."""
    _judge(await _watched(scene), Topic.REFUSALS)


@DEEP.check(f"{_RITUALS} gui.bct rituals.spends-stones", units=1)
async def ritual_costs(scene: CheckScene) -> None:
    """At every level, a ritual uses up just the stones that it needs."""
    costs = (await _watched(scene)).costs
    if not costs:
        raise Inconclusive("the GUI was told of no ritual")
    for level, needed in REQUIREMENTS.items():
        own, due = [each for each in costs if each.level == level], needed.stones[1:]
        # Epitech's reference server leaves the sibur of the second ritual.
        allowed = (due, (1, 1, 0, 0, 0, 0)) if level == 2 else (due,)
        if not own or any(each.stones in allowed for each in own):
            continue
        # A new stone, or a player's hand, may have reached the tile just as the ritual ended.
        if (finding := (level, own[0].stones)) not in scene.run.suspicions:
            scene.run.suspicions.add(finding)
            raise Inconclusive("a tile changed just as its ritual ended")
        fault = Fault(
            f"the ritual from level {level} to use {describe_stones(due)}",
            f"it used {describe_stones(own[0].stones)}",
            f"the row for level {level} in the table of rituals is wrong",
        )
        raise with_evidence(fault, own[0].lines)


@DEEP.check(f"{_RITUALS} rituals.guest-rises", units=1)
async def levels(scene: CheckScene) -> None:
    """The GUI is told each level that a player is told."""
    _judge(await _watched(scene), Topic.LEVELS)


@DEEP.check(f"{_PICTURE} {MEETING} gui.mct gui.same-world rituals.second-row view-sizes", units=1)
async def views(scene: CheckScene) -> None:
    """At every level, a view shows the players and the stones that the GUI has on those tiles."""
    _judge(await _watched(scene), Topic.VIEWS, _LEAST_WRONG)


@DEEP.check(f"{_PICTURE} gui.pin commands.inventory", units=1)
async def inventories(scene: CheckScene) -> None:
    """An inventory has the stones of the GUI's latest `pin`."""
    _judge(await _watched(scene), Topic.INVENTORIES, _LEAST_WRONG)


@DEEP.check(
    f"{_PICTURE} gui.broadcast sound.same-tile sound.straight sound.diagonal sound.far sound.wraps",
    units=1,
)
async def sounds(scene: CheckScene) -> None:
    """A sound comes from where the GUI has the speaker."""
    _judge(await _watched(scene), Topic.SOUNDS, _LEAST_WRONG)


@DEEP.check("game gui.accepted", units=1)
async def victory(scene: CheckScene) -> None:
    """When six players of a team reach level 8, and no sooner, the GUI is told `seg TEAM`, once."""
    await _won(scene)
    checker, team = await _watched(scene), scene.setup.teams[0]
    if not checker.victories:
        raise with_evidence(Fault(f"`seg {team}`", "no `seg`", "nothing looks for a winner"), [])
    first, *again = checker.victories
    lines = [each.line for each in checker.victories]
    if first.text != team.encode():
        raise with_evidence(Fault(f"`seg {team}`", first.line), lines)
    # Winners may be sent away before they hear of their last level.
    if checker.top_level < TOP_LEVEL - 1:
        got = f"`seg` at level {checker.top_level}"
        raise with_evidence(Fault(f"a game that goes on to level {TOP_LEVEL}", got), lines)
    if again:
        cause = "the victory is announced at each turn of the loop, or for each winner"
        raise with_evidence(Fault("one `seg`", "another", cause), lines)
