"""The command line of a bot, for `zappy bot` and for the file that `zappy pack` writes."""

import os
import socket
import ssl
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated, ClassVar, NoReturn

import zappy.bots
from zappy.base.errors import EXIT_FAILURE, UserError, exiting_on_user_error
from zappy.base.flags import MAX_SEED, Parser, Setting
from zappy.bots.kit.player import Strategy
from zappy.bots.output import OutputMarker
from zappy.bots.solo import SoloTeam
from zappy.bots.tcp import PlayerExit, Team
from zappy.game.rules.elevation import TOP_LEVEL, WINNERS_NEEDED
from zappy.game.rules.sets import RULES
from zappy.net.ports import dialing
from zappy.wire.dialects import DIALECTS, MARK_VARIABLE

#: Where a packed file keeps the user's modules.
BOT_FOLDER = "bot"
USAGE = "%(prog)s -p PORT -n TEAM -h HOST [options]"

_INTERRUPTED = 130


@dataclass(frozen=True)
class BotSettings:
    """The school's flags and the kit's own. It is no `Struct`, as a packed bot has no msgspec."""

    HELP_GROUPS: ClassVar = {
        "The server": "port host tls ca dialect rules",
        "The team": "name seed solo",
    }

    port: dialing.Port = 4242
    host: dialing.Host = "localhost"
    tls: dialing.UseTLS = False
    ca: dialing.Authority = None
    dialect: Annotated[
        str | None,
        Setting("how to spell commands (default: as greeted)", metavar="NAME", choices=DIALECTS),
    ] = None
    rules: Annotated[
        str | None,
        Setting("the server's rule set (default: the dialect's)", metavar="NAME", choices=RULES),
    ] = None
    name: Annotated[str, Setting("the team to play for (required)", "-n", "TEAM")] = ""
    seed: Annotated[int, Setting("seed the bot's random choices", within=(0, MAX_SEED))] = 0
    solo: Annotated[bool, Setting("run each player in its own process, with no seed")] = False


def play(flags: BotSettings, load: Callable[[], Strategy]) -> int:
    """Play the team to its end, and return the exit status. A failure raises `UserError`."""
    if not flags.name or not flags.name.isprintable() or flags.name == "GRAPHIC":
        raise UserError("-n must name the team to play for")
    marks = OutputMarker() if MARK_VARIABLE in os.environ else None
    strategy = load()
    tls = dialing.tls_context(flags.ca, None) if flags.tls or flags.ca else None
    connect = partial(_connect, flags.host, flags.port, tls)
    dialect, rules = DIALECTS.get(flags.dialect or ""), RULES.get(flags.rules or "")
    make_team = partial(Team, connect, strategy, flags.name, dialect, rules, marks)
    team = SoloTeam(make_team) if flags.solo else make_team(flags.seed)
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
            parser = Parser(archive.name, about, BotSettings, usage=USAGE)
            sys.exit(play(parser.parse(sys.argv[1:]), load))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _connect(host: str, port: int, tls: ssl.SSLContext | None) -> socket.socket:
    connection = dialing.connect_tcp(host, port, tls)
    connection.settimeout(None)
    return connection


def _summary(team: str, exits: list[PlayerExit]) -> str:
    levels = sorted((each.level for each in exits), reverse=True)
    won = levels.count(TOP_LEVEL) >= WINNERS_NEEDED
    ending = f"took six players to level {TOP_LEVEL}" if won else "has no player left"
    best = ", ".join(map(str, levels[:8]))
    count = len(levels)
    reached = f"Of {count}, the best had levels" if count > 1 else "Its only one had level"
    summary = f"{team} {ending}. {reached} {best}"
    if not won and (cut_off := sum(each.cut_off for each in exits)):
        summary += f". The server hung up on {cut_off}: the game ended, or the server stopped"
    return summary
