"""`zappy bot` and `zappy_ai`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar

from zappy.base.errors import UserError
from zappy.base.flags import Setting
from zappy.bots.launch import USAGE, BotSettings, play
from zappy.bots.loading import load_strategy
from zappy.bots.strategies import DEFAULT_STRATEGY, STRATEGIES
from zappy.cli.shared.command import command
from zappy.programs.stand_ins import is_in_a_hand_in, refuse_to_stand_in

_WHICH = f"play as this file or one of {', '.join(STRATEGIES)} (default: {DEFAULT_STRATEGY})"
_STRATEGY = Setting(_WHICH, metavar="NAME|FILE.py", files_or=STRATEGIES)


@dataclass(frozen=True)
class _Settings(BotSettings):
    HELP_GROUPS: ClassVar = BotSettings.HELP_GROUPS | {"The team": "name strategy seed solo"}

    strategy: Annotated[str | None, _STRATEGY] = None


@command(_Settings, usage=USAGE)
def main(flags: _Settings) -> int:
    """Join a running server and play for one team, until its last player is gone.

    Examples:
      zappy bot -p 4242 -n red
      zappy bot -p 4242 -n blue --strategy my_bot.py
    """
    name = DEFAULT_STRATEGY if flags.strategy is None else flags.strategy
    # Nobody gains by borrowing the bot that does nothing.
    if is_in_a_hand_in() and name in STRATEGIES and name != "idle":
        raise UserError("a hand-in cannot play as one of Zappy's bundled bots")
    return play(flags, partial(load_strategy, name))


@command(_Settings, usage=USAGE)
def as_zappy_ai(flags: _Settings) -> int | None:
    """Play for one team in the place of a school's AI, until its last player is gone.

    Example:
      zappy_ai -p 4242 -n red -h localhost
    """
    if flags.strategy is None:
        refuse_to_stand_in("zappy_ai")
    return main.run(flags)
