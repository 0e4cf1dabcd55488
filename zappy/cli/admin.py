"""`zappy admin`."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from zappy.cli.client_flags import ServerAddress
from zappy.game.resources import Resource
from zappy.net import dialing
from zappy.net.endpoints import is_loopback
from zappy.net.errors import UserError
from zappy.net.files import default_state_dir
from zappy.net.flags import Parser
from zappy.net.settings import Setting, parse_flags_and_words
from zappy.net.text import CLEAR_SCREEN
from zappy.server.admin import client, frames
from zappy.server.admin.tokens import read_tokens

TOKEN_VARIABLE = "ZAPPY_ADMIN_TOKEN"
COMMAND_FAILED = 1

_HISTORY_LINES = 1000


class AdminSettings(ServerAddress, frozen=True, kw_only=True):
    port: Annotated[int, Setting("the server's admin port", "-p", "PORT", (1, 65535))] = 4244
    socket: Annotated[Path | None, Setting("its UNIX socket, instead", metavar="PATH")] = None
    cert: Annotated[Path | None, Setting("your certificate and its key", metavar="FILE")] = None
    token_file: Annotated[
        Path | None, Setting(f"holds your token (default: ${TOKEN_VARIABLE})", metavar="FILE")
    ] = None
    json: Annotated[bool, Setting("answer in JSON")] = False


def main(program: str, arguments: Sequence[str]) -> int:
    parser = Parser(program, "Run one console command on a server, or open a prompt.")
    parser.add_argument("words", metavar="COMMAND", nargs="*", help="try: help")
    settings, flags = parse_flags_and_words(AdminSettings(), arguments, parser)
    command = _join(flags.words)
    session = _Session(_connect(settings), settings.json)
    if command:
        return 0 if session.run(command) else COMMAND_FAILED
    if sys.stdin.isatty():
        session.prompt()
        return 0
    # Stop at the first failure, as later commands may depend on it.
    lines = (line.decode("utf-8-sig", "surrogateescape").strip() for line in sys.stdin.buffer)
    return 0 if all(session.run(line) for line in lines if line) else COMMAND_FAILED


def _join(words: list[str]) -> str:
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


class _Session:
    def __init__(self, connection: client.AdminClient, as_json: bool) -> None:
        self._connection = connection
        self._suffix = f" {frames.AS_JSON}" if as_json else ""

    def run(self, command: str) -> bool:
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
            words = (
                resources
                if readline.get_line_buffer()[: readline.get_begidx()].strip(" /")
                else commands
            )
            matches = [f"{word} " for word in words if word.lower().startswith(start.lower())]
            return matches[index] if index < len(matches) else None

        readline.set_completer(complete)
        readline.parse_and_bind("tab: complete")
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
        except KeyboardInterrupt:
            print()
            return True
        except EOFError:
            print()
            return False
        name = command.removeprefix("/").lower()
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
