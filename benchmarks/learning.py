"""Measures the learning environment beside MAgent2's battle_v4, if that is installed.

    python benchmarks/learning.py --seconds 2 --rounds 5

All play uniformly random actions that were drawn beforehand, and every figure includes
observations, rewards and resets. The environments take turns, so that a busy machine slows them
alike, and the median round is printed.

An agent-step is counted for every living agent in every step. A Zappy agent is often busy
with an earlier action, so its decisions, the actions that were really started, are counted too.
"""

import argparse
import copy
import importlib.util
import statistics
import time
from itertools import cycle, islice

import numpy as np

from zappy.rl import ZappyEnv, parallel_env

AGENTS = 12


def random_actions(env) -> cycle:
    agents = env.possible_agents
    count = env.action_space(agents[0]).n
    rows = np.random.default_rng(0).integers(count, size=(997, len(agents))).tolist()
    return cycle([dict(zip(agents, row, strict=True)) for row in rows])


def play_parallel(env, seconds: float) -> tuple[int, int, float]:
    """Return the agent-steps, the decisions and the CPU seconds of whole episodes."""
    actions, steps, decisions, spent, seed = random_actions(env), 0, 0, 0.0, 0
    while spent < seconds:
        seed += 1
        start = time.process_time()
        all_infos = [env.reset(seed=seed)[1]]
        listed = 0
        while env.agents:
            listed += len(env.agents)
            all_infos.append(env.step(next(actions))[4])
        spent += time.process_time() - start
        # No action follows an episode's last infos.
        infos = [info for each in all_infos[:-1] for info in each.values()]
        steps += listed - sum(not info["alive"] for info in infos if "alive" in info)
        decisions += sum(not info["busy"] for info in infos if "busy" in info)
    return steps, decisions or steps, spent


def play_single(env: ZappyEnv, seconds: float) -> tuple[int, int, float]:
    actions = cycle(np.random.default_rng(0).integers(env.action_space.n, size=997).tolist())
    steps, start = 0, time.process_time()
    env.reset(seed=0)
    while (spent := time.process_time() - start) < seconds:
        for action in islice(actions, 100):
            if any(env.step(action)[2:4]):
                env.reset()
        steps += 100
    return steps, steps, spent


def milliseconds_to_copy(**options) -> float:
    env = parallel_env(AGENTS, max_agents=AGENTS, **options)
    env.reset(seed=0)
    actions = random_actions(env)
    while env.world.units < 1000:
        env.step(next(actions))
    times = []
    for _ in range(9):
        start = time.process_time()
        copy.deepcopy(env)
        times.append(time.process_time() - start)
    return 1000 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=2, help="CPU time for each in a round")
    parser.add_argument("--rounds", type=int, default=5)
    flags = parser.parse_args()

    def twelve(**options):
        return play_parallel, parallel_env(AGENTS, max_agents=AGENTS, **options)

    cases = {
        "12 agents": twelve(),
        "12 agents, step_units=7": twelve(step_units=7),
        "12 agents against the champion": twelve(opponents="champion"),
        "Zappy-v0": (play_single, ZappyEnv()),
    }
    if importlib.util.find_spec("magent2"):
        from magent2.environments import battle_v4

        cases["battle_v4, 162 agents"] = (play_parallel, battle_v4.parallel_env(max_cycles=200))
        small = battle_v4.parallel_env(map_size=16, max_cycles=200)
        cases[f"battle_v4, {len(small.possible_agents)} agents"] = (play_parallel, small)
    else:
        print("For the comparison, run: pip install magent2")

    rates: dict[str, list[tuple[float, float]]] = {name: [] for name in cases}
    for number in range(flags.rounds):
        print(f"Round {number + 1} of {flags.rounds}", flush=True)
        for name, (play, env) in cases.items():
            steps, decisions, spent = play(env, flags.seconds)
            rates[name].append((steps / spent, decisions / spent))
    print(f"\n{'In a CPU second':32}{'agent-steps':>12}{'decisions':>12}")
    for name, rounds in rates.items():
        steps, decisions = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name:32}{steps:12,.0f}{decisions:12,.0f}")
    alone, with_bots = milliseconds_to_copy(), milliseconds_to_copy(opponents="champion")
    print(f"\nA copy at unit 1,000 takes {alone:.1f} ms, or {with_bots:.0f} ms with the champion")


if __name__ == "__main__":
    main()
