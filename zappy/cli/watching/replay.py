"""`zappy replay`."""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from zappy.base.errors import UserError
from zappy.base.files import check_replaceable, writing
from zappy.base.settings import Argument, ListeningPort, Setting
from zappy.base.text import printable
from zappy.cli.shared.command import command
from zappy.cli.shared.menu import Menu
from zappy.game.units import MAX_FREQUENCY, TICKS_PER_UNIT
from zappy.replay.explain.comparison import compare
from zappy.replay.explain.report import explain_game, explain_player, summary
from zappy.replay.named import NamedReplay
from zappy.replay.reader import Replay
from zappy.replay.verify import CannotVerify, Difference, possible_cause, verify

DIFFERS = 1
CANNOT_VERIFY = 2

_FREQ_HELP = "play this many time units a second (default: as recorded)"
_COMMANDS = {
    "explain": ("watching.replay:explain", "say what a team should change first"),
    "info": ("watching.replay:info", "show the settings and the result"),
    "verify": ("watching.replay:verify_file", "play the inputs again, and compare the events"),
    "html": ("watching.replay:html", "write the game and the viewer as one page"),
    "serve": ("watching.replay:serve", "play the game to any Zappy GUI that connects"),
}
main = Menu({"For a replay that --record wrote": _COMMANDS}, example="explain game.zr")


def _player_number(text: str, _folder: Path) -> int:
    # Reports write a player as `#1`, so it may be given so.
    if not re.fullmatch("#?[0-9]{1,10}", text):
        raise ValueError("a player is a whole number, such as 3")
    return int(text.removeprefix("#"))


class ReplayFlags(Struct, frozen=True):
    file: Annotated[Path, Argument("a replay, as --record writes it", metavar="FILE")]


class InfoFlags(ReplayFlags, frozen=True):
    json: Annotated[bool, Setting("print the facts in JSON")] = False


class ExplainFlags(ReplayFlags, frozen=True):
    other: Annotated[Path | None, Argument("a second replay, to compare", metavar="OTHER")] = None
    player: Annotated[
        int | None, Setting("list this player's commands and replies", parse=_player_number)
    ] = None
    team: Annotated[str | None, Setting("explain only this team", metavar="NAME")] = None


class ServeFlags(ReplayFlags, frozen=True):
    port: ListeningPort = 4242
    interface: Annotated[str, Setting("listen on this address", metavar="ADDRESS")] = "127.0.0.1"
    freq: Annotated[int | None, Setting(_FREQ_HELP, "-f", within=(1, MAX_FREQUENCY))] = None


class HtmlFlags(ReplayFlags, frozen=True):
    output: Annotated[
        Path | None, Setting("the file to write (default: FILE, as .html)", "-o", "OUT.html")
    ] = None
    with_output: Annotated[bool, Setting("include what the bots printed")] = False


def _say(lines: Iterable[str]) -> None:
    sys.stdout.writelines(printable(line) + "\n" for line in lines)


@command(InfoFlags)
def info(flags: InfoFlags) -> None:
    """Show the settings and the result of a recorded game.

    Example:
      zappy replay info game.zr
    """
    replay = NamedReplay(flags.file)
    events = replay.check()
    if flags.json:
        facts = msgspec.to_builtins(replay.header) | {
            "units": replay.duration // TICKS_PER_UNIT,
            "events": events,
            "complete": replay.result is not None,
            "result": msgspec.to_builtins(replay.result),
        }
        print(json.dumps(facts, indent=2))
    else:
        _say([*summary(replay), f"{events} events"])


@command(ReplayFlags)
def verify_file(flags: ReplayFlags) -> int:
    """Play a replay's inputs again, and check that they give its events. The status is 0 if they
    do, 1 if they differ, and 2 if the game cannot be played again.

    Example:
      zappy replay verify game.zr
    """
    replay = Replay(flags.file)
    try:
        outcome = verify(replay)
    except CannotVerify as why:
        _say([f"cannot verify: {why}"])
        return CANNOT_VERIFY
    except Difference as difference:
        _say([*str(difference).split("\n"), possible_cause(replay, difference)])
        return DIFFERS
    extent = "" if replay.result else ", as far as the recording goes"
    print(f"ok: {outcome.events} events follow from the inputs{extent}\ndigest: {outcome.digest}")
    return 0


@command(ExplainFlags)
def explain(flags: ExplainFlags) -> None:
    """Say what a team should change first, and what went wrong in a recorded game.

    Examples:
      zappy replay explain game.zr
      zappy replay explain game.zr --player 0
      zappy replay explain before.zr after.zr
    """
    replay, other = NamedReplay(flags.file), NamedReplay(flags.other) if flags.other else None
    teams = dict.fromkeys(t for each in (replay, other) if each for t in each.header.settings.teams)
    if flags.player is not None and (flags.team is not None or other is not None):
        raise UserError("--player goes with one replay, and without --team")
    # The name that the bot was given in the game will do too.
    team = flags.team if flags.team in (None, *teams) else replay.name_of(flags.team or "")
    if team not in (None, *teams):
        raise UserError(f"there is no team {flags.team!r}; the teams are {', '.join(teams)}")
    if other is not None:
        _say(compare(replay, other, team))
    elif flags.player is not None:
        _say(explain_player(replay, flags.player))
    else:
        _say(explain_game(replay, team))


@command(ServeFlags)
def serve(flags: ServeFlags) -> int:
    """Play a recorded game to each Zappy GUI that connects, as a server would.

    Example:
      zappy replay serve game.zr -p 4242 -f 20
    """
    from zappy.net.ports.endpoints import Endpoint, how_to_open
    from zappy.net.ports.listeners import Listener
    from zappy.net.process import own_reactor, run_service
    from zappy.net.stdio.logs import log_to
    from zappy.server.playback import PlaybackFactory

    reactor = own_reactor()
    factory = PlaybackFactory(Replay(flags.file), flags.freq, reactor)
    endpoint = Endpoint(flags.port, flags.interface)
    listener = Listener(reactor, endpoint, factory, "Listening on")
    if hint := how_to_open("--interface", endpoint):
        reactor.callWhenRunning(print, f"It is for this computer only; {hint}", flush=True)
    log_to(sys.stdout)
    return run_service(listener)


@command(HtmlFlags)
def html(flags: HtmlFlags) -> None:
    """Write a recorded game and the viewer as one page, which any browser opens with no server.

    Example:
      zappy replay html game.zr -o game.html
    """
    from zappy.viewer.export import EXPORT_MARK, export_html

    replay = Replay(flags.file)
    output = flags.output or replay.path.with_suffix(".html")
    check_replaceable(output, EXPORT_MARK.encode(), "a replay's page")
    page = export_html(replay, with_output=flags.with_output)
    with writing(output):
        output.write_text(page, encoding="utf-8")
    _say([f"Wrote {output}"])
