"""Seeded socket-free games, to measure a strategy."""

import bdb
import math
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import FrameType
from typing import NamedTuple

import msgspec

from zappy.base.errors import UserError
from zappy.base.settings import cores
from zappy.bots.kit.brain import run_strategy
from zappy.bots.kit.player import Player, Strategy
from zappy.bots.kit.reply import PlayerGone
from zappy.bots.loading import load_strategy
from zappy.bots.simulation import Simulation
from zappy.game.settings import GameSettings
from zappy.session.recording import Recorder

TEAMS = ("ours", "theirs")
#: Of processor time, for ten units of a game.
STUCK_SECONDS = 20


class _Stuck(BaseException):
    """No `Exception`, so that a bot cannot catch it by accident."""


class BenchGame(NamedTuple):
    """How one game went for the strategy that is measured."""

    seed: int
    won: bool
    units: int
    level: int
    most_players: int
    #: The traceback, if a bot raised an exception.
    error: str | None


def play_one(
    game: GameSettings,
    strategies: Sequence[str],
    max_units: int,
    seed: int,
    replay: Path | None = None,
) -> BenchGame:
    """Play one game, and record it if `replay` is given. Raises `UserError` if that fails."""
    settings = msgspec.structs.replace(game, seed=seed, teams=TEAMS)
    simulation = Simulation(settings, with_digest=replay is not None)
    if recorder := replay and Recorder(replay, simulation.dialect.name):
        simulation.session.subscribe(recorder)
    ours = simulation.view.teams[TEAMS[0]]
    errors: list[str] = []
    # Ours is loaded last, so that its imports inside functions find its own folder.
    opponents = [_contained(load_strategy(name), errors) for name in strategies[1:]]
    sides = list(zip(TEAMS, [load_strategy(strategies[0]), *opponents], strict=False))
    # The first to join wins ties, so sides take turns.
    for team, strategy in sides[:: -1 if seed % 2 else 1]:
        simulation.join(team, strategy)
    most_players = len(ours.players)
    signal.signal(signal.SIGPROF, _stuck)
    try:
        while simulation.view.units < max_units and simulation.has_players(ours.name):
            signal.setitimer(signal.ITIMER_PROF, STUCK_SECONDS)
            simulation.run(min(10, max_units - simulation.view.units))
            most_players = max(most_players, len(ours.players))
    except bdb.BdbQuit:
        raise KeyboardInterrupt from None
    except UserError:
        raise
    except Exception:
        errors.insert(0, traceback.format_exc())
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    simulation.session.finish()
    if recorder and recorder.error:
        raise UserError(f"cannot write {replay}: {recorder.failure}")
    won = simulation.view.winner == ours.name
    error = errors[0] if errors else None
    return BenchGame(seed, won, simulation.view.units, ours.best_level, most_players, error)


def _stuck(_: int, frame: FrameType | None) -> None:
    places = traceback.extract_stack(frame)
    kit = str(Path(__file__).parents[1])
    place = next((each for each in places[::-1] if not each.filename.startswith(kit)), places[-1])
    raise _Stuck(f"{place.filename}, line {place.lineno}")


def _contained(strategy: Strategy, errors: list[str]) -> Strategy:
    """An opponent's exception costs it that player, as over TCP, and the game goes on."""

    async def play(player: Player) -> None:
        try:
            await run_strategy(strategy, player)
        except (PlayerGone, bdb.BdbQuit, UserError):
            raise
        except Exception:
            errors.append(traceback.format_exc())

    return play


def play_many(
    game: GameSettings,
    strategies: Sequence[str],
    max_units: int,
    seeds: range,
    jobs: int | None,
    replays: Sequence[Path | None] = (),
) -> Iterator[BenchGame]:
    """With one job the games are played in this process, so that a debugger has the terminal."""
    play = partial(play_one, game, strategies, max_units)
    replays = replays or [None] * len(seeds)
    try:
        if jobs == 1:
            yield from map(play, seeds, replays)
        else:
            with _workers(min(jobs or cores(), len(seeds))) as pool:
                yield from pool.map(play, seeds, replays)
    except _Stuck as where:
        raise UserError(
            f"a bot has run for {STUCK_SECONDS} s without an await, at {where}"
        ) from None


@contextmanager
def _workers(count: int) -> Iterator[ProcessPoolExecutor]:
    pool = ProcessPoolExecutor(count, initializer=_prepare_worker)
    try:
        yield pool
    except _Stuck:
        for worker in multiprocessing.active_children():
            worker.kill()
        raise
    except BrokenProcessPool:
        raise UserError("a process that was playing a game was killed") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    # Ctrl-C ends a worker at once, even one whose bot is stuck in a loop.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.environ.get("PYTHONBREAKPOINT", "") == "":
        sys.breakpointhook = _refuse_breakpoint


def _refuse_breakpoint(*_: object, **__: object) -> None:
    raise UserError("a bot called breakpoint(); give --jobs 1, so that it has the terminal")


def units_to_win(outcomes: Sequence[BenchGame], share: float) -> int | None:
    """By when that share of all the games was won; None if fewer were."""
    wins = sorted(outcome.units for outcome in outcomes if outcome.won)
    rank = math.ceil(share * len(outcomes))
    return wins[rank - 1] if rank <= len(wins) else None
