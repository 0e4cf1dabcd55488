"""Connects Python's debugger, in whichever of a bot's processes it has stopped, to a person."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from zappy.arena.match.job import Question
from zappy.arena.match.play.side import Side
from zappy.game.view import GameView
from zappy.programs.supervision.output import MARK, Terminal, without_colours

PROMPT = "(Pdb) "

#: With this line the debugger says where it has stopped.
_PLACE = re.compile(r"> .*\(\d+\).*\(\)")
_PROMPTS = re.compile(rb"(?:^|(?<=\(Pdb\) ))\(Pdb\) ", re.MULTILINE)
#: What may stand before a line's own text: an earlier prompt, and the kit's mark.
_LEAD = re.compile(rb"^(\(Pdb\) )*(%s)?" % MARK.pattern.removeprefix(b"^"))


class _Stop(NamedTuple):
    bot: str
    terminal: Terminal


class Breakpoints:
    """The debuggers that wait for a line. The person talks to one at a time."""

    def __init__(self, game: GameView, is_attended: bool, on_prompt: Callable[[], None]) -> None:
        self._game = game
        self._is_attended = is_attended
        self._on_prompt = on_prompt
        self._waiting: list[_Stop] = []
        #: The terminal that last got a line, how much it had printed then, and the game's tick.
        self._last: tuple[Terminal | None, int, int] = (None, 0, 0)
        self._passed_over: Counter[str] = Counter()

    def follow(self, side: Side) -> None:
        output = side.processes.output
        output.on_prompt = partial(self._prompted, side.entrant.name)
        if side.reads_its_terminal:
            output.listeners.append(partial(self._printed, side.entrant.name))

    @property
    def are_waiting(self) -> bool:
        return bool(self._waiting)

    @property
    def is_last_one_back(self) -> bool:
        """Whether the debugger that got the last line has answered it."""
        return self.are_waiting and self._waiting[0].terminal is self._last[0]

    def prefer_the_last_one(self) -> None:
        self._waiting.sort(key=lambda stop: stop.terminal is not self._last[0])

    def question(self) -> Question:
        """Return what the first of the waiting debuggers has printed, and its prompt."""
        (bot, terminal), (last, size, tick) = self._waiting[0], self._last
        count = terminal.size - size if terminal is last else terminal.size
        *raw, prompt = terminal.recent[max(0, len(terminal.recent) - count) :].split(b"\n")
        lines = [without_colours(_LEAD.sub(b"", each)).rstrip() for each in raw]
        if terminal is last and tick == self._game.now:
            cut = ["[its start is too long to show]"] * (count > len(terminal.recent))
            return Question(cut + lines, _LEAD.sub(b"", prompt).decode(errors="replace") or PROMPT)
        start = max((n for n, line in enumerate(lines) if _PLACE.match(line)), default=-1)
        who = f"A process of {bot}" if terminal.player is None else f"#{terminal.player} of {bot}"
        heading = f"{who} is in the debugger at unit {self._game.units}. The game waits."
        return Question([heading, *lines[start:]], PROMPT)

    def answer(self, line: str) -> None:
        terminal = self._waiting.pop(0).terminal
        self._last = (terminal, terminal.size, self._game.now)
        terminal.type(f"{line}\n".encode(errors="surrogateescape"))

    def pass_over_from_now_on(self) -> None:
        self._is_attended = False
        while self._waiting:
            self._pass_over(self._waiting.pop())

    def advice(self) -> str | None:
        for bot, count in self._passed_over.items():
            return (
                f"{bot} stopped in Python's debugger, which was told to go on: nobody was there "
                f"to answer{f' ({count} times)' * (count > 1)}. At school it would wait for ever."
            )
        return None

    def _printed(self, bot: str, terminal: Terminal, data: bytes) -> None:
        """Without the game's clock, only its prompt shows that a debugger waits."""
        for _ in _PROMPTS.finditer(data):
            self._prompted(bot, terminal)

    def _prompted(self, bot: str, terminal: Terminal) -> None:
        if not self._is_attended:
            self._pass_over(_Stop(bot, terminal))
            return
        self._waiting.append(_Stop(bot, terminal))
        self._on_prompt()

    def _pass_over(self, stop: _Stop) -> None:
        self._passed_over[stop.bot] += 1
        stop.terminal.type(b"continue\n")
