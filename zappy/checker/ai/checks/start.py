"""The handshake: joining a team, and being refused."""

from itertools import takewhile

from zappy.base.errors import EXIT_FAILURE
from zappy.checker.ai.checks.ending import EXIT_RULE, await_exit
from zappy.checker.ai.connection import Handshake
from zappy.checker.ai.game import GameLog, StagedGame
from zappy.checker.ai.program import TEAM
from zappy.checker.ai.scene import AIScene, first_command
from zappy.checker.catalogue import Group, Phase
from zappy.checker.clients.program_log import fault_of_ending
from zappy.checker.clients.scene import START_SECONDS, raise_if_lacking
from zappy.checker.verdicts import Area, Fault, Inconclusive, quoted
from zappy.game.rules.elevation import WINNERS_NEEDED
from zappy.wire.ai_commands import CommandReader
from zappy.wire.dialects import DIALECTS, FRENCH, Dialect

START = Group("start", area=Area.PROTOCOL)


async def begin_to_play(game: StagedGame) -> None:
    if await first_command(game):
        await game.wait(30)
    else:
        # Its exit may be reported a moment after its sockets have closed.
        await game.until(lambda: game.log.program.exits, 50)


def no_play(game: GameLog, where: str = "") -> Fault:
    """Return the fault of an AI that has sent no command, with how far it got."""
    expected, program = f"a player that sends commands{where}", game.program
    log = next((each for each in game.connections if each.player), None)
    log = log or next(iter(game.connections), None)
    if log is None:
        got = "it did not connect" + f" in {START_SECONDS} s" * (not program.exits)
    elif log.player is not None:
        got = "it joined its team, and sent no command"
    elif names := log.lines_sent():
        got = f"it asked for the team {quoted(names[0])}, and not for `{TEAM}`, which follows -n"
    else:
        got = "it connected, and sent no team's name with a newline after it"
    ending = program.crash() or (program.exits[-1].as_ending() if program.exits else None)
    fault = (
        fault_of_ending(expected, ending, f"{got}; it {ending.what}")
        if ending
        else Fault(expected, got)
    )
    fault.transcript = log.around(game.ended_at, 8) if log else ()
    return fault


def _spoken_dialect(game: GameLog, assumed: Dialect) -> Dialect:
    """Return the dialect in which most of the AI's lines are commands."""
    lines = [line for log in game.players for line in log.lines_sent()[1:]]

    def known(dialect: Dialect) -> tuple[int, bool]:
        # The old grammar takes any case, and should not make English words out to be French.
        read, words = CommandReader(dialect).read, tuple(dialect.verbs.values())
        count = sum(read(each).flaw is None and each.startswith(words) for each in lines)
        return count, dialect is assumed

    best = max(DIALECTS.values(), key=known)
    return best if known(best)[0] > max(2 * known(assumed)[0], len(lines) / 2) else assumed


@START.check(phase=Phase.GATE)
async def joins(scene: AIScene) -> None:
    """It connects, answers the greeting with its team's name, and begins to play."""
    run = scene.run
    first = game = await scene.play(begin_to_play, scene.plan())
    while not game.connections and run.program.try_next_folder():
        game = await scene.play(begin_to_play, scene.plan())
    is_game_given = any(run.choice)
    # The other checks go on with whichever of these makes it play.
    ways = [(run.game, Handshake.APART, run.slots), (run.game, Handshake.USUAL, WINNERS_NEEDED)]
    ways += [(run.choice.speaking(FRENCH), Handshake.USUAL, run.slots)] * (not is_game_given)
    for variant, handshake, slots in ways:
        if game.players or not game.connections:
            break
        plan = scene.plan()._replace(variant=variant, handshake=handshake, slots=slots)
        if (game := await scene.play(begin_to_play, plan)).players:
            run.game, run.handshake, run.slots = variant, handshake, slots
    if not game.players:
        raise_if_lacking(first.program)
        raise no_play(game if game.connections and not first.connections else first)
    joined = (each for each in game.connections if each.player)
    first_ones = takewhile(lambda each: not each.has_played, joined)
    run.spent_slots = sum(each.left_at is not None for each in first_ones)
    if not is_game_given:
        run.game = run.choice.speaking(_spoken_dialect(game, run.game.dialect))


@START.check(lane="zero")
async def zero_slots(scene: AIScene) -> None:
    """The last player that fits is told of 0 free slots, and plays like any other."""
    game = await scene.play(begin_to_play, scene.plan()._replace(slots=1 + scene.run.spent_slots))
    if game.players:
        return
    fault = no_play(game, " after a slot count of 0")
    if not any(each.player for each in game.connections):
        raise Inconclusive(fault.got)
    if scene.run.slots == WINNERS_NEEDED:
        scene.note("It does not play in a team that has only a few slots.")
        return
    fault.cause = fault.cause or "it takes 0 for a refusal; the count leaves out the player itself"
    raise fault


@START.check(lane="refused", units=1000, rule=f"If its team is refused with `ko`, {EXIT_RULE}")
async def refused(scene: AIScene) -> None:
    async def script(game: StagedGame) -> None:
        log = game.log.connections[0]
        if not await scene.wait_for(game.processes, log.lines_sent, START_SECONDS):
            raise Inconclusive("it sent no team's name")

        def tries() -> int:
            names = (line for each in game.log.connections for line in each.lines_sent())
            return sum(name.strip() == TEAM.encode() for name in names)

        if not await await_exit(scene, game, "after `ko`", None, tries):
            return
        statuses = {each.status for each in game.log.program.exits} - {EXIT_FAILURE}
        if statuses and not scene.run.game.is_classic:
            scene.note(f"It exits with status {min(statuses)} after `ko`, and not with 84.")

    plan = scene.plan()._replace(is_real_time=True)
    await scene.play(script, plan, StagedGame.take_slots_away)
