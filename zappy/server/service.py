"""Wires a game server to its ports. What a setting leaves off is not even imported."""

from collections.abc import Callable, Mapping
from functools import partial

from twisted.internet.interfaces import IReactorTime
from twisted.logger import Logger

from zappy.base.errors import UserError
from zappy.base.files import check_new_file
from zappy.net import process
from zappy.net.hosting import HostingService
from zappy.net.ports.endpoints import Endpoint
from zappy.net.ports.listeners import Listener
from zappy.net.reactor import IReactor
from zappy.replay.format import MANHOLE_USED, MatchCommand
from zappy.server.ai import AIFactory
from zappy.server.console.manhole_names import BANNER, manhole_names
from zappy.server.console.script import Script
from zappy.server.gui import GUIFactory
from zappy.server.host import GameHost
from zappy.server.observers import recording
from zappy.server.settings import ServerSettings

_NEED_A_SERVICE = ("gui_listen", "admin", "manhole", "web_port", "log_file")
_log = Logger("zappy.server")


def _subscribe_what_settings_ask(
    host: GameHost, bot_names: Mapping[str, str] | None = None, again: MatchCommand | None = None
) -> recording.ServerRecorder | None:
    """Subscribe the script, the result's file and the recorder. Raises `UserError`."""
    settings, recorder = host.settings, None
    for flag, path in (("--record", settings.record), ("--result", settings.result)):
        if path is not None:
            check_new_file(flag, path)
    if settings.script is not None:
        host.subscribe(Script(settings.script, host))
    if settings.result is not None:
        host.subscribe(recording.ResultFile(settings.result))
    if path := settings.record or settings.record_dir:
        kind = recording.ServerRecorder if settings.record else recording.FolderRecorder
        recorder = kind(path, settings.dialect_name, host.reactor, settings.max_record)
        recorder.names, recorder.again = bot_names or {}, again
        host.subscribe(recorder)
    return recorder


class GameServer(GameHost):
    """A game server for a Twisted program of your own, which opens the ports itself.

    It is a service: the game begins with `startService`. It runs the settings' `script`, and
    writes their `record` and `result`.
    """

    def __init__(
        self, settings: ServerSettings, reactor: IReactorTime, exit_with: Callable[[int], None]
    ) -> None:
        super().__init__(settings, reactor, exit_with)
        _subscribe_what_settings_ask(self)
        for name in _NEED_A_SERVICE:
            if getattr(settings, name) is not None:
                _log.warn("GameServer ignores {name}: it opens no port and no log", name=name)


class ZappyService(HostingService):
    """The whole server, as twistd runs it. It opens its ports as it is made, and raises
    `UserError` if it cannot."""

    def __init__(
        self,
        settings: ServerSettings,
        reactor: IReactor,
        bot_names: Mapping[str, str] | None = None,
        again: MatchCommand | None = None,
    ) -> None:
        """For a match's replay: `bot_names` has the name that it shows for each team, if not the
        team's own, and `again` is the command that plays the game again."""
        self.server = server = GameHost(settings, reactor, partial(process.stop, reactor))
        super().__init__(settings, reactor, server.pool)
        _check_admin(settings)
        self.game_listeners = [self._serve_ais(each) for each in settings.game_endpoints]
        if settings.gui_listen is not None:
            self.listen(settings.gui_listen, GUIFactory(server), "GUIs on")
        if settings.admin is not None:
            from zappy.server.admin.protocol import AdminFactory

            self.listen(settings.admin, AdminFactory(server), "Admin on", settings.admin_ca)
        self.open_manhole(lambda: manhole_names(server), BANNER, self._manhole_used)
        if settings.web_port is not None:
            self._serve_web(settings.web_port)
        # Last, so that a start that fails leaves no file in the way of the next.
        self.recorder = _subscribe_what_settings_ask(server, bot_names, again)
        server.setServiceParent(self)

    def _manhole_used(self) -> None:
        self.server.session.results.irreproducible("manhole", MANHOLE_USED.text)
        if self.recorder is not None:
            self.recorder.note(MANHOLE_USED)

    def _serve_ais(self, endpoint: Endpoint) -> Listener:
        team, dialect = endpoint.options.get("team"), endpoint.options.get("dialect")
        open_to_guis = team is None and self.server.settings.gui_listen is None
        guis = GUIFactory(self.server, dialect=dialect) if open_to_guis else None
        factory = AIFactory(self.server, guis, team=team, dialect=dialect)
        return self.listen(endpoint, factory, f"Team {team} on" if team else "Listening on")

    def _serve_web(self, endpoint: Endpoint) -> None:
        from zappy.net.web import BoundedSite, ComputedPage, Root
        from zappy.server.observers import metrics

        numbers = metrics.Metrics(self.server)
        self.server.subscribe(numbers)
        self.web_root = root = Root()
        root.putChild(b"metrics", ComputedPage(metrics.CONTENT_TYPE, lambda _: numbers.render()))
        root.putChild(b"healthz", ComputedPage("text/plain", lambda _: b"ok\n"))
        self.web_listener = self.listen(endpoint, BoundedSite(root, self.reactor), "Web on")


def _check_admin(settings: ServerSettings) -> None:
    endpoint = settings.admin
    if endpoint is None or endpoint.path is not None:
        return
    if not (endpoint.is_local or endpoint.tls):
        raise UserError(
            f"--admin on {endpoint.interface} would cross the network in plain text; "
            f"use tls:{endpoint.port}:interface=... (zappy keys DIR makes the certificates)"
        )
    if settings.admin_ca is not None and not endpoint.tls:
        raise UserError("--admin-ca needs a tls: endpoint for --admin")
    if settings.admin_token_file is None and settings.admin_ca is None:
        raise UserError(
            "--admin on a port needs --admin-token-file or --admin-ca; "
            "zappy keys DIR makes both, and --admin unix:PATH needs neither"
        )
