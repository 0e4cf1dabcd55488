"""The order in which a round's inputs take effect: seeded, and blind to their arrival."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from zappy.game.dice import Dice
from zappy.game.view import Figure


class Order:
    """Puts teams and players in order. Each call may draw on the seed's chance."""

    def __init__(self, seed: int, teams: Sequence[str]) -> None:
        self._dice = Dice(f"lockstep {seed}")
        self._ranks = {team: rank for rank, team in enumerate(teams)}
        self._turn = self._dice.below(len(teams))

    def of_teams(self, teams: Iterable[str]) -> list[str]:
        """Return the teams in order. Each time that several compete, the next goes first."""
        ranked = sorted(teams, key=self._ranks.__getitem__)
        if len(ranked) < 2:
            return ranked
        self._turn += 1
        first = self._turn % len(ranked)
        return ranked[first:] + ranked[:first]

    def of_players(self, numbers: list[int], players: Mapping[int, Figure]) -> list[int]:
        """Return one player of each team in turn, so that a large team gains nothing."""
        if len(numbers) < 2:
            return numbers
        by_team: dict[str, list[int]] = {}
        for number in sorted(numbers):
            by_team.setdefault(players[number].team, []).append(number)
        files = [self._dice.shuffled(by_team[team]) for team in self.of_teams(by_team)]
        return [number for rank in zip_longest(*files) for number in rank if number is not None]
