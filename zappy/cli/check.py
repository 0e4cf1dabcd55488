"""`zappy check`: tests somebody's own server."""

import shlex
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated, ClassVar, NamedTuple

from msgspec import Struct
from rich.console import Console

from zappy.base.errors import UserError
from zappy.base.files import check_replaceable, writing
from zappy.base.settings import Argument, Setting, as_flags
from zappy.checker import report
from zappy.checker.catalogue import Check
from zappy.checker.checks import WATCHFUL_CHECKS, select
from zappy.checker.launch.preflight import find_running, try_program
from zappy.checker.launch.program import ServerProgram, read_command
from zappy.checker.launch.recognition import Choice
from zappy.checker.runner import CheckRunner
from zappy.checker.target import Variant
from zappy.checker.verdicts import CheckResult, Verdict
from zappy.cli.shared.command import command
from zappy.cli.shared.progress import ProgressDisplay
from zappy.game.rules.sets import RULES
from zappy.game.units import MAX_FREQUENCY
from zappy.net.ports.dialing import Host
from zappy.net.process import make_room_for, run_client
from zappy.net.reactor import IReactor
from zappy.wire.dialects import DIALECTS

_USAGE = "%(prog)s [options] COMMAND\n       %(prog)s [options] -p PORT -n TEAM..."
_FREQ_HELP = "the server's frequency (default: ask it with sgt)"
_RULES_HELP = "the rule set that the server should follow (default: the usual one for its words)"
_DIALECT_HELP = "how the server spells its commands (default: recognise it)"
_EPISODES_HELP = "how many episodes of random play to try (default: those of about half a minute)"
_CONNECTIONS = 1000
_FAILED, _UNDECIDED = 1, 2


class CheckSettings(Struct, frozen=True, kw_only=True):
    """The flags of `zappy check`: either a program to start, or a server that is up."""

    HELP_GROUPS: ClassVar = {
        "What to check": "only deep seed episodes list rules dialect",
        "A server that is already up": "port teams host freq",
        "Output": "json junit",
    }

    server: Annotated[
        tuple[str, ...],
        Argument("your server's program, or a command in quotes", metavar="COMMAND", files_or=()),
    ] = ()
    only: Annotated[tuple[str, ...], Setting("run only this check or group", metavar="ID")] = ()
    deep: Annotated[bool, Setting("also have bundled bots play a whole game")] = False
    seed: Annotated[
        int, Setting("the episode with which random play starts", metavar="N", within=(0, 10**9))
    ] = 1
    episodes: Annotated[int | None, Setting(_EPISODES_HELP, metavar="N", within=(1, 1000))] = None
    list: Annotated[bool, Setting("print each check's id and rule, and run none")] = False
    rules: Annotated[str | None, Setting(_RULES_HELP, metavar="NAME", choices=RULES)] = None
    dialect: Annotated[str | None, Setting(_DIALECT_HELP, metavar="NAME", choices=DIALECTS)] = None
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
    """Test your own Zappy server through its protocol, and say what to mend first. The status is 0
    if nothing failed, 1 if something did, 2 if a check reached no verdict and none failed, and 84
    if the server cannot be run.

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
    outcome = _run(flags, server, checks)
    _report(flags, outcome)
    if outcome.was_interrupted:
        raise KeyboardInterrupt
    if any(each.verdict is Verdict.FAIL for each in outcome.results):
        return _FAILED
    return _UNDECIDED * any(each.is_undecided for each in outcome.results)


class _Outcome(NamedTuple):
    results: list[CheckResult]
    seconds: float
    game: Variant
    was_interrupted: bool = False


def _run(flags: CheckSettings, server: list[str], checks: list[Check]) -> _Outcome:
    choice, began = Choice(flags.rules, flags.dialect), time.monotonic()
    so_far: list[_Outcome] = []

    async def check(reactor: IReactor) -> _Outcome:
        progress.show("Waiting for the server")
        if server:
            program = ServerProgram(reactor, server, choice.assumed, Path(logs))
            run = await try_program(reactor, program, choice)
        else:
            address = (flags.host, flags.port or 0)
            run = await find_running(reactor, *address, flags.teams, flags.freq, choice)
        run.seed, run.episodes, run.is_deep = flags.seed, flags.episodes, flags.deep
        runner = CheckRunner(run, checks, WATCHFUL_CHECKS, progress.show)

        def keep_verdicts() -> None:
            so_far.append(_Outcome(runner.results(), time.monotonic() - began, run.game, True))

        # Before the shutdown closes the connections, which the checks would take for faults.
        reactor.addSystemEventTrigger("before", "shutdown", keep_verdicts)
        return _Outcome(await runner.run(), time.monotonic() - began, run.game)

    make_room_for(_CONNECTIONS)
    with (
        tempfile.TemporaryDirectory(prefix="zappy-check-", ignore_cleanup_errors=True) as logs,
        ProgressDisplay() as progress,
    ):
        try:
            return run_client(check)
        except KeyboardInterrupt:
            if not so_far:
                raise
            return so_far[0]


def _repeater(flags: CheckSettings) -> report.Repeater:
    """Return a function that gives the command which shows one failure again."""
    words = [shlex.join(flags.server)] if flags.server[1:] else list(flags.server)
    words += as_flags(flags, "host port freq rules dialect")
    words += ["-n", *flags.teams] if flags.teams else []

    def repeat(result: CheckResult) -> str:
        ids = ",".join(dict.fromkeys((*result.repeat_with, result.id)))
        seed = f" --seed {result.seed} --episodes {result.episodes}" * bool(result.episodes)
        return f"zappy check {shlex.join(words)} --only {ids}{seed}"

    return repeat


def _report(flags: CheckSettings, outcome: _Outcome) -> None:
    (results, seconds, game, _), repeater = outcome, _repeater(flags)
    if game.dialect is not Choice(flags.rules, flags.dialect).assumed.dialect:
        words = f"The server speaks the {game.dialect.name} dialect"
        print(f"{words}, and was held to the {game.rules.name} rules.", file=sys.stderr)
    if flags.json:
        print(report.as_json(results, seconds, game))
    else:
        console = Console(soft_wrap=True, markup=False, highlight=False, emoji=False)
        for line, style in report.as_text(results, seconds, repeater):
            console.print(line, style=style)
    if flags.junit:
        with writing(flags.junit):
            flags.junit.write_bytes(report.as_junit(results, repeater))
