"""Plays the scenes in real time, for one GUI."""

from collections.abc import Callable
from typing import Protocol

from twisted.internet.interfaces import IReactorTime

from zappy.net.timer import Timer
from zappy.tour.scenes import SCENES, Cues, set_opening
from zappy.tour.stage import TourStage

_MOST_WAKES_A_SECOND = 100


class Audience(Protocol):
    """Takes the lines for the GUI, and the words for the person who watches it."""

    def show(self, lines: bytes) -> None: ...
    def when_sent(self, then: Callable[[], None]) -> None: ...
    def scene_began(self, index: int) -> None: ...
    def step_ended(self, caption: str) -> None: ...


class Performance:
    """A step runs in game time up to its caption. The game then stands still, for `hold` seconds
    or, while paused, until `step` is called. So a pause never leaves a step half played."""

    def __init__(
        self, stage: TourStage, audience: Audience, clock: IReactorTime, hold: float, paused: bool
    ) -> None:
        self.stage = stage
        #: The index of the scene that is playing; None during the greeting.
        self.scene: int | None = None
        self.paused = paused
        self._audience = audience
        self._hold = hold
        self._next_scene = 0
        self._cues: Cues = iter(())
        self._in_step = False
        self._steps_asked = 0
        #: Counts the interruptions, so that a step that was cut short gets no caption.
        self._take = 0
        self._timer = Timer(clock)

    @property
    def over(self) -> bool:
        return self.stage.view.winner is not None

    def start(self, first_scene: int) -> None:
        """Greet the GUI with a game that is under way, and go on to the scene."""
        self._next_scene, self._in_step = first_scene, True
        caption = set_opening(self.stage)
        self.stage.take_lines()
        self._audience.show(b"".join(self.stage.spelling.greeting(self.stage.view)))
        self._end_step(caption)

    def pause(self) -> None:
        self.paused, self._steps_asked = True, 0
        if not self._in_step:
            self.stop()

    def play(self) -> None:
        self.paused, self._steps_asked = False, 0
        if not self._in_step:
            self._begin_step()

    def step(self) -> None:
        """Play one more step, and then pause."""
        if not self._in_step:
            self.paused = True
            self._begin_step()
        elif self.paused:
            self._steps_asked += 1
        else:
            self.pause()

    def jump(self, scene: int) -> None:
        """Leave the present scene at once, and play the first step of this one."""
        self._next_scene, self._cues, self._steps_asked = scene, iter(()), 0
        self._begin_step()

    def stop(self) -> None:
        self._take += 1
        self._timer.cancel()

    def _begin_step(self) -> None:
        if not self.over:
            self.stop()
            self._in_step = True
            self._follow_cues()

    def _follow_cues(self) -> None:
        while True:
            cue = next(self._cues, None)
            self._audience.show(self.stage.take_lines())
            match cue:
                case None:
                    self._change_scene()
                case bytes(lines):
                    self._audience.show(lines)
                case int(units):
                    return self._let_pass(units)
                case str(caption):
                    return self._end_step(caption)

    def _change_scene(self) -> None:
        self.scene = self._next_scene
        self._next_scene += 1
        self.stage.clear()
        self._audience.show(self.stage.take_lines())
        self._audience.scene_began(self.scene)
        self._cues = SCENES[self.scene].play(self.stage)

    def _let_pass(self, units: int) -> None:
        """Wait a few units at a time, since the GUI may change the frequency meanwhile."""
        frequency = self.stage.view.frequency
        now = min(units, max(1, frequency // _MOST_WAKES_A_SECOND))
        self._timer.start(now / frequency, self._have_passed, now, units - now)

    def _have_passed(self, units: int, left: int) -> None:
        self.stage.run(units)
        self._audience.show(self.stage.take_lines())
        if left:
            self._let_pass(left)
        else:
            self._follow_cues()

    def _end_step(self, caption: str) -> None:
        take = self._take

        def show_caption() -> None:
            if take != self._take:
                return
            self._in_step = False
            self._audience.step_ended(caption)
            if self._steps_asked:
                self._steps_asked -= 1
                self._timer.start(0, self._begin_step)
                self._in_step = not self.over
            elif not (self.paused or self.over):
                self._timer.start(self._hold, self._begin_step)

        self._audience.when_sent(show_caption)
