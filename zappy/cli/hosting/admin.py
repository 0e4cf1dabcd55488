"""`zappy admin`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from zappy.base.errors import UserError
from zappy.base.settings import Argument, Setting
from zappy.cli.hosting.admin_shell import AdminShell
from zappy.cli.shared.client_flags import ServerAddress
from zappy.cli.shared.command import command
from zappy.net.ports import dialing
from zappy.net.ports.endpoints import is_loopback
from zappy.server.admin import client
from zappy.server.admin.tokens import read_tokens

TOKEN_VARIABLE = "ZAPPY_ADMIN_TOKEN"
COMMAND_FAILED = 1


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
