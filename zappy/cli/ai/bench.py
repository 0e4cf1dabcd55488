"""`zappy bench`."""

import json
import os
import shlex
import sys
from itertools import chain, count
from pathlib import Path
from typing import Annotated, ClassVar

from zappy.base.errors import EXIT_FAILURE
from zappy.base.files import new_files_for_games
from zappy.base.settings import Jobs, Setting, as_flags, narrowed
from zappy.base.text import printable
from zappy.bots.bench import BenchGame, play_many, units_to_win
from zappy.bots.loading import load_strategy
from zappy.bots.strategies import DEFAULT_STRATEGY, STRATEGIES
from zappy.cli.shared.command import command
from zappy.cli.shared.progress import ProgressDisplay
from zappy.game.settings import GameSettings, MapSettings, RulesName

_LISTED_SEEDS = 10
_RECORD_HELP = "write the replay; of several games, to FILE-1.zr, FILE-2.zr and so on"


def _bot(purpose: str) -> Setting:
    return Setting(purpose, metavar="NAME|FILE.py", files_or=STRATEGIES)


class BenchSettings(MapSettings, frozen=True, kw_only=True):
    """The flags of `zappy bench`."""

    HELP_GROUPS: ClassVar = {
        "The bots": "strategy against",
        "The games": "games seed max_units width height clients rules jobs",
        "Output": "record json",
    }

    strategy: Annotated[str, _bot("measure this bot file or bundled AI")] = DEFAULT_STRATEGY
    against: Annotated[str | None, _bot("play against this one (default: play alone)")] = None
    games: Annotated[int, Setting("how many games to play", within=(1, 1_000_000))] = 100
    seed: Annotated[int, Setting("the first game's seed; the next count up", within=(0, 2**52))] = 0
    rules: RulesName = "reference"
    max_units: Annotated[
        int, Setting("count a game as lost after this many time units", within=(1, 10**8))
    ] = 30_000
    jobs: Jobs = None
    record: Annotated[Path | None, Setting(_RECORD_HELP, metavar="FILE.zr")] = None
    json: Annotated[bool, Setting("print the result of every game, in JSON")] = False


@command(BenchSettings)
def main(bench: BenchSettings) -> int:
    """Play many seeded games without sockets, and say how often and how soon a bot written with the
    Python kit wins. With --jobs 1, a breakpoint() in the bot opens the debugger.

    Examples:
      zappy bench --strategy my_bot.py --games 20
      zappy bench --strategy forager --against champion --games 4
    """
    strategies = [name for name in (bench.strategy, bench.against) if name is not None]
    for name in strategies:
        load_strategy(name)
    several = bench.games if bench.games > 1 else None
    replays = new_files_for_games("--record", bench.record, several) if bench.record else []
    game = narrowed(bench, GameSettings)
    seeds = range(bench.seed, bench.seed + bench.games)
    games = play_many(game, strategies, bench.max_units, seeds, bench.jobs, replays)
    with ProgressDisplay(logs=not bench.json) as progress:
        outcomes = list(progress.counted("Games played", games, bench.games))
    _report(bench, outcomes)
    if not bench.json:
        _suggest_a_replay(bench, outcomes, replays)
    if crashed := [outcome for outcome in outcomes if outcome.error]:
        heading = f"A bot failed in {len(crashed)} games. With seed {crashed[0].seed}:"
        print(heading, crashed[0].error, file=sys.stderr, sep="\n", end="")
    return EXIT_FAILURE if crashed else 0


def _report(bench: BenchSettings, outcomes: list[BenchGame]) -> None:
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
        more = ", ..." if lost[_LISTED_SEEDS:] else ""
        print("lost seeds:", ", ".join(lost[:_LISTED_SEEDS]) + more)


def _suggest_a_replay(bench: BenchSettings, outcomes: list[BenchGame], replays: list[Path]) -> None:
    """Print the commands that open the game with most to teach: a crash, a loss or the slowest."""
    crashed = (each for each in outcomes if each.error)
    lost = (each for each in outcomes if not each.won)
    chosen = next(chain(crashed, lost), max(outcomes, key=lambda each: each.units))
    is_slowest = chosen.won and not chosen.error and bench.games > 1
    print(f"to open seed {chosen.seed}{', the slowest' if is_slowest else ''}:")
    if replays:
        replay = replays[chosen.seed - bench.seed]
        replay = replay.relative_to(Path.cwd()) if replay.is_relative_to(Path.cwd()) else replay
    else:
        # A replay is never overwritten, and the last one may be of an older version of the bot.
        names = (f"seed-{chosen.seed}{f'-{n}' if n > 1 else ''}.zr" for n in count(1))
        replay = next(path for path in map(Path, names) if not os.path.lexists(path))
        words = ["zappy", "bench"]
        words += as_flags(bench, "strategy against width height clients rules max_units")
        words += ["--seed", str(chosen.seed), "--games", "1", "--record", str(replay)]
        print(f"  {printable(shlex.join(words))}")
    print(f"  zappy replay explain {printable(shlex.quote(str(replay)))}")
