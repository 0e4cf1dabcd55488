"""`zappy bot` and `zappy_ai`."""

from argparse import Namespace
from functools import partial
from inspect import getdoc

from zappy.base.errors import UserError
from zappy.base.flags import CommandLine, Parser
from zappy.bots import launch
from zappy.bots.loading import load_strategy
from zappy.bots.strategies import DEFAULT_STRATEGY, STRATEGIES
from zappy.programs.stand_ins import is_in_a_hand_in, refuse_to_stand_in


def _make_parser(program: str) -> Parser:
    """Extend a packed bot's parser, which cannot be made from settings, since they need msgspec."""
    parser = launch.bot_parser(program, getdoc(_play) or "")
    parser.set_defaults(program=program)
    parser.help_groups = {**parser.help_groups, "The team": "name strategy seed solo"}
    parser.add_argument(
        "--strategy",
        metavar="NAME|FILE.py",
        help=f"play as this file or one of {', '.join(STRATEGIES)} (default: {DEFAULT_STRATEGY})",
        words=STRATEGIES,
        files=True,
    )
    return parser


def _play(flags: Namespace) -> int:
    """Join a running server and play for one team, until its last player is gone.

    Examples:
      %(prog)s -p 4242 -n red
      %(prog)s -p 4242 -n blue --strategy my_bot.py
    """
    if flags.strategy is None and flags.program == "zappy_ai":
        refuse_to_stand_in(flags.program)
    name = DEFAULT_STRATEGY if flags.strategy is None else flags.strategy
    # Nobody gains by borrowing the bot that does nothing.
    if is_in_a_hand_in() and name in STRATEGIES and name != "idle":
        raise UserError("a hand-in cannot play as one of Zappy's bundled bots")
    return launch.play(flags, partial(load_strategy, name))


main = CommandLine(_make_parser, _play)
