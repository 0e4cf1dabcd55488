"""`zappy check`: tests somebody's own server."""

import shlex
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, ClassVar

from msgspec import Struct
from rich.console import Console

from zappy.base.errors import UserError
from zappy.base.files import check_replaceable, writing
from zappy.base.flags import Parser
from zappy.base.settings import Setting, parse_flags_and_words
from zappy.checker import report
from zappy.checker.catalogue import Check
from zappy.checker.checks import select
from zappy.checker.preflight import find_running, try_program
from zappy.checker.program import Program, read_command
from zappy.checker.runner import Runner
from zappy.checker.target import Game, Target
from zappy.checker.verdicts import Result, Verdict
from zappy.cli.shared.progress import ProgressLine
from zappy.game.rules.sets import RULES
from zappy.game.units import MAX_FREQUENCY
from zappy.net.process import make_room_for, run_client
from zappy.net.reactor import IReactor
from zappy.wire.dialects import DIALECTS, DialectName

_DESCRIPTION = """\
Test your own Zappy server through its protocol, and say what is wrong and why. The status is 0 if \
nothing failed, 1 if something did, and 84 if the server cannot be run.

Examples:
  zappy check ./zappy_server
  zappy check ./zappy_server --only framing
  zappy check 'valgrind -q ./zappy_server'
  zappy check -p 4242 -n red blue

The school's flags are added to the command, unless it has all of {port}, {width}, {height}, \
{teams}, {clients} and {freq}."""

_CONNECTIONS = 1000


class _Flags(Struct, frozen=True, kw_only=True):
    HELP_GROUPS: ClassVar = {
        "What to check": "only deep list rules dialect",
        "A server that is already up": "port teams host freq",
        "Output": "json junit",
    }

    only: Annotated[
        tuple[str, ...], Setting("run this check or group; may be repeated", metavar="ID")
    ] = ()
    deep: Annotated[bool, Setting("also have bundled bots play a whole game")] = False
    list: Annotated[bool, Setting("print each check's id and rule, and run none")] = False
    rules: Annotated[
        str, Setting("the game that the server should play", metavar="NAME", choices=RULES)
    ] = "reference"
    dialect: DialectName = None
    port: Annotated[int | None, Setting("its port", "-p", "PORT", (1, 65535))] = None
    host: Annotated[str, Setting("its name or address", "-h", "HOST")] = "localhost"
    freq: Annotated[
        int | None,
        Setting("its frequency; asked for with sgt if not given", "-f", within=(1, MAX_FREQUENCY)),
    ] = None
    json: Annotated[bool, Setting("print the results in JSON")] = False
    junit: Annotated[Path | None, Setting("also write them for CI", metavar="FILE")] = None


def main(program: str, arguments: Sequence[str]) -> int:
    parser = Parser(
        program,
        _DESCRIPTION,
        usage="%(prog)s [options] COMMAND\n       %(prog)s [options] -p PORT -n TEAM...",
    )
    parser.add_argument(
        "command",
        nargs="*",
        metavar="COMMAND",
        help="your server's program, or a command in quotes",
    )
    parser.add_argument(
        "-n", "--teams", nargs="+", action="extend", metavar="TEAM", help="its teams"
    )
    flags, words = parse_flags_and_words(_Flags(), arguments, parser)
    checks = select([name for each in flags.only for name in each.split(",")], flags.deep)
    if flags.list:
        print("\n".join(f"{check.id:32}{check.rule}" for check in checks))
        return 0
    command, teams = words.command, tuple(words.teams or ())
    if command and (flags.port or teams or flags.freq):
        parser.error(
            "-p, -n and -f are for a server that is already up; "
            "a program gets its flags from the checks"
        )
    if not command and not (flags.port and teams):
        parser.error("give the server's program, or both -p and -n")
    if not all(team.strip() and team.isprintable() for team in teams):
        raise UserError("a team's name must be printable text")
    if flags.junit:
        check_replaceable(flags.junit, report.JUNIT_MARK, "a report of zappy check")
    server = read_command(command) if command else []
    if flags.junit:
        # Now, so that no run is in vain, and one that breaks off leaves no older report for CI.
        with writing(flags.junit):
            flags.junit.write_bytes(b"")
    began = time.monotonic()
    results = _run(flags, server, teams, checks)
    _report(flags, results, time.monotonic() - began, _repeater(program, flags, command, teams))
    return int(any(result.verdict is Verdict.FAIL for result in results))


def _run(
    flags: _Flags, command: list[str], teams: tuple[str, ...], checks: list[Check]
) -> list[Result]:
    rules = RULES[flags.rules]
    game = Game(rules, DIALECTS[flags.dialect or rules.dialect])
    progress = ProgressLine()

    async def check(reactor: IReactor) -> list[Result]:
        progress.show("Waiting for the server")
        target: Target
        never_sleeps = False
        if command:
            target = Program(reactor, command, game, Path(logs))
            never_sleeps = await try_program(reactor, target, game)
        else:
            target = await find_running(
                reactor, flags.host, flags.port or 0, teams, flags.freq, game
            )
        return await Runner(reactor, target, game, checks, progress.show, never_sleeps).run()

    make_room_for(_CONNECTIONS)
    with tempfile.TemporaryDirectory(prefix="zappy-check-", ignore_cleanup_errors=True) as logs:
        try:
            return run_client(check)
        finally:
            progress.close()


def _repeater(
    program: str, flags: _Flags, command: list[str], teams: tuple[str, ...]
) -> Callable[[str], str]:
    words = [command[0] if len(command) == 1 else shlex.join(command)] if command else []
    usual = _Flags()
    for name in ("host", "port", "freq", "rules", "dialect"):
        if getattr(flags, name) != getattr(usual, name):
            words += [f"--{name}", str(getattr(flags, name))]
    words += ["-n", *teams] if teams else []
    return lambda check: f"{program} {shlex.join(words)} --only {check}"


def _report(
    flags: _Flags, results: list[Result], seconds: float, repeater: report.Repeater
) -> None:
    if flags.json:
        print(report.as_json(results, seconds))
    else:
        console = Console(
            file=sys.stdout, soft_wrap=True, markup=False, highlight=False, emoji=False
        )
        for line, style in report.as_text(results, seconds, repeater):
            console.print(line, style=style)
    if flags.junit:
        with writing(flags.junit):
            flags.junit.write_bytes(report.as_junit(results, repeater))
