"""The tour's scenes, one check for each, and maps that are not square."""

from collections.abc import Iterable
from functools import partial

from zappy.checker.catalogue import Group, Phase
from zappy.checker.gui.connection import ShowPlan
from zappy.checker.gui.scene import GUIScene
from zappy.checker.gui.show import Show, TourStep, steps_of
from zappy.checker.verdicts import Area, Fault, NotAsked
from zappy.tour.scenes import SCENES, TourScene

TOUR = Group("tour", area=Area.STABILITY)
MAPS = Group("maps", area=Area.STABILITY)

#: A picture that is the same after so many steps in a row does not follow the game.
_FROZEN_STEPS = 20


async def _present(scene: GUIScene, show: Show, steps: Iterable[TourStep]) -> None:
    began, failed_steps = scene.now, scene.run.failed_steps
    suspect = failed_steps.get(scene.check)
    previous = None
    for index, step in enumerate(steps):
        # A crash may come a frame after its line, and so in the next step.
        is_suspect = suspect is not None and suspect - 1 <= index <= suspect
        start = show.connection.queued_bytes
        try:
            await show.present(step.lines, is_line_by_line=is_suspect)
        except Fault as fault:
            failed_steps[scene.check] = index
            if culprit := step if show.connection.read_bytes() > start else previous:
                text = culprit.should_show or "All is removed from the map."
                fault.got += f". The step was: {text}"
            raise
        previous = step
        if step.should_show:
            scene.photograph(step.should_show)
    if error := show.processes.log.crash(began):
        scene.note(f"It {error.what}, and went on: {' '.join(error.output[-1:])}")


async def _play_scene(tour_scene: TourScene, scene: GUIScene) -> None:
    show = await scene.loaded()
    await _present(scene, show, steps_of(tour_scene, show.connection.stage))


@TOUR.check(lane="opening", units=200)
async def opening(scene: GUIScene) -> None:
    """It may join a game that is under way, with players and eggs in the greeting."""
    show = await scene.loaded(ShowPlan(is_under_way=True))
    scene.photograph(show.connection.caption)


for _each in SCENES:
    _rule = f"It runs and reads on through this scene: {_each.summary}."
    TOUR.check(name=_each.name, rule=_rule, units=200)(partial(_play_scene, _each))


@TOUR.check(phase=Phase.LAST, units=0)
async def picture(scene: GUIScene) -> None:
    """Its picture changes with the game. Whether it is right, only the screenshots can tell."""
    run = scene.run
    seen = [(each, n) for each in SCENES for n in run.fingerprints.get(f"tour.{each.name}", ())]
    if run.screens.blind_because or len(seen) < _FROZEN_STEPS:
        raise NotAsked(run.screens.blind_because or "too few steps were shown")
    last = seen[-1][1]
    changes = [index for index, (_, number) in enumerate(seen) if number != last]
    if not changes and last is None:
        scene.note("It drew nothing on its screen, so there are no screenshots.")
    elif not changes:
        scene.note("Its picture never changed. It may wait at a menu, or show no part of the map.")
    elif len(seen) - changes[-1] > _FROZEN_STEPS:
        name = seen[changes[-1] + 1][0].name
        scene.note(f"Its picture has stood still since the scene {name}, though it read on.")


async def _show_map(scene: GUIScene, width: int, height: int) -> None:
    show = await scene.loaded(ShowPlan(size=(width, height)))
    chosen = (each for each in SCENES if each.name in ("edges", "resources"))
    stage = show.connection.stage
    await _present(scene, show, (step for each in chosen for step in steps_of(each, stage)))


_ON_A_SQUARE = "tour.edges tour.resources"


@MAPS.check(_ON_A_SQUARE, lane="wide", units=500)
async def wide(scene: GUIScene) -> None:
    """A map may be wider than it is high."""
    await _show_map(scene, 24, 10)


@MAPS.check(_ON_A_SQUARE, like="wide", lane="tall", units=500)
async def tall(scene: GUIScene) -> None:
    """A map may be higher than it is wide."""
    await _show_map(scene, 12, 24)
