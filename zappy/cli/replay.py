"""`zappy replay`."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from zappy.game.units import MAX_FREQUENCY, TICKS_PER_UNIT
from zappy.net.errors import UserError
from zappy.net.flags import Parser
from zappy.net.settings import Setting, parse_flags_and_words
from zappy.net.text import printable, suggestion
from zappy.replay.explain import Explanation
from zappy.replay.reader import Replay, ReplayError
from zappy.replay.result import describe_result
from zappy.replay.transcript import transcript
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


def _say(lines: Iterable[str]) -> None:
    sys.stdout.writelines(printable(line) + "\n" for line in lines)


def _summary(replay: Replay) -> list[str]:
    header, settings = replay.header, replay.header.settings
    lines = [
        f"Recorded {header.recorded} by release {header.release}, clock {header.clock}",
        f"Rules {settings.rules} (version {header.rules_version}), seed {settings.seed}, "
        f"map {settings.width}x{settings.height}, freq {settings.frequency}, "
        f"teams {list(settings.teams)}, slots {settings.slots}",
    ]
    lines += [f"At unit {time // TICKS_PER_UNIT}, {note.text}" for time, note in replay.notes()]
    if replay.result is None:
        units = replay.duration // TICKS_PER_UNIT
        return [*lines, f"The recording stops at unit {units}, with no result: it was cut short"]
    return lines + describe_result(replay.result)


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
        _say([*_summary(replay), f"{events} events"])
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


def _explain(replay: Replay, flags: ExplainFlags) -> int:
    teams = replay.header.settings.teams
    if flags.team is not None and flags.player is not None:
        raise UserError("give --player or --team, not both")
    if flags.team not in (None, *teams):
        raise UserError(f"there is no team {flags.team!r}; the teams are {', '.join(teams)}")
    explanation = Explanation(replay, flags.team, flags.player)
    if flags.player is not None and not explanation.players_met:
        raise UserError(f"no player {flags.player} joined this game")
    _say([*_summary(replay), *explanation.lines()])
    if flags.player is not None:
        _say(["", "Commands (>) and replies (<), by unit"])
        _say(transcript(replay, flags.player))
    return 0


def _serve(replay: Replay, flags: ServeFlags) -> int:
    from twisted.internet import reactor as installed

    from zappy.net.endpoints import Endpoint
    from zappy.net.listeners import Listener
    from zappy.net.logs import log_to
    from zappy.net.process import use_monotonic_time
    from zappy.server.playback import PlaybackFactory

    reactor: Any = installed
    use_monotonic_time(reactor)
    factory = PlaybackFactory(replay, flags.freq, reactor)
    listener = Listener(reactor, Endpoint(flags.port, flags.interface), factory, "Listening on")
    log_to(sys.stdout)
    listener.startService()
    reactor.run()
    return 0


def _html(replay: Replay, flags: HtmlFlags) -> int:
    from zappy.viewer.export import export_html

    output = flags.output or replay.path.with_suffix(".html")
    try:
        if output.exists() and (output.samefile(replay.path) or output.suffix != ".html"):
            raise UserError(f"{output} exists; only an .html file is ever replaced")
        output.write_text(export_html(replay), encoding="utf-8")
    except OSError as error:
        raise UserError(f"cannot write {output}: {error.strerror}") from None
    _say([f"Wrote {output}"])
    return 0


_ACTIONS: dict[str, tuple[str, Struct, Callable[[Replay, Any], int]]] = {
    "info": ("show the settings and the result", InfoFlags(), _info),
    "verify": ("play the inputs again, and compare the events", NoFlags(), _verify),
    "explain": (
        "say why rituals failed, players died and commands got ko",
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
    summary, defaults, act = _ACTIONS[name]
    parser = Parser(f"{program} {name}", f"Read a replay and {summary}.")
    parser.add_argument("file", metavar="FILE", type=Path)
    flags, words = parse_flags_and_words(defaults, _without_hash(rest), parser)
    try:
        return act(Replay(words.file), flags)
    except ReplayError as error:
        raise UserError(str(error)) from None
