from random import Random

import numpy as np


def random_actions(env, infos, dice):
    """Mostly actions that the mask allows, with some that it does not."""
    actions = {}
    for agent in env.agents:
        allowed = np.flatnonzero(infos[agent]["action_mask"]).tolist()
        anything = dice.random() < 0.2
        actions[agent] = dice.choice(range(len(env.action_names)) if anything else allowed)
    return actions


def play_on(env, infos, steps, seed=0):
    """Play random actions. Return each step's results as plain values, and the last infos."""
    dice, story = Random(seed), []
    while env.agents and len(story) < steps:
        observations, *middle, infos = env.step(random_actions(env, infos, dice))
        story.append(({name: each.tobytes() for name, each in observations.items()}, *middle))
    return story, infos


def act(env, **names):
    """Step a parallel environment once. Free agents that are not named turn left."""
    numbers = {agent: env.action_names.index(names.get(agent, "left")) for agent in env.agents}
    return env.step(numbers)


def do(env, *names):
    """Do actions in a Gymnasium environment. Return the last observation's parts, and the rest."""
    for name in names:
        observation, *rest = env.step(env.action_names.index(name))
    return env.unpack(observation), *rest
