"""`zappy play`."""

import secrets
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, ClassVar

from twisted.internet.defer import Deferred
from twisted.logger import LogLevel

from zappy.arena.match.entrant import UNKNOWN
from zappy.arena.match.job import Job, MatchRules
from zappy.arena.match.manifest import from_argument, told_apart
from zappy.base.errors import UserError
from zappy.base.files import check_new_file
from zappy.base.settings import Argument, Setting, Settings, as_flags
from zappy.bots.strategies import STRATEGIES
from zappy.cli.match import MAX_BOTS
from zappy.cli.shared.browser import NoOpen, WebPort, announce
from zappy.cli.shared.client_flags import ServerAddress
from zappy.cli.shared.command import command
from zappy.cli.shared.games import Teammates, new_folder, with_teammates
from zappy.game.rules.sets import RULES
from zappy.game.settings import MAX_SIDE, MAX_SLOTS, Seed
from zappy.net import process
from zappy.net.ports import dialing
from zappy.net.ports.endpoints import Endpoint
from zappy.net.ports.listeners import Listener
from zappy.net.reactor import IReactor
from zappy.net.stdio.logs import log_to
from zappy.net.web import BoundedSite
from zappy.play.client import PersonalClient
from zappy.play.hosting import OWN_TEAM, Hosting, Lineup
from zappy.play.page import PlayPage
from zappy.programs.supervision.descendants import adopt_orphans
from zappy.wire.dialects import DIALECTS, DialectName

_BOT = f"a command in quotes, FILE.py, FILE.toml, or one of {', '.join(STRATEGIES)}"
_FOR_OUR_GAME = "ally teammates width height clients seed record"
_HOSTED_RULES = "reference"
#: A server that has not answered by then may be waiting for its operator, and the page says so.
_SECONDS_TO_JOIN = 2


class PlayFlags(Settings, frozen=True, kw_only=True):
    HELP_GROUPS: ClassVar = {
        "A game of your own, in which time waits for you": _FOR_OUR_GAME,
        "Or any server": "port name host tls ca",
        "Either": "rules dialect web_port no_open",
    }

    rivals: Annotated[
        tuple[str, ...],
        Argument(f"a rival, in a team of its own: {_BOT}", metavar="BOT", files_or=STRATEGIES),
    ] = ()
    ally: Annotated[
        str | None, Setting("let this bot play in your team", metavar="BOT", files_or=STRATEGIES)
    ] = None
    teammates: Teammates = UNKNOWN
    width: Annotated[int, Setting("the width of the map", "-x", within=(1, MAX_SIDE))] = 10
    height: Annotated[int, Setting("the height of the map", "-y", within=(1, MAX_SIDE))] = 10
    clients: Annotated[
        int, Setting("how many slots each team starts with", "-c", within=(1, MAX_SLOTS))
    ] = 6
    seed: Seed = None
    record: Annotated[Path | None, Setting("write a replay to this file", metavar="FILE")] = None
    port: Annotated[
        int | None,
        Setting("join the server on this port (default: 4242)", "-p", "PORT", (1, 65535)),
    ] = None
    name: Annotated[str | None, Setting("the team to join there", "-n", "TEAM")] = None
    host: Annotated[
        str | None, Setting("the server's computer (default: localhost)", "-h", "HOST")
    ] = None
    tls: dialing.UseTLS = False
    ca: dialing.Authority = None
    rules: Annotated[
        str | None,
        Setting(
            f"the rule set to play by (default: {_HOSTED_RULES}, or as a server's dialect has it)",
            metavar="NAME",
            choices=RULES,
        ),
    ] = None
    dialect: DialectName = None
    web_port: WebPort = None
    no_open: NoOpen = False


@command(PlayFlags)
def main(flags: PlayFlags) -> None:
    """Be a player yourself, in the browser: alone, beside bots, or on any server.

    Examples:
      zappy play
      zappy play --ally ./zappy_ai forager --record game.zr
      zappy play -p 4242 -n red -h localhost
    """
    if flags.web_port and flags.web_port.tls:
        raise UserError("--web-port cannot be a tls: endpoint here")
    log_to(sys.stderr, least=LogLevel.error)
    if as_flags(flags, "port name host tls ca"):
        _join(flags)
    else:
        _host(flags)


def _open_page(flags: PlayFlags, client: PersonalClient, reactor: IReactor) -> Callable[[], None]:
    """Open the page's port, and return a function that sends the user there."""
    endpoint = flags.web_port or Endpoint()
    site = BoundedSite(PlayPage(client, reactor), reactor)
    listener = Listener(reactor, endpoint, site, "Web on")
    return lambda: announce(listener, endpoint, not flags.no_open, "Your player")


def _join(flags: PlayFlags) -> None:
    if extra := flags.rivals or as_flags(flags, _FOR_OUR_GAME):
        raise UserError(f"{extra[0]} is for a game of your own, so it cannot go with -p, -n or -h")
    if not flags.name or not flags.name.isprintable() or flags.name == "GRAPHIC":
        raise UserError("-n must name the team to join")
    usual = ServerAddress()
    server = ServerAddress(
        port=flags.port or usual.port, host=flags.host or usual.host, tls=flags.tls, ca=flags.ca
    )
    dialect = flags.dialect or (flags.rules and RULES[flags.rules].dialect)
    reactor = process.own_reactor()
    client = PersonalClient(
        flags.name, DIALECTS.get(dialect or ""), RULES.get(flags.rules or ""), reactor
    )
    client.address, client.endpoint = f"{server.host}:{server.port}", server.endpoint(reactor)
    send_there = _open_page(flags, client, reactor)

    async def play(_: IReactor) -> None:
        # A mistake in the flags should end the command, and open no page.
        page_is_due = reactor.callLater(_SECONDS_TO_JOIN, send_there)
        if error := await client.join():
            raise error
        if page_is_due.active():
            page_is_due.reset(0)
        await Deferred()

    with suppress(KeyboardInterrupt):
        process.run_client(play)


def _host(flags: PlayFlags) -> None:
    if len(flags.rivals) >= MAX_BOTS:
        raise UserError(f"a game takes up to {MAX_BOTS - 1} rivals, not {len(flags.rivals)}")
    if flags.ally and flags.clients < 2:
        raise UserError("--ally needs -c 2 or more, since you take one slot")
    if flags.record is not None:
        check_new_file("--record", flags.record)
    rules = MatchRules(
        width=flags.width,
        height=flags.height,
        clients=flags.clients,
        rules=flags.rules or _HOSTED_RULES,
        dialect=flags.dialect,
    )
    lineup = _lineup(flags, rules)
    job = Job(
        rules=rules,
        seed=secrets.randbelow(10**9) if flags.seed is None else flags.seed,
        folder=str(new_folder(None).absolute()) if lineup.ally or lineup.rivals else "",
        record=str(flags.record) if flags.record else None,
        record_output=flags.record is not None,
    )
    adopt_orphans()
    reactor = process.own_reactor()
    dialect = DIALECTS[flags.dialect or RULES[rules.rules].dialect]
    client = PersonalClient(OWN_TEAM, dialect, RULES[rules.rules], reactor)
    send_there = _open_page(flags, client, reactor)
    hostings: list[Hosting] = []

    async def play(_: IReactor) -> None:
        hostings.append(hosting := Hosting(job, lineup, client, reactor))
        reactor.addSystemEventTrigger("before", "shutdown", hosting.close)
        print(f"Seed {job.seed}. Time stands still whenever you have no command under way.")
        if job.folder:
            print(f"The bots' output goes to {job.folder}")
        send_there()
        await hosting.run()

    with suppress(KeyboardInterrupt):
        process.run_client(play)
    if hostings and (recorder := hostings[0].game.service.recorder):
        if recorder.failure:
            raise UserError(f"cannot write {flags.record}: {recorder.failure}")
        print(f"To see the whole map: zappy view {shlex.quote(str(flags.record))}")


def _lineup(flags: PlayFlags, rules: MatchRules) -> Lineup:
    texts = [*flags.rivals, *([flags.ally] if flags.ally else [])]
    bots = [from_argument(text, Path.cwd(), flags.teammates) for text in texts]
    # No rival may have the name of the person's team.
    _, *bots = told_apart([*Lineup(None, ()).entrants(), *bots])
    bots = list(with_teammates({bot.name: bot for bot in bots}, rules).values())
    return Lineup(bots.pop() if flags.ally else None, bots)
