"""`zappy bot` and `zappy_ai`."""

from collections.abc import Sequence
from functools import partial

from zappy.bots import launch
from zappy.bots.loading import load_strategy
from zappy.bots.strategies import DEFAULT_STRATEGY, STRATEGIES

_DESCRIPTION = """Play Zappy for one team, until its last player is gone.

Example:
  zappy bot -p 4242 -n red --strategy my_bot.py"""


def main(program: str, arguments: Sequence[str]) -> int:
    parser = launch.bot_parser(program, _DESCRIPTION)
    parser.help_groups = {**parser.help_groups, "The team": "name strategy seed solo"}
    parser.add_argument(
        "--strategy",
        metavar="NAME|FILE.py",
        default=DEFAULT_STRATEGY,
        help=f"your bot's file, or one of {', '.join(STRATEGIES)} (default: {DEFAULT_STRATEGY})",
    )
    flags = parser.parse(arguments)
    return launch.play(flags, partial(load_strategy, flags.strategy))
