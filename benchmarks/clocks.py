"""Compares the default clock of `zappy match` with real time, for any bots.

    python benchmarks/clocks.py our.toml './zappy_ai' --seeds 10 --busy 2 -- -x 10 -y 10

Each bot plays alone on the same seeds: in real time at -f 100, under the default clock, and under
that clock again beside busy loops. What follows `--` goes to `zappy match`. The status is 1 if a
bot misses a target. Wall time is the result's `seconds`, less that of a game of one unit.
"""

import argparse
import hashlib
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from zappy.game import events as ev
from zappy.game.units import TICKS_PER_UNIT
from zappy.replay.reader import Replay

REAL_TIME = ["--clock", "realtime", "-f", "100"]


class Game(NamedTuple):
    won: bool
    units: int
    players: int
    #: The share of its players' lives that they spent with nothing to do.
    idle: float
    seconds: float
    digest: str
    reproducible: bool | None
    real_time_because: str | None


def play(bot: str, seed: int, flags: list[str]) -> Game:
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "game.zr")
        command = [sys.executable, "-m", "zappy", "match", bot, "--seed", str(seed), *flags]
        keeping = ["--json", "--out", folder, "--record", str(record), "--max-record", "0"]
        result = json.loads(subprocess.check_output([*command, *keeping]))
        lived = units_lived(Replay(record), result["units"])
    (team,) = result["teams"]
    game = Game(
        won=result["winner"] is not None,
        units=result["units"],
        players=team["joined"],
        idle=team["idle_units"] / max(lived, 1),
        **{name: result[name] for name in Game._fields[4:]},
    )
    print(f"  {bot}, seed {seed}, {result['clock']}: {game}", file=sys.stderr)
    return game


def units_lived(replay: Replay, units: int) -> float:
    """Return the sum over all players."""
    ticks, living = 0, set()
    for event in replay.events():
        if isinstance(event, ev.Joined) and event.player not in living:
            living.add(event.player)
            ticks += units * TICKS_PER_UNIT - event.time
        elif isinstance(event, ev.Gone) and event.player in living:
            ticks -= units * TICKS_PER_UNIT - event.time
    return ticks / TICKS_PER_UNIT


def play_in_real_time(bot: str, seed: int, flags: list[str], kept: Path | None) -> Game:
    if kept is None:
        return play(bot, seed, REAL_TIME + flags)
    name = hashlib.sha256(json.dumps([bot, seed, flags]).encode()).hexdigest()[:16]
    if not (path := kept / f"{name}.json").exists():
        kept.mkdir(exist_ok=True)
        path.write_text(json.dumps(play(bot, seed, REAL_TIME + flags)))
    return Game(*json.loads(path.read_text()))


@contextmanager
def busy_loops(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            loop = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(loop.kill)
        yield


def median(games: list[Game], field: str) -> float:
    return statistics.median(getattr(game, field) for game in games)


def shares_of_real_time(games: list[Game], start_up: float) -> list[float]:
    """At -f 100, a game in real time takes a second for each hundred units."""
    return [max(game.seconds - start_up, 0.01) / (game.units / 100) for game in games]


def compare(bot: str, real: list[Game], options: argparse.Namespace, flags: list[str]) -> float:
    """Print the bot's row and the targets that it misses. Return how much sooner it ends."""
    seeds, one_unit = range(1, len(real) + 1), [*flags, "--max-units", "1"]
    start_up = play(bot, 1, one_unit).seconds
    fast = [play(bot, seed, flags) for seed in seeds]
    with busy_loops(options.busy):
        busy_start_up = play(bot, 1, one_unit).seconds
        again = [play(bot, seed, flags) for seed in seeds[: options.again]]
    shares = shares_of_real_time(fast, start_up)
    slowest = max(shares + shares_of_real_time(again, busy_start_up))
    sooner = 1 / statistics.median(shares)
    repeats = [one.digest == other.digest for one, other in zip(fast, again, strict=False)]
    wins = [sum(game.won for game in games) for games in (real, fast)]
    units, players, idle = (
        [median(games, field) for games in (real, fast)] for field in ("units", "players", "idle")
    )
    print(
        f"| {Path(bot).stem} | {len(real)} | {idle[0]:.0%}, {idle[1]:.0%} "
        f"| {players[0]:g}, {players[1]:g} | {wins[0]}, {wins[1]} "
        f"| {units[0]:,.0f}, {units[1]:,.0f} | {sooner:.1f} | {slowest:.2f} "
        f"| {sum(repeats)} of {len(repeats)} |",
        flush=True,
    )
    counts = [game.players for game in real]
    targets = {
        "the game's clock": not any(game.real_time_because for game in fast),
        "idle time within 5 points": abs(idle[0] - idle[1]) <= 0.05,
        "as many players": min(counts) <= players[1] <= max(counts),
        "as many wins": wins[0] == wins[1],
        "units within 10%": not wins[0] or abs(units[1] / units[0] - 1) <= 0.1,
        "never more than real time and a tenth": slowest <= 1.1,
        f"at least {options.sooner:g} times sooner": sooner >= options.sooner,
        # A bot that spins is not expected to repeat, and each of its results says so.
        "the same digest twice": all(repeats) or all(game.reproducible is False for game in fast),
    }
    options.missed += [f"{bot} misses: {name}" for name, is_met in targets.items() if not is_met]
    return sooner


def read_options(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("bots", nargs="+", help="anything that zappy match takes as a bot")
    add("--seeds", type=int, default=10)
    add("--again", type=int, default=2, help="how many seeds are played again beside busy loops")
    add("--busy", type=int, default=2, help="how many busy loops")
    add("--sooner", type=float, default=0, help="the target: how many times sooner each bot ends")
    add("--keep", type=Path, help="a folder that keeps the real-time games for later runs")
    add("--at-once", type=int, default=1, help="real-time games side by side, for light bots")
    add("--only-real-time", action="store_true", help="just fill the folder of --keep")
    parser.set_defaults(missed=[])
    return parser.parse_args(words)


def main() -> int:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    options, flags = read_options(words[:split]), words[split + 1 :]
    seeds = range(1, options.seeds + 1)
    with ThreadPoolExecutor(options.at_once) as pool:
        real = {
            bot: [pool.submit(play_in_real_time, bot, s, flags, options.keep) for s in seeds]
            for bot in options.bots
        }
    if options.only_real_time:
        return 0
    print("Pairs are real time, then the default clock. Figures are medians, apart from Slowest.\n")
    print("| Bot | Seeds | Idle | Players | Wins | Units | Times sooner | Slowest | Same digest |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    sooner = [
        compare(bot, [game.result() for game in games], options, flags)
        for bot, games in real.items()
    ]
    print(f"\nGeometric mean: {statistics.geometric_mean(sooner):.1f} times sooner")
    print(*options.missed, sep="\n")
    return bool(options.missed)


if __name__ == "__main__":
    sys.exit(main())
