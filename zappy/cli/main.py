"""The console scripts. A subcommand's module is imported only when it is asked for."""

import errno
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import NoReturn

from zappy import __version__
from zappy.base.errors import UserError, exiting_on_user_error
from zappy.base.text import escape_what_stdout_cannot_encode
from zappy.cli.shared.menu import Menu, load
from zappy.programs.stand_ins import refuse_to_stand_in

_SECTIONS = {
    "For everybody": {
        "demo": ("watching.demo", "watch two bundled teams play, in the browser"),
        "play": ("ai.play", "be a player yourself, beside bots or on any server"),
        "serve": ("hosting.serve", "host a game in the foreground, with a console"),
        "replay": ("watching.replay", "explain, verify or show a recorded game"),
        "check": ("check", "test your server, AI or GUI, or a whole repository"),
        "completion": ("completion", "let the Tab key complete these commands"),
    },
    "If you write an AI": {
        "match": ("match", "play bots in any language against each other"),
        "compare": ("ai.compare", "find out whether a new version of your bot is better"),
        "bot": ("ai.bot", "join a server with a bundled AI, or with your Python bot"),
        "bench": ("ai.bench", "measure your Python bot over many seeded games"),
        "pack": ("ai.pack", "turn your Python bot into one file to hand in"),
    },
    "If you write a server": {
        "view": ("watching.view", "watch any server, or a replay, in the browser"),
    },
    "If you write a GUI": {
        "tour": ("watching.tour", "show your GUI a staged game with every message"),
    },
    "If you run a class": {
        "tournament": ("tournament", "build the hand-ins, play them and rank them"),
        "ladder": ("ladder", "keep a ranking of bots over weeks"),
        "admin": ("hosting.admin", "steer a running server"),
        "keys": ("hosting.keys", "write the certificates and token of a secure server"),
    },
    "Small games for the terminal": {
        "jinn": ("minigames.jinn", "play Jinn, a game of wizards"),
        "grid": ("minigames.grid", "play on the two-player grid"),
        "relay": ("minigames.relay", "walk about a room that a lockstep relay keeps in step"),
    },
}
MENU = Menu(_SECTIONS, example="match champion forager")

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
        what = error.filename or "the output"
        raise UserError(f"cannot write {what}: {error.strerror}") from None


def _run(program: str, target: str, arguments: Sequence[str] | None = None) -> NoReturn:
    escape_what_stdout_cannot_encode()
    try:
        main = load(target)
        with exiting_on_user_error(program), _naming_a_full_disk():
            sys.exit(main(program, sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        # A normal exit would try to flush the same pipe again.
        os._exit(_BROKEN_PIPE)


def zappy() -> None:
    if sys.argv[1:2] == ["--version"]:
        print(f"zappy {__version__}")
        return
    with exiting_on_user_error("zappy"):
        program, target, arguments = MENU.choose("zappy", sys.argv[1:])
    with _head_start(target):
        _run(program, target, arguments)


def _head_start(target: str) -> AbstractContextManager[None]:
    if target != "match":
        return nullcontext()
    from zappy.arena.match.starting import one_started_ahead

    return one_started_ahead()


def zappy_server() -> None:
    with exiting_on_user_error("zappy_server"):
        refuse_to_stand_in("zappy_server")
    _run("zappy_server", "hosting.serve:as_reference")


zappy_ai = partial(_run, "zappy_ai", "ai.bot:as_zappy_ai")
zappy_gui = partial(_run, "zappy_gui", "watching.view")
zappy_server_classic = partial(_run, "zappy_server_classic", "hosting.serve:as_classic")
