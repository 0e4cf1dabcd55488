"""`zappy admin`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from zappy.base.errors import UserError
from zappy.base.flags import Parser
from zappy.base.settings import Setting, parse_flags_and_words
from zappy.cli.admin_shell import AdminShell
from zappy.cli.shared.client_flags import ServerAddress
from zappy.net.ports import dialing
from zappy.net.ports.endpoints import is_loopback
from zappy.server.admin import client
from zappy.server.admin.tokens import read_tokens

TOKEN_VARIABLE = "ZAPPY_ADMIN_TOKEN"
COMMAND_FAILED = 1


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
    session = AdminShell(_connect(settings), settings.json)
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
