"""Times a whole match, from the prompt to the verdict, under two installations of Zappy.

    python benchmarks/match.py .venv/bin/zappy ../release/.venv/bin/zappy -- champion forager

They take turns, on one seed after another. What follows `--` goes to `zappy match`.
"""

import argparse
import statistics
import subprocess
import tempfile
import time


def seconds_to_the_verdict(zappy: str, words: list[str], seed: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        command = [zappy, "match", *words, "--seed", str(seed), "--out", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.monotonic() - began


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("programs", nargs=2, metavar="ZAPPY")
    parser.add_argument("words", nargs="+", metavar="WORD")
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    rows = []
    for seed in range(1, options.seeds + 1):
        first, second = (seconds_to_the_verdict(z, options.words, seed) for z in options.programs)
        rows.append((first, second, first / second))
        print(f"seed {seed}: {first:.2f} s and {second:.2f} s", flush=True)
    for name, values in zip((*options.programs, "ratio"), zip(*rows, strict=True), strict=True):
        print(f"{name}: {statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})")


if __name__ == "__main__":
    main()
