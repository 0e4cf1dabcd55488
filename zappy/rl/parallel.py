"""The PettingZoo environment."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any, SupportsIndex

import numpy as np
from gymnasium.spaces import Discrete, Space
from msgspec import structs
from numpy.typing import NDArray
from pettingzoo import ParallelEnv  # type: ignore[import-untyped]

from zappy.base.settings import MAX_SEED
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.game.settings import MAX_SLOTS, GameSettings
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import GameView
from zappy.rl.actions import DEFAULT_WORDS, checked_words
from zappy.rl.episode import Episode, EpisodePlan, Learner
from zappy.rl.layout import Floats
from zappy.rl.memory import DEFAULT_SIGHT, interface_for
from zappy.rl.rewards import Reward, shaped_reward
from zappy.rl.roster import MAX_AGENTS, Bot, Roster, Starts
from zappy.rl.state import StateLayout
from zappy.session.staging import whole_number

Info = dict[str, Any]
_Flags = dict[str, bool]
#: By agent: the observations, rewards, terminations, truncations and infos.
_Step = tuple[dict[str, Floats], dict[str, float], _Flags, _Flags, dict[str, Info]]

#: An episode must outlast a player's opening Inventory and Look.
_MIN_UNITS, _MAX_UNITS = 10, 10**7
_NEVER_BORN: Info = {"age": 0, "level": 0, "won": False}


def _outcome(learner: Learner, world: GameView) -> Info:
    """Return how a player's life ended, or stood at the end of the episode."""
    age = ((learner.died or world.now) - learner.born) // TICKS_PER_UNIT
    return {"age": age, "level": learner.memory.level, "won": world.winner == learner.team}


class ZappyParallelEnv(ParallelEnv[str, Floats, SupportsIndex]):  # type: ignore[misc]
    """A game of Zappy in which each agent is one player. docs/ai/learning.md explains the options.

    A step starts the actions of the agents that are free, and runs the game until some agent
    must act again, or for `step_units` if that is given. An agent whose action is still running
    is busy: its action is ignored, and its observation stays as it was.

    Vector wrappers need the same agents in every step. So all possible agents last the whole
    episode, and one whose player is not born yet, or is dead, is busy and sees only zeros.
    """

    metadata = {"name": "zappy_v0", "render_modes": []}  # noqa: RUF012
    render_mode = None

    def __init__(
        self,
        agents: int | Mapping[str, int] = 6,
        *,
        max_agents: int | None = None,
        teammates: Bot | Sequence[Bot] = (),
        opponents: Bot | Sequence[Bot] = (),
        width: int = 10,
        height: int = 10,
        rules: str = "reference",
        slots: int | None = None,
        display_eggs: bool = False,
        max_units: int = 10_000,
        step_units: int | None = None,
        words: Sequence[str] = DEFAULT_WORDS,
        sight: int = DEFAULT_SIGHT,
        reward: Reward = shaped_reward,
        start: Starts = None,
    ) -> None:
        """Check the options. Raises `ValueError` for one that makes no sense."""
        roster = Roster(agents, max_agents, teammates, opponents)
        if slots is None:
            slots = roster.slots_needed
        game = GameSettings(
            width=width,
            height=height,
            rules=rules,
            teams=roster.teams,
            clients=whole_number("slots", slots, roster.slots_needed, 2 * MAX_AGENTS),
            display_eggs=display_eggs,
            max_eggs=MAX_SLOTS,
        )
        if not callable(reward):
            raise ValueError(f"reward must be a function, such as sparse_reward, not {reward!r}")
        max_units = whole_number("max_units", max_units, _MIN_UNITS, _MAX_UNITS)
        if step_units is not None:
            step_units = whole_number("step_units", step_units, 1, max_units)
        sight = whole_number("sight", sight, 1, TOP_LEVEL)
        interface = interface_for(game.rules, checked_words(words), sight)
        starts = roster.starts_by_name(start, game)
        self._plan = EpisodePlan(game, roster, starts, interface, max_units, step_units)
        self._reward = reward
        self._seeds = Random()
        self._episode: Episode | None = None
        self._observations: dict[str, Floats] = {}
        self._infos: dict[str, Info] = {}
        #: The agent of each living player, by the player's number.
        self._names: dict[int, str] = {}

        #: The name of each action, by its number.
        self.action_names = interface.actions.names
        self.agents: list[str] = []
        self.possible_agents = [name for names in roster.names.values() for name in names]
        self._zeros = dict.fromkeys(self.possible_agents, 0.0)
        self._falses = dict.fromkeys(self.possible_agents, False)
        self._state = StateLayout(game, self.possible_agents, max_units)
        self.observation_spaces = dict.fromkeys(self.possible_agents, interface.layout.space())
        # One space for all, so that seeding it once covers every agent.
        self.action_spaces = dict.fromkeys(self.possible_agents, Discrete(len(self.action_names)))
        self.state_space = self._state.space()
        self._busy_mask = np.zeros(len(self.action_names), np.int8)
        self._busy_mask[0] = 1
        self._busy_mask.flags.writeable = False

    def observation_space(self, agent: str) -> Space[Floats]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats], dict[str, Info]]:
        """`options={"start": ...}` stages this episode and all later ones."""
        if options and "start" in options:
            self.set_start(options["start"])
        if seed is None:
            seed = self._seeds.randint(0, MAX_SEED)
        else:
            seed = whole_number("seed", seed, 0, 2**64) % (MAX_SEED + 1)
            self._seeds.seed(seed)
        game = structs.replace(self._plan.game, seed=seed)
        self._episode = episode = Episode(self._plan._replace(game=game))
        self.agents, self._names = self.possible_agents.copy(), {}
        for name in self.agents:
            self._leave_empty(name, self._busy_info(None, alive=False))
        self._update(episode, ())
        return self._observations.copy(), self._infos.copy()

    def step(self, actions: Mapping[str, SupportsIndex]) -> _Step:
        """Start the free agents' actions, and run the game to the end of the step.

        Raises `ValueError`, having changed nothing, if a free agent has no valid action.
        """
        episode = self._episode
        if episode is not None and not self.agents and not actions:
            # SuperSuit's black_death sees that an episode is over only from such a step.
            return {}, {}, {}, {}, {}
        if episode is None or not self.agents:
            raise RuntimeError("no episode is running; call reset() first")
        acting, find = episode.ready, self._plan.interface.actions.find
        try:
            chosen = [find(actions[learner.name]) for learner in acting]
        except KeyError as missing:
            raise ValueError(f"{missing} must act in this step, and was given no action") from None
        episode.step(chosen)
        self._update(episode, acting)

        rewards = self._zeros.copy()
        for number, reward in self._reward(episode.step_events, episode.world).items():
            if number in self._names:
                rewards[self._names[number]] = float(reward)
            elif isinstance(number, str):
                raise ValueError(f"reward must return rewards by player number, not by {number!r}")
        for learner in episode.departed:
            self._note_death(episode, learner)
        if episode.over:
            terminations, truncations = self._end_episode(episode)
        else:
            terminations, truncations = self._falses.copy(), self._falses.copy()
        return self._observations.copy(), rewards, terminations, truncations, self._infos.copy()

    def _update(self, episode: Episode, acted: Sequence[Learner]) -> None:
        """Bring the observations and infos up to date. Only those that changed are touched."""
        observations, infos = self._observations, self._infos
        if episode.arrived:
            self._names.update((each.number, each.name) for each in episode.arrived)
            acted = [*acted, *episode.arrived]
        for learner in acted:
            if learner.replies_due:
                infos[learner.name] = self._busy_info(learner.number, alive=True)
        for learner in episode.ready:
            observations[learner.name] = learner.observation
            infos[learner.name] = {
                "action_mask": learner.mask,
                "busy": False,
                "alive": True,
                "player": learner.number,
            }

    def _busy_info(self, player: int | None, alive: bool) -> Info:
        return {"action_mask": self._busy_mask, "busy": True, "alive": alive, "player": player}

    def _leave_empty(self, name: str, info: Info) -> None:
        """Show an agent as one without a player."""
        self._observations[name] = np.zeros(self._plan.interface.layout.size, np.float32)
        self._infos[name] = info

    def _note_death(self, episode: Episode, learner: Learner) -> None:
        del self._names[learner.number]
        info = self._busy_info(learner.number, alive=False) | _outcome(learner, episode.world)
        if episode.over:
            # The last step shows what the player last saw, as Gymnasium's learners expect.
            self._infos[learner.name] = info
        else:
            self._leave_empty(learner.name, info)

    def _end_episode(self, episode: Episode) -> tuple[_Flags, _Flags]:
        """Return the terminations and the truncations. Every agent gets one or the other."""
        world, infos = episode.world, self._infos
        time_ran_out = world.winner is None and bool(episode.learners)
        outcomes = {each.name: _outcome(each, world) for each in episode.learners.values()}
        truncations = {}
        for name in self.agents:
            has_died = not infos[name]["alive"] and infos[name]["player"] is not None
            truncations[name] = time_ran_out and not has_died
            # A new dictionary, since earlier steps handed out the old one, and wrappers add to it.
            infos[name] = _NEVER_BORN | infos[name] | outcomes.get(name, {})
        self.agents = []
        return {name: not cut for name, cut in truncations.items()}, truncations

    def state(self) -> Floats:
        return self._state.state_of(self._current())

    def set_start(self, start: Starts) -> None:
        """Stage the episodes from the next `reset` on. None brings back ordinary starts."""
        starts = self._plan.roster.starts_by_name(start, self._plan.game)
        self._plan = self._plan._replace(starts=starts)

    def unpack(self, observation: Floats) -> dict[str, NDArray[np.int64]]:
        """Return the named parts of an observation, as plain counts."""
        return self._plan.interface.layout.unpack(observation)

    def unpack_state(self, state: Floats) -> dict[str, NDArray[np.int64]]:
        """Return the named parts of a state, as plain counts."""
        return self._state.unpack(state)

    @property
    def world(self) -> GameView:
        """The true state of the game, to read and not to change."""
        return self._current().world

    def save_replay(self, path: str | os.PathLike[str]) -> None:
        """Write the episode so far as a replay. Raises `FileExistsError` rather than overwrite."""
        self._current().save_replay(Path(path))

    def _current(self) -> Episode:
        if self._episode is None:
            raise RuntimeError("there is no episode yet; call reset() first")
        return self._episode
