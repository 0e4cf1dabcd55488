"""What `twistd zappy` and `twist zappy` load."""

import sys
from collections.abc import Sequence
from typing import Any

from twisted.application.service import IService
from twisted.python import usage

from zappy.net.errors import UserError, exiting_on_user_error
from zappy.net.settings import parse_settings
from zappy.server.service import ZappyService
from zappy.server.settings import ServerSettings

DESCRIPTION = "Host a game of Zappy."

_PROGRAM = "twistd zappy"


class Options(usage.Options):
    """Parses for itself: getopt cannot read `-n a b c`, and answers a mistake with a page."""

    settings: ServerSettings

    def parseOptions(self, options: Sequence[str] | None = None) -> None:
        arguments = sys.argv[1:] if options is None else options
        with exiting_on_user_error(_PROGRAM):
            self.settings = parse_settings(ServerSettings(), arguments, _PROGRAM, DESCRIPTION)
            if self.settings.log_format != "text" and self.settings.log_file is None:
                raise UserError(
                    "twistd writes its own log as text, so --log-format needs --log-file"
                )


def makeService(options: Options) -> IService:
    # Not at the top: twistd chooses the reactor after it has loaded this module.
    from twisted.internet import reactor

    with exiting_on_user_error(_PROGRAM):
        return build_service(options.settings, reactor)


def build_service(settings: ServerSettings, reactor: Any) -> ZappyService:
    """The server, with the viewer on its web port. Raises `UserError`."""
    service = ZappyService(settings, reactor)
    if settings.web_port is not None:
        from zappy.viewer.site import add_viewer

        add_viewer(service)
    return service
