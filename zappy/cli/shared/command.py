"""How a command is declared: a class of settings, and a function whose docstring is its help.

In that docstring `%(prog)s` stands for the name under which the command was started.
"""

from collections.abc import Callable, Sequence
from functools import partial
from inspect import getdoc
from typing import Any, NamedTuple

from zappy.base.flags import Parser, T


class CommandLine(NamedTuple):
    """A command's parser and its work. They are kept apart, as completion needs only the first."""

    make_parser: Callable[[str], Parser[Any]]
    run: Callable[[Any], int | None]

    def __call__(self, program: str, arguments: Sequence[str]) -> int:
        return self.run(self.make_parser(program).parse(arguments)) or 0


def command(
    group: type[T], parser: type[Parser[Any]] = Parser, **options: Any
) -> Callable[[Callable[[T], int | None]], CommandLine]:
    """Make a command of a function that takes its settings, and may return an exit status."""
    make = partial(parser, group=group, **options)
    return lambda run: CommandLine(partial(make, about=getdoc(run) or ""), run)
