"""How a command is declared: a class of settings, and a function whose docstring is its help."""

from collections.abc import Callable, Sequence
from functools import partial
from inspect import getdoc
from typing import Any, NamedTuple

from zappy.base.flags import Parser
from zappy.base.settings import S, SettingsParser


class Command(NamedTuple):
    """Calling it runs the command. Completion asks only for its parser."""

    #: Takes the name under which the command was started.
    make_parser: Callable[[str], Parser]
    #: Takes that parser and the arguments, and returns the exit status.
    run: Callable[[Any, Sequence[str]], int]

    def __call__(self, program: str, arguments: Sequence[str]) -> int:
        return self.run(self.make_parser(program), arguments)


def command(group: type[S], **options: Any) -> Callable[[Callable[[S], int]], Command]:
    """Make a `Command` of a function of its settings. The `options` are `SettingsParser`'s."""
    return lambda function: Command(
        partial(SettingsParser, description=getdoc(function) or "", group=group, **options),
        lambda parser, arguments: function(parser.read(arguments)),
    )
