"""Makes sure that there is a server to check, so that a missing one gives a single error."""

import shlex
from dataclasses import replace

from zappy.base.errors import UserError
from zappy.checker.program import START_SECONDS, ServerProgram
from zappy.checker.stage.scene import CheckScene, Run
from zappy.checker.stage.watcher import watch
from zappy.checker.target import RunningServer, Setup, Variant
from zappy.checker.verdicts import Fault, Inconclusive
from zappy.game.units import MAX_FREQUENCY
from zappy.net.reactor import IReactor


async def try_program(reactor: IReactor, program: ServerProgram, game: Variant) -> bool:
    """Return whether the program uses a core even when idle. Raises `UserError` if it won't run."""
    scene = CheckScene(Run(reactor, program, game), Setup())
    try:
        await scene.connect()
        return await _never_sleeps(scene)
    except Fault:
        ending = await scene.ending(0)
        command = shlex.join(program.command_for({"port": ["PORT"], **Setup().flags()}))
        if ending is None:
            raise UserError(
                f"`{command}` did not listen on 127.0.0.1:PORT within {START_SECONDS} s"
            ) from None
        said = f", and said: {' / '.join(ending.output)}" if ending.output else ""
        hint = ""
        if program.has_school_flags and not game.is_classic and " -t " in said:
            hint = "; for a server that takes -t, give --rules classic"
        raise UserError(f"`{command}` {ending.what} before it listened{said}{hint}") from None
    finally:
        await scene.stop_server()
        scene.run.load.stop()


async def _never_sleeps(scene: CheckScene) -> bool:
    for _ in range(10):
        await scene.pause(0.03)
        if not (scene.server and (usage := scene.server.usage()) and usage.is_running):
            return False
    return True


async def find_running(
    reactor: IReactor, host: str, port: int, teams: tuple[str, ...], freq: int | None, game: Variant
) -> RunningServer:
    """Return the server at that address, asking it for its frequency. Raises `UserError`."""
    setup = Setup(teams=teams, freq=freq or Setup().freq)
    server = RunningServer(reactor, host, port, setup)
    scene = CheckScene(Run(reactor, server, game), setup)
    scene.give_up_at = float("inf")
    try:
        await scene.connect()
        if freq is None:
            watcher = await watch(scene)
            await watcher.request("sgt")
            told = (await watcher.expect("sgt")).numbers[0]
            if not 0 < told <= MAX_FREQUENCY:
                raise Inconclusive
            server.fixed_setup = replace(setup, freq=told)
    except (Fault, Inconclusive):
        if server.ending:
            raise UserError(f"cannot connect to {host}:{port}; is the server up?") from None
        raise UserError(
            "the server does not tell a GUI its frequency; give it with -f, and check --rules"
        ) from None
    finally:
        await scene.stop_server()
        scene.run.load.stop()
    return server
