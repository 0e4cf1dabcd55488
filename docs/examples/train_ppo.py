"""Teaches one player to stay alive and reach level 2, and saves its policy in policy.npz.

It needs `pip install stable-baselines3`. learned_bot.py then plays the policy on any server.
"""

import time
from pathlib import Path

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv

SIGHT = 1
ROUNDS, STEPS_A_ROUND = 8, 10_240
TEST_SEEDS = range(1000, 1020)


def make_env(max_units):
    return gymnasium.make("zappy.rl:Zappy-v0", sight=SIGHT, max_units=max_units)


def evaluate(choose):
    """Play the test maps side by side, for up to 10,000 units, and say how the players fared."""
    envs = [make_env(max_units=10_000) for _ in TEST_SEEDS]
    running = {env: env.reset(seed=seed)[0] for env, seed in zip(envs, TEST_SEEDS, strict=True)}
    ends = []
    while running:
        actions = choose(np.stack(list(running.values())))
        for env, action in zip(list(running), actions, strict=True):
            running[env], _, terminated, truncated, info = env.step(action)
            if terminated or truncated:
                ends.append(info)
                del running[env]
    age = np.mean([info["age"] for info in ends])
    risen = sum(info["level"] >= 2 for info in ends)
    return f"lives {age:6,.0f} units; level 2 in {risen:2} of {len(ends)} games"


def save(model):
    """Keep only the weights that choose an action, so that the bot needs no PyTorch."""
    hidden = [each for each in model.policy.mlp_extractor.policy_net if hasattr(each, "weight")]
    layers = [*hidden, model.policy.action_net]
    arrays = [part.detach().numpy() for layer in layers for part in (layer.weight, layer.bias)]
    np.savez(Path(__file__).with_name("policy.npz"), *arrays)


def main():
    start, cpu_start = time.perf_counter(), time.process_time()
    # The network is so small that more threads only get in each other's way.
    torch.set_num_threads(1)
    envs = DummyVecEnv([lambda: make_env(max_units=3000)] * 16)
    model = PPO(
        "MlpPolicy",
        envs,
        n_steps=128,
        batch_size=256,
        n_epochs=4,
        learning_rate=1e-3,
        gamma=0.95,
        seed=0,
    )
    dice = np.random.default_rng(0)
    result = evaluate(lambda batch: dice.integers(envs.action_space.n, size=len(batch)))
    print(f"{'random actions':34}  {result}", flush=True)
    for _ in range(ROUNDS):
        model.learn(STEPS_A_ROUND, reset_num_timesteps=False)
        save(model)
        result = evaluate(lambda batch: model.predict(batch)[0])
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
        progress = f"{model.num_timesteps:7,} steps, {seconds:3.0f} s ({cpu:3.0f} s CPU)"
        print(f"{progress:34}  {result}", flush=True)


if __name__ == "__main__":
    main()
