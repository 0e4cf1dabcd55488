"""What an operator has at hand in the manhole."""

import textwrap
from collections.abc import Callable

from zappy.server.console.answer import Answer
from zappy.server.console.commands import COMMANDS, Console
from zappy.server.host import GameHost

# In Python these would hide the built-ins, and `quit()` would end the game for all.
_RENAMED = {"help": "commands", "quit": "shutdown", "map": "show_map"}
_FOR_TERMINALS = ("clear", "tail")
_FUNCTIONS = {
    _RENAMED.get(command.name, command.name): command.name
    for command in COMMANDS.values()
    if command.name not in _FOR_TERMINALS
}

BANNER = f"""\
Zappy manhole. Your code runs inside the server, and the game waits for it.
  game      the game in progress, such as game.teams or game.players[0]
  server    its host: server.settings, server.pool
  The console's commands, as functions: setTile("food", 3, 0, 0), players().value
{textwrap.fill(" ".join(_FUNCTIONS), 78, initial_indent="    ", subsequent_indent="    ")}
"""


class _Shown(Answer):
    """An answer that a prompt shows as its lines."""

    def __repr__(self) -> str:
        return "\n".join(self.lines) or "ok"


def _as_function(server: GameHost, name: str) -> Callable[..., _Shown]:
    def run(*arguments: object) -> _Shown:
        answer = Console(server).execute([name, *map(str, arguments)])
        return _Shown(list(answer.lines), answer.value)

    run.__doc__ = COMMANDS[name.lower()].usage
    return run


def manhole_names(server: GameHost) -> dict[str, object]:
    functions = {function: _as_function(server, name) for function, name in _FUNCTIONS.items()}
    return {"game": server.session.game, "server": server, **functions}
