"""The console scripts. A subcommand's module is imported only when it is asked for."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from zappy import __version__
from zappy.net.errors import UserError, exiting_on_user_error
from zappy.net.text import suggestion

#: Each has a module of its name here, with `main(program, arguments) -> status`.
_SUBCOMMANDS = {
    "demo": "watch two bundled teams play, in the browser",
    "serve": "host a game in the foreground, with a console",
    "bot": "play for a team, with a bundled AI or your own",
    "bench": "measure a strategy over many seeded games",
    "match": "play bots in any language against each other",
    "tournament": "play a rated tournament from a file",
    "view": "watch any server, or a replay, in the browser",
    "replay": "inspect, verify, explain or show a recorded game",
    "admin": "steer a running server",
    "keys": "write the certificates and token of a secure server",
    "jinn": "play Jinn, a game of wizards, in the terminal",
    "grid": "play on the two-player grid, in the terminal",
    "relay": "walk about a room that a lockstep relay keeps in step",
}

_INTERRUPTED = 130
_BROKEN_PIPE = 141


def _run(program: str, module: str, function: str, arguments: Sequence[str]) -> NoReturn:
    try:
        main = getattr(import_module(f"zappy.cli.{module}"), function)
        with exiting_on_user_error(program):
            sys.exit(main(program, arguments))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        # A normal exit would try to flush the same pipe again.
        os._exit(_BROKEN_PIPE)


def _usage() -> str:
    rows = "".join(f"  {name:12}{summary}\n" for name, summary in _SUBCOMMANDS.items())
    return f"usage: zappy COMMAND [options]\n\n{rows}\nzappy COMMAND --help lists the options."


def zappy() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in ("--help", "-help", "-h", "help"):
        print(_usage())
    elif name == "--version":
        print(f"zappy {__version__}")
    elif name in _SUBCOMMANDS:
        _run(f"zappy {name}", name, "main", arguments)
    else:
        with exiting_on_user_error("zappy"):
            hint = suggestion(name, _SUBCOMMANDS) or " (see zappy --help)"
            raise UserError(f"unknown command {name!r}{hint}")


def zappy_server() -> None:
    _run("zappy_server", "serve", "main_as_reference", sys.argv[1:])


def zappy_ai() -> None:
    _run("zappy_ai", "bot", "main", sys.argv[1:])


def zappy_gui() -> None:
    _run("zappy_gui", "view", "main", sys.argv[1:])


def zappy_server_classic() -> None:
    _run("zappy_server_classic", "serve", "main_as_classic", sys.argv[1:])
