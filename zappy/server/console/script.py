"""Console commands at given game times. A line of a script is `UNIT COMMAND`."""

import re
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twisted.logger import Logger

from zappy.base.errors import UserError
from zappy.base.files import read_text
from zappy.base.text import printable
from zappy.game.action_checks import check_values
from zappy.game.actions import ActionError
from zappy.game.events import Event, Joined
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.result import Result
from zappy.server.console.commands import Acting, Console, ConsoleCommand, parse
from zappy.server.console.syntax import ID, CommandError, split_words
from zappy.server.host import GameHost
from zappy.session.session import Observer, Session

_UNIT = re.compile(r"([0-9]{1,12}):?")
_COMMENT = re.compile(r'(?:^|\s)#(?![0-9])(?=(?:[^"]*"[^"]*")*[^"]*$).*')
_NOT_IN_SCRIPTS = ("start", "restart", "resume", "step", "tail", "clear")
#: A match decides for itself when its one game runs and ends.
NOT_IN_MATCHES = (*_NOT_IN_SCRIPTS, "pause", "quit", "setClientsNb")

_log = Logger("zappy.script")


class ScriptLine(NamedTuple):
    where: str
    unit: int
    command: ConsoleCommand
    arguments: list[object]
    #: The player that it names, if any.
    player: object


def read_script(path: Path, refused: Sequence[str]) -> list[ScriptLine]:
    """Return a script's lines in the order of time. Raises `UserError` for a bad one."""
    lines = []
    for number, text in enumerate(read_text(path).split("\n"), 1):
        where = f"{path}, line {number}"
        try:
            if not text.lstrip().startswith("#") and (words := split_words(_COMMENT.sub("", text))):
                lines.append(_read_line(where, words, refused))
        except CommandError as error:
            raise UserError(f"{where}: {error}") from None
    return sorted(lines, key=lambda line: line.unit)


def _read_line(where: str, words: list[str], refused: Sequence[str]) -> ScriptLine:
    if not (match := _UNIT.fullmatch(words[0])) or len(words) < 2:
        raise CommandError("write the unit and then a command, such as: 0 /setTile food 3 0 0")
    command, arguments = parse(words[1:])
    if command.name in refused:
        whose = "a script" if command.name in _NOT_IN_SCRIPTS else "a match's script"
        raise CommandError(f"/{command.name} cannot stand in {whose}")
    player = arguments[0] if command.parameters[:1] == [ID] else None
    return ScriptLine(where, int(match[1]), command, arguments, player)


class Script(Observer):
    """Runs in every game. A line about a player who has not joined yet waits until it does."""

    def __init__(
        self, path: Path, server: GameHost, refused: Sequence[str] = _NOT_IN_SCRIPTS
    ) -> None:
        #: The lines that could not be carried out in this game, each with the reason.
        self.failures: list[str] = []
        self._lines = read_script(path, refused)
        self._console = Console(server, scripted=True)

    def began(self, session: Session) -> None:
        """Go back to the first line. Raises `UserError` for a line that cannot fit this game."""
        for line in self._lines:
            try:
                if isinstance(line.command.run, Acting):
                    check_values(session.view, line.command.run.make(*line.arguments))
            except ActionError as error:
                raise UserError(f"{line.where}: {error}") from None
        self.failures = []
        self._newest_player = -1
        self._deferred: dict[object, list[ScriptLine]] = {}
        self._coming = deque(self._lines)
        self._ask_for_next_line()

    def woken(self) -> None:
        self._run(self._coming.popleft())
        self._ask_for_next_line()

    def events(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Joined):
                self._newest_player = max(event.player, self._newest_player)
                for line in self._deferred.pop(event.player, ()):
                    self._run(line)

    def ended(self, result: Result) -> None:
        for line in (line for lines in self._deferred.values() for line in lines):
            self._fail(line, f"never ran, as no player {line.player} joined")
        self.failures += [
            f"{each.where}: never ran, as the game ended first" for each in self._coming
        ]

    def _fail(self, line: ScriptLine, why: str) -> None:
        self.failures.append(f"{line.where}: {why}")
        _log.warn("{where}: {why}", where=line.where, why=printable(why))

    def _ask_for_next_line(self) -> None:
        if self._coming:
            self.wake_at = self._coming[0].unit * TICKS_PER_UNIT

    def _run(self, line: ScriptLine) -> None:
        if isinstance(line.player, int) and line.player > self._newest_player:
            self._deferred.setdefault(line.player, []).append(line)
            return
        try:
            for text in self._console.run(line.command, line.arguments).lines:
                _log.info("{where}: {text}", where=line.where, text=printable(text))
        except CommandError as error:
            self._fail(line, str(error))
