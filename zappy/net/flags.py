"""Command lines whose mistakes are one line long."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from zappy.net.errors import UserError
from zappy.net.text import suggestion


class Parser(argparse.ArgumentParser):
    """Raises `UserError`, takes no abbreviations, and leaves `-h` free to mean the host."""

    def __init__(self, prog: str, description: str, **options: Any) -> None:
        super().__init__(
            prog, description=description, add_help=False, allow_abbrev=False, **options
        )
        self._flags: list[str] = []
        self.add_argument("--help", "-help", action="help", help="show this help and exit")

    def add_argument(self, *names: str, **options: Any) -> argparse.Action:
        self._flags += names
        return super().add_argument(*names, **options)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message} (see {self.prog} --help)")

    def parse(self, arguments: Sequence[str]) -> argparse.Namespace:
        parsed, strays = self.parse_known_intermixed_args(arguments)
        if strays and strays[0].startswith("-"):
            flag = strays[0].partition("=")[0]
            self.error(f"unknown option {flag}{suggestion(flag, self._flags)}")
        if strays:
            self.error(f"unexpected word {strays[0]!r}")
        return parsed
