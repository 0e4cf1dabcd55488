"""`zappy completion`. shtab writes a script that knows every command, so Tab starts no Python."""

import re
from argparse import ArgumentParser
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

import shtab
from msgspec import Struct

from zappy.base.settings import Argument
from zappy.cli.main import MENU
from zappy.cli.shared.command import command
from zappy.cli.shared.menu import Menu, load


class CompletionSettings(Struct, frozen=True):
    shell: Annotated[str, Argument("bash or zsh", metavar="SHELL", choices=("bash", "zsh"))]


@command(CompletionSettings)
def main(settings: CompletionSettings) -> None:
    """Print a script with which Tab completes zappy's commands, flags, choices and files. Save it
    again after an upgrade. For zsh, use ~/.zshrc, which must also run compinit.

    Example:
      zappy completion bash > ~/.zappy-completion
      echo 'eval "$(<~/.zappy-completion)"' >> ~/.bashrc
    """
    # zsh completes nothing after the -h of argparse's help, and to our commands that is the host.
    root = ArgumentParser("zappy", add_help=False)
    root.add_argument("--help", action="help", help="show this help")
    root.add_argument("--version", action="store_true", help="show the version and exit")
    _add_commands(root, MENU)
    # As shtab writes a list of arguments for zsh, only the first would be completed.
    print(re.sub(r'"\(\*\)::?', '"*:', shtab.complete(root, settings.shell)))


def _add_commands(parent: ArgumentParser, menu: Menu) -> None:
    """Copy the menu's commands into the tree of argparse subparsers that shtab reads."""
    add = parent.add_subparsers().add_parser
    add("help", help="explain a command").add_argument("command", choices=list(menu.commands))
    for name, (target, summary) in menu.commands.items():
        if isinstance(chosen := load(target), Menu):
            _add_commands(add(name, help=summary), chosen)
            continue
        parser = chosen.make_parser(name)
        add(name, help=summary, parents=[parser], add_help=False)
        for argument, field in parser.fields.items():
            argument.choices = ["on", "off"] if field.kind is bool else field.setting.choices
            if words := field.setting.files_or:
                argument.complete = _files_or(words)
            elif field.kind is Path or words is not None:
                argument.complete = shtab.FILE


def _files_or(words: Collection[str]) -> dict[str, Any]:
    """Return a completer for both at once, which shtab does not have."""
    listed, function = " ".join(words), "_zappy_files_or_" + shtab.wordify("_".join(words))
    bash = f'{function}() {{ compgen -f -W "{listed}" -- "$1"; }}'
    return {"bash": function, "zsh": f"{{_files; compadd {listed}}}", "preamble": {"bash": bash}}
