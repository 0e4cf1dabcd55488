"""Lets bundled bots play on the checker's connections, where every line can be overheard."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from twisted.internet.defer import Deferred, DeferredLock

from zappy.bots.kit.brain import MAX_CONNECTIONS, Brain, Seeds
from zappy.bots.kit.outgoing import LEAST_GAP_SECONDS, Outgoing
from zappy.bots.kit.player import Strategy
from zappy.bots.kit.quirks import Quirks
from zappy.checker.server.stage.connection import ClientConnection
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.verdicts import Fault, Line

_TICK_SECONDS = 0.1
_MOST_CLIENTS = 3 * MAX_CONNECTIONS


@dataclass(eq=False)
class PlayingBot:
    connection: ClientConnection
    team: str
    #: How many players joined before it.
    rank: int = -1
    #: The last that the server has told it.
    level: int = 1


class Bots:
    """Runs kit bots for a scene, and passes each line that they get to a listener."""

    def __init__(self, scene: ServerScene, on_line: Callable[[PlayingBot, Line], None]) -> None:
        self.joined: list[PlayingBot] = []
        #: Why the first bot to give up did so.
        self.trouble = ""
        self._scene, self._on_line = scene, on_line
        self._seeds = Seeds(scene.attempt)
        # The other checks report what the kit has to work round.
        self._quirks = Quirks(tell=lambda kind, text: None)
        # Players join one at a time, so that a GUI hears of them in the same order.
        self._joining = DeferredLock()
        self._lives: list[tuple[str, Deferred[None]]] = []
        self._is_stopped = False

    def add(self, team: str, strategy: Strategy) -> None:
        if len(self._lives) < _MOST_CLIENTS and not self._is_stopped:
            self._lives.append((team, Deferred.fromCoroutine(self._live(team, strategy))))

    def are_playing(self, team: str) -> bool:
        return any(each == team and not life.called for each, life in self._lives)

    async def stop(self) -> None:
        self._is_stopped = True
        for _, life in self._lives:
            await life

    async def _live(self, team: str, strategy: Strategy) -> None:
        scene, output = self._scene, Outgoing(self._quirks)
        call_teammate = partial(self.add, team, strategy)
        game = (scene.dialect, scene.rules)
        brain = Brain(strategy, team, self._seeds, output.write, call_teammate, *game, self._quirks)
        try:
            async with self._joining:
                if self._is_stopped:
                    return
                bot = PlayingBot(await scene.connect(f"bot {len(scene.connections)}"), team)
                limit = scene.deadline()
                while brain.player is None and scene.now < limit:
                    if not await self._step(bot, brain, output):
                        break
                if brain.player is None:
                    bot.connection.close()
                    return
                bot.rank = len(self.joined)
                self.joined.append(bot)
            while await self._step(bot, brain, output):
                pass
            if not self._is_stopped:
                bot.connection.close()
        except Fault as fault:
            self.trouble = self.trouble or f"a bot expected {fault.expected} and got {fault.got}"
        finally:
            brain.disconnected()

    async def _step(self, bot: PlayingBot, brain: Brain, output: Outgoing) -> bool:
        """Pass on one line, or some time. Return whether the bot plays on."""
        scene, connection = self._scene, bot.connection
        wait = LEAST_GAP_SECONDS if output.waiting else _TICK_SECONDS
        line = await connection.skim(scene.now + wait)
        if self._is_stopped or (line is None and connection.is_closed):
            return False
        if line and brain.player is not None:
            level = bot.level
            self._on_line(bot, connection.attend(line))
            if bot.level > level:
                # The bots have no use for the wider views, which would then never be checked.
                brain.player.look()
        try:
            if line:
                brain.feed(line.raw + b"\n")
            brain.tick(scene.now)
        except Exception as error:  # A server that lies can trip a bot in any way.
            if brain.player is not None:
                self.trouble = self.trouble or f"a bot gave up: {error}"
            return False
        if data := output.take(lambda: scene.now):
            connection.write(data)
        return not brain.finished
