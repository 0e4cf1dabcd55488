"""`zappy bot` and `zappy_ai`."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any

from twisted.internet.error import ConnectError, DNSLookupError

from zappy.bots.brain import ServerError
from zappy.bots.strategies import DEFAULT_STRATEGY, STRATEGIES
from zappy.bots.tcp import TeamFactory
from zappy.cli.client_flags import ServerAddress
from zappy.net.errors import EXIT_FAILURE, UserError
from zappy.net.logs import log_to
from zappy.net.process import run_client
from zappy.net.settings import Setting, parse_flags


class BotSettings(ServerAddress, frozen=True, kw_only=True):
    name: Annotated[str, Setting("the team to play for (required)", "-n", "TEAM")] = ""
    strategy: Annotated[str, Setting("how to play", metavar="NAME", choices=tuple(STRATEGIES))] = (
        DEFAULT_STRATEGY
    )
    seed: Annotated[int, Setting("decides the bot's own chance", within=(0, 2**53 - 1))] = 0


def main(program: str, arguments: Sequence[str]) -> int:
    settings = parse_flags(BotSettings(), arguments, program, "Play Zappy for one team.")
    if not settings.name or not settings.name.isprintable() or settings.name == "GRAPHIC":
        raise UserError("-n must name the team to play for")
    log_to(sys.stderr)
    return run_client(lambda reactor: _play(reactor, settings))


async def _play(reactor: Any, settings: BotSettings) -> int:
    endpoint = settings.endpoint(reactor)
    team = TeamFactory(endpoint, STRATEGIES[settings.strategy], settings.name, settings.seed)
    try:
        await team.play()
    except ServerError as error:
        raise UserError(str(error)) from None
    except (ConnectError, DNSLookupError, ValueError) as error:
        raise UserError(f"cannot reach {settings.host} port {settings.port}: {error}") from None
    levels = ", ".join(map(str, sorted(team.levels, reverse=True)))
    print(f"{settings.name} has no player left in the game. Levels reached: {levels}")
    return EXIT_FAILURE if team.crashes else 0
