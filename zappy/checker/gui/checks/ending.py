"""The loss of the server. A GUI may exit then, or stay open."""

from zappy.checker.catalogue import Group
from zappy.checker.gui.connection import ShowPlan
from zappy.checker.gui.scene import GUIScene
from zappy.checker.gui.show import Show, steps_of
from zappy.checker.verdicts import Area, Direction, Exchange, ProgramExit
from zappy.tour.scenes import SCENES

END = Group("end", area=Area.STABILITY)

_WATCH_SECONDS = 2
#: A GUI that goes from so little of a core to so much has begun to spin.
_CALM_SHARE, _SPIN_SHARE = 0.4, 0.85


async def _lose_server(scene: GUIScene, show: Show) -> None:
    processes, log = show.processes, show.processes.log

    def has_exited() -> bool:
        return not processes.is_running

    before = await scene.wait_for(processes, has_exited, _WATCH_SECONDS / 2)
    await show.raise_if_down()
    since = scene.now
    show.hang_up()
    after = await scene.wait_for(processes, has_exited, _WATCH_SECONDS)
    if crash := log.crash(since):
        fault = scene.keep_crash(show.fault(crash))
    elif not after and before.cpu_share < _CALM_SHARE and after.cpu_share > _SPIN_SHARE:
        got = f"it spins: it used {before.cpu_share:.0%} of a core before, and a whole one since"
        fault = show.fault(ProgramExit("spins", None, log.last_words()), got)
        fault.cause = "it reads again and again; a read of 0 bytes means that the server is gone"
    else:
        if not after:
            scene.photograph("The server is gone. The GUI should tell its user so.")
        return
    fault.expected, fault.last_input = "an exit, or a GUI that stays open in peace", None
    closing = Exchange(since, "GUI", Direction.EVENT, "(the server closes the connection)")
    fault.transcript = (*fault.transcript[-3:], closing)
    raise fault


@END.check("tour.opening", lane="closes", units=400)
async def server_closes(scene: GUIScene) -> None:
    """If the server closes in the middle of a game, it neither crashes nor spins."""
    await _lose_server(scene, await scene.loaded(ShowPlan(is_under_way=True)))


@END.check("tour.victory", like="server-closes", lane="victory", units=400)
async def after_victory(scene: GUIScene) -> None:
    """If the server closes after `seg`, it neither crashes nor spins."""
    show = await scene.loaded()
    for step in steps_of(SCENES[-1], show.connection.stage):
        await show.present(step.lines)
    await _lose_server(scene, show)
