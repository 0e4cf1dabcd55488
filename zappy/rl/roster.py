"""Who plays in an environment, and how each player starts. All of it is checked at once."""

import inspect
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from zappy.base.errors import UserError
from zappy.base.text import suggestion
from zappy.bots.kit.brain import MAX_CONNECTIONS
from zappy.bots.kit.player import Strategy
from zappy.bots.loading import load_strategy
from zappy.bots.strategies import STRATEGIES
from zappy.game.settings import GameSettings
from zappy.session.staging import Start, whole_number

DEFAULT_TEAM, OPPONENTS_TEAM = "red", "opponents"
MAX_AGENTS = 1000
#: The keys under which the scripted players are staged, beside the names of agents.
TEAMMATES, OPPONENTS = "teammates", "opponents"

#: A bundled strategy's name, a bot file, or an `async def` of one player.
Bot = str | Path | Strategy

#: One for all the agents and their teammates, or one for each name.
Starts = Start | Mapping[str, Start] | None


def strategy_of(bot: Bot) -> Strategy:
    """Return a bot's function. A file is loaded afresh, so no episode inherits its variables."""
    return bot if callable(bot) else load_strategy(os.fspath(bot))


def _checked_bots(name: str, given: Bot | Sequence[Bot]) -> tuple[Bot, ...]:
    bots: list[Bot] = []
    for bot in given if isinstance(given, list | tuple) else [given]:
        if inspect.iscoroutinefunction(bot):
            bots.append(bot)
        elif isinstance(bot, str | Path):
            try:
                strategy_of(bot)
            except UserError as error:
                raise ValueError(f"{name}: {error}") from None
            # A worker process may have another folder.
            bots.append(bot if bot in STRATEGIES else Path(bot).absolute())
        else:
            raise ValueError(
                f"{name} takes names of bundled bots, .py files and async functions, not {bot!r}"
            )
    whole_number(f"the number of {name}", len(bots), 0, MAX_CONNECTIONS)
    return tuple(bots)


class Roster:
    """Who plays. Raises `ValueError` for a roster that makes no sense."""

    def __init__(
        self,
        agents: int | Mapping[str, int],
        max_agents: int | None,
        teammates: Bot | Sequence[Bot],
        opponents: Bot | Sequence[Bot],
    ) -> None:
        self.teammates = _checked_bots(TEAMMATES, teammates)
        self.opponents = _checked_bots(OPPONENTS, opponents)
        given = agents if isinstance(agents, Mapping) else {DEFAULT_TEAM: agents}
        if not given:
            raise ValueError("agents must name at least one team")
        for team in given:
            if not (isinstance(team, str) and team.isidentifier()) or team == OPPONENTS_TEAM:
                wanted = f"a plain word other than {OPPONENTS_TEAM!r}"
                raise ValueError(f"a team's name must be {wanted}, not {team!r}")
        #: For each team of agents: how many start, and the names of all that it can ever have.
        self.starters = {t: whole_number("agents", n, 1, MAX_AGENTS) for t, n in given.items()}
        largest = max(self.starters.values())
        if max_agents is not None:
            whole_number("max_agents", max_agents, largest, MAX_AGENTS)
        self.names = {
            team: [f"{team}_{n}" for n in range(max_agents or starters)]
            for team, starters in self.starters.items()
        }
        #: The scripted teammates play for the first team.
        self.first_team = next(iter(given))
        self.teams = (*given, OPPONENTS_TEAM) if self.opponents else tuple(given)
        #: The fewest slots with which every team can start.
        self.slots_needed = max(
            largest, self.starters[self.first_team] + len(self.teammates), len(self.opponents)
        )

    def starts_by_name(self, starts: Starts, game: GameSettings) -> dict[str, Start]:
        names = [name for team, n in self.starters.items() for name in self.names[team][:n]]
        if starts is None:
            return {}
        if isinstance(starts, Start):
            starts = dict.fromkeys([*names, TEAMMATES], starts)
        if not isinstance(starts, Mapping):
            raise ValueError(f"start must be a Start or a dictionary of them, not {starts!r}")
        known = [*names, TEAMMATES, OPPONENTS]
        for name, start in starts.items():
            if name not in known:
                hint = suggestion(str(name), known)
                raise ValueError(f"start: no player named {name!r} begins an episode{hint}")
            if not isinstance(start, Start):
                raise ValueError(f"start[{name!r}] must be a Start, not {start!r}")
            start.check_fits(game)
        return dict(starts)
