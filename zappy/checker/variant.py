"""Which school's game a program is held to."""

from typing import NamedTuple

from zappy.game.rules.sets import RULES, Rules
from zappy.wire.dialects import DIALECTS, Dialect


class Variant(NamedTuple):
    """The rules of a game, and the words in which it is played."""

    rules: Rules
    dialect: Dialect
    #: What the server takes for the frequency, if not the usual flag of its rules.
    odd_frequency_flag: str = ""

    @property
    def frequency_flag(self) -> str:
        return self.odd_frequency_flag or ("-t" if self.is_classic else "-f")

    @property
    def is_classic(self) -> bool:
        """Whether eggs hatch by themselves and players outlive their clients, as before 2017."""
        return self.rules.incubation is not None


class Choice(NamedTuple):
    """The names of the rules and of the dialect, as far as the user has given them."""

    rules: str | None = None
    dialect: str | None = None

    @property
    def assumed(self) -> Variant:
        """The game to expect before the program has been asked."""
        return self.speaking(DIALECTS[self.dialect or RULES[self.rules or "reference"].dialect])

    def speaking(self, dialect: Dialect) -> Variant:
        return Variant(RULES[self.rules or dialect.usual_rules], dialect)
