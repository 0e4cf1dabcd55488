"""`zappy replay`."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from zappy.base.errors import UserError
from zappy.base.files import check_replaceable, writing
from zappy.base.flags import Parser
from zappy.base.settings import Setting, parse_flags_and_words
from zappy.base.text import printable, suggestion
from zappy.game.units import MAX_FREQUENCY, TICKS_PER_UNIT
from zappy.replay.explain.comparison import compare
from zappy.replay.explain.report import explain_game, explain_player, summary
from zappy.replay.reader import Replay
from zappy.replay.verify import CannotVerify, Difference, possible_cause, verify

DIFFERS = 1
CANNOT_VERIFY = 2


class InfoFlags(Struct, frozen=True):
    json: Annotated[bool, Setting("answer in JSON")] = False


class NoFlags(Struct, frozen=True):
    pass


class ExplainFlags(Struct, frozen=True):
    player: Annotated[
        int | None, Setting("one player, with its commands and replies", within=(0, 10**9))
    ] = None
    team: Annotated[str | None, Setting("one team", metavar="NAME")] = None


class ServeFlags(Struct, frozen=True):
    port: Annotated[int, Setting("0 picks a free port", "-p", "PORT", (0, 65535))] = 4242
    interface: Annotated[str, Setting("address to listen on", metavar="ADDRESS")] = "127.0.0.1"
    freq: Annotated[
        int | None, Setting("units a second, if not as recorded", "-f", within=(1, MAX_FREQUENCY))
    ] = None


class HtmlFlags(Struct, frozen=True):
    output: Annotated[
        Path | None, Setting("the file to write (default: FILE, as .html)", "-o", "OUT.html")
    ] = None
    with_output: Annotated[bool, Setting("include what the bots printed")] = False


def _say(lines: Iterable[str]) -> None:
    sys.stdout.writelines(printable(line) + "\n" for line in lines)


def _info(replay: Replay, flags: InfoFlags) -> int:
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
    return 0


def _verify(replay: Replay, _: NoFlags) -> int:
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


def _explain(replay: Replay, flags: ExplainFlags, other: Replay | None = None) -> int:
    teams = dict.fromkeys(t for each in (replay, other) if each for t in each.header.settings.teams)
    if flags.player is not None and (flags.team is not None or other is not None):
        raise UserError("--player goes with one replay, and without --team")
    if flags.team not in (None, *teams):
        raise UserError(f"there is no team {flags.team!r}; the teams are {', '.join(teams)}")
    if other is not None:
        _say(compare(replay, other, flags.team))
    elif flags.player is not None:
        _say(explain_player(replay, flags.player))
    else:
        _say(explain_game(replay, flags.team))
    return 0


def _serve(replay: Replay, flags: ServeFlags) -> int:
    from zappy.net.ports.endpoints import Endpoint, how_to_open
    from zappy.net.ports.listeners import Listener
    from zappy.net.process import own_reactor, run_service
    from zappy.net.stdio.logs import log_to
    from zappy.server.playback import PlaybackFactory

    reactor = own_reactor()
    factory = PlaybackFactory(replay, flags.freq, reactor)
    endpoint = Endpoint(flags.port, flags.interface)
    listener = Listener(reactor, endpoint, factory, "Listening on")
    if hint := how_to_open("--interface", endpoint):
        reactor.callWhenRunning(print, f"It is for this computer only; {hint}", flush=True)
    log_to(sys.stdout)
    return run_service(listener)


def _html(replay: Replay, flags: HtmlFlags) -> int:
    from zappy.viewer.export import EXPORT_MARK, export_html

    output = flags.output or replay.path.with_suffix(".html")
    check_replaceable(output, EXPORT_MARK.encode(), "a replay's page")
    page = export_html(replay, with_output=flags.with_output)
    with writing(output):
        output.write_text(page, encoding="utf-8")
    _say([f"Wrote {output}"])
    return 0


_ACTIONS: dict[str, tuple[str, Struct, Callable[[Replay, Any], int]]] = {
    "info": ("show the settings and the result", InfoFlags(), _info),
    "verify": ("play the inputs again, and compare the events", NoFlags(), _verify),
    "explain": (
        "say what a team should change first, and what went wrong",
        ExplainFlags(),
        _explain,
    ),
    "html": ("write it and the viewer as one file", HtmlFlags(), _html),
    "serve": ("play it to any Zappy GUI that connects", ServeFlags(), _serve),
}


def _without_hash(words: list[str]) -> list[str]:
    """Reports write a player as `#1`, so it may be given so."""
    pairs = zip(["", *words], words, strict=False)
    return [word.removeprefix("#") if flag == "--player" else word for flag, word in pairs]


def main(program: str, arguments: Sequence[str]) -> int:
    name, *rest = arguments or ["--help"]
    if name in ("--help", "-help", "-h"):
        print(f"usage: {program} ACTION FILE [options]\n")
        _say(f"  {action:9}{row[0]}" for action, row in _ACTIONS.items())
        return 0
    if name not in _ACTIONS:
        hint = suggestion(name, _ACTIONS) or f" (see {program} --help)"
        raise UserError(f"unknown action {name!r}{hint}")
    purpose, defaults, act = _ACTIONS[name]
    parser = Parser(f"{program} {name}", f"Read a replay and {purpose}.")
    parser.add_argument("file", metavar="FILE", type=Path, help="a replay, from --record")
    if name == "explain":
        parser.add_argument(
            "other", metavar="OTHER", type=Path, nargs="?", help="a second replay, to compare"
        )
    flags, words = parse_flags_and_words(defaults, _without_hash(rest), parser)
    if name == "explain" and words.other is not None:
        assert isinstance(flags, ExplainFlags)
        return _explain(Replay(words.file), flags, Replay(words.other))
    return act(Replay(words.file), flags)
