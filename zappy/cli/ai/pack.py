"""`zappy pack`."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from zappy.base.errors import UserError
from zappy.base.settings import Argument, Setting
from zappy.base.text import printable
from zappy.bots.loading import load_strategy
from zappy.bots.pack import gather, write_archive
from zappy.bots.strategies import STRATEGIES
from zappy.cli.shared.command import command


class PackSettings(Struct, frozen=True):
    bot: Annotated[
        str, Argument("the file with async def play(player)", metavar="BOT.py", files_or=())
    ]
    extras: Annotated[
        tuple[str, ...],
        Argument(
            "a module that the bot imports by a computed name", metavar="MODULE.py", files_or=()
        ),
    ] = ()
    output: Annotated[
        str, Setting("the file to write; it may replace an earlier pack", "-o", "FILE", files_or=())
    ] = "zappy_ai"


@command(PackSettings)
def main(flags: PackSettings) -> None:
    """Write one executable file that holds a bot written with the kit, the modules beside it that
    it imports, and the kit's core. It takes the school's flags and needs only Python 3.11 or later.

    Example:
      zappy pack my_bot.py -o zappy_ai
      ./zappy_ai -p 4242 -n red -h localhost
    """
    if flags.bot in STRATEGIES:
        raise UserError(f"{flags.bot} is a bundled strategy; only a bot of your own can be packed")
    if not flags.bot.endswith(".py"):
        raise UserError(f"give the bot's .py file, not {flags.bot!r}")
    contents = gather(Path(flags.bot), list(map(Path, flags.extras)))
    load_strategy(flags.bot)
    write_archive(contents, Path(flags.output))
    for warning in contents.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    names = ", ".join(map(str, contents.files.values()))
    command = shlex.quote(os.path.join(".", flags.output))  # noqa: PTH118 (Path drops the dot)
    print(printable(f"Packed {names} and the kit into {flags.output}"))
    print(printable(f"Run it with: {command} -p PORT -n TEAM -h HOST"))
    print("Before you hand it in, ask what outside code your school allows.")
