"""Gives each line that a bot prints its moment in the game, and its player where that is known."""

import re
from collections.abc import Callable, Sequence

from zappy.game.events import Event
from zappy.game.view import GameView
from zappy.programs.supervision.output import ProgramOutput, shown
from zappy.replay.format import Note, Printed
from zappy.server.host import GameHost
from zappy.session.recording import Recorder
from zappy.session.session import Observer

#: A replay stores this many lines for each team.
MOST_LINES = 50_000

_MARK = re.compile(rb"@(\d{1,5}) ")
_LONGEST_LINE = 1024


class Printing:
    """Cuts one team's output into lines, and notes the game's time and the player of each."""

    def __init__(
        self, team: str, game: GameView, player_at_port: Callable[[int], int | None]
    ) -> None:
        self._team = team
        self._game = game
        self._player_at_port = player_at_port
        self._partial = b""
        self._room = MOST_LINES
        self._lines: list[Printed] = []

    def feed(self, data: bytes) -> None:
        if not self._room:
            return
        *lines, partial = (self._partial + data).split(b"\n")
        self._partial = partial[:_LONGEST_LINE]
        for line in lines[: self._room]:
            self._room -= 1
            self._add(line)
        if not self._room:
            text = f"[a replay stores no more than {MOST_LINES:,} lines for a team]"
            self._lines.append(Printed(self._game.now, self._team, None, text))

    def take(self) -> list[Printed]:
        """Return the lines that have come since the last call."""
        lines, self._lines = self._lines, []
        return lines

    def _add(self, line: bytes) -> None:
        mark = _MARK.match(line)
        if mark and (player := self._player_at_port(int(mark[1]))) is not None:
            line = line[mark.end() :]
        else:
            player = self._only_player()
        if text := shown(line):
            self._lines.append(Printed(self._game.now, self._team, player, text))

    def _only_player(self) -> int | None:
        team = self._game.teams[self._team]
        return next(filter(self._game.has_client, team.players)) if team.connected == 1 else None


class OutputRecorder(Observer):
    """Puts what the teams print into the replay."""

    def __init__(self, server: GameHost, recorder: Recorder | None) -> None:
        self._server = server
        self._recorder = recorder
        self._printings: dict[ProgramOutput, Printing] = {}

    def follow(self, team: str, output: ProgramOutput) -> None:
        printing = Printing(team, self._server.view, self._server.mistakes.player_at_port)
        self._printings[output] = printing
        output.listener = printing.feed

    def events(self, events: Sequence[Event]) -> None:
        # What a bot printed before a command is read at that command's tick.
        for output in self._printings:
            output.catch_up()
        if self._server.view.winner is not None:
            self.record()

    def record(self) -> None:
        """Write the lines that have come. Those that come after the game's end are not kept."""
        lines = [line for printing in self._printings.values() for line in printing.take()]
        if lines and self._recorder is not None:
            self._recorder.note(Note("", sorted(lines, key=lambda line: line.time)))
