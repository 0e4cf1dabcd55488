"""`zappy bot` and `zappy_ai`."""

from collections.abc import Sequence
from functools import partial

from zappy.base.errors import UserError
from zappy.bots import launch
from zappy.bots.loading import load_strategy
from zappy.bots.strategies import DEFAULT_STRATEGY, STRATEGIES
from zappy.programs.stand_ins import is_in_a_hand_in, refuse_to_stand_in

_DESCRIPTION = """Play Zappy for one team, until its last player is gone.

Example:
  zappy bot -p 4242 -n red --strategy my_bot.py"""


def main(program: str, arguments: Sequence[str]) -> int:
    parser = launch.bot_parser(program, _DESCRIPTION)
    parser.help_groups = {**parser.help_groups, "The team": "name strategy seed solo"}
    parser.add_argument(
        "--strategy",
        metavar="NAME|FILE.py",
        help=f"your bot's file, or one of {', '.join(STRATEGIES)} (default: {DEFAULT_STRATEGY})",
    )
    flags = parser.parse(arguments)
    if flags.strategy is None and program == "zappy_ai":
        refuse_to_stand_in(program)
    name = DEFAULT_STRATEGY if flags.strategy is None else flags.strategy
    # Nobody gains by borrowing the bot that does nothing.
    if is_in_a_hand_in() and name in STRATEGIES and name != "idle":
        raise UserError("a hand-in cannot play as one of Zappy's bundled bots")
    return launch.play(flags, partial(load_strategy, name))
