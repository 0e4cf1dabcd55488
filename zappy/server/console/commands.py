"""The table of operator commands."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import msgspec

from zappy.game import actions as act
from zappy.game.operator import check_tile
from zappy.game.resources import describe_stock
from zappy.net.errors import UserError
from zappy.net.text import suggestion
from zappy.server.console.syntax import CommandError, read_argument, split_words
from zappy.server.host import GameServer

CLEAR_SCREEN = "\x1b[H\x1b[2J"

Output = Iterable[str]


@dataclass(frozen=True)
class ConsoleCommand:
    name: str
    parameters: str
    summary: str
    #: Takes the server and the arguments. Returns lines to show, or an action for the game.
    run: Callable[..., Output | act.Action]

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.parameters}".strip()


def _help(server: GameServer) -> Output:
    width = max(len(command.usage) for command in COMMANDS.values())
    return [f"{command.usage:{width}}  {command.summary}" for command in COMMANDS.values()]


def _clients(server: GameServer) -> Output:
    return [f"{each.peer} {each.receiver.role}" for each in server.pool.channels] or ["no clients"]


def _tile(server: GameServer, x: int, y: int) -> Output:
    check_tile(server.game.world, x, y)
    return [f"{x},{y}: {describe_stock(server.game.world.stock(x, y))}"]


def _map(server: GameServer) -> Output:
    world = server.game.world
    tiles = ((x, y) for x in range(world.width) for y in range(world.height))
    return (f"{x},{y}: {describe_stock(world.stock(x, y))}" for x, y in tiles)


def _quit(server: GameServer) -> Output:
    server.exit_with(0)
    return []


def _start(server: GameServer) -> Output:
    if server.started:
        raise CommandError("the game has started already")
    server.start_game()
    return ["started"]


def _pause(server: GameServer) -> Output:
    paused = not server.game.world.paused
    server.clock.operate(act.SetPaused(paused))
    return ["paused" if paused else "resumed"]


def _set_clients(server: GameServer, clients: int) -> Output:
    if clients < 1:
        raise CommandError(f"nb must be at least 1, not {clients}")
    fields = msgspec.structs.asdict(server.settings) | {"clients": clients}
    server.settings = type(server.settings)(**fields)
    return [f"the next game starts with {clients} slots a team; /fork adds one to this game"]


def _acting(make: Callable[..., act.Action]) -> Callable[..., act.Action]:
    return lambda _, *arguments: make(*arguments)


_TABLE: list[tuple[str, str, str, Callable[..., Output | act.Action]]] = [
    ("help", "", "list the commands", _help),
    ("clients", "", "list the connections", _clients),
    ("tile", "x y", "show one tile", _tile),
    ("map", "", "show every tile", _map),
    ("clear", "", "clear the terminal", lambda _: [CLEAR_SCREEN]),
    ("quit", "", "close every connection and exit", _quit),
    ("start", "", "begin a game held by --auto-start off", _start),
    ("pause", "", "pause the game, or resume it", _pause),
    ("send_ais", "word", "send a bare line to every AI", _acting(act.TellPlayers)),
    ("send_guis", "word", "send smg to every GUI", _acting(act.TellViewers)),
    ("setTile", "resource quantity x y", "set an amount on a tile", _acting(act.SetTile)),
    ("tp", "id x y", "move a player", _acting(act.Teleport)),
    ("kill", "id", "kill a player", _acting(act.Kill)),
    ("setLevel", "id level", "set a level, without telling the AI", _acting(act.SetLevel)),
    ("setInventory", "id resource quantity", "set what a player has", _acting(act.SetInventory)),
    ("noFood", "true|false", "stop hunger", lambda _, off: act.SetHunger(not off)),
    ("noRefill", "true|false", "stop refills", lambda _, off: act.SetRefills(not off)),
    ("setFreq", "freq", "set the frequency", _acting(act.SetFrequency)),
    ("setClientsNb", "nb", "set the starting slots of the next game", _set_clients),
    ("fork", "team x y", "add an egg", _acting(act.AddEgg)),
    ("broadcast", "word x y", "let all players hear a word", _acting(act.BroadcastFrom)),
    ("incantate", "level x y", "start a ritual on a tile", _acting(act.StartRitual)),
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
    parameters = command.parameters.split()
    if len(words) - 1 != len(parameters):
        raise CommandError(f"usage: {command.usage}")
    return command, list(map(read_argument, parameters, words[1:]))


def execute(server: GameServer, line: str) -> Output:
    """Run one line. Raises `CommandError`, having changed nothing, on any mistake."""
    if not (words := split_words(line)):
        return []
    command, arguments = parse(words)
    try:
        result = command.run(server, *arguments)
        if isinstance(result, Iterable):
            return result
        server.clock.operate(result)
    except (act.ActionError, UserError) as error:
        raise CommandError(str(error)) from None
    return []
