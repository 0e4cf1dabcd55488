"""A whole game, played by bundled bots in front of a GUI."""

from dataclasses import replace
from typing import NamedTuple

from zappy.bots import Player, Resource
from zappy.bots.loading import load_strategy
from zappy.checker.catalogue import Group, Phase
from zappy.checker.server.checks.deep.bots import Bots
from zappy.checker.server.checks.deep.cross_checker import CrossChecker, Topic
from zappy.checker.server.stage.connection import excerpt
from zappy.checker.server.stage.errands import FETCHING
from zappy.checker.server.stage.meeting import MEETING
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.stage.watcher import Watcher, read_report, watch
from zappy.checker.server.target import Setup
from zappy.checker.verdicts import Direction, Fault, Inconclusive, NotAsked
from zappy.game.rules.elevation import TOP_LEVEL

# Odd sides leave no sound with two ways of the same length.
DEEP = Group("deep", Setup(width=11, height=13, clients=1), needs_start=True, phase=Phase.LATE)

#: A game is given up after this many units without a new level.
_STALE_UNITS, _STALE_CLASSIC_UNITS = 3000, 12_000
#: Exact rituals take the bots ten times as long.
_CLASSIC_FREQUENCY = 300
_POLL_SECONDS = 0.05
_LONGEST_SECONDS = 120
#: Fewer wrong lines than this may come of the order in which lines arrived.
_LEAST_WRONG = 3

_PLAYING = (
    f"{FETCHING} {MEETING} rituals.first rituals.together rituals.guest-rises rituals.duration "
    "rituals.freezes eggs.fork-adds-slot eggs.birthplace eggs.free-slots queue.holds-ten "
    "framing.lines-together hunger.lifetime resources.refill levels.rituals"
)
_PICTURE = (
    "gui.accepted gui.arrival gui.moves gui.compass gui.new-inventory gui.new-tile gui.departure"
)
_RITUALS = f"{_PICTURE} gui.ritual-start gui.ritual-end gui.new-level"


class _Game(NamedTuple):
    checker: CrossChecker
    #: Why there was no GUI, if there was none.
    blindness: Fault | NotAsked | None
    #: Why the game stopped short; empty if it was won.
    unfinished: str


async def _crier(player: Player) -> None:
    """Give the others something to hear, from ever new places."""
    from zappy.bots.strategies.moves import gather

    while True:
        await player.broadcast("news")
        for _ in range(3):
            await gather(player, [Resource.FOOD])


async def _play(scene: ServerScene) -> _Game:
    # Not at the top: a hand-in's sandbox shows the bundled bots only for these checks.
    from zappy.bots.strategies.classicist import TEAM_SIZE

    if scene.is_classic:
        scene.setup = replace(scene.setup, clients=TEAM_SIZE, freq=_CLASSIC_FREQUENCY)
    checker, team = CrossChecker(scene), scene.setup.teams[0]
    watcher: Watcher | None = None
    blindness: Fault | NotAsked | None = None
    try:
        watcher = await watch(scene)
        watcher.connection.send(b"mct")
        for report in await watcher.settle():
            checker.report(report)
    except (Fault, NotAsked) as fault:
        blindness = fault
    scene.monitor.pairs_replies = False
    scene.give_up_at = float("inf")
    bots = Bots(scene, checker.reply)
    bots.add(team, load_strategy("champion"))
    if not scene.is_classic:
        bots.add(scene.setup.teams[1], _crier)
    patience = scene.seconds(_STALE_CLASSIC_UNITS if scene.is_classic else _STALE_UNITS)
    level, risen_at, limit = 0, scene.now, scene.now + _LONGEST_SECONDS
    try:
        while bots.are_playing(team) and not (checker.won_at or checker.victories):
            if checker.top_level > level:
                level, risen_at = checker.top_level, scene.now
                scene.run.on_activity(f"bots are playing, at level {level} of {TOP_LEVEL}")
            if scene.now > min(risen_at + patience, limit):
                break
            await _follow(scene, watcher, checker, scene.now + _POLL_SECONDS)
        await _follow(scene, watcher, checker, scene.now + 1 + scene.delay_since(scene.now - 5))
    except Fault as fault:
        blindness = fault
    finally:
        was_left_empty = not bots.are_playing(team)
        await bots.stop()
        scene.run.on_activity("")
    checker.catch_up(is_final=True)
    is_won = bool(checker.won_at or checker.victories)
    ending = await scene.ending(0)
    # A server may exit after a victory, but not crash.
    scene.is_over = is_won and (ending is None or (ending.status or 0) >= 0)
    why = (
        "none was left" if was_left_empty else f"none rose in the last {scene.now - risen_at:.0f} s"
    )
    unfinished = f"the bots reached only level {checker.top_level}: {bots.trouble or why}"
    unfinished += _whereabouts(bots, team)
    return _Game(checker, blindness, "" if is_won else unfinished)


def _whereabouts(bots: Bots, team: str) -> str:
    """Say at which levels a team's bots were, and what the foremost was last doing."""
    own = [each for each in bots.joined if each.team == team]
    if not own:
        return ""
    foremost = max(own, key=lambda bot: (not bot.connection.is_closed, bot.level))
    alive = sorted(each.level for each in own if not each.connection.is_closed)
    last = [
        f"{'->' * (e.direction is Direction.SENT) or '<-'} {e.text[:40]}"
        for e in excerpt([foremost.connection])[-4:]
    ]
    levels = ", ".join(map(str, alive)) or "none"
    return f". Levels of those alive: {levels}. Last lines of the foremost: {' / '.join(last)}"


async def _follow(
    scene: ServerScene, watcher: Watcher | None, checker: CrossChecker, until: float
) -> None:
    """Give the cross-checker what the GUI is told until then."""
    while watcher and scene.now < until and (line := await watcher.connection.skim(until)):
        checker.report(read_report(line))
    await scene.pause(max(0, until - scene.now))
    checker.catch_up()


async def _judge(scene: ServerScene, topic: Topic, least_wrong: int = 1) -> None:
    """Raise the topic's fault, or why the game has not shown that there is none."""
    scene.only_if(scene.dialect.has_gui or topic is Topic.LEVEL_STEPS)
    checker, blindness, unfinished = await scene.once(_play)
    if blindness and topic is not Topic.LEVEL_STEPS:
        raise blindness
    wrong, compared = checker.wrong[topic], checker.compared[topic]
    if wrong >= least_wrong:
        fault = checker.faults[topic]
        fault.got += f" ({wrong} of {compared} were wrong)"
        raise fault
    if unfinished:
        raise Inconclusive(unfinished)
    if not compared:
        raise Inconclusive("the game gave nothing to compare")


@DEEP.check(_PLAYING, after=_PLAYING, units=3000)
async def game(scene: ServerScene) -> None:
    """A team of bundled bots can play through all seven rituals, one level at a time."""
    await _judge(scene, Topic.LEVEL_STEPS)


@DEEP.check(f"{_RITUALS} rituals.guest-rises", units=1)
async def levels(scene: ServerScene) -> None:
    """The GUI is told each level that a player is told."""
    await _judge(scene, Topic.LEVELS)


@DEEP.check(f"{_PICTURE} {MEETING} gui.mct gui.same-world rituals.second-row levels.views", units=1)
async def views(scene: ServerScene) -> None:
    """At every level, a view shows the players and the stones that the GUI has on those tiles."""
    await _judge(scene, Topic.VIEWS, _LEAST_WRONG)


@DEEP.check(f"{_PICTURE} gui.pin commands.inventory", units=1)
async def inventories(scene: ServerScene) -> None:
    """An inventory has the stones of the GUI's latest `pin`."""
    await _judge(scene, Topic.INVENTORIES, _LEAST_WRONG)


@DEEP.check(
    f"{_PICTURE} gui.broadcast sound.same-tile sound.straight sound.diagonal sound.far sound.wraps",
    units=1,
)
async def sounds(scene: ServerScene) -> None:
    """A sound comes from where the GUI has the speaker."""
    await _judge(scene, Topic.SOUNDS, _LEAST_WRONG)
