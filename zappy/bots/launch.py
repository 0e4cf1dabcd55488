"""The command line of a bot, for `zappy bot` and for the file that `zappy pack` writes."""

import argparse
import os
import re
import socket
import ssl
import sys
import traceback
from collections.abc import Callable, Collection
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import zappy.bots
from zappy.base.errors import EXIT_FAILURE, UserError, exiting_on_user_error
from zappy.base.flags import Parser
from zappy.bots.kit.player import Strategy
from zappy.bots.output import Marks
from zappy.bots.solo import SoloTeam
from zappy.bots.tcp import Exit, Team
from zappy.game.rules.elevation import TOP_LEVEL, WINNERS_NEEDED
from zappy.game.rules.sets import RULES
from zappy.net.ports import dialing
from zappy.wire.dialects import DIALECTS, MARK_VARIABLE

#: Where a packed file keeps the user's modules.
BOT_FOLDER = "bot"

_MAX_SEED = 2**53 - 1
_INTERRUPTED = 130


def bot_parser(program: str, description: str) -> Parser:
    """Return a parser with the school's flags and the kit's own."""
    parser = Parser(program, description, usage="%(prog)s -p PORT -n TEAM -h HOST [options]")
    parser.help_groups = {
        "The server": "port host tls ca dialect rules",
        "The team": "name seed solo",
    }
    add = parser.add_argument
    add("-p", "--port", default="4242", help="connect to this port (default: 4242)")
    add("-h", "--host", default="localhost", help="connect to this computer (default: localhost)")
    add("--tls", action="store_true", help="use TLS, and trust the system's authorities")
    add("--ca", metavar="FILE", help="use TLS, and trust this authority", files=True)
    add(
        "--dialect",
        metavar="NAME",
        help=f"how the server spells commands ({_one_of(DIALECTS)}; default: as its greeting says)",
        words=DIALECTS,
    )
    add(
        "--rules",
        metavar="NAME",
        help=f"the rule set that the server plays by ({_one_of(RULES)}; default: the dialect's)",
        words=RULES,
    )
    add("-n", "--name", metavar="TEAM", default="", help="the team to play for (required)")
    add("--seed", metavar="N", default="0", help="seed the bot's random choices (default: 0)")
    add("--solo", action="store_true", help="run each player in its own process, with no seed")
    return parser


def play(flags: argparse.Namespace, load: Callable[[], Strategy]) -> int:
    """Play the team to its end, and return the exit status. Raises `UserError`."""
    port = _number("-p/--port", flags.port, 1, 65535)
    seed = _number("--seed", flags.seed, 0, _MAX_SEED)
    for flag, given, known in (
        ("--dialect", flags.dialect, DIALECTS),
        ("--rules", flags.rules, RULES),
    ):
        if given is not None and given not in known:
            raise UserError(f"{flag} must be {_one_of(known)}, not {given!r}")
    if not flags.name or not flags.name.isprintable() or flags.name == "GRAPHIC":
        raise UserError("-n must name the team to play for")
    if flags.ca == "":
        raise UserError("--ca must name a file")
    marks = Marks() if MARK_VARIABLE in os.environ else None
    strategy = load()
    authority = Path(os.path.expanduser(flags.ca)) if flags.ca else None
    tls = dialing.tls_context(authority, None) if flags.tls or authority else None
    make_team = partial(
        Team,
        partial(_connect, flags.host, port, tls),
        strategy,
        flags.name,
        dialect=DIALECTS.get(flags.dialect),
        rules=RULES.get(flags.rules),
        marks=marks,
    )
    team = SoloTeam(make_team) if flags.solo else make_team(seed)
    team.play()
    print(_summary(flags.name, team.exits))
    return EXIT_FAILURE if any(each.failed for each in team.exits) else 0


def run_packed(module: str) -> NoReturn:
    """Be the main program of a packed file, whose bot is the module of this name."""
    archive = Path(__file__).parents[2]

    def load() -> Strategy:
        # Only now, so that a neighbour called queue.py, say, does not replace the kit's import.
        sys.path.insert(0, str(archive / BOT_FOLDER))
        # A scene needs the engine, which is not packed, and `import *` would ask for it.
        zappy.bots.__all__[:] = [name for name in zappy.bots.__all__ if name in vars(zappy.bots)]
        try:
            strategy: Strategy = import_module(module).play
        except Exception as error:
            traceback.print_exc()
            raise UserError(f"the bot cannot be imported: {error}") from None
        return strategy

    try:
        with exiting_on_user_error(archive.name):
            about = "Play Zappy for one team.\n\nExample:\n  ./%(prog)s -p 4242 -n red"
            parser = bot_parser(archive.name, about)
            sys.exit(play(parser.parse(sys.argv[1:]), load))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _one_of(names: Collection[str]) -> str:
    return f"one of {', '.join(names)}"


def _number(flag: str, given: str, least: int, most: int) -> int:
    if not (re.fullmatch(r"[0-9]{1,30}", given) and least <= int(given) <= most):
        raise UserError(f"{flag} must be a whole number from {least} to {most}, not {given!r}")
    return int(given)


def _connect(host: str, port: int, tls: ssl.SSLContext | None) -> socket.socket:
    connection = dialing.connect_tcp(host, port, tls)
    connection.settimeout(None)
    return connection


def _summary(team: str, exits: list[Exit]) -> str:
    levels = sorted((each.level for each in exits), reverse=True)
    won = levels.count(TOP_LEVEL) >= WINNERS_NEEDED
    ending = f"took six players to level {TOP_LEVEL}" if won else "has no player left"
    best = ", ".join(map(str, levels[:8]))
    reached = (
        f"Of {len(levels)}, the best had levels" if len(levels) > 1 else "Its only one had level"
    )
    summary = f"{team} {ending}. {reached} {best}"
    if not won and (cut_off := sum(each.cut_off for each in exits)):
        summary += f". The server hung up on {cut_off}: the game ended, or the server stopped"
    return summary
