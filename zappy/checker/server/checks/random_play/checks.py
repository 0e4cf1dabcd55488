"""Plays episodes in a random order, and cuts a failure down to the one that shows it.

Episodes have numbers, and an episode's number is the seed of all its choices. The map and the
players' places are the server's own, so an episode is the same in kind each time, not step by step.
"""

from collections.abc import Awaitable, Callable
from random import Random

from zappy.checker.catalogue import Group, Phase
from zappy.checker.server.checks.random_play import episodes
from zappy.checker.server.checks.random_play.game import RandomGame
from zappy.checker.server.checks.random_play.rituals import MISHAPS, troubled_ritual
from zappy.checker.server.stage.party import FORMING
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.target import Setup
from zappy.checker.verdicts import Fault

_PLAYERS = 5
_EPISODES = (
    episodes.wander,
    episodes.chatter,
    episodes.scramble,
    episodes.shove,
    episodes.walk_out,
)
#: How many episodes are played at the usual frequency. At a high one there is time for more.
_LEAST_EPISODES, _LEAST_RITUALS = 10, 5
#: How many times as many there are with `--deep`.
_DEEPER = 4
#: Play keeps clear of the faults that the checks of these groups find.
_FIXED = (
    "flags.high-frequency handshake.* framing.* queue.* timing.* commands.* look.* sound.* "
    "eject.* eggs.* rituals.* resources.* gui.* robustness.*"
)

# Odd sides leave no sound with two ways of the same length.
RANDOM = Group(
    "random", Setup(width=11, height=11, clients=10), FORMING, needs_start=True, phase=Phase.LATE
)

Episode = Callable[[RandomGame, int], Awaitable[None]]


async def _mixed_episode(game: RandomGame, number: int) -> None:
    # Each run of five has one of each kind.
    kinds = Random(number // len(_EPISODES)).sample(_EPISODES, len(_EPISODES))
    await kinds[number % len(kinds)](game, Random(number))


async def _ritual_episode(game: RandomGame, number: int) -> None:
    await troubled_ritual(game, Random(number), MISHAPS[number % len(MISHAPS)])


async def _play(scene: ServerScene, episode: Episode, numbers: range) -> set[str]:
    """Play on a fresh server. Return the checks whose ground was left out."""
    await scene.stop_server()
    game, number = RandomGame(scene), numbers[0]
    try:
        await game.seat(_PLAYERS)
        for number in numbers:
            await game.fill_up(_PLAYERS)
            await game.feed()
            await game.start_afresh()
            await episode(game, number)
            await game.review()
    except Fault as fault:
        fault.episodes = range(numbers[0], number + 1)
        fault.repeat_with = tuple(sorted(game.avoided))
        fault.expected += f", in episode {number}"
        raise
    return game.avoided


async def _play_and_cut_down(scene: ServerScene, episode: Episode, count: int) -> None:
    run, check = scene.run, scene.checks_played[-1]
    scene.hurry_if_safe()
    count = round(count * (1 + (scene.setup.freq > Setup().freq) / 2)) * _DEEPER**run.is_deep
    numbers = range(run.seed, run.seed + (run.episodes or count))
    scene.give_up_at += 3 * len(numbers) * scene.seconds(500)
    if first := run.first_faults.get(check):
        await _play(scene, episode, first.episodes[-1:])
        numbers = first.episodes
    try:
        avoided = await _play(scene, episode, numbers)
    except Fault as fault:
        run.first_faults.setdefault(check, fault)
        raise
    if avoided := avoided.intersection(run.failures):
        scene.note(
            f"It passes only apart from what these have found: {', '.join(sorted(avoided))}."
        )
    if first:
        scene.note(f"Once, and not again: expected {first.expected}; got {first.got}.")


@RANDOM.check(after=_FIXED, lane="play", units=1800)
async def play(scene: ServerScene) -> None:
    """Five players move, talk, take, push, fork and leave at random and at once. They and a GUI are
    told what the rules say, and nothing else.
    """
    await _play_and_cut_down(scene, _mixed_episode, _LEAST_EPISODES)


@RANDOM.check("rituals.first", after=_FIXED, lane="rituals", units=2500)
async def rituals(scene: ServerScene) -> None:
    """Rituals run side by side, while others push, steal, talk, come and leave. Each ends as the
    rules say, and its players and a GUI are told so.
    """
    await _play_and_cut_down(scene, _ritual_episode, _LEAST_RITUALS)
