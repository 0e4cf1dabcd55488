"""Seeded socket-free games, to measure a strategy."""

import math
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from typing import NamedTuple

import msgspec

from zappy.bots.loading import load_strategy
from zappy.bots.simulation import Simulation
from zappy.game.settings import GameSettings

TEAMS = ("ours", "theirs")

_load_once = cache(load_strategy)


class Outcome(NamedTuple):
    seed: int
    won: bool
    units: int
    level: int
    most_players: int
    #: The traceback, if a bot raised an exception.
    error: str | None


def play_one(game: GameSettings, strategies: Sequence[str], max_units: int, seed: int) -> Outcome:
    simulation = Simulation(msgspec.structs.replace(game, seed=seed, teams=TEAMS))
    ours = simulation.game.teams[TEAMS[0]]
    # The first to join wins ties, so sides take turns.
    for team, name in list(zip(TEAMS, strategies, strict=False))[:: -1 if seed % 2 else 1]:
        simulation.join(team, _load_once(name))
    error, most_players = None, 0
    try:
        while simulation.units < max_units and simulation.has_players(ours.name):
            simulation.run(min(10, max_units - simulation.units))
            most_players = max(most_players, len(ours.players))
    except Exception:
        error = traceback.format_exc()
    won = simulation.game.world.winner == ours.name
    return Outcome(seed, won, simulation.units, ours.best_level, most_players, error)


def play_many(
    game: GameSettings, strategies: Sequence[str], max_units: int, seeds: range, jobs: int | None
) -> Iterator[Outcome]:
    pool = ProcessPoolExecutor(jobs)
    try:
        yield from pool.map(partial(play_one, game, strategies, max_units), seeds)
    finally:
        pool.shutdown(cancel_futures=True)


def units_to_win(outcomes: Sequence[Outcome], share: float) -> int | None:
    """By when that share of all the games was won; None if fewer were."""
    wins = sorted(outcome.units for outcome in outcomes if outcome.won)
    rank = math.ceil(share * len(outcomes))
    return wins[rank - 1] if rank <= len(wins) else None
