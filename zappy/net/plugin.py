"""What each twistd plugin here has in common."""

import sys
from collections.abc import Callable, Sequence
from inspect import getdoc
from typing import Any, ClassVar, TypeVar

from twisted.python import usage

from zappy.base.errors import UserError, exiting_on_user_error
from zappy.base.settings import parse_settings
from zappy.net.hosting import HostingSettings
from zappy.net.process import own_reactor
from zappy.net.reactor import IReactor
from zappy.net.stdio.output import never_blocking

T = TypeVar("T")


class PluginOptions(usage.Options):
    """Reads a twistd plugin's flags into its settings. A subclass's docstring opens its help.

    Twisted's own parser cannot read `-n a b c`, and answers a mistake with a page.
    """

    program: ClassVar[str]
    default_settings: ClassVar[HostingSettings]
    settings: Any

    def parseOptions(self, options: Sequence[str] | None = None) -> None:
        arguments = sys.argv[1:] if options is None else options
        with exiting_on_user_error(self.program):
            self.settings = parse_settings(
                self.default_settings, arguments, self.program, getdoc(self) or ""
            )
            if self.settings.log_format != "text" and self.settings.log_file is None:
                raise UserError(
                    "twistd writes its own log as text, so --log-format needs --log-file"
                )

    def build(self, make: Callable[[Any, IReactor], T]) -> T:
        """Call `make(settings, reactor)`, which may raise `UserError`."""
        with exiting_on_user_error(self.program):
            made = make(self.settings, own_reactor())
        # `twistd -n` and `twist` are about to begin their log on standard output.
        launcher: Any = self.parent or {}
        if launcher.get("nodaemon"):
            sys.stdout = never_blocking(sys.stdout, "standard output", own_reactor())
        elif "logFile" in launcher and launcher["logFile"] is sys.stdout:
            launcher["logFile"] = never_blocking(sys.stdout, "standard output", own_reactor())
        return made
