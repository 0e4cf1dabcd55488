"""`zappy jinn`."""

import asyncio
import sys
from typing import Annotated

from zappy.base.errors import UserError
from zappy.base.settings import Setting
from zappy.base.text import printable
from zappy.cli.minigames import require_textual
from zappy.cli.shared.client_flags import ServerAddress
from zappy.cli.shared.command import command
from zappy.minigames.jinn import wire
from zappy.minigames.jinn.client.bot import JinnBot
from zappy.minigames.jinn.client.link import JinnConnection
from zappy.minigames.jinn.client.news import news, outcome


class JinnClientSettings(ServerAddress, frozen=True, kw_only=True):
    address: Annotated[str, Setting("the same as --host", "-a", "HOST")] = ""
    name: Annotated[str, Setting("play under this name (default: ask)", "-n", "NAME")] = ""
    team: Annotated[str, Setting("join this team, or found it (default: ask)", metavar="NAME")] = ""
    bot: Annotated[bool, Setting("let a bot play one game, and print what happens")] = False
    pause: Annotated[
        int, Setting("how long the bot waits at each turn", None, "MS", (0, 60_000))
    ] = 100


@command(JinnClientSettings, defaults={"port": wire.PORT})
def main(settings: JinnClientSettings) -> int:
    """Play Jinn, a game of wizards, on a server that twistd zappy-jinn runs.

    Examples:
      zappy jinn -n Ann --team red
      zappy jinn --bot     # an opponent, in another terminal
    """
    for flag, text in (("--name", settings.name), ("--team", settings.team)):
        if wire.clean(text) != text or not text.isprintable():
            raise UserError(f"{flag} cannot hold ; or # or a control character")
    if settings.bot:
        asyncio.run(_play_unattended(settings))
        return 0
    require_textual()
    return asyncio.run(_play_in_terminal(settings))


async def _connect(settings: JinnClientSettings) -> JinnConnection:
    host = settings.address or settings.host
    return await JinnConnection.open(host, settings.port, settings.tls_context())


async def _play_unattended(settings: JinnClientSettings) -> None:
    bot = JinnBot(settings.name, settings.team)
    async with await _connect(settings) as link:
        async for event in link.events():
            routine = isinstance(event, wire.Turn | wire.CastResult | wire.ErrorMessage)
            if not routine and (line := news(bot.game, event)):
                print(printable(line), flush=True)
            if request := bot.receive(event):
                if isinstance(event, wire.Turn):
                    await asyncio.sleep(settings.pause / 1000)
                link.send(request)


async def _play_in_terminal(settings: JinnClientSettings) -> int:
    from zappy.minigames.jinn.client.app import JinnApp

    async with await _connect(settings) as link:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise UserError("this client needs a terminal; --bot plays without one")
        app = JinnApp(link, settings.name, settings.team)
        if error := await app.run_async():
            raise error
    if app.game.winner is not None:
        print(printable(outcome(app.game)))
    return app.return_code or 0
