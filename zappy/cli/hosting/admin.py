"""`zappy admin`: an operator's single commands, and a prompt."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from zappy.base.errors import UserError
from zappy.base.files import default_state_dir
from zappy.base.settings import Argument, Setting
from zappy.base.text import CLEAR_SCREEN
from zappy.cli.shared.client_flags import ServerAddress
from zappy.cli.shared.command import command
from zappy.game.resources import Resource
from zappy.net.ports import dialing
from zappy.net.ports.endpoints import is_loopback
from zappy.server.admin import client, frames
from zappy.server.admin.tokens import read_tokens

TOKEN_VARIABLE = "ZAPPY_ADMIN_TOKEN"
COMMAND_FAILED = 1
_HISTORY_LINES = 1000


class AdminSettings(ServerAddress, frozen=True, kw_only=True):
    words: Annotated[
        tuple[str, ...], Argument("a console command; help lists them", metavar="COMMAND")
    ] = ()
    socket: Annotated[
        Path | None, Setting("connect to this UNIX socket instead", metavar="PATH")
    ] = None
    cert: Annotated[
        Path | None, Setting("log in with this certificate and key", metavar="FILE")
    ] = None
    token_file: Annotated[
        Path | None,
        Setting(f"log in with the token in this file (default: ${TOKEN_VARIABLE})", metavar="FILE"),
    ] = None
    json: Annotated[bool, Setting("print the answers in JSON")] = False


@command(AdminSettings, defaults={"port": 4244})
def main(settings: AdminSettings) -> int:
    """Run one console command on a server, at the port or socket of its --admin. With no command,
    open a prompt, or run the lines of standard input.

    Examples:
      zappy admin --socket admin.sock status
      zappy admin -h zappy.example.org --ca ca.pem --cert teacher.pem
    """
    text = _join(settings.words)
    shell = AdminShell(_connect(settings), settings.json)
    if text:
        return 0 if shell.run(text) else COMMAND_FAILED
    if sys.stdin.isatty():
        shell.prompt()
        return 0
    # Stop at the first failure, as later commands may depend on it.
    lines = (line.decode("utf-8-sig", "surrogateescape").strip() for line in sys.stdin.buffer)
    return 0 if all(shell.run(line) for line in lines if line) else COMMAND_FAILED


def _join(words: Sequence[str]) -> str:
    if any("\n" in word for word in words):
        raise UserError("a command is one line")
    if len(words) == 1:
        return words[0].strip()
    # The shell took away the quotes that make a phrase one word.
    return " ".join(f'"{word}"' if " " in word and '"' not in word else word for word in words)


def _connect(settings: AdminSettings) -> client.AdminClient:
    if settings.socket is not None:
        return client.AdminClient(dialing.connect_unix(settings.socket), b"")
    if settings.token_file is not None:
        token = next(iter(read_tokens(settings.token_file)))
    else:
        token = b"".join(os.environb.get(TOKEN_VARIABLE.encode(), b"").split())
    tls = None
    if settings.uses_tls or settings.cert:
        tls = dialing.tls_context(settings.ca, settings.cert)
    elif not is_loopback(settings.host):
        raise UserError(f"{settings.host} is another computer, so it needs --ca FILE or --tls")
    return client.AdminClient(dialing.connect_tcp(settings.host, settings.port, tls), token)


class AdminShell:
    """Sends an operator's commands to a server, and prints the answers."""

    def __init__(self, connection: client.AdminClient, as_json: bool) -> None:
        self._connection = connection
        self._suffix = f" {frames.AS_JSON}" if as_json else ""

    def run(self, command: str) -> bool:
        """Run one command, and return whether it succeeded."""
        self._connection.send(command + self._suffix)
        try:
            for line in self._connection.answer():
                print(line, flush=True)
        except client.CommandFailed as error:
            print(f"error: {error}", file=sys.stderr)
            return False
        return True

    def prompt(self) -> None:
        import readline

        history = default_state_dir() / "admin-history"
        with suppress(OSError):
            readline.read_history_file(history)
        readline.set_history_length(_HISTORY_LINES)
        commands, resources = self._command_names(), [each.label for each in Resource]

        def complete(start: str, index: int) -> str | None:
            is_argument = readline.get_line_buffer()[: readline.get_begidx()].strip(" /")
            words = resources if is_argument else commands
            matches = [f"{word} " for word in words if word.lower().startswith(start.lower())]
            return matches[index] if index < len(matches) else None

        readline.set_completer(complete)
        # macOS and some other builds of Python have libedit in place of GNU readline.
        is_libedit = "libedit" in (readline.__doc__ or "")
        readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")
        print("Type help for the commands. Ctrl-D or exit leaves; quit stops the server.")
        try:
            while self._take_command():
                pass
        finally:
            with suppress(OSError):
                history.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                readline.write_history_file(history)

    def _command_names(self) -> list[str]:
        self._connection.send(f"help {frames.AS_JSON}")
        (line,) = self._connection.answer()
        return [command["name"] for command in json.loads(line)] + ["exit"]

    def _take_command(self) -> bool:
        """Return whether to ask for another."""
        try:
            command = input("zappy> ").strip()
        except (KeyboardInterrupt, EOFError) as key:
            print()
            return isinstance(key, KeyboardInterrupt)
        name = command.removeprefix("/").partition(" ")[0].lower()
        try:
            if name == "clear":
                print(CLEAR_SCREEN, end="")
            elif name not in ("", "exit"):
                self.run(command)
        except KeyboardInterrupt:
            # An empty line ends a tail; after any other command it has a verdict of its own.
            self._connection.send("")
            for _ in range(1 if name == "tail" else 2):
                with suppress(client.CommandFailed):
                    list(self._connection.answer())
            print()
        return name not in ("exit", "quit")
