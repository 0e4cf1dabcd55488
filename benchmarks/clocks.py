"""Compares the default clock of `zappy match` with real time, for any bots.

    python benchmarks/clocks.py our.toml './zappy_ai' --seeds 10 --busy 2 -- -x 10 -y 10

Each bot plays alone, one game at a time, on the same seeds under both clocks. What follows `--`
goes to `zappy match`. Wall time runs from the bot's launch to the verdict, and includes any try
that was begun again.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack

CLOCKS = {"realtime": ["--clock", "realtime", "-f", "100"], "default": []}


def play(bot: str, seed: int, flags: list[str]) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "zappy", "match", bot, "--seed", str(seed), *flags]
        return json.loads(subprocess.check_output([*command, "--json", "--out", folder]))


def measure(bot: str, clock: str, seeds: range, flags: list[str]) -> tuple[float, float]:
    """Print a row, and return its median units and seconds."""
    games = []
    for seed in seeds:
        games.append(game := play(bot, seed, CLOCKS[clock] + flags))
        team = game["teams"][0]
        print(
            f"  seed {seed}: level {team['level']}, {game['units']} units, {game['seconds']} s, "
            f"{team['timing']} at speed {team['speed']}, {len(game['voided']) + 1} tries",
            file=sys.stderr,
        )
    units, seconds = (statistics.median(g[key] for g in games) for key in ("units", "seconds"))
    wins, slowest = sum(g["winner"] is not None for g in games), max(g["seconds"] for g in games)
    print(
        f"{bot}, {clock}: {wins} wins of {len(games)}; "
        f"median {units:.0f} units, {seconds:.1f} s; slowest {slowest:.1f} s",
        flush=True,
    )
    return units, seconds


def main() -> None:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bots", nargs="+", help="anything that zappy match takes as a bot")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--busy", type=int, default=0, help="busy loops to run beside the games")
    parser.add_argument("--only", choices=CLOCKS, help="measure one clock, and compare nothing")
    options = parser.parse_args(words[:split])
    seeds, flags, speedups = range(1, options.seeds + 1), words[split + 1 :], []
    with ExitStack() as stack:
        for _ in range(options.busy):
            loop = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(loop.kill)
        for bot in options.bots:
            if options.only:
                measure(bot, options.only, seeds, flags)
                continue
            (real_units, real_seconds), (units, seconds) = (
                measure(bot, clock, seeds, flags) for clock in CLOCKS
            )
            speedups.append(real_seconds / seconds)
            print(
                f"{bot}: {speedups[-1]:.1f} times sooner, in {units / real_units:.2f} of the units"
            )
    if speedups:
        print(f"geometric mean: {statistics.geometric_mean(speedups):.1f} times sooner")


if __name__ == "__main__":
    main()
