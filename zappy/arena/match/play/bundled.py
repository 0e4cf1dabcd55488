"""Plays a bundled bot in the game's own process, where it needs no supervisor and no sockets."""

import os
import traceback

from zappy.bots.hosted import HostedTeam
from zappy.bots.loading import load_strategy
from zappy.net.reactor import IReactor
from zappy.programs.supervision.output import ProgramOutput
from zappy.programs.supervision.supervised import Supervised
from zappy.server.ai import AIFactory


class Unsupervised(Supervised):
    """Tells the match what a supervisor would tell of the same bot, were it one process."""

    def host(self, reactor: IReactor, strategy: str, port: AIFactory, log: str) -> None:
        """Take the place of `launch`. The team is the one that would connect to `port`."""
        assert port.team is not None
        self._timers = reactor
        self.output = ProgramOutput(reactor, log, self._traceback_began)
        bot = (port.team, load_strategy(strategy), port.dialect)
        self._team = HostedTeam(port.server, *bot, self._print, self._exited)

    def start(self) -> None:
        self.running = 1
        self._team.add_player()

    def dismiss(self) -> None:
        if not self.ended.called:
            self.ended.callback(None)
            self._team.leave()
            self.output.close()

    def _print(self, error: Exception) -> None:
        text = "".join(traceback.format_exception(error))
        os.write(self.output.shared.programs_end, text.encode())
        self.output.catch_up()

    def _exited(self) -> None:
        self.running = 0
        if not self.ended.called:
            self.exits[0] += 1
            self._on_change()
