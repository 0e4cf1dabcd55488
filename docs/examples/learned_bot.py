"""Plays the policy that train_ppo.py saved: zappy bot -n red --strategy learned_bot.py"""

from pathlib import Path

import numpy as np

from zappy.rl import as_bot

with np.load(Path(__file__).with_name("policy.npz")) as file:
    w1, b1, w2, b2, w3, b3 = file.values()
dice = np.random.default_rng(0)


def policy(observation, mask):
    scores = w3 @ np.tanh(w2 @ np.tanh(w1 @ observation + b1) + b2) + b3
    # With this noise, the best score is a draw from the policy's probabilities, as in training.
    return np.argmax(scores + dice.gumbel(size=len(scores)))


# It learned alone, so a fork brings no teammate.
play = as_bot(policy, sight=1, alone=True)
