"""What every server here has beside its game: listeners, TLS, a manhole and a log file."""

import gc
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, ClassVar

from msgspec import structs
from twisted.application.service import MultiService
from twisted.internet.interfaces import IProtocolFactory
from twisted.logger import Logger, globalLogPublisher

from zappy.base.errors import UserError
from zappy.base.files import default_state_dir, writing
from zappy.base.settings import ListeningPort, Setting
from zappy.net import process
from zappy.net.connections.limits import Limits
from zappy.net.connections.pool import Pool
from zappy.net.ports.endpoints import EVERY_IPV4_ADDRESS, Endpoint
from zappy.net.ports.listeners import Listener
from zappy.net.reactor import IReactor
from zappy.net.security.audit import audit
from zappy.net.stdio import logs
from zappy.net.stdio.output import never_blocking

_OBJECTS_A_COLLECTION = 20_000

INTERFACE_HELP = f"listen on this address; {EVERY_IPV4_ADDRESS} lets other computers in"

Variables = Callable[[], Mapping[str, object]]
Interface = Annotated[str, Setting(INTERFACE_HELP, metavar="ADDRESS")]

_log = Logger("zappy.net")

endpoint_setting = partial(Setting, metavar="PORT|ENDPOINT", parse=Endpoint.parse)
_file = partial(Setting, metavar="FILE")


class HostingSettings(Limits, frozen=True, kw_only=True):
    """The settings that every server has. Each redeclares `port` to give its own default."""

    HELP_GROUPS: ClassVar = {
        "Ports, and TLS": "port interface listen tls_cert tls_key",
        "The log and the manhole": "log_file log_format manhole authorized_keys state_dir",
        "Limits": " ".join(Limits.__struct_fields__),
    }

    port: ListeningPort = 0
    interface: Interface = EVERY_IPV4_ADDRESS
    listen: Annotated[tuple[Endpoint, ...], endpoint_setting("also listen for clients here")] = ()
    tls_cert: Annotated[Path | None, _file("use this PEM certificate for the tls: endpoints")] = (
        None
    )
    tls_key: Annotated[
        Path | None, _file("the certificate's key (default: in the certificate's file)")
    ] = None
    manhole: Annotated[Endpoint | None, endpoint_setting("open a Python prompt over SSH here")] = (
        None
    )
    authorized_keys: Annotated[Path | None, _file("admit these public keys to the manhole")] = None
    state_dir: Annotated[
        Path | None,
        Setting(
            "keep the manhole's host key in this folder (default: ~/.local/state/zappy)",
            metavar="DIR",
        ),
    ] = None
    log_file: Annotated[Path | None, _file("append the log to this file too")] = None
    log_format: Annotated[
        str, Setting("write the log in this form", metavar="NAME", choices=tuple(logs.FORMATS))
    ] = "text"

    def __post_init__(self) -> None:
        super().__post_init__()
        # To a socket the two mean the same.
        structs.force_setattr(self, "interface", self.interface or EVERY_IPV4_ADDRESS)

    @property
    def game_endpoints(self) -> list[Endpoint]:
        return [Endpoint(self.port, self.interface), *self.listen]


class HostingService(MultiService):
    """The base of each server's Twisted service, which owns its ports and its log file.

    Its constructor and methods open them at once, and raise `UserError` if they cannot.
    """

    def __init__(self, settings: HostingSettings, reactor: IReactor, pool: Pool) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.reactor = reactor
        self._hosting = settings
        self._pool = pool
        process.skip_log_contexts()
        pool.capacity = process.make_room_for(settings.max_connections)
        if settings.log_file is not None:
            with writing(settings.log_file):
                file = settings.log_file.open("a", encoding="utf-8", errors="backslashreplace")
            output = never_blocking(file, str(settings.log_file), reactor)
            globalLogPublisher.addObserver(logs.observer(output, settings.log_format))

    def listen(
        self,
        endpoint: Endpoint,
        factory: IProtocolFactory,
        label: str = "Listening on",
        client_authority: Path | None = None,
    ) -> Listener:
        """Open a port that closes with this service. `label` begins its line in the log."""
        if endpoint.tls:
            from zappy.net.security.tls import serve_tls

            own_file = endpoint.certificate or endpoint.private_key
            if (certificate := own_file or self._hosting.tls_cert) is None:
                raise UserError("a tls: endpoint needs --tls-cert FILE; zappy keys DIR makes one")
            key = (endpoint.private_key if own_file else self._hosting.tls_key) or certificate
            factory = serve_tls(self.reactor, factory, certificate, key, client_authority)
        listener = Listener(self.reactor, endpoint, factory, label)
        listener.setServiceParent(self)
        return listener

    def open_manhole(
        self, names: Variables, banner: str, on_code: Callable[[], None] = lambda: None
    ) -> None:
        """Open a manhole if the settings ask for one. `names()` gives its variables."""
        settings = self._hosting
        if settings.manhole is None:
            return
        if settings.authorized_keys is None:
            raise UserError("--manhole needs --authorized-keys FILE")
        if settings.manhole.tls:
            raise UserError("--manhole cannot be a tls: endpoint; SSH has its own encryption")
        from zappy.net.manhole.factory import ManholeFactory

        def before_code(who: str, source: str) -> None:
            audit(who, source, "ran in the manhole")
            on_code()

        keys, state_dir = settings.authorized_keys, settings.state_dir or default_state_dir()
        factory = ManholeFactory(self.reactor, keys, state_dir, names, banner, before_code)
        self.listen(settings.manhole, factory, "Manhole on")

    def startService(self) -> None:
        if (room := self._pool.capacity) < self._hosting.max_connections:
            _log.warn("The limit on open files (ulimit -n) allows {room} connections", room=room)
        super().startService()  # type: ignore[no-untyped-call]
        # What start-up made lives for ever; a full collection would stall the game to learn it.
        gc.freeze()
        # A busy turn makes thousands of objects that are gone by its end, without the collector.
        gc.set_threshold(_OBJECTS_A_COLLECTION)
