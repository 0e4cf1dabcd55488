"""The console of a match that stands at the unit of `--stop-at`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from zappy.arena.match.entrant import Bundled
from zappy.arena.match.play.debugging.attaching import attach_command, program_of, runs_python
from zappy.arena.match.play.side import Side
from zappy.server.console.commands import COMMANDS, Console, parse
from zappy.server.console.script import NOT_IN_MATCHES
from zappy.server.console.syntax import ID, CommandError, Parameter, split_words
from zappy.server.host import GameHost

PROMPT = "(zappy) "

_OWN_COMMANDS = {
    "/resume": "play on to the end",
    "/step units": "play on for a while, and hold again",
    "/debug id": "play on until that player next reads a line, and open Python's debugger there",
    "/quit": "give the game up",
}


class Outcome(NamedTuple):
    """What a line at the console has brought about."""

    lines: list[str]
    goes_on: bool = False
    #: After how many units the game is to be held again, if at all.
    units: int | None = None
    quits: bool = False


class HoldConsole(NamedTuple):
    """Runs the operator's commands on a held match, and its own for going on."""

    server: GameHost
    sides: Mapping[str, Side]

    def opening(self) -> Iterator[str]:
        """Yield a line for each process that has a player, with the way to debug it."""
        for side in self.sides.values():
            if not isinstance(side.entrant.launch, Bundled):
                yield from self._processes_of(side)
        yield "Type /resume or /step UNITS to go on. /help lists the other commands."

    def _processes_of(self, side: Side) -> Iterator[str]:
        players: defaultdict[int | None, list[int]] = defaultdict(list)
        for player, connection in side.players.current().items():
            players[connection.process].append(player)
        for process, numbers in players.items():
            who = f"{' '.join(f'#{each}' for each in numbers)} of {side.entrant.name}"
            if process is None:
                yield f"  {who}: its process was not found"
                continue
            how = attach_command(process, side.clocked is not None)
            if self._why_no_debugger(side, process) is None:
                how = f"type /debug {numbers[0]} here, or run {how}"
            yield f"  {who}, process {process} ({program_of(process)}): {how}"

    def run(self, line: str) -> Outcome:
        try:
            return self._run(split_words(line))
        except CommandError as error:
            return Outcome([f"error: {error}"])

    def _run(self, words: list[str]) -> Outcome:
        match [words[0].removeprefix("/").lower(), *words[1:]] if words else []:
            case []:
                return Outcome([])
            case ["resume" | "continue" | "c"]:
                return Outcome([], goes_on=True)
            case ["step", text]:
                if not isinstance(units := Parameter("units").read(text), int) or units < 1:
                    raise CommandError(f"units must be at least 1, not {text}")
                return Outcome([], goes_on=True, units=units)
            case ["debug", text]:
                self._debug(ID.read(text))
                return Outcome([], goes_on=True)
            case ["debug", *_]:
                raise CommandError("usage: /debug id")
            case ["quit" | "q"]:
                return Outcome([], quits=True)
            case ["help"]:
                return Outcome(list(self._help()))
        command, arguments = parse(words)
        if command.name in NOT_IN_MATCHES:
            raise CommandError(f"/{command.name} is for a server, and not for a match")
        return Outcome(list(Console(self.server).run(command, arguments).lines))

    def _debug(self, player: object) -> None:
        for side in self.sides.values():
            for port, process in (c for n, c in side.players.current().items() if n == player):
                if why := self._why_no_debugger(side, process):
                    raise CommandError(f"#{player} cannot be debugged from here: {why}")
                assert side.clocked is not None
                side.clocked.start_debugger(port)
                return
        raise CommandError(f"there is no player {player}")

    def _why_no_debugger(self, side: Side, process: int | None) -> str | None:
        if isinstance(side.entrant.launch, Bundled):
            return "it is a bundled bot"
        if process is None or not runs_python(process):
            return "it is not played by Python, so attach a debugger"
        if side.clocked is None:
            return "it is not on the game's clock, so put breakpoint() in the bot"
        if not side.processes.output.hears_output_of(process):
            return "its output goes to a file or a pipe, where the debugger's would go too"
        return None

    def _help(self) -> Iterator[str]:
        usual = {c.usage: c.summary for c in COMMANDS.values() if c.name not in NOT_IN_MATCHES}
        width = max(map(len, usual))
        return (f"{usage:{width}}  {what}" for usage, what in (_OWN_COMMANDS | usual).items())
