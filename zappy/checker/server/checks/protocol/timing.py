"""How long commands take.

A busy computer can only make a reply late, never early. So each command is timed several times,
at a low frequency, and one good sample is enough.
"""

from collections.abc import Awaitable, Callable
from functools import partial

from zappy.checker.catalogue import Group
from zappy.checker.server.stage.errands import FETCHING, fetch_any_stone
from zappy.checker.server.stage.player import AIClient, at_once, join
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.target import Setup
from zappy.checker.verdicts import Fault, Habit, Inconclusive, Line, NotApplicable
from zappy.game.commands import Verb
from zappy.game.resources import Resource

TIMING = Group("timing", Setup(freq=25), like="moves")

#: A server that counts whole ticks starts a command anywhere within one.
_EARLY_UNITS, _LATE_UNITS = 1.2, 1.9
_SAMPLES = 3
_CROWD, _CROWD_UNITS, _CROWD_QUEUE = 20, 400, 4
#: A clock that sleeps for each unit runs a little slow, however little it has to do.
_LEAST_PACE = 0.7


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
    expected = (
        f"the reply to {what} after {units}/{scene.setup.freq} s = {scene.seconds(units):.2f} s"
    )
    got = f"after {scene.seconds(best):.2f} s, which is {best:.1f} units"
    if best < units < max(samples):
        got += f", and in another try after {max(samples):.1f}"
    fault = Fault(expected, got)
    fault.transcript = tuple(scene.transcript.recent)
    if units > 1 and max(samples) < units / 3:
        await act()
        sent_at = scene.now
        if scene.units((await act()).time - sent_at) > units - 2 * _EARLY_UNITS:
            fault.cause = "it answers when a command starts, and waits afterwards"
    if not fault.cause and units > 1 and max(samples) < 1.3 * best:
        fault.cause = _ignored_frequency(scene.seconds(best) / units)
    raise fault


def _ignored_frequency(seconds_a_unit: float) -> str:
    """Return the cause that a unit of just this length shows, if it shows one."""
    if 0.9 < seconds_a_unit < 1.1:
        return "the duration is not divided by the frequency"
    return "the frequency is 100 whatever its flag says" * (0.0095 < seconds_a_unit < 0.0115)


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
    # One alone may end with the tick in which it starts.
    scene, began, count = player.scene, player.scene.now, 10
    for _ in range(count):
        await player.ask(Verb.INVENTORY)
    if (took := scene.units(scene.now - began)) < count / 3:
        raise Fault(f"{count} of them, one after the other, to take {count} units", f"{took:.1f}")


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


@TIMING.check(staging=FETCHING, lane="objects", units=100)
async def objects(player: AIClient) -> None:
    """Take and Set are answered after 7 units, whether or not they succeed."""
    await _takes_its_time(player, Verb.SET, Resource.THYSTAME)
    if not (await player.look()).here.stock[Resource.THYSTAME]:
        await _takes_its_time(player, Verb.TAKE, Resource.THYSTAME)
    stone = await fetch_any_stone(player)
    await _takes_its_time(player, Verb.SET, stone)
    await _takes_its_time(player, Verb.TAKE, stone)


@TIMING.check("commands.unknown commands.unknown-object", lane="objects", units=10)
async def unknown_object(scene: ServerScene) -> None:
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


@TIMING.check(like="queue.holds-ten framing.lines-together")
async def one_at_a_time(scene: ServerScene, player: AIClient) -> None:
    """A player's commands run one after the other, so their times add up."""
    count = 3

    async def turn_around() -> Line:
        player.connection.send(*[player.spell(Verb.LEFT)] * count)
        return [await player.reply(7) for _ in range(count)][-1]

    began = scene.now
    units = scene.units((await turn_around()).time - began)
    if units < count * (7 - _EARLY_UNITS):
        cause = "each command's time is counted from its arrival" * (5 < units < 9)
        raise Fault(f"{count} turns to take {7 * count} units", f"{units:.1f} units", cause)


@TIMING.check(lane="objects", units=40)
async def after_a_pause(scene: ServerScene, player: AIClient) -> None:
    """A command takes its whole time even if the player has been idle before it."""
    await scene.wait(15)
    line = await player.ask(Verb.LEFT)
    if (units := scene.units(line.time - player.connection.sent_at)) < 7 - _EARLY_UNITS:
        raise Fault("a turn of 7 units", f"one of {units:.1f}")


@TIMING.check(like="fork", setup=Setup())
async def frequency(scene: ServerScene, player: AIClient) -> None:
    """The game keeps its time at the usual frequency of 100 too."""
    units, began = scene.rules.durations[Verb.FORK], scene.now
    for _ in range(_SAMPLES):
        took = scene.units((await player.ask(Verb.FORK)).time - player.connection.sent_at)
        if 0.85 * units <= took <= 1.25 * units + scene.units(scene.delay_since(began)):
            return
    scene.excuse_lateness(took - units, player.connection.sent_at)
    raise Fault(f"a Fork of {units} units", f"one of {took:.0f}")


@TIMING.check(
    "framing.lines-together",
    like="frequency",
    setup=Setup(),
    lane="pace",
    needs_start=True,
    units=500,
    needs_quiet=True,
)
async def under_load(scene: ServerScene) -> None:
    """The game keeps its pace at a frequency of 100, with 20 players who never pause."""
    if len(scene.setup.teams) * scene.setup.clients < _CROWD:
        raise NotApplicable(f"it needs {_CROWD} slots")
    players = [await join(scene, index) for index in range(_CROWD)]
    began = scene.now

    async def turn(player: AIClient) -> int:
        # With commands waiting, the time that the checker takes to answer costs the player none.
        for _ in range(1 if Habit.ONE_LINE_A_READ in scene.run.habits else _CROWD_QUEUE):
            player.send(Verb.LEFT)
            await scene.wait(3)
        turns = 0
        while scene.units(scene.now - began) < _CROWD_UNITS:
            await player.reply(7 * _CROWD_QUEUE, blame="queue.holds-ten")
            player.send(Verb.LEFT)
            turns += 1
        return turns

    turns = sum(await at_once(players, turn))
    seconds = scene.now - began
    if (pace := 7 * turns / _CROWD / scene.units(seconds)) < _LEAST_PACE:
        scene.excuse_lateness((_LEAST_PACE - pace) * scene.units(seconds), began)
        if scene.units(scene.run.load.worst_delay(began)) > 7 * _CROWD_QUEUE:
            raise Inconclusive("the computer was too busy to load the server")
        expected = f"{_CROWD * scene.setup.freq / 7:.0f} replies a second in all"
        raise Fault(expected, f"{turns / seconds:.0f}, which is {pace:.0%} of the pace")
