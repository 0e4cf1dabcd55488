"""`zappy keys`."""

import re
import shlex
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from zappy.base.errors import UserError
from zappy.base.files import writing
from zappy.base.settings import Argument, Setting
from zappy.cli.shared.command import command
from zappy.net.security import keys

_OPERATOR_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@-]{0,63}")
_HOST = re.compile(r"[\w.:*-]{1,253}")
_LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")


class KeysSettings(Struct, frozen=True, kw_only=True):
    folder: Annotated[Path, Argument("the folder to write them in", metavar="DIR")]
    host: Annotated[
        tuple[str, ...],
        Setting("a name or address of the server (default: this computer's name)", "-h", "HOST"),
    ] = ()
    operator: Annotated[
        tuple[str, ...], Setting("give this operator a certificate", metavar="NAME")
    ] = ("operator",)
    days: Annotated[int, Setting("how many days a certificate lasts", within=(1, 3650))] = 825


@command(KeysSettings)
def main(settings: KeysSettings) -> None:
    """Write the certificates and the token of a secure server, and show how to use them. No file
    is ever replaced, so you can run it again to add an operator.

    Example:
      zappy keys keys --host zappy.example.org --operator teacher
    """
    folder = settings.folder.absolute()
    hosts = settings.host or (socket.gethostname(),)
    _check_names(hosts, settings.operator)
    with writing(folder):
        files = keys.KeyFolder(folder)
        files.add_server(list(dict.fromkeys((*hosts, *_LOCAL_NAMES))), settings.days)
        files.add_token()
        for name in settings.operator:
            files.add_operator(name, settings.days)
    print(f"Wrote in {folder}:", ", ".join(path.name for path in files.written) or "nothing new")
    if settings.host and folder / keys.SERVER not in files.written:
        print(f"{keys.SERVER} keeps its old host names; remove it and run again to change them.")
    print(_instructions(folder, hosts[0], settings.operator[0]))


def _check_names(hosts: Sequence[str], operators: Sequence[str]) -> None:
    for host in hosts:
        if not _HOST.fullmatch(host):
            raise UserError(f"{host!r} is neither a host name nor an IP address")
    for name in operators:
        if f"{name}.pem".lower() in (keys.AUTHORITY, keys.AUTHORITY_KEY, keys.SERVER):
            raise UserError(f"an operator cannot be named {name}: that file has another use")
        if not _OPERATOR_NAME.fullmatch(name):
            raise UserError(f"the name {name!r} must be up to 64 of A-Z a-z 0-9 . _ @ -")


def _instructions(folder: Path, host: str, operator: str) -> str:
    ca, server, token, certificate = (
        shlex.quote(str(folder / name))
        for name in (keys.AUTHORITY, keys.SERVER, keys.TOKEN, f"{operator}.pem")
    )
    client = f"-h {shlex.quote(host)} --ca {ca}"
    return f"""
Serve:
  twistd zappy --tls-cert {server} \\
    --listen tls:4243:interface=0.0.0.0 --admin tls:4244:interface=0.0.0.0 \\
    --admin-ca {ca} --admin-token-file {token}
Operate, with a certificate or with the token:
  zappy admin -p 4244 {client} --cert {certificate}
  zappy admin -p 4244 {client} --token-file {token}
Play:
  zappy bot -p 4243 {client} -n red

Only {keys.AUTHORITY} is public. The server does not need {keys.AUTHORITY_KEY}."""
