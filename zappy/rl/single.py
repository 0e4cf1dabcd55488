"""The Gymnasium environment: one learner, among any scripted players."""

import os
from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import NDArray

from zappy.game.view import GameView
from zappy.rl.layout import Floats, Mask
from zappy.rl.parallel import Info, ZappyParallelEnv
from zappy.rl.roster import Starts


class ZappyEnv(gymnasium.Env[Floats, SupportsIndex]):
    """One player of the team `red`. A step is one action, however long that takes.

    The options are those of `parallel_env`, but for `agents`, `max_agents` and `step_units`.
    """

    def __init__(self, **options: Any) -> None:
        for name in ("agents", "max_agents", "step_units"):
            if name in options:
                raise ValueError(f"{name} is an option of parallel_env; Zappy-v0 has one learner")
        self._parallel = parallel = ZappyParallelEnv(1, max_agents=1, **options)
        (self._agent,) = parallel.possible_agents
        self._mask: Mask | None = None
        self.observation_space = parallel.observation_space(self._agent)
        self.action_space = parallel.action_space(self._agent)
        self.state_space = parallel.state_space
        #: The name of each action, by its number.
        self.action_names = parallel.action_names

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, Info]:
        """`options={"start": ...}` stages this episode and all later ones."""
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(2**53))
        observations, infos = self._parallel.reset(seed, options)
        return self._own(observations, infos, 0)

    def step(self, action: SupportsIndex) -> tuple[Floats, float, bool, bool, Info]:
        agent, before = self._agent, self.world.units
        observations, rewards, terminated, truncated, infos = self._parallel.step({agent: action})
        observation, info = self._own(observations, infos, before)
        return observation, rewards[agent], terminated[agent], truncated[agent], info

    def _own(
        self, observations: dict[str, Floats], infos: dict[str, Info], before: int
    ) -> tuple[Floats, Info]:
        # Gymnasium wants new arrays from every call, and the last step of a life repeats old ones.
        info = infos[self._agent].copy()
        del info["busy"], info["alive"]
        self._mask = info["action_mask"]
        info.update(action_mask=self._mask.copy(), units=self.world.units - before)
        return observations[self._agent].copy(), info

    def action_masks(self) -> NDArray[np.bool_]:
        """Return which actions may succeed, under the name that sb3-contrib looks for."""
        if self._mask is None:
            raise RuntimeError("there is no episode yet; call reset() first")
        return self._mask.astype(bool)

    def state(self) -> Floats:
        """Return the whole world, for a critic."""
        return self._parallel.state()

    def set_start(self, start: Starts) -> None:
        """Stage the episodes from the next `reset` on. None brings back ordinary starts."""
        self._parallel.set_start(start)

    def unpack(self, observation: Floats) -> dict[str, NDArray[np.int64]]:
        """Return the named parts of an observation, as plain counts."""
        return self._parallel.unpack(observation)

    def unpack_state(self, state: Floats) -> dict[str, NDArray[np.int64]]:
        """Return the named parts of a state, as plain counts."""
        return self._parallel.unpack_state(state)

    @property
    def world(self) -> GameView:
        """The true state of the game, to read and not to change."""
        return self._parallel.world

    def save_replay(self, path: str | os.PathLike[str]) -> None:
        """Write the episode so far as a replay. Raises `FileExistsError` rather than overwrite."""
        self._parallel.save_replay(path)
