"""The same tour, as a network may deliver it: cut up, in bunches, too soon and too fast."""

from collections.abc import Awaitable, Callable, Iterator
from functools import wraps
from itertools import islice, pairwise
from statistics import median

from PIL.Image import Image

from zappy.checker.catalogue import Body, Group, Phase
from zappy.checker.gui.connection import ShowPlan
from zappy.checker.gui.scene import GUIScene
from zappy.checker.gui.screen import as_webp, differing_pixels
from zappy.checker.gui.show import Show, steps_of
from zappy.checker.verdicts import Area, Blocked, Fault, Screenshot
from zappy.tour.delivery import true_lines
from zappy.tour.scenes import SCENES, TourScene, set_opening

# Late, so that they can leave out the scenes that fail in any case.
STREAM = Group("stream", needs="tour.players", area=Area.PROTOCOL, phase=Phase.LATE)

#: About what two full teams and the map's refills bring at the school's usual frequency.
FLOOD_LINES_A_SECOND = 2000

_FLOOD_SECONDS, _POUR_SECONDS, _MOST_LAG_SECONDS = 3, 0.02, 2
_USUAL_FRAMES_A_SECOND = 60
_IDLE_SHARE = 0.15
#: A counter that differs takes fewer pixels than a player or a stone that is missing.
_LEAST_DIFFERENCE = 400
_LOADING_SECONDS = 3


def _sound_scenes(scene: GUIScene) -> list[TourScene]:
    """Return those that have not failed, less the last, after which a game cannot go on."""
    return [each for each in SCENES[:-1] if not scene.has_failed(f"tour.{each.name}")]


def _blames_the_delivery(check: Callable[[GUIScene], Awaitable[None]]) -> Body:
    """A crash says nothing of how the lines came, if the same lines crash it by chance anyway."""

    @wraps(check)
    async def play(scene: GUIScene) -> None:
        try:
            await check(scene)
        except Fault as fault:
            sound = {f"tour.{each.name}" for each in _sound_scenes(scene)}
            if fault.has_crashed and any(checks[-1] in sound for checks, _ in scene.run.crashes):
                raise Blocked("it crashes on plain lines too", "always.no-crash") from None
            raise

    return play


async def _run_through(
    scene: GUIScene, plan: ShowPlan, is_joined: bool
) -> tuple[str, Image | None]:
    """Play the tour with no pause. Return what should be seen then, and what is, if still."""
    await scene.close()
    show = await scene.loaded(plan)
    connection, stage = show.connection, show.connection.stage
    for tour_scene in _sound_scenes(scene):
        steps: Iterator[bytes] = (step.lines for step in steps_of(tour_scene, stage))
        for lines in [b"".join(steps)] if is_joined else steps:
            connection.show(lines)
            await show.await_reading()
    caption = set_opening(stage)
    await show.present(stage.take_lines())
    return caption, await show.still_picture()


async def _same_as_plain(scene: GUIScene, plan: ShowPlan, how: str) -> None:
    caption, picture = await _run_through(scene, plan, is_joined=True)
    scene.photograph(caption)
    if picture is None:
        return
    plain: list[Image] = []
    # A second plain run tells whether the GUI draws the same each time at all.
    for number in range(2):
        key = (_run_through, scene.attempt, number)
        _, usual = await scene.run.shared(key, lambda: _run_through(scene, ShowPlan(), False))
        if usual is None or differing_pixels(usual, picture) < _LEAST_DIFFERENCE:
            return
        plain.append(usual)
    if not differing_pixels(*plain):
        if scene.run.keeps_screenshots:
            beside = Screenshot(
                "It showed this when the same lines came plainly.", as_webp(plain[0])
            )
            scene.run.screenshots[scene.check].append(beside)
        got = f"one that differs in {differing_pixels(plain[0], picture):,} pixels"
        raise Fault(f"the picture that the same lines give when they are not {how}", got)


@STREAM.check(after="tour.*", lane="split", units=1000)
@_blames_the_delivery
async def split(scene: GUIScene) -> None:
    """A line may come in two reads."""
    await _same_as_plain(scene, ShowPlan(is_split=True), "cut in two")


@STREAM.check(after="tour.*", lane="joined", units=500)
@_blames_the_delivery
async def joined(scene: GUIScene) -> None:
    """Hundreds of lines may come in one read."""
    await _same_as_plain(scene, ShowPlan(), "sent in bunches")


@STREAM.check("tour.opening", like="joined", after="tour.*", lane="loading", units=500)
@_blames_the_delivery
async def while_loading(scene: GUIScene) -> None:
    """The game does not wait: events come from the moment of `GRAPHIC`, while it may still load."""
    show = await scene.watching(ShowPlan(is_under_way=True))
    connection, stage, began = show.connection, show.connection.stage, scene.now
    stage.clear()
    connection.show(stage.take_lines())
    while scene.now - began < _LOADING_SECONDS:
        for tour_scene in _sound_scenes(scene):
            for step in steps_of(tour_scene, stage):
                connection.show(step.lines)
                await scene.pause(_POUR_SECONDS)
                await show.raise_if_down()
    await show.load()


async def _pour(scene: GUIScene, show: Show) -> list[int]:
    """Send lines that change nothing. Return how far the GUI had read at each look."""
    connection = show.connection
    lines, began, poured, positions = true_lines(connection.stage), scene.now, 0, []
    while (seconds := scene.now - began) < _FLOOD_SECONDS:
        due = int(seconds * FLOOD_LINES_A_SECOND)
        connection.show(b"".join(islice(lines, due - poured)))
        poured = due
        await scene.pause(_POUR_SECONDS)
        await show.raise_if_down()
        positions.append(connection.read_bytes())
    return positions


@STREAM.check(after="tour.* maps.* end.* flags.*", lane="flood", units=400, needs_quiet=True)
@_blames_the_delivery
async def flood(scene: GUIScene) -> None:
    """It keeps up with 2,000 lines a second, as in a busy game."""
    show = await scene.loaded()
    connection, processes = show.connection, show.processes
    set_opening(connection.stage)
    await show.present(connection.stage.take_lines())
    start, began, (cpu_before, _) = connection.sent_bytes, scene.now, processes.processor_use()
    positions = await _pour(scene, show)
    mark, seconds = connection.sent_bytes, scene.now - began
    cpu_share = (processes.processor_use()[0] - cpu_before) / seconds
    if await scene.wait_for(processes, lambda: connection.read_bytes() >= mark, _MOST_LAG_SECONDS):
        await show.hold()
        return
    await show.raise_if_down()
    gulps = [later - earlier for earlier, later in pairwise([start, *positions]) if later > earlier]
    if connection.read_bytes() == positions[len(positions) // 2]:
        await show.await_reading()
    needed = (mark - start) / seconds
    rate = f"{(positions[-1] - start) / seconds:,.0f} of {needed:,.0f} bytes a second"
    gulp = median(gulps or [0])
    # Without a graphics card frames are slow, and what it reads in each tells more.
    if cpu_share > _IDLE_SHARE and gulp * _USUAL_FRAMES_A_SECOND >= needed:
        scene.note(
            f"It read only {rate}, but {gulp:,.0f} at a time, which would do at "
            f"{_USUAL_FRAMES_A_SECOND} frames a second. This computer's drawing may be the cause."
        )
        return
    fault = Fault(
        "a GUI that reads as fast as the lines come", f"it read {rate}, about {gulp:,.0f} at a time"
    )
    fault.advice = "In each frame, read until nothing waits, and handle every whole line."
    raise fault
