"""`zappy bot` and `zappy_ai`."""

import socket
import sys
from collections.abc import Sequence
from typing import Annotated, Any

from twisted.internet.error import ConnectError, ConnectionRefusedError, DNSLookupError

from zappy.bots.brain import ServerError
from zappy.bots.loading import load_strategy
from zappy.bots.player import Strategy
from zappy.bots.solo import SoloTeam
from zappy.bots.strategies import DEFAULT_STRATEGY, STRATEGIES
from zappy.bots.tcp import TeamFactory
from zappy.cli.client_flags import ServerAddress
from zappy.game.elevation import TOP_LEVEL, WINNERS_NEEDED
from zappy.net import dialing
from zappy.net.errors import EXIT_FAILURE, UserError
from zappy.net.logs import log_to
from zappy.net.process import run_client
from zappy.net.settings import MAX_SEED, Setting, parse_flags
from zappy.wire.dialects import DIALECTS


class BotSettings(ServerAddress, frozen=True, kw_only=True):
    name: Annotated[str, Setting("the team to play for (required)", "-n", "TEAM")] = ""
    strategy: Annotated[
        str, Setting(f"{', '.join(STRATEGIES)}, or a bot file", metavar="NAME|FILE.py")
    ] = DEFAULT_STRATEGY
    seed: Annotated[int, Setting("decides the bot's own chance", within=(0, MAX_SEED))] = 0
    dialect: Annotated[
        str | None,
        Setting("if the greeting does not tell it", metavar="NAME", choices=tuple(DIALECTS)),
    ] = None
    solo: Annotated[bool, Setting("one player a process, each with unseeded chance")] = False


def main(program: str, arguments: Sequence[str]) -> int:
    settings = parse_flags(BotSettings(), arguments, program, "Play Zappy for one team.")
    if not settings.name or not settings.name.isprintable() or settings.name == "GRAPHIC":
        raise UserError("-n must name the team to play for")
    strategy = load_strategy(settings.strategy)
    log_to(sys.stderr)
    team: SoloTeam | TeamFactory
    if settings.solo:
        team = SoloTeam(
            lambda: _connect(settings),
            strategy,
            settings.name,
            DIALECTS.get(settings.dialect or ""),
        )
        team.play()
    else:
        team = run_client(lambda reactor: _play(reactor, settings, strategy))
    best = ", ".join(map(str, sorted(team.levels, reverse=True)[:8]))
    won = team.levels.count(TOP_LEVEL) >= WINNERS_NEEDED
    ending = f"took six players to level {TOP_LEVEL}" if won else "has no player left"
    print(f"{settings.name} {ending}. Of {len(team.levels)}, the best had levels {best}")
    return EXIT_FAILURE if team.crashes else 0


def _connect(settings: BotSettings) -> socket.socket:
    tls = settings.tls_context()
    connection = dialing.connect_tcp(settings.host, settings.port, tls)
    connection.settimeout(None)
    return connection


async def _play(reactor: Any, settings: BotSettings, strategy: Strategy) -> TeamFactory:
    team = TeamFactory(
        settings.endpoint(reactor),
        strategy,
        settings.name,
        settings.seed,
        DIALECTS.get(settings.dialect or ""),
    )
    try:
        await team.play()
    except ServerError as error:
        raise UserError(str(error)) from None
    except (ConnectError, DNSLookupError, ValueError) as error:
        why = "Connection refused" if isinstance(error, ConnectionRefusedError) else error
        raise UserError(f"cannot reach {settings.host} port {settings.port}: {why}") from None
    return team
