"""`zappy bench`."""

import json
import sys
from collections.abc import Sequence
from typing import Annotated

from msgspec import Struct

from zappy.bots.bench import Outcome, play_many, units_to_win
from zappy.bots.loading import load_strategy
from zappy.bots.strategies import DEFAULT_STRATEGY
from zappy.cli.progress import progress_bar
from zappy.game.settings import GameSettings
from zappy.net.errors import EXIT_FAILURE
from zappy.net.settings import Jobs, Setting, parse_flags
from zappy.server import game_flags as flags


class BenchSettings(Struct, frozen=True, kw_only=True):
    strategy: Annotated[str, Setting("a bundled one, or a bot file", metavar="NAME|FILE.py")] = (
        DEFAULT_STRATEGY
    )
    against: Annotated[str | None, Setting("an opponent", metavar="NAME|FILE.py")] = None
    games: Annotated[int, Setting("how many", within=(1, 1_000_000))] = 100
    seed: Annotated[int, Setting("of the first game; the others count up", within=(0, 2**52))] = 0
    width: flags.Width = 20
    height: flags.Height = 20
    clients: flags.Clients = 6
    rules: flags.RulesName = "reference"
    max_units: Annotated[int, Setting("a longer game is lost", within=(1, 10**8))] = 30_000
    jobs: Jobs = None
    json: Annotated[bool, Setting("answer in JSON, with every game")] = False


def main(program: str, arguments: Sequence[str]) -> int:
    bench = parse_flags(BenchSettings(), arguments, program, "Measure a strategy without sockets.")
    strategies = [name for name in (bench.strategy, bench.against) if name is not None]
    for name in strategies:
        load_strategy(name)
    game = GameSettings(
        width=bench.width, height=bench.height, slots=bench.clients, rules=bench.rules
    )
    seeds = range(bench.seed, bench.seed + bench.games)
    outcomes: list[Outcome] = []
    with progress_bar() as bar:
        task = bar.add_task("Playing", total=bench.games)
        for outcome in play_many(game, strategies, bench.max_units, seeds, bench.jobs):
            outcomes.append(outcome)
            bar.update(task, advance=1, refresh=True)
    _report(bench, outcomes)
    if crashed := [outcome for outcome in outcomes if outcome.error]:
        print(
            f"A bot failed in {len(crashed)} games. With seed {crashed[0].seed}:", file=sys.stderr
        )
        print(crashed[0].error, file=sys.stderr, end="")
    return EXIT_FAILURE if crashed else 0


def _report(bench: BenchSettings, outcomes: list[Outcome]) -> None:
    wins = sum(outcome.won for outcome in outcomes)
    median, slow = units_to_win(outcomes, 0.5), units_to_win(outcomes, 0.9)
    if bench.json:
        summary = {"strategy": bench.strategy, "against": bench.against, "games": len(outcomes)}
        figures = {"wins": wins, "win_rate": wins / len(outcomes), "median": median, "p90": slow}
        print(json.dumps(summary | figures | {"results": [each._asdict() for each in outcomes]}))
        return
    against = f" against {bench.against}" if bench.against else ""
    print(f"{bench.strategy}{against} won {wins} of {len(outcomes)} ({wins / len(outcomes):.0%})")
    print(f"units to win: median {median or 'never'}, 90th percentile {slow or 'never'}")
    print(f"most players at once: {max(outcome.most_players for outcome in outcomes)}")
    if lost := [f"{each.seed} (level {each.level})" for each in outcomes if not each.won]:
        print("lost seeds:", ", ".join(lost[:10]) + (", ..." if lost[10:] else ""))
