"""How a command is declared: a class of settings, and a function whose docstring is its help.

In that docstring `%(prog)s` stands for the name under which the command was started.
"""

from collections.abc import Callable
from functools import partial
from inspect import getdoc
from typing import Any

from zappy.base.flags import CommandLine
from zappy.base.settings import S, SettingsParser


def command(
    group: type[S], parser: type[SettingsParser[Any]] = SettingsParser, **options: Any
) -> Callable[[Callable[[S], int]], CommandLine]:
    """Make a command of a function that takes its settings and returns the exit status."""
    return lambda run: CommandLine(
        partial(parser, description=getdoc(run) or "", group=group, **options), run
    )
