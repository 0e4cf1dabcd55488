"""A command whose first word chooses another, as in `zappy` and `zappy replay`."""

import gc
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from zappy.base.errors import UserError
from zappy.base.text import suggestion


def load(target: str) -> Any:
    """Import the command at `module:name` under `zappy.cli`. The name is `main` if left out."""
    module, _, name = target.partition(":")
    # What imports make lives for ever. Searching it for garbage takes a third of a start.
    gc.disable()
    try:
        return getattr(import_module(f"zappy.cli.{module}"), name or "main")
    finally:
        gc.freeze()
        gc.enable()


class Menu:
    """Lists commands under headings, and imports only the one that is chosen.

    Each section maps a command's name to its target, as `load` takes it, and its summary.
    """

    def __init__(self, sections: Mapping[str, Mapping[str, tuple[str, str]]], example: str) -> None:
        self.commands = {name: row for rows in sections.values() for name, row in rows.items()}
        self._sections = sections
        self._example = example

    def choose(self, program: str, arguments: Sequence[str]) -> tuple[str, str, list[str]]:
        """Return the command's full name, its target and its arguments, or print help and exit."""
        name, *rest = arguments or ["--help"]
        if name == "help":
            names = [word for word in rest if not word.startswith("-")]
            return self.choose(program, [*names, "--help"])
        if name in ("--help", "-help", "-h"):
            print(self._help(program))
            raise SystemExit(0)
        if name not in self.commands:
            hint = suggestion(name, [*self.commands, "help"]) or f" (see {program} --help)"
            raise UserError(f"unknown command {name!r}{hint}")
        return f"{program} {name}", self.commands[name][0], rest

    def __call__(self, program: str, arguments: Sequence[str]) -> int:
        program, target, arguments = self.choose(program, arguments)
        return int(load(target)(program, arguments))

    def _help(self, program: str) -> str:
        lines = [f"usage: {program} COMMAND [options]"]
        for heading, rows in self._sections.items():
            lines += [f"\n{heading}:", *(f"  {name:12}{row[1]}" for name, row in rows.items())]
        lines.append(f"\nExample:\n  {program} {self._example}")
        return "\n".join([*lines, f"\n{program} help COMMAND explains a command."])
