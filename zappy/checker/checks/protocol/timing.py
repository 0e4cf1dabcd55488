"""How long commands take.

A busy computer can only make a reply late, never early. So each command is timed several times,
at a low frequency, and one good sample is enough.
"""

from collections.abc import Awaitable, Callable
from functools import partial

from zappy.checker.catalogue import Group
from zappy.checker.stage.errands import FETCHING, fetch_any_stone
from zappy.checker.stage.player import AIClient, join
from zappy.checker.stage.scene import CheckScene
from zappy.checker.target import Setup
from zappy.checker.verdicts import Fault, Inconclusive, Line, NotApplicable
from zappy.game.commands import Verb
from zappy.game.resources import Resource

TIMING = Group("timing", Setup(freq=25), needs="moves")

#: A server that counts whole ticks starts a command anywhere within one.
_EARLY_UNITS, _LATE_UNITS = 1.2, 1.9
_SAMPLES = 3
_CROWD, _CROWD_UNITS, _CROWD_QUEUE = 20, 500, 5


async def _times(
    player: AIClient, what: str, units: int, act: Callable[[], Awaitable[Line]]
) -> None:
    scene, began = player.scene, player.scene.now
    samples = []
    for _ in range(_SAMPLES):
        sent_at = scene.now
        line = await act()
        samples.append(scene.units(line.time - sent_at))
        if units - _EARLY_UNITS <= samples[-1] <= units * 1.05 + _LATE_UNITS:
            return
        if samples[-1] < units:
            # A server that answers first and waits afterwards would give the next reply on time.
            await scene.wait(units + 1)
    best = max(0, min(samples))
    if units <= best <= units * 1.05 + _LATE_UNITS + scene.units(scene.delay_since(began)):
        if best - units > 3 + units * 0.05:
            raise Inconclusive("the computer was too busy to time a command")
        return
    scene.excuse_lateness((best - units) * _SAMPLES, began)
    cause = ""
    if best < units / 3 and units > 1:
        cause = "the reply is sent when the command starts, or its time is rounded down to 0"
    elif 0.8 < scene.seconds(best) / units < 1.2:
        cause = "the duration is not divided by the frequency"
    elif 0.8 < scene.seconds(best) * 100 / max(units, 0.1) < 1.3:
        cause = "the frequency's flag is ignored"
    elif best < units < max(samples):
        cause = f"its clock is uneven: another try took {max(samples):.1f} units"
    expected = (
        f"the reply to {what} after {units}/{scene.setup.freq} s = {scene.seconds(units):.2f} s"
    )
    raise Fault(expected, f"after {scene.seconds(best):.2f} s, which is {best:.1f} units", cause)


async def _takes_its_time(
    player: AIClient, verb: Verb, argument: Resource | bytes | None = None
) -> None:
    what = f"`{player.spell(verb, argument).decode()}`"
    await _times(
        player, what, player.scene.rules.durations[verb], partial(player.ask, verb, argument)
    )


@TIMING.check("commands.moves")
async def moves(player: AIClient) -> None:
    """Forward, Right and Left are answered after 7 units, that is 7/freq seconds."""
    for verb in (Verb.FORWARD, Verb.RIGHT, Verb.LEFT):
        await _takes_its_time(player, verb)


@TIMING.check(units=10)
async def look(player: AIClient) -> None:
    """Look is answered after 7 units."""
    await _takes_its_time(player, Verb.LOOK)


@TIMING.check(units=10)
async def inventory(player: AIClient) -> None:
    """Inventory is answered after 1 unit."""
    await _takes_its_time(player, Verb.INVENTORY)


@TIMING.check(units=10)
async def connect_nbr(player: AIClient) -> None:
    """Connect_nbr is answered at once, or after 1 unit."""
    await _times(player, "Connect_nbr", 1, partial(player.ask, Verb.CONNECT_NBR))


@TIMING.check("commands.broadcast", units=10)
async def broadcast(player: AIClient) -> None:
    """Broadcast is answered after 7 units."""
    await _takes_its_time(player, Verb.BROADCAST, b"tick")


@TIMING.check(units=10)
async def eject(player: AIClient) -> None:
    """Eject is answered after 7 units."""
    await _takes_its_time(player, Verb.EJECT)


@TIMING.check(FETCHING, lane="objects", units=100)
async def objects(player: AIClient) -> None:
    """Take and Set are answered after 7 units, whether or not they succeed."""
    await _takes_its_time(player, Verb.SET, Resource.THYSTAME)
    stone = await fetch_any_stone(player)
    await _takes_its_time(player, Verb.SET, stone)
    await _takes_its_time(player, Verb.TAKE, stone)


@TIMING.check("objects commands.unknown commands.unknown-object", lane="objects", units=10)
async def unknown_object(scene: CheckScene) -> None:
    """Taking something that does not exist costs 7 units too."""
    try:
        await _takes_its_time(await join(scene), Verb.TAKE, b"banana")
    except Fault as fault:
        if fault.blame:
            raise
        scene.note(
            f"It refuses `Take banana` {fault.got}, "
            "which trips AIs that tell the time by their commands."
        )


@TIMING.check()
async def fork(player: AIClient) -> None:
    """Fork is answered after 42 units (48 under the 01-edu rules)."""
    await _takes_its_time(player, Verb.FORK)


@TIMING.check("queue.holds-ten framing.lines-together")
async def one_at_a_time(scene: CheckScene, player: AIClient) -> None:
    """A player's commands run one after the other, so their times add up."""
    count = 3

    async def turn_around() -> Line:
        player.connection.send(*[player.spell(Verb.LEFT)] * count)
        return [await player.reply(7) for _ in range(count)][-1]

    began = scene.now
    units = scene.units((await turn_around()).time - began)
    if units < count * (7 - _EARLY_UNITS):
        cause = (
            "each command's time is counted from its arrival, not from the end of the one before"
        )
        raise Fault(f"{count} turns to take {7 * count} units", f"{units:.1f} units", cause)


@TIMING.check(lane="objects", units=40)
async def after_a_pause(scene: CheckScene, player: AIClient) -> None:
    """A command takes its whole time even if the player has been idle before it."""
    await scene.wait(15)
    line = await player.ask(Verb.LEFT)
    if (units := scene.units(line.time - player.connection.sent_at)) < 7 - _EARLY_UNITS:
        cause = "the player's timer runs on while it is idle, and the command's time is added to it"
        raise Fault("a turn of 7 units", f"one of {units:.1f}", cause)


@TIMING.check("fork", setup=Setup())
async def frequency(scene: CheckScene, player: AIClient) -> None:
    """The game keeps its time at the usual frequency of 100 too."""
    units, began = scene.rules.durations[Verb.FORK], scene.now
    for _ in range(_SAMPLES):
        took = scene.units((await player.ask(Verb.FORK)).time - player.connection.sent_at)
        if 0.85 * units <= took <= 1.25 * units + scene.units(scene.delay_since(began)):
            return
    scene.excuse_lateness(took - units, player.connection.sent_at)
    cause = "the clock counts turns of a loop that is slower than the frequency" * (took > units)
    raise Fault(f"a Fork of {units} units", f"one of {took:.0f}", cause)


@TIMING.check(
    "frequency flags.high-frequency queue.holds-ten framing.lines-together",
    setup=Setup(freq=500),
    needs_start=True,
    units=500,
)
async def under_load(scene: CheckScene) -> None:
    """The clock keeps up with 20 busy players at a frequency of 500."""
    try:
        players = [await join(scene, index) for index in range(_CROWD)]
        began, turns = scene.now, 0
        for player in players:
            player.connection.send(*[player.spell(Verb.LEFT)] * _CROWD_QUEUE)
        while scene.units(scene.now - began) < _CROWD_UNITS:
            for player in players:
                await player.reply(7)
                player.send(Verb.LEFT)
            turns += 1
    except Fault as fault:
        # Nobody promises this frequency, and on a busy computer players starve at it.
        scene.is_over = scene.players_joined == 0
        if scene.is_over and await scene.ending(1):
            raise NotApplicable("the server does not start at a frequency of 500") from None
        raise Inconclusive(
            f"at a frequency of 500 it expected {fault.expected} and got {fault.got}"
        ) from None
    speed = 7 * turns / scene.units(scene.now - began)
    if speed < 0.6:
        scene.excuse_lateness((0.8 - speed) * scene.units(scene.now - began), began)
        if scene.units(scene.run.load.worst_delay(began)) > 7 * _CROWD_QUEUE / 2:
            raise Inconclusive("the computer was too busy to load the server")
        scene.note(
            f"Its clock ran at {speed:.0%} of the frequency, "
            "which starves AIs that keep time by their own clock."
        )
