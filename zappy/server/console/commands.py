"""The table of operator commands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec

from zappy.base.errors import UserError
from zappy.base.text import suggestion
from zappy.game import actions as act
from zappy.server.console import inspection
from zappy.server.console.report import FollowEvents, Report
from zappy.server.console.syntax import CommandError, read_argument, split_words
from zappy.server.host import GameHost
from zappy.session.session import Kick

MAX_STEP = 10_000


class ClearScreen(Report):
    """Asks a terminal to clear itself."""


@dataclass(frozen=True)
class ConsoleCommand:
    name: str
    #: One in [brackets] may be left out, and a last one that ends in ... may be repeated.
    parameters: str
    summary: str
    #: Takes the server and the arguments. Returns what to show, or an action for the game.
    run: Callable[..., Report | act.Action]

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.parameters}".strip()


def _help(server: GameHost) -> Report:
    width = max(len(command.usage) for command in COMMANDS.values())
    return Report(
        [f"{command.usage:{width}}  {command.summary}" for command in COMMANDS.values()],
        [
            {"name": each.name, "parameters": each.parameters, "summary": each.summary}
            for each in COMMANDS.values()
        ],
    )


def _operate(server: GameHost, action: act.Action | Kick, scripted: bool) -> None:
    server.clock.operate(action, catch_up=not scripted, repeatable=scripted)


def _quit(server: GameHost, *, scripted: bool) -> Report:
    server.finish(repeatable=scripted)
    server.exit_with(0)
    return Report()


def _start(server: GameHost) -> Report:
    if server.started:
        raise CommandError("the game has started already")
    server.start_game()
    return Report(["started"])


def _restart(server: GameHost, *teams: str) -> Report:
    server.restart(teams)
    ports = [
        f"{each.options['team']} connects to {each.path or f'port {each.port}'}"
        for each in server.settings.listen
        if teams and "team" in each.options and (each.path or each.port)
    ]
    return Report([f"game {server.games} has seed {server.view.settings.seed}", *ports])


def _pause(server: GameHost, paused: bool | None = None, *, scripted: bool = False) -> Report:
    paused = not server.view.paused if paused is None else paused
    _operate(server, act.SetPaused(paused), scripted)
    return Report(["paused" if paused else "resumed"])


def _step(server: GameHost, units: int) -> Report:
    if not 1 <= units <= MAX_STEP:
        raise CommandError(f"units must be from 1 to {MAX_STEP}, not {units}")
    if (state := server.state) != "paused":
        raise CommandError(f"only a paused game can step, and this one is {state}")
    target = server.view.units + units
    server.clock.step(units)
    return Report(
        [f"unit {server.view.units}" if server.view.paused else f"running to unit {target}"]
    )


def _kick(server: GameHost, whom: str, *, scripted: bool) -> Report:
    number = whom.removeprefix("#")
    channels = [
        channel
        for channel in server.pool.channels
        if whom in (channel.peer, channel.host)
        or (number.isdigit() and number == str(getattr(channel.receiver, "player", None)))
        if channel.is_open
    ]
    if not channels:
        raise CommandError(f"no player or address {whom[:60]!r} is connected; see /clients")
    for channel in channels:
        channel.drop("the operator sent it away", "kick")
        if (player := getattr(channel.receiver, "player", None)) is not None:
            _operate(server, Kick(player, "the operator sent it away"), scripted)
    return Report([f"kicked {channel.receiver.role} at {channel.peer}" for channel in channels])


def _set_clients(server: GameHost, clients: int) -> Report:
    if clients < 1:
        raise CommandError(f"nb must be at least 1, not {clients}")
    fields = msgspec.structs.asdict(server.settings) | {"clients": clients}
    server.settings = type(server.settings)(**fields)
    return Report([f"after /restart a team has {clients} slots; /fork adds one to this game"])


@dataclass(frozen=True)
class Acting:
    """A command that is just an action on the game."""

    make: Callable[..., act.Action]

    def __call__(self, server: GameHost, *arguments: object) -> act.Action:
        return self.make(*arguments)


_TABLE: list[tuple[str, str, str, Callable[..., Report | act.Action]]] = [
    ("help", "", "list the commands", _help),
    ("status", "", "sum up the game", inspection.status),
    ("result", "", "show the result so far", inspection.result),
    ("teams", "", "list the teams", inspection.teams),
    ("players", "", "list the players", inspection.players),
    ("clients", "", "list the connections", inspection.clients),
    ("tile", "x y", "show one tile", inspection.tile),
    ("map", "", "show every tile", inspection.whole_map),
    ("tail", "", "show events as they happen, until the next line", lambda _: FollowEvents()),
    ("clear", "", "clear the terminal", lambda _: ClearScreen()),
    ("quit", "", "close every connection and stop the server", _quit),
    ("start", "", "begin a game held by --auto-start off", _start),
    ("restart", "[team...]", "begin a new game, with the same teams or these", _restart),
    ("pause", "[true|false]", "pause the game, or resume a paused one", _pause),
    ("resume", "", "resume the game", lambda server: _pause(server, False)),
    ("step", "units", "let a paused game run for a while", _step),
    ("kick", "id|address", "cut a player's connection, or all from an address", _kick),
    ("send_ais", "word", "send a bare line to every AI", Acting(act.TellPlayers)),
    ("send_guis", "word", "send smg to every GUI", Acting(act.TellViewers)),
    ("setTile", "resource quantity x y", "set an amount on a tile", Acting(act.SetTile)),
    ("tp", "id x y", "move a player", Acting(act.Teleport)),
    ("kill", "id", "kill a player", Acting(act.Kill)),
    ("setLevel", "id level", "set a level, without telling the AI", Acting(act.SetLevel)),
    ("setInventory", "id resource quantity", "set what a player has", Acting(act.SetInventory)),
    ("noFood", "true|false", "stop hunger", lambda _, off: act.SetHunger(not off)),
    ("noRefill", "true|false", "stop refills", lambda _, off: act.SetRefills(not off)),
    ("setFreq", "freq", "set the frequency", Acting(act.SetFrequency)),
    ("setClientsNb", "nb", "set the starting slots of the next game", _set_clients),
    ("fork", "team x y", "add an egg", Acting(act.AddEgg)),
    ("broadcast", "word x y", "let all players hear a word", Acting(act.BroadcastFrom)),
    ("incantate", "level x y", "start a ritual on a tile", Acting(act.StartRitual)),
]

#: By name in lower case.
COMMANDS = {row[0].lower(): ConsoleCommand(*row) for row in _TABLE}


def parse(words: Sequence[str]) -> tuple[ConsoleCommand, list[object]]:
    """The name may come with or without its slash, in any case."""
    name = words[0].removeprefix("/").lower()
    if name not in COMMANDS:
        hint = suggestion(f"/{name}", (f"/{each.name}" for each in COMMANDS.values()))
        raise CommandError(f"unknown command {words[0][:40]!r}{hint or '; try /help'}")
    command = COMMANDS[name]
    parameters = [each.strip("[]") for each in command.parameters.split()]
    if parameters and parameters[-1].endswith("..."):
        parameters[-1:] = [parameters[-1].removesuffix("...")] * (len(words) - len(parameters))
    if not 0 <= len(parameters) - len(words[1:]) <= command.parameters.count("["):
        raise CommandError(f"usage: {command.usage}")
    return command, list(map(read_argument, parameters, words[1:]))


def execute(server: GameHost, line: str) -> Report:
    """Run one line. Raises `CommandError`, having changed nothing, on any mistake."""
    return execute_words(server, split_words(line))


def execute_words(server: GameHost, words: Sequence[str], scripted: bool = False) -> Report:
    """Like `execute`. A `scripted` command runs at a game time that was fixed in advance."""
    if not words:
        return Report()
    command, arguments = parse(words)
    try:
        options = {"scripted": scripted} if command.run in (_quit, _pause, _kick) else {}
        result = command.run(server, *arguments, **options)
        if isinstance(result, Report):
            return result
        _operate(server, result, scripted)
    except (act.ActionError, UserError) as error:
        raise CommandError(str(error)) from None
    return Report()
