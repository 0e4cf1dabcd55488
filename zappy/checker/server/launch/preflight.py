"""Makes sure that there is a server to check, and finds out how to start it and talk to it.

So a server that cannot be used gives one error, with the true reason.
"""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from zappy.base.errors import UserError
from zappy.checker.server.launch.process import START_SECONDS, Process
from zappy.checker.server.launch.program import ServerProgram
from zappy.checker.server.launch.recognition import recognise
from zappy.checker.server.stage.run import ServerRun
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.stage.watcher import watch
from zappy.checker.server.target import RunningServer, Setup
from zappy.checker.variant import Choice, Variant
from zappy.checker.verdicts import CannotStart, Fault, Inconclusive
from zappy.game.units import MAX_FREQUENCY
from zappy.net.reactor import IReactor

_FEWER_CLIENTS = (10, 8, 6, 4, 2)
_OTHER_FLAG = {"-f": "-t", "-t": "-f"}


class _Refusal(CannotStart):
    """The program exited in good order, and may start with other flags."""

    #: If so, it may as well have crashed at its first client.
    has_listened = False


async def try_program(reactor: IReactor, program: ServerProgram, choice: Choice) -> ServerRun:
    """Start the program, with other flags if it refuses the usual ones. Raises `UserError`."""
    usual, refusals = program.game, []
    run = ServerRun(reactor, program, usual)
    try:
        for run.game, run.most_clients in _ways_to_start(program):
            program.game = run.game
            try:
                await _get_to_know(run, program, choice)
                return run
            except _Refusal as refusal:
                refusals.append(refusal)
        if not refusals[0].has_listened:
            raise refusals[0]
        program.game, run.game, run.most_clients = usual, usual, None
        return run
    except UserError:
        run.load.stop()
        raise


def _ways_to_start(program: ServerProgram) -> Iterator[tuple[Variant, int | None]]:
    games = [usual := program.game]
    if program.has_school_flags:
        games.append(usual._replace(odd_frequency_flag=_OTHER_FLAG[usual.frequency_flag]))
    for clients in (None, *_FEWER_CLIENTS):
        for game in games:
            yield game, clients


async def _get_to_know(run: ServerRun, program: ServerProgram, choice: Choice) -> None:
    scene = ServerScene(run, Setup())
    scene.begin("", float("inf"))
    try:
        await scene.start_server(scene.setup.flags())
        process = scene.server
        assert isinstance(process, Process)
        is_listening = await scene.dial(client := scene.new_connection("client"))
        # Some servers listen first, and read their flags or fork afterwards.
        if not (is_listening and await client.has_line(scene.deadline())):
            await scene.ending(0.5 * is_listening)
        else:
            run.idle_share = await _idle_share(scene, process)
        ending = process.ending
        is_refusal = bool(ending and (ending.status or 0) > 0 and not client.received_bytes)
        has_forked = bool(ending and ending.status == 0 and process.has_left_processes())
        if not is_listening or is_refusal or has_forked:
            command = shlex.join(program.command_for({"port": ["PORT"], **scene.setup.flags()}))
            why = await _why_no_start(scene, process)
            if not is_refusal:
                raise CannotStart(f"`{command}` {why}")
            refusal = _Refusal(f"`{command}` {why}")
            refusal.has_listened = is_listening
            raise refusal
        game = await recognise(scene, client, choice)
        flag = run.game.frequency_flag
        program.game = run.game = game
        await scene.stop_server()
        # A server may pass over a flag that it does not know, so its subject's comes first.
        if game.frequency_flag != flag and not await _greets(scene):
            program.game = run.game = game._replace(odd_frequency_flag=flag)
    finally:
        await scene.stop_server()


async def _greets(scene: ServerScene) -> bool:
    try:
        return await (await scene.connect()).has_line(scene.deadline())
    except Fault:
        return False


async def _why_no_start(scene: ServerScene, process: Process) -> str:
    lines = [each.strip() for each in process.last_words() if each.strip()]
    said = f", and said: {' / '.join(lines)}" if lines else ""
    if ending := process.ending:
        if ending.status == 0 and process.has_left_processes():
            return "went into the background; it must stay in the foreground to be watched"
        return f"{ending.what} before it greeted a client{said}"
    if addresses := process.listens_on():
        hosts = [host for host, port in addresses if port == process.port]
        if hosts and all(":" in host for host in hosts):
            return f"listens on IPv6 alone ({hosts[0]}); clients also come from 127.0.0.1"
        where = hosts[0] if hosts else f"port {addresses[0][1]}"
        return f"listens on {where}, and not on 127.0.0.1:PORT{said}"
    process.press_enter()
    await scene.pause(1)
    if process.ending is None and not process.has_unread_input():
        return f"waits for a line on its standard input before it listens{said}"
    return f"did not listen on 127.0.0.1:PORT within {START_SECONDS} s{said}"


async def _idle_share(scene: ServerScene, process: Process) -> float:
    await scene.pause(0.1)
    before, began = process.usage(), scene.now
    await scene.pause(0.6)
    if not (before and (after := process.usage())):
        return 0
    wanted = after.cpu_seconds - before.cpu_seconds
    if after.sleeps == before.sleeps and after.is_running:
        wanted += scene.stall_since(began)
    return wanted / (scene.now - began)


async def find_running(
    reactor: IReactor,
    host: str,
    port: int,
    teams: tuple[str, ...],
    freq: int | None,
    choice: Choice,
) -> ServerRun:
    """Reach the server at that address, and ask it for its frequency. Raises `UserError`."""
    setup = Setup(teams=teams, freq=freq or Setup().freq)
    server = RunningServer(reactor, host, port, setup)
    run = ServerRun(reactor, server, choice.assumed)
    scene = ServerScene(run, setup)
    scene.begin("", float("inf"))
    try:
        run.game = await recognise(scene, await scene.connect(), choice)
        # Its subject may have no GUI, and the server may still answer one.
        scene.dialect = replace(run.game.dialect, has_gui=True)
        if freq is None:
            watcher = await watch(scene)
            await watcher.request("sgt")
            told = (await watcher.expect("sgt")).numbers[0]
            if not 0 < told <= MAX_FREQUENCY:
                raise Inconclusive
            server.fixed_setup = replace(setup, freq=told)
    except (Fault, Inconclusive):
        run.load.stop()
        if server.ending:
            raise UserError(f"cannot connect to {host}:{port}; is the server up?") from None
        raise UserError("the server does not tell a GUI its frequency; give it with -f") from None
    finally:
        await scene.stop_server()
    return run
