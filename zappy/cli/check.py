"""`zappy check`: tests somebody's own server."""

import shlex
import tempfile
import time
from pathlib import Path
from typing import Annotated, ClassVar

from msgspec import Struct
from rich.console import Console

from zappy.base.errors import UserError
from zappy.base.files import check_replaceable, writing
from zappy.base.settings import Argument, Setting, as_flags
from zappy.checker import report
from zappy.checker.catalogue import Check
from zappy.checker.checks import select
from zappy.checker.preflight import find_running, try_program
from zappy.checker.program import ServerProgram, read_command
from zappy.checker.runner import CheckRunner
from zappy.checker.target import Target, Variant
from zappy.checker.verdicts import CheckResult, Verdict
from zappy.cli.shared.command import command
from zappy.cli.shared.progress import ProgressDisplay
from zappy.game.rules.sets import RULES
from zappy.game.units import MAX_FREQUENCY
from zappy.net.ports.dialing import Host
from zappy.net.process import make_room_for, run_client
from zappy.net.reactor import IReactor
from zappy.wire.dialects import DIALECTS, DialectName

_USAGE = "%(prog)s [options] COMMAND\n       %(prog)s [options] -p PORT -n TEAM..."
_FREQ_HELP = "the server's frequency (default: ask it with sgt)"
_CONNECTIONS = 1000


class CheckSettings(Struct, frozen=True, kw_only=True):
    """The flags of `zappy check`: either a program to start, or a server that is up."""

    HELP_GROUPS: ClassVar = {
        "What to check": "only deep list rules dialect",
        "A server that is already up": "port teams host freq",
        "Output": "json junit",
    }

    server: Annotated[
        tuple[str, ...],
        Argument("your server's program, or a command in quotes", metavar="COMMAND", files_or=()),
    ] = ()
    only: Annotated[tuple[str, ...], Setting("run only this check or group", metavar="ID")] = ()
    deep: Annotated[bool, Setting("also have bundled bots play a whole game")] = False
    list: Annotated[bool, Setting("print each check's id and rule, and run none")] = False
    rules: Annotated[
        str, Setting("the rule set that the server should follow", metavar="NAME", choices=RULES)
    ] = "reference"
    dialect: DialectName = None
    port: Annotated[int | None, Setting("connect to this port", "-p", "PORT", (1, 65535))] = None
    teams: Annotated[
        tuple[str, ...], Setting("the names of its teams", "-n", "TEAM", greedy=True)
    ] = ()
    host: Host = "localhost"
    freq: Annotated[int | None, Setting(_FREQ_HELP, "-f", within=(1, MAX_FREQUENCY))] = None
    json: Annotated[bool, Setting("print the results in JSON")] = False
    junit: Annotated[Path | None, Setting("also write a JUnit report, for CI", metavar="FILE")] = (
        None
    )


@command(CheckSettings, usage=_USAGE)
def main(flags: CheckSettings) -> int:
    """Test your own Zappy server through its protocol, and say what is wrong and why. The status is
    0 if nothing failed, 1 if something did, and 84 if the server cannot be run.

    Examples:
      zappy check ./zappy_server
      zappy check ./zappy_server --only framing
      zappy check 'valgrind -q ./zappy_server'
      zappy check -p 4242 -n red blue

    The school's flags are added to the command, unless it has all of {port}, {width}, {height},
    {teams}, {clients} and {freq}.
    """
    checks = select([name for each in flags.only for name in each.split(",")], flags.deep)
    if flags.list:
        print("\n".join(f"{check.id:32}{check.rule}" for check in checks))
        return 0
    if flags.server and (flags.port or flags.teams or flags.freq):
        why = "a program gets its flags from the checks"
        raise UserError(f"-p, -n and -f are for a server that is already up; {why}")
    if not flags.server and not (flags.port and flags.teams):
        raise UserError("give the server's program, or both -p and -n (see zappy check --help)")
    if not all(team.strip() and team.isprintable() for team in flags.teams):
        raise UserError("a team's name must be printable text")
    if flags.junit:
        check_replaceable(flags.junit, report.JUNIT_MARK, "a report of zappy check")
    server = read_command(list(flags.server)) if flags.server else []
    if flags.junit:
        # Now, so that no run is in vain, and one that breaks off leaves no older report for CI.
        with writing(flags.junit):
            flags.junit.write_bytes(b"")
    began = time.monotonic()
    results = _run(flags, server, checks)
    _report(flags, results, time.monotonic() - began)
    return int(any(result.verdict is Verdict.FAIL for result in results))


def _run(flags: CheckSettings, server: list[str], checks: list[Check]) -> list[CheckResult]:
    rules = RULES[flags.rules]
    game = Variant(rules, DIALECTS[flags.dialect or rules.dialect])

    async def check(reactor: IReactor) -> list[CheckResult]:
        progress.show("Waiting for the server")
        target: Target
        never_sleeps = False
        if server:
            target = ServerProgram(reactor, server, game, Path(logs))
            never_sleeps = await try_program(reactor, target, game)
        else:
            target = await find_running(
                reactor, flags.host, flags.port or 0, flags.teams, flags.freq, game
            )
        return await CheckRunner(reactor, target, game, checks, progress.show, never_sleeps).run()

    make_room_for(_CONNECTIONS)
    with (
        tempfile.TemporaryDirectory(prefix="zappy-check-", ignore_cleanup_errors=True) as logs,
        ProgressDisplay() as progress,
    ):
        return run_client(check)


def _repeater(flags: CheckSettings) -> report.Repeater:
    """Return a function that gives the command which runs one check again."""
    words = [shlex.join(flags.server)] if flags.server[1:] else list(flags.server)
    words += as_flags(flags, "host port freq rules dialect")
    words += ["-n", *flags.teams] if flags.teams else []
    return lambda check: f"zappy check {shlex.join(words)} --only {check}"


def _report(flags: CheckSettings, results: list[CheckResult], seconds: float) -> None:
    repeater = _repeater(flags)
    if flags.json:
        print(report.as_json(results, seconds))
    else:
        console = Console(soft_wrap=True, markup=False, highlight=False, emoji=False)
        for line, style in report.as_text(results, seconds, repeater):
            console.print(line, style=style)
    if flags.junit:
        with writing(flags.junit):
            flags.junit.write_bytes(report.as_junit(results, repeater))
