"""Finds out, after each check, whether its server has crashed or hangs."""

import signal

from zappy.checker.stage.scene import CheckScene
from zappy.checker.verdicts import Fault, ServerExit

_QUICK_SECONDS, _HANG_SECONDS, _LONGEST_SECONDS = 1, 4, 15
_CRASH_CAUSES: dict[int | None, str] = {
    signal.SIGPIPE: "it wrote to a client that had left; ignore SIGPIPE, or send with MSG_NOSIGNAL",
    signal.SIGSEGV: "a bad pointer or index; valgrind in the server's command will show where",
    signal.SIGABRT: "a failed assertion, a double free or an overrun buffer; see its output",
    signal.SIGFPE: "a division or a modulo by zero",
}


def crash_of(scene: CheckScene) -> Fault | None:
    """Return the fault of a server that has ended without a right to."""
    ending = scene.server.ending if scene.server else None
    if ending is None or scene.is_over:
        return None
    cause = _CRASH_CAUSES.get(ending.signal, "")
    return _stopped(Fault("the server to keep running", f"it {ending.what}", cause), ending)


def _stopped(fault: Fault, ending: ServerExit) -> Fault:
    fault.ending = ending
    return fault


async def find_stop(scene: CheckScene, is_suspect: bool) -> Fault | None:
    """Return the fault of a server that has crashed, or greets nobody any more.

    It `is_suspect` if the check has gone wrong, and then gets more time to end.
    """
    if scene.server is None or scene.is_over:
        return None
    is_gone = any(each.was_closed_by_server for each in scene.connections) and is_suspect
    hang = None
    if scene.server.ending is None and scene.has_greeted:
        newcomer = await scene.call_in()
        if newcomer and not await newcomer.has_line(scene.now + _QUICK_SECONDS):
            hang = await _find_hang(scene)
        is_gone |= newcomer is None or newcomer.is_closed
    if is_gone or (is_suspect and not scene.has_greeted):
        # A crash closes the connections a moment before anybody can tell how it ended.
        await scene.ending(0.5 + scene.delay_since(scene.now - 5))
    return crash_of(scene) or hang


async def _find_hang(scene: CheckScene) -> Fault | None:
    server, began = scene.server, scene.now
    assert server is not None
    before = server.usage()
    # A server that only waits for one of the check's clients recovers once they have left.
    scene.hang_up()
    while scene.now - began - scene.delay_since(began) < _HANG_SECONDS or _lacks_core(scene, began):
        newcomer = await scene.call_in()
        if newcomer is None or scene.now > began + _LONGEST_SECONDS:
            return None
        if await newcomer.has_line(scene.now + 0.5) or newcomer.is_closed:
            return None
    cause, after = "", server.usage()
    if before and after:
        used = after.cpu_seconds - before.cpu_seconds
        if used > (scene.now - began - scene.stall_since(began)) / 2:
            cause = "an endless loop: it uses a core all the while"
        elif after.sleeps == before.sleeps and not used:
            cause = "it sleeps in a call that never returns"
    ending = ServerExit("hangs", None, server.last_words())
    got = f"the whole server hangs: it greeted no new client in {scene.now - began + 1:.0f} s"
    return _stopped(Fault("the server to keep answering", got, cause), ending)


def _lacks_core(scene: CheckScene, since: float) -> bool:
    """Return whether the server has had less than a second of time to itself."""
    return scene.now - since - scene.stall_since(since) < 1
