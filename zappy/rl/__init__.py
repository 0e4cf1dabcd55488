"""Zappy for reinforcement learning: PettingZoo and Gymnasium environments on the real engine.

Importing this package registers `Zappy-v0` with Gymnasium. docs/ai/learning.md is the manual.
"""

try:
    import gymnasium
    import pettingzoo  # type: ignore[import-untyped]  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"zappy.rl needs {error.name}, which comes with the extra 'rl'. "
        "In Zappy's folder, run: pip install '.[rl]'",
        name=error.name,
    ) from None

from zappy.game import events
from zappy.rl.bot import as_bot
from zappy.rl.parallel import ZappyParallelEnv
from zappy.rl.rewards import shaped_reward, sparse_reward
from zappy.rl.single import ZappyEnv
from zappy.session.staging import Start

__all__ = [
    "Start",
    "ZappyEnv",
    "as_bot",
    "events",
    "parallel_env",
    "shaped_reward",
    "sparse_reward",
]

#: PettingZoo's usual name for what makes a `ParallelEnv`.
parallel_env = ZappyParallelEnv

# Raise the version, here and in `ZappyParallelEnv.metadata`, when a trained policy would break.
gymnasium.register("Zappy-v0", entry_point="zappy.rl:ZappyEnv")
