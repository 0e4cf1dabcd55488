"""Decides when a match stands still for a person, and whom the person is talking to."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Protocol

from zappy.arena.match.entrant import Bundled
from zappy.arena.match.job import Job, Question
from zappy.arena.match.play.debugging.breakpoints import Breakpoints
from zappy.arena.match.play.debugging.hold import PROMPT, HoldConsole
from zappy.arena.match.play.debugging.likeness import Likeness
from zappy.arena.match.play.side import Side
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.timer import Timer
from zappy.server.clocks.settings import VIRTUAL
from zappy.server.host import GameHost
from zappy.session.session import Observer

#: While other debuggers wait, the one that got the last line has this long to answer it.
_SECONDS_TO_ANSWER = 0.5


class Person(Protocol):
    """Whoever has started the match."""

    def ask(self, question: Question, on_answer: Callable[[str | None], None]) -> None:
        """The answer is None if their input has ended."""

    def give_up(self) -> None:
        """End the match with no result."""


class Stops(Observer):
    """Holds the game at the unit of `--stop-at`, and while one of Python's debuggers waits."""

    steers = True

    def __init__(
        self,
        job: Job,
        server: GameHost,
        sides: Mapping[str, Side],
        person: Person,
        on_change: Callable[[], None],
    ) -> None:
        """`on_change` is called before a person is asked, and when the game is let go."""
        self.is_held = False
        #: Once a person has had a hand in it, the time that a team takes is not its own.
        self.has_been_held = False
        #: The wall time for which the game has been held, in all.
        self.seconds_held = 0.0
        self.breakpoints = Breakpoints(server.view, job.is_attended, self._prompted)
        self._job = job
        self._server = server
        self._console = HoldConsole(server, sides)
        self._person = person
        self._on_change = on_change
        self._is_at_console = self._is_asking = self._has_opened = False
        self._held_since = 0.0
        self._next_question = Timer(server.reactor)
        self._likeness = Likeness(Path(job.same_as)) if job.same_as else None
        if self._likeness is not None:
            server.subscribe(self._likeness)
        server.subscribe(self)
        if job.stop_at is not None:
            # At tick 0 nobody has joined yet.
            self.wake_at = max(1, job.stop_at * TICKS_PER_UNIT)

    def advice(self) -> list[str]:
        """Return what the person should know at the game's end."""
        game, notes = self._server.view, [self.breakpoints.advice()]
        if self._job.stop_at is not None and not self._has_opened:
            notes.append(f"The game ended before it could be held at unit {self._job.stop_at}.")
        if self._likeness is not None:
            notes.append(self._likeness.describe(game.now))
        return list(filter(None, notes))

    def woken(self) -> None:
        if self._server.state != "over":
            self._is_at_console = True
            self._hold()
            self._next_question.start(0, self._ask)

    def ended(self, result: object) -> None:
        self._next_question.cancel()
        self.wake_at = math.inf

    def _prompted(self) -> None:
        self._hold()
        if not self._is_asking:
            self.breakpoints.prefer_the_last_one()
            if self.breakpoints.is_last_one_back or not self._next_question.pending:
                self._next_question.start(0, self._ask)

    def _hold(self) -> None:
        if not self.is_held:
            self.is_held = self.has_been_held = True
            self._held_since = self._server.reactor.seconds()
            self._server.clock.hold(True)

    def _go_on(self, others_wait_for: float = 0) -> None:
        """Put the next question, or let the game go if there is none."""
        self._is_asking = False
        if self.breakpoints.are_waiting or self._is_at_console:
            self._next_question.start(others_wait_for, self._ask)
        else:
            self.is_held = False
            self.seconds_held += self._server.reactor.seconds() - self._held_since
            self._server.clock.hold(False)
            self._on_change()

    def _ask(self) -> None:
        self._is_asking = True
        self._on_change()
        if self.breakpoints.are_waiting:
            self._person.ask(self.breakpoints.question(), self._answered_debugger)
        else:
            self._ask_at_console(self._heading())

    def _answered_debugger(self, line: str | None) -> None:
        if line is None:
            self.breakpoints.pass_over_from_now_on()
        else:
            self.breakpoints.answer(line)
        self._go_on(others_wait_for=_SECONDS_TO_ANSWER)

    def _heading(self) -> list[str]:
        game = self._server.view
        clocks = ", but the bots' own clocks run on, so their time-outs may run out"
        if self._server.settings.clock == VIRTUAL:
            clocks = ", and so do the bots' clocks"
        elif all(isinstance(each.launch, Bundled) for each in self._job.entrants):
            clocks = ""
        lines = [f"The game stands at unit {game.units}{clocks}."]
        if self._likeness is not None:
            lines.append(self._likeness.describe(game.now))
        if not self._has_opened:
            self._has_opened = True
            lines += self._console.opening()
        return lines

    def _ask_at_console(self, lines: list[str]) -> None:
        self._person.ask(Question(lines, PROMPT, needs_an_answer=True), self._answered_console)

    def _answered_console(self, line: str | None) -> None:
        outcome = self._console.run("/quit" if line is None else line)
        if outcome.quits:
            self._person.give_up()
        elif not (outcome.goes_on or self._server.state == "over"):
            self._ask_at_console(outcome.lines)
        else:
            if outcome.units is not None:
                self.wake_at = (self._server.view.units + outcome.units) * TICKS_PER_UNIT
            self._is_at_console = False
            self._go_on()
