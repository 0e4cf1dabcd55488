"""Finds out, after each check, whether its server has crashed or hangs."""

from zappy.checker.server.stage.connection import ClientConnection
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.target import Usage
from zappy.checker.verdicts import Fault, ProgramExit
from zappy.game.commands import Verb
from zappy.programs.supervision.last_words import SIGNAL_CAUSES

_QUICK_SECONDS, _HANG_SECONDS, _LONGEST_SECONDS = 1, 4, 15
_BUSY_SHARE = 0.2


def crash_of(scene: ServerScene) -> Fault | None:
    """Return the fault of a server that has ended without a right to."""
    ending = scene.server.ending if scene.server else None
    if ending is None or scene.is_over:
        return None
    cause = SIGNAL_CAUSES.get(ending.signal, "")
    return _stopped(Fault("the server to keep running", f"it {ending.what}", cause), ending)


def _stopped(fault: Fault, ending: ProgramExit) -> Fault:
    fault.ending = ending
    return fault


async def find_stop(scene: ServerScene, is_suspect: bool) -> Fault | None:
    """Return the fault of a server that has crashed, or greets nobody any more.

    It `is_suspect` if the check has gone wrong, and then gets more time to end.
    """
    if scene.server is None or scene.is_over:
        return None
    is_gone = any(each.was_closed_by_server for each in scene.connections) and is_suspect
    hang = None
    if scene.server.ending is None and scene.has_greeted:
        newcomer = await scene.call_in()
        if newcomer is None or not await _reacts(newcomer, scene.now + _QUICK_SECONDS):
            # What is sent from here on has not caused the hang.
            scene.transcript.is_paused = True
            hang = await _find_hang(scene)
            scene.transcript.is_paused = False
        is_gone |= newcomer is None or newcomer.is_closed
    if is_gone or (is_suspect and not scene.has_greeted):
        # A crash closes the connections a moment before anybody can tell how it ended.
        await scene.ending(0.5 + scene.delay_since(scene.now - 5))
    return crash_of(scene) or hang


async def _reacts(newcomer: ClientConnection, deadline: float) -> bool:
    """Return whether it is greeted or hung up on. A server that does that is alive, if full."""
    return await newcomer.has_line(deadline) or newcomer.is_closed


async def _find_hang(scene: ServerScene) -> Fault | None:
    server, began = scene.server, scene.now
    assert server is not None
    before = server.usage()
    has_players = bool(scene.monitor.players())
    serves_players = await _serves_players(scene)
    # A server that only waits for one of the check's clients recovers once they have left.
    scene.hang_up()
    newcomer = None
    while scene.now - began - scene.delay_since(began) < _HANG_SECONDS or _lacks_core(scene, began):
        newcomer = await scene.call_in()
        scene.run.may_have_hung |= (is_endless := scene.now > began + _LONGEST_SECONDS)
        if is_endless or server.ending is not None:
            return None
        if newcomer is None:
            await scene.pause(0.1)
        elif await _reacts(newcomer, scene.now + 0.5):
            return None
    waited = f"{scene.now - began + _QUICK_SECONDS:.0f} s"
    cause = _cause_of_hang(scene, before, began)
    # With no player left to ask, only what the process does shows that all of it hangs.
    if newcomer and not serves_players and (has_players or cause):
        got = f"the whole server hangs: no client got an answer in {waited}, not even a new one"
        what = "hangs"
    else:
        got = f"it {'greeted' if newcomer else 'accepted'} no new client in {waited}"
        got += ", though it still answered its players" * serves_players
        what, cause = "greets nobody", ""
    fault = Fault("the server to keep answering", got, cause)
    return _stopped(fault, ProgramExit(what, None, server.last_words()))


def _cause_of_hang(scene: ServerScene, before: Usage | None, began: float) -> str:
    after = scene.server.usage() if scene.server else None
    # A server that never sleeps looks the same whether it hangs or not.
    if not (before and after) or scene.run.idle_share >= _BUSY_SHARE:
        return ""
    used = after.cpu_seconds - before.cpu_seconds
    if used > (scene.now - began - scene.stall_since(began)) / 2:
        return "an endless loop: it uses a core all the while"
    return "it sleeps in a call that never returns" * (after.sleeps == before.sleeps and not used)


async def _serves_players(scene: ServerScene) -> bool:
    """Return whether any player who is still there gets a line after asking for one."""
    players = scene.monitor.players()
    counts = [each.received_bytes for each in players]
    for player in players:
        player.send(scene.dialect.verbs[Verb.INVENTORY])
    await scene.pause(_QUICK_SECONDS * bool(players))
    return counts != [each.received_bytes for each in players]


def _lacks_core(scene: ServerScene, since: float) -> bool:
    """Return whether the server has had less than a second of time to itself."""
    return scene.now - since - scene.stall_since(since) < 1
