"""How an AI ends. These games are short and in real time, where a process's cost can be seen."""

from collections.abc import Callable

from zappy.checker.ai.game import UNITS_A_SECOND, StagedGame
from zappy.checker.ai.mishaps import REPORT_SECONDS
from zappy.checker.ai.scene import AIScene, first_command, why_not_staged
from zappy.checker.catalogue import Group
from zappy.checker.clients.program_log import fault_of_ending
from zappy.checker.clients.scene import EXIT_SECONDS
from zappy.checker.verdicts import Area, Fault, ProgramExit
from zappy.game import actions as act

END = Group("end", area=Area.STABILITY)

EXIT_RULE = f"it neither crashes nor spins, and all its processes end within {EXIT_SECONDS} s."

#: Nothing that is about to exit computes for so many seconds.
_SPIN_SECONDS = 3
_SPIN_SHARE = 0.5
#: So many more tries to join show that it means to go on trying.
_TRIES = 3


async def await_exit(
    scene: AIScene, game: StagedGame, when: str, since: float | None, tries: Callable[[], int]
) -> bool:
    """Raise `Fault` if the AI crashes, spins or lingers. Return whether it has exited.

    `since` is when it was given cause to exit; None for its start.
    One that keeps trying to join, as `tries` counts, waits for a slot and only gets a note.
    """
    processes, program, tried = game.processes, game.log.program, tries()
    waited = await scene.wait_for(
        processes, lambda: not processes.is_running, EXIT_SECONDS, _SPIN_SECONDS
    )
    expected = f"an exit {when}"
    if crash := program.crash_at_exit(since or 0):
        fault = fault_of_ending(expected, crash)
    elif waited:
        error, statuses = program.crash(since or 0), {each.status for each in program.exits}
        if error and statuses == {0}:
            scene.note(f"It exits with 0 {when}, and prints that it {error.what}.")
        return True
    elif tries() - tried >= _TRIES:
        scene.note(f"It does not exit {when}, but keeps trying to join.")
        return False
    elif waited.cpu_share > _SPIN_SHARE:
        got = f"it spins: it computed for {waited.cpu_seconds:.0f} s more, and did not exit"
        fault = fault_of_ending(expected, ProgramExit("spins", None, program.last_words()), got)
    else:
        got = f"it lingers: it still ran {waited.seconds:.0f} s later"
        fault = fault_of_ending(expected, ProgramExit("lingers", None, program.last_words()), got)
    # What it has had time to do cannot be put down to a busy computer.
    fault.is_proven = crash is None
    raise _with_lines(fault, game, since or game.now)


def _with_lines(fault: Fault, game: StagedGame, time: float) -> Fault:
    fault.transcript = (game.log.players or game.log.connections)[0].around(time, 4, 4)
    return fault


async def _play_briefly(game: StagedGame) -> bool:
    """Return whether a player is left to be ended."""
    await first_command(game)
    await game.wait(30)
    if not game.living:
        await game.wait(REPORT_SECONDS * UNITS_A_SECOND)
    return bool(game.living)


def _kill_players(game: StagedGame) -> None:
    game.take_slots_away()
    for log in game.log.connections:
        if log.is_alive and log.player:
            game.operate(act.Kill(log.player.id))


@END.check(lane="dead", units=1000, rule=f"Once its last player is told `dead`, {EXIT_RULE}")
async def dead(scene: AIScene) -> None:
    await _end(scene, _kill_players, "after `dead`")


@END.check(
    like="dead", lane="closes", units=1000, rule=f"If the server closes without a word, {EXIT_RULE}"
)
async def server_closes(scene: AIScene) -> None:
    try:
        await _end(scene, StagedGame.vanish, "after the server has closed")
    except Fault as fault:
        if fault.ending and fault.ending.what == "spins":
            fault.cause = "it reads on and on; a read of 0 bytes means that the server is gone"
        raise


async def _end(scene: AIScene, end: Callable[[StagedGame], None], when: str) -> None:
    async def in_real_time(game: StagedGame) -> None:
        if await _play_briefly(game):
            game.log.staged_at = since = game.now
            end(game)
            await await_exit(scene, game, when, since, lambda: len(game.log.connections))

    async def on_the_games_clock(game: StagedGame) -> None:
        if await _play_briefly(game):
            since = game.now
            end(game)
            await game.until(lambda: not game.processes.is_running, UNITS_A_SECOND)
            if (crash := game.log.program.crash(since)) and crash.signal:
                raise _with_lines(fault_of_ending(f"an exit {when}", crash), game, since)

    game = await scene.play(in_real_time, scene.plan()._replace(is_real_time=True))
    if not game.staged_at:
        raise why_not_staged(game)
    # Only there is the crash of a process seen that the AI has started and reaps itself.
    if not scene.run.program.needs_real_time_because:
        await scene.play(on_the_games_clock, scene.plan())
