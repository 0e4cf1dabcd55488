"""From the connection to the first command."""

from dataclasses import replace

from zappy.checker.catalogue import Group, Phase
from zappy.checker.server.stage.player import AIClient, join, knock
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.target import Setup
from zappy.checker.verdicts import Fault, Habit, Inconclusive, Line, on_fault, quoted
from zappy.game.commands import Verb
from zappy.wire.ai_replies import read_numbers
from zappy.wire.dialects import KO

HANDSHAKE = Group("handshake", provokes=True)

_OBLONG = Setup(width=13, height=11)
_SMALL_TEAMS = Setup(clients=3)


@HANDSHAKE.check(phase=Phase.GATE)
async def greeting(scene: ServerScene) -> None:
    """The server greets each new connection, without waiting for it to speak."""
    await scene.greeted()


@HANDSHAKE.check()
async def welcome(scene: ServerScene) -> None:
    """A team's name is answered with two lines: the free slots, then the map's width and height."""
    await join(scene)


async def _outlives_a_refill(scene: ServerScene) -> None:
    await scene.greeted()
    await scene.wait(30)
    await scene.greeted()


@HANDSHAKE.check(setup=_OBLONG, needs_start=True, phase=Phase.EARLY)
async def oblong_map(scene: ServerScene) -> None:
    """The map's width and height may differ."""
    if scene.attempt > 1:
        await scene.start_server(replace(scene.setup, height=scene.setup.width).flags())
        try:
            await _outlives_a_refill(scene)
        except Fault:
            scene.is_over = True
            raise Inconclusive("it fails on a square map too") from None
        await scene.stop_server()
    try:
        await _outlives_a_refill(scene)
    except Fault as fault:
        fault.cause = "width and height are mixed up: a square map gives no such trouble"
        fault.habit = Habit.NEEDS_SQUARE_MAPS
        raise


@HANDSHAKE.check(setup=_OBLONG, needs_start=True)
async def map_size(scene: ServerScene) -> None:
    """The size in the welcome is that of the flags, the width first."""
    line, size = (await join(scene)).welcome[1], [scene.setup.width, scene.setup.height]
    if (told := read_numbers(line.text, 2)) != size:
        cause = "width and height are swapped" if told == size[::-1] else ""
        raise Fault("`{} {}`".format(*size), line, cause)


async def _fill_first_team(scene: ServerScene) -> list[AIClient]:
    return [await join(scene) for _ in range(scene.setup.clients)]


@HANDSHAKE.check(setup=_SMALL_TEAMS, needs_start=True)
async def slot_count(scene: ServerScene) -> None:
    """The first line of the welcome is the number of slots left, once the newcomer has one."""
    players = await _fill_first_team(scene)
    told, due = [each.free_slots for each in players], list(range(len(players)))[::-1]
    if told == [each + 1 for each in due]:
        # The subject's words allow both.
        scene.note(
            "It counts the newcomer's own slot as free, which the reference server does not; "
            "an AI that starts a teammate for each will start one too many."
        )
    elif told != due:
        cause = ""
        if len(set(told)) == 1:
            cause = "the number never changes"
        elif told == sorted(told):
            cause = "the number rises: it counts players, not free slots"
        expected = f"{due} for the {len(due)} clients of a team"
        raise Fault(expected, str(told), cause, at=players[-1].welcome[1])


async def _is_refused(scene: ServerScene, name: str, why: str) -> Line | None:
    """Return the `ko`, or None if the server hangs up without one."""
    player = await knock(scene, name)
    with on_fault(expected=f"`ko`, since {why}"):
        is_welcome = await player.read_welcome()
    if is_welcome:
        raise Fault(f"`ko`, since {why}", "a welcome", at=player.welcome[1])
    if len(player.welcome) > 1:
        scene.note(
            f"It sends {quoted(player.welcome[0].text)} before the `ko`, "
            "which trips AIs that then read the `ko` as the map's size."
        )
    return next((each for each in player.welcome if each.text == KO), None)


_NO_KO = "It hangs up without `ko`, so a client that waits for a line cannot tell why."


@HANDSHAKE.check()
async def unknown_team(scene: ServerScene) -> None:
    """An unknown team is refused with `ko`."""
    if not await _is_refused(scene, "nobody", "there is no such team"):
        scene.note(_NO_KO)


@HANDSHAKE.check(like="unknown-team")
async def whole_name(scene: ServerScene) -> None:
    """Only a team's whole name lets a client in, not its first letters."""
    team = max(scene.setup.teams, key=len)
    for name in (f"{team}x", team[:-1]):
        if name and name not in scene.setup.teams:
            why = f"there is no team {quoted(name.encode())}"
            await _is_refused(scene, name, why)


@HANDSHAKE.check(like="unknown-team", setup=_SMALL_TEAMS, lane="full", needs_start=True)
async def full_team(scene: ServerScene) -> None:
    """A team whose slots are all taken refuses the next client, and the other teams stay open."""
    await _fill_first_team(scene)
    if not await _is_refused(scene, scene.setup.teams[0], "the team is full"):
        scene.note(_NO_KO)
    with on_fault(where=" and only the other is full"):
        await join(scene, 1)


@HANDSHAKE.check("commands.moves")
async def slow_client(scene: ServerScene, player: AIClient) -> None:
    """A client that has not yet named its team holds up nobody else."""
    await scene.greeted("idler")
    with on_fault(if_silent="the server waits in a blocking read for the idler's name"):
        await player.do(Verb.LEFT)
        await join(scene)
