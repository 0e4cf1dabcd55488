"""Compares two Zappy servers under one load, on Linux: python benchmarks/compare.py --help"""

import resource
import signal
import statistics
import sys
from typing import Annotated

from loads import LOADS, Case, Figures, ServerFault

from zappy.base.errors import UserError, exiting_on_user_error
from zappy.base.flags import Parser
from zappy.base.settings import Argument, Setting, Settings

USUAL_FLAGS = "-p {port} -x {width} -y {height} -n {teams} -c {clients} -f {freq}"

DESCRIPTION = f"""\
Put the same load on two servers, in turns, and compare them. Each round starts each server anew,
and writes "/noFood true" to its standard input so that nobody starves.

A server is a command in quotes. One that has no {{port}} in it gets these flags:
  {USUAL_FLAGS}

Example:
  python benchmarks/compare.py pace zappy_server ./other_server -f 1000 --players 1000

Loads:
""" + "\n".join(f"  {name:10}{load.__doc__}" for name, load in LOADS.items())


class Options(Settings, frozen=True, kw_only=True):
    load: Annotated[str, Argument("one of the loads above", metavar="LOAD", choices=LOADS)]
    first: Annotated[str, Argument("the first server's command", metavar="SERVER")]
    second: Annotated[str, Argument("the second server's command", metavar="OTHER_SERVER")]
    freq: Annotated[int, Setting("time units a second", "-f", within=(1, 10_000))] = 100
    players: Annotated[int, Setting("connected players", within=(1, 10_000))] = 200
    guis: Annotated[int, Setting("GUIs that watch pace or broadcast", within=(0, 100))] = 0
    side: Annotated[int, Setting("the map's width and height", within=(1, 500))] = 20
    seconds: Annotated[int, Setting("the length of a measurement", within=(1, 600))] = 2
    rounds: Annotated[int, Setting("measurements of each server", within=(1, 100))] = 5


def _spread(values: list[float]) -> str:
    def shown(value: float) -> str:
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    return f"{shown(statistics.median(values))} ({shown(min(values))} to {shown(max(values))})"


def _table(first: list[Figures], second: list[Figures]) -> str:
    rows = [("median (range)", "first", "second", "first / second, by round")]
    for name in first[0]:
        ours, theirs = ([figures[name] for figures in rounds] for rounds in (first, second))
        ratios = [a / b for a, b in zip(ours, theirs, strict=True) if b > 0]
        rows.append((name, _spread(ours), _spread(theirs), _spread(ratios) if ratios else ""))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _measure(load: str, command: str, case: Case) -> Figures:
    template = command if "{port}" in command else f"{command} {USUAL_FLAGS}"
    try:
        case.command(template, 0)
    except (KeyError, IndexError, ValueError) as error:
        raise UserError(f"{command}: cannot read that command ({error!r})") from None
    try:
        return LOADS[load](template, case)
    except (ServerFault, OSError) as error:
        raise UserError(f"{command}: {error}") from None


def main() -> None:
    options = Parser("compare.py", DESCRIPTION, Options).parse(sys.argv[1:])
    case = Case(options.freq, options.players, options.guis, options.side, options.seconds)
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    # As an exception, so that the server under way is ended too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    first, second = [], []
    turns = [(options.first, first), (options.second, second)]
    for number in range(options.rounds):
        print(f"round {number + 1} of {options.rounds}", file=sys.stderr, flush=True)
        for command, rounds in turns:
            rounds.append(_measure(options.load, command, case))
        # Neither always has the place after the other.
        turns.reverse()
    print(f"{options.load}, freq {case.freq}, {case.players} players, {case.guis} GUIs")
    print(f"first: {options.first}\nsecond: {options.second}\n\n{_table(first, second)}")


if __name__ == "__main__":
    try:
        with exiting_on_user_error("compare.py"):
            main()
    except KeyboardInterrupt:
        sys.exit(130)
