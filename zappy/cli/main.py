"""The console scripts. A subcommand's module is imported only when it is asked for."""

import errno
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import NoReturn

from zappy import __version__
from zappy.base.errors import UserError, exiting_on_user_error
from zappy.base.text import escape_what_stdout_cannot_encode, suggestion
from zappy.programs.stand_ins import refuse_to_stand_in

#: Each has a module of its name here, with `main(program, arguments) -> status`.
_SUBCOMMANDS = {
    "demo": "watch two bundled teams play, in the browser",
    "serve": "host a game in the foreground, with a console",
    "bot": "play for a team, with a bundled AI or your own",
    "bench": "measure a strategy over many seeded games",
    "pack": "turn a bot written with the kit into one file to hand in",
    "match": "play bots in any language against each other",
    "tournament": "play a rated tournament from a file",
    "ladder": "keep a ranking of bots over weeks",
    "check": "test your own server against the protocol",
    "tour": "show your own GUI a staged game with every message",
    "view": "watch any server, or a replay, in the browser",
    "replay": "inspect, verify, explain or show a recorded game",
    "admin": "steer a running server",
    "keys": "write the certificates and token of a secure server",
    "jinn": "play Jinn, a game of wizards, in the terminal",
    "grid": "play on the two-player grid, in the terminal",
    "relay": "walk about a room that a lockstep relay keeps in step",
}

_MINIGAMES = ("jinn", "grid", "relay")
_INTERRUPTED = 130
_BROKEN_PIPE = 141
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


@contextmanager
def _naming_a_full_disk() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except OSError as error:
        if error.errno not in _CANNOT_WRITE:
            raise
        if error.filename is None:
            # A normal exit would try to flush the same output again.
            sys.stdout = None
        raise UserError(
            f"cannot write {error.filename or 'the output'}: {error.strerror}"
        ) from None


def _run(program: str, module: str, function: str, arguments: Sequence[str]) -> NoReturn:
    escape_what_stdout_cannot_encode()
    try:
        main = getattr(import_module(f"zappy.cli.{module}"), function)
        with exiting_on_user_error(program), _naming_a_full_disk():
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
        module = f"minigames.{name}" if name in _MINIGAMES else name
        _run(f"zappy {name}", module, "main", arguments)
    else:
        with exiting_on_user_error("zappy"):
            hint = suggestion(name, _SUBCOMMANDS) or " (see zappy --help)"
            raise UserError(f"unknown command {name!r}{hint}")


def zappy_server() -> None:
    with exiting_on_user_error("zappy_server"):
        refuse_to_stand_in("zappy_server")
    _run("zappy_server", "serve", "main_as_reference", sys.argv[1:])


def zappy_ai() -> None:
    _run("zappy_ai", "bot", "main", sys.argv[1:])


def zappy_gui() -> None:
    _run("zappy_gui", "view", "main", sys.argv[1:])


def zappy_server_classic() -> None:
    _run("zappy_server_classic", "serve", "main_as_classic", sys.argv[1:])
