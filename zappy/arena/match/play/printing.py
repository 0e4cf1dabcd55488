"""Gives each line that a bot prints its moment in the game, and its player where that is known."""

from collections import Counter
from collections.abc import Callable, Sequence

from zappy.game.events import Event, Submit
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import GameView
from zappy.programs.supervision.output import MARK, ProgramOutput, Terminal, shown
from zappy.replay.format import Note, Printed
from zappy.server.host import GameHost
from zappy.session.recording import Recorder
from zappy.session.session import Observer

#: A replay stores this many lines for each team.
MOST_LINES = 50_000

_LONGEST_LINE = 1024
#: A process's lines wait this long for it to join, and then count as nobody's in particular.
_TICKS_TO_JOIN = 100 * TICKS_PER_UNIT


class Printing:
    """Cuts one team's output into lines, and notes the game's time and the player of each."""

    def __init__(
        self,
        team: str,
        game: GameView,
        player_at_port: Callable[[int], int | None],
        shared: Terminal,
    ) -> None:
        """`shared` is the terminal of all the team's processes that have none of their own."""
        self._team = team
        self._game = game
        self._player_at_port = player_at_port
        self._shared = shared
        self._partial: dict[Terminal, bytes] = {}
        self._room = MOST_LINES
        self._lines: list[Printed] = []
        self._before_joining: dict[Terminal, list[Printed]] = {}
        #: The latest tick at which there were commands, and how many each player sent at it.
        self.commands = (0, Counter[int | None]())

    def feed(self, terminal: Terminal, data: bytes) -> None:
        if not self._room:
            return
        *lines, partial = (self._partial.pop(terminal, b"") + data).split(b"\n")
        if partial:
            self._partial[terminal] = partial[:_LONGEST_LINE]
        for line in lines[: self._room]:
            self._room -= 1
            self._add(terminal, line)
        if not self._room:
            text = f"[a replay stores no more than {MOST_LINES:,} lines for a team]"
            self._lines.append(Printed(self._game.now, self._team, None, text))

    def note_newcomers(self) -> None:
        """Give the players who have just joined what their processes printed as they started."""
        for terminal in [each for each in self._before_joining if each.players]:
            for line in self._before_joining.pop(terminal):
                self._lines.append(Printed(self._game.now, self._team, terminal.player, line.text))

    def take(self, is_last: bool = False) -> list[Printed]:
        """Return the lines that have come since the last call, but for those that still wait."""
        for terminal, waiting in list(self._before_joining.items()):
            if is_last or waiting[0].time < self._game.now - _TICKS_TO_JOIN:
                self._lines += self._before_joining.pop(terminal)
        lines, self._lines = self._lines, []
        return lines

    def _add(self, terminal: Terminal, line: bytes) -> None:
        mark = MARK.match(line)
        player = self._player_at_port(int(mark[1])) if mark else None
        if not (text := shown(line[mark.end() :] if mark and player is not None else line)):
            return
        if player is None:
            player = self._only_player() if terminal is self._shared else terminal.player
        tick, sent = self.commands
        earlier = sent[player] if tick == self._game.now else 0
        printed = Printed(self._game.now, self._team, player, text, earlier)
        if player is None and not (terminal is self._shared or terminal.players):
            self._before_joining.setdefault(terminal, []).append(printed)
        else:
            self._lines.append(printed)

    def _only_player(self) -> int | None:
        team = self._game.teams[self._team]
        return next(filter(self._game.has_client, team.players)) if team.connected == 1 else None


class OutputRecorder(Observer):
    """Puts what the teams print into the replay, and gives it to the `listeners`."""

    def __init__(self, server: GameHost, recorder: Recorder | None) -> None:
        self.listeners: list[Callable[[list[Printed]], None]] = []
        self._server = server
        self._commands = (0, Counter[int | None]())
        self._recorder = recorder
        self._printings: dict[ProgramOutput, Printing] = {}

    def follow(self, team: str, output: ProgramOutput) -> None:
        server = self._server
        printing = Printing(team, server.view, server.mistakes.player_at_port, output.shared)
        self._printings[output] = printing
        output.listeners.append(printing.feed)

    def events(self, events: Sequence[Event]) -> None:
        # What a bot printed before a command is read at that command's tick.
        for output in self._printings:
            output.catch_up()
        if self._printings:
            self._count_commands(events)
        if self._server.view.winner is not None:
            self.record(is_last=True)

    def _count_commands(self, events: Sequence[Event]) -> None:
        for event in events:
            if type(event) is Submit:
                if event.time != self._commands[0]:
                    self._commands = (event.time, Counter())
                self._commands[1][event.player] += 1
        for printing in self._printings.values():
            printing.commands = self._commands

    def note_newcomers(self) -> None:
        for printing in self._printings.values():
            printing.note_newcomers()

    def record(self, is_last: bool = False) -> None:
        """Write the lines that have come. Those that come after the game's end are not kept."""
        lines = [line for printing in self._printings.values() for line in printing.take(is_last)]
        if not lines:
            return
        lines.sort(key=lambda line: line.time)
        if self._recorder is not None:
            self._recorder.note(Note("", lines))
        for listener in self.listeners:
            listener(lines)
