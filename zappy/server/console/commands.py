"""The operator's commands: what each does, and their table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zappy.base.errors import UserError
from zappy.base.settings import narrowed
from zappy.base.text import suggestion
from zappy.game import actions as act
from zappy.server.console.answer import Answer, ClearScreen, FollowEvents
from zappy.server.console.inspection import Inspector
from zappy.server.console.syntax import (
    HEADING,
    ID,
    RESOURCE,
    SWITCH,
    TEAM,
    WORD,
    CommandError,
    Parameter,
)
from zappy.session.session import Kick

MAX_STEP = 10_000


class ConsoleCommand(NamedTuple):
    name: str
    parameters: list[Parameter]
    summary: str
    #: Takes the `Console` and the arguments.
    run: Callable[..., Answer]

    @property
    def spelled_parameters(self) -> str:
        return " ".join(map(str, self.parameters))

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.spelled_parameters}".strip()


@dataclass(frozen=True)
class Console(Inspector):
    """Runs an operator's commands on a server.

    Each way of running one raises `CommandError`, having changed nothing, on any mistake.
    """

    #: Whether the commands come at game times that were fixed in advance.
    scripted: bool = False

    def execute(self, words: Sequence[str]) -> Answer:
        return self.run(*parse(words)) if words else Answer()

    def run(self, command: ConsoleCommand, arguments: Sequence[object]) -> Answer:
        try:
            return command.run(self, *arguments)
        except (act.ActionError, UserError) as error:
            raise CommandError(str(error)) from None

    def operate(self, action: act.Action | Kick) -> None:
        self.server.clock.operate(action, self.scripted)

    def help(self) -> Answer:
        commands = COMMANDS.values()
        width = max(len(each.usage) for each in commands)
        rows = [
            {"name": each.name, "parameters": each.spelled_parameters, "summary": each.summary}
            for each in commands
        ]
        return Answer([f"{each.usage:{width}}  {each.summary}" for each in commands], rows)

    def quit(self) -> Answer:
        self.server.finish(repeatable=self.scripted)
        self.server.exit_with(0)
        return Answer()

    def start(self) -> Answer:
        if self.server.started:
            raise CommandError("the game has started already")
        self.server.start_game()
        return Answer(["started"])

    def restart(self, *teams: str) -> Answer:
        server = self.server
        server.restart(teams)
        ports = [
            f"{each.options['team']} connects to {each.path or f'port {each.port}'}"
            for each in server.settings.listen
            if teams and "team" in each.options and (each.path or each.port)
        ]
        return Answer([f"game {server.games} has seed {server.view.settings.seed}", *ports])

    def pause(self, paused: bool | None = None) -> Answer:
        paused = not self.server.view.paused if paused is None else paused
        self.operate(act.SetPaused(paused))
        return Answer(["paused" if paused else "resumed"])

    def step(self, units: int) -> Answer:
        if not 1 <= units <= MAX_STEP:
            raise CommandError(f"units must be from 1 to {MAX_STEP}, not {units}")
        if (state := self.server.state) != "paused":
            raise CommandError(f"only a paused game can step, and this one is {state}")
        world = self.server.view
        target = world.units + units
        self.server.clock.step(units)
        return Answer([f"unit {world.units}" if world.paused else f"running to unit {target}"])

    def kick(self, whom: str) -> Answer:
        number = whom.removeprefix("#")
        channels = [
            channel
            for channel in self.server.pool.channels
            if whom in (channel.peer, channel.host)
            or (number.isdigit() and number == str(getattr(channel.receiver, "player", None)))
            if channel.is_open
        ]
        if not channels:
            raise CommandError(f"no player or address {whom[:60]!r} is connected; see /clients")
        for channel in channels:
            channel.drop("the operator sent it away", "kick")
            if (player := getattr(channel.receiver, "player", None)) is not None:
                self.operate(Kick(player, "the operator sent it away"))
        return Answer([f"kicked {channel.receiver.role} at {channel.peer}" for channel in channels])

    def set_clients(self, clients: int) -> Answer:
        if clients < 1:
            raise CommandError(f"nb must be at least 1, not {clients}")
        server = self.server
        server.settings = narrowed(server.settings, type(server.settings), clients=clients)
        return Answer([f"after /restart a team has {clients} slots; /fork adds one to this game"])


@dataclass(frozen=True)
class Acting:
    """A command that is just an action on the game, which `make` makes of its arguments."""

    make: Callable[..., act.Action]

    def __call__(self, console: Console, *arguments: object) -> Answer:
        console.operate(self.make(*arguments))
        return Answer()


_X, _Y, _LEVEL, _QUANTITY, _NB = map(Parameter, ("x", "y", "level", "quantity", "nb"))
_WHOM = Parameter("id|address", str)
_ANY_TEAMS = TEAM._replace(is_optional=True, is_repeated=True)
_MAYBE_SWITCH = SWITCH._replace(is_optional=True)

_TABLE: list[tuple[str, list[Parameter], str, Callable[..., Answer]]] = [
    ("help", [], "list the commands", Console.help),
    ("status", [], "sum up the game", Console.status),
    ("result", [], "show the result so far", Console.result),
    ("teams", [], "list the teams", Console.teams),
    ("players", [], "list the players", Console.players),
    ("clients", [], "list the connections", Console.clients),
    ("tile", [_X, _Y], "show one tile", Console.tile),
    ("map", [], "show every tile", Console.whole_map),
    ("tail", [], "show events as they happen, until the next line", lambda _: FollowEvents()),
    ("clear", [], "clear the terminal", lambda _: ClearScreen()),
    ("quit", [], "close every connection and stop the server", Console.quit),
    ("start", [], "begin a game held by --auto-start off", Console.start),
    ("restart", [_ANY_TEAMS], "begin a new game, with the same teams or these", Console.restart),
    ("pause", [_MAYBE_SWITCH], "pause the game, or resume a paused one", Console.pause),
    ("resume", [], "resume the game", lambda console: console.pause(False)),
    ("step", [Parameter("units")], "let a paused game run for a while", Console.step),
    ("kick", [_WHOM], "cut a player's connection, or all from an address", Console.kick),
    ("send_ais", [WORD], "send a bare line to every AI", Acting(act.TellPlayers)),
    ("send_guis", [WORD], "send smg to every GUI", Acting(act.TellViewers)),
    ("setTile", [RESOURCE, _QUANTITY, _X, _Y], "set an amount on a tile", Acting(act.SetTile)),
    ("tp", [ID, _X, _Y], "move a player", Acting(act.Teleport)),
    ("eject", [ID, HEADING], "push a player north, east, south or west", Acting(act.Push)),
    ("kill", [ID], "kill a player", Acting(act.Kill)),
    ("setLevel", [ID, _LEVEL], "set a level, without telling the AI", Acting(act.SetLevel)),
    ("setInventory", [ID, RESOURCE, _QUANTITY], "set what a player has", Acting(act.SetInventory)),
    ("noFood", [SWITCH], "stop hunger", Acting(lambda off: act.SetHunger(not off))),
    ("noRefill", [SWITCH], "stop refills", Acting(lambda off: act.SetRefills(not off))),
    ("setFreq", [Parameter("freq")], "set the frequency", Acting(act.SetFrequency)),
    ("setClientsNb", [_NB], "set the starting slots of the next game", Console.set_clients),
    ("fork", [TEAM, _X, _Y], "add an egg", Acting(act.AddEgg)),
    ("broadcast", [WORD, _X, _Y], "let all players hear a word", Acting(act.BroadcastFrom)),
    ("incantate", [_LEVEL, _X, _Y], "start a ritual on a tile", Acting(act.StartRitual)),
]

#: By name in lower case.
COMMANDS = {row[0].lower(): ConsoleCommand(*row) for row in _TABLE}


def parse(words: Sequence[str]) -> tuple[ConsoleCommand, list[object]]:
    """Return a command and its arguments. Its name may be in any case, and lack the slash."""
    name, given = words[0].removeprefix("/").lower(), words[1:]
    if name not in COMMANDS:
        hint = suggestion(f"/{name}", (f"/{each.name}" for each in COMMANDS.values()))
        raise CommandError(f"unknown command {words[0][:40]!r}{hint or '; try /help'}")
    command = COMMANDS[name]
    parameters = command.parameters
    if parameters and parameters[-1].is_repeated:
        parameters = parameters + parameters[-1:] * (len(given) - len(parameters))
    if not sum(not each.is_optional for each in parameters) <= len(given) <= len(parameters):
        raise CommandError(f"usage: {command.usage}")
    return command, list(map(Parameter.read, parameters, given))
