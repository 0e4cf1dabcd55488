"""The model behind random play: what each player and the GUI must be told, by our own rules.

An episode says what happens, and `review` then holds the server to it. A fault names the fixed
checks that look at the same thing. If one of those has failed, it is no news, and play goes on.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from zappy.checker.server.stage.connection import excerpt
from zappy.checker.server.stage.party import Party, Spot
from zappy.checker.server.stage.player import AIClient, at_once, join
from zappy.checker.server.stage.replies import OWNERS
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.stage.watcher import GUIReport, Watcher, watch
from zappy.checker.verdicts import Area, Fault, Line, quoted
from zappy.game.commands import Verb
from zappy.game.resources import Resource, describe_stock
from zappy.game.rules.geometry import NORTH, turned
from zappy.wire.ai_replies import read_numbers
from zappy.wire.dialects import KO, OK

_QUEUEING = "queue.order queue.holds-ten framing.lines-together timing.one-at-a-time"
#: The fixed checks of each line that a GUI is owed.
_GUI_OWNERS = {
    "pnw": "gui.arrival",
    "ppo": "gui.moves",
    "plv": "gui.new-level",
    "pex": "gui.eject",
    "pbc": "gui.broadcast",
    "pic": "gui.ritual-start",
    "pie": "gui.ritual-end",
    "pfk": "gui.fork",
    "enw": "gui.fork",
    "pdr": "gui.objects",
    "pgt": "gui.objects",
    "pdi": "gui.departure",
}
_MOVES = (Verb.FORWARD, Verb.LEFT, Verb.RIGHT)
#: A GUI is told each of these once for each time that it happens, and never else.
_COUNTED = ("pgt", "pdr", "pbc", "pfk", "pdi", "pnw")
_HUNGRY_UNITS, _FULL_FOOD = 400, 9


class PlannedCommand(NamedTuple):
    verb: Verb
    item: Resource | None = None


class _Due(NamedTuple):
    """A line that the GUI is owed."""

    word: str
    #: The numbers that it starts with, of which None is any.
    values: tuple[int | None, ...]
    text: bytes | None
    player: AIClient


class RandomGame:
    """The players of one random game, and what they are owed."""

    def __init__(self, scene: ServerScene) -> None:
        self.scene, self.party = scene, Party(scene)
        #: Each player's number, if there is a GUI.
        self.numbers: dict[AIClient, int | None] = {}
        #: The fixed checks that have failed, and whose ground is thus left out.
        self.avoided: set[str] = set()
        self._watcher: Watcher | None = None
        self._due: list[_Due] = []
        #: How the party's axes lie on the server's: quarter turns, the sign of Y, and the origin.
        self._axes = (0, 1, 0, 0)

    @property
    def players(self) -> list[AIClient]:
        return self.party.players

    @property
    def has_free_slot(self) -> bool:
        return len(self.numbers) < len(self.scene.setup.teams) * self.scene.setup.clients

    def trusts(self, checks: str, strictly: bool = False) -> bool:
        """Return whether none of these has failed or, `strictly`, has even got a note."""
        run = self.scene.run
        doubted = [
            e for e in checks.split() if self.scene.has_failed(e) or (strictly and e in run.notes)
        ]
        self.avoided.update(run.blockers.get(each, each) for each in doubted)
        return not doubted

    @contextmanager
    def judging(self, *players: AIClient, like: str = "") -> Iterator[None]:
        """Cut a fault down to the lines of these players, or drop it if it is known already."""
        try:
            yield
        except Fault as fault:
            fault.like += tuple(like.split())
            if self.trusts(" ".join(fault.like)):
                reports = [each for each in self.scene.transcript.recent if each.client == "GUI"]
                lines = excerpt(each.connection for each in players)
                fault.cut_to((*lines, *(reports[-3:] if fault.area is Area.GUI else ())))
                raise

    # Coming and going

    async def seat(self, count: int) -> None:
        scene = self.scene
        if scene.dialect.has_gui and self.trusts("gui.accepted gui.arrival"):
            self._watcher = await watch(scene)
        if self.trusts("handshake.slow-client"):
            # The monitor sees to it that this one is sent nothing.
            await scene.greeted("idler")
        births = await self._admit(count)
        if births:
            self._align(births)
        self._judge_births(births)

    async def dismiss(self, leaver: AIClient, is_abrupt: bool) -> None:
        """Have a player's client leave."""
        (leaver.connection.reset if is_abrupt else leaver.connection.close)()
        self.players.remove(leaver)
        self.gui_is_owed(leaver, "pdi", self.numbers[leaver])
        await self.scene.pause(0.2 + self.scene.delay_since(self.scene.now - 1))

    async def fill_up(self, count: int) -> None:
        """Have newcomers join, until there are so many players."""
        if len(self.players) < count:
            await self.party.provide(_FULL_FOOD, {})
            self._judge_births(await self._admit(count - len(self.players)))

    async def _admit(self, count: int) -> dict[AIClient, GUIReport]:
        newcomers, births = [], {}
        for _ in range(count):
            team = len(self.numbers)
            if self._watcher is None:
                player = await join(self.scene, team)
            else:
                player, births[player] = await self._watcher.admit(team)
            self.numbers[player] = births[player].numbers[0] if births else None
            newcomers.append(player)
        await self.party.take_in(newcomers)
        return births

    # The GUI's axes

    def _align(self, births: dict[AIClient, GUIReport]) -> None:
        """Go by the first player's birth. Y may grow to the south or to the north."""
        _, x, y, facing, _ = births[self.players[0]].numbers

        def fits(sign: int) -> int:
            self._axes = (facing - NORTH, sign, x, y)
            return sum(
                self._pose(*self.party.births[p]) == r.numbers[1:4] for p, r in births.items()
            )

        fits(max((1, -1), key=fits))

    def tile(self, spot: Spot) -> Spot:
        """Return the server's name for one of the party's tiles."""
        (quarters, sign, origin_x, origin_y), (x, y) = self._axes, spot
        for _ in range(quarters):
            x, y = -y, x
        return (origin_x + x) % self.party.side, (origin_y + sign * y) % self.party.side

    def _pose(self, spot: Spot, facing: int) -> tuple[int, int, int]:
        return *self.tile(spot), turned(facing, self._axes[0])

    def _judge_births(self, births: dict[AIClient, GUIReport]) -> None:
        for player, report in births.items():
            with self.judging(player, like="gui.compass gui.same-world look.sides"):
                if (due := self._pose(*self.party.births[player])) != report.numbers[1:4]:
                    expected = "tile {} {} and facing {}, by what the player has seen".format(*due)
                    fault = Fault(expected, report.line)
                    fault.area = Area.GUI
                    raise fault

    # What the GUI is owed

    def gui_is_owed(
        self, player: AIClient, word: str, *values: int | None, text: bytes | None = None
    ) -> None:
        self._due.append(_Due(word, values, text, player))

    def has_moved(self, player: AIClient) -> None:
        pose = self._pose(self.party.spot(player), player.facing)
        self.gui_is_owed(player, "ppo", self.numbers[player], *pose)

    async def start_afresh(self) -> None:
        """Forget what the GUI has been told of the errands that have set a scene."""
        if self._watcher is not None:
            await self._watcher.settle()

    async def _judge_gui(self) -> None:
        owed, self._due, watcher = self._due, [], self._watcher
        if watcher is None:
            return
        is_placed = self.trusts("gui.compass gui.same-world look.sides")
        for word, values, text, player in owed:
            like = f"{_GUI_OWNERS[word]} gui.long-stream"
            if self.trusts(like) and (is_placed or word not in ("ppo", "pic", "pie")):
                with self.judging(player), _of_the_gui():
                    await watcher.expect(word, *values, text=text)
        # The classic reference server also reports a Take or a Set that fails.
        for report in await watcher.settle() if not self.scene.is_classic else ():
            is_excused = report.word == "pfk" and any(each.word == "pdi" for each in owed)
            if report.word in _COUNTED and report.is_sound and not is_excused:
                about = [
                    each for each, number in self.numbers.items() if number == report.numbers[0]
                ]
                # This raises `Starved` if that is why the player is gone.
                await at_once(set(about).intersection(self.players), AIClient.catch_up)
                like = f"{_GUI_OWNERS[report.word]} gui.long-stream"
                with self.judging(*about, like=like), _of_the_gui():
                    expected = f"one `{report.word}` for each time that it happens"
                    line = watcher.connection.attend(report.line)
                    raise Fault(expected, f"{quoted(line.text)} besides")

    # Commands

    async def run(self, player: AIClient, commands: Sequence[PlannedCommand]) -> None:
        """Send commands whose replies do not depend on the other players, and judge those."""
        lines = [b"Dance" if c.verb is Verb.UNKNOWN else player.spell(*c) for c in commands]
        is_queued = self.trusts(_QUEUEING)
        if is_queued:
            player.connection.send(*lines)
        for command, sent in zip(commands, lines, strict=True):
            if not is_queued:
                player.connection.send(sent)
            units = self.scene.rules.durations.get(command.verb, 0)
            reply = await player.reply(units, f"a reply to {quoted(sent)}", OWNERS[command.verb])
            self.judge_reply(player, command, sent, reply)

    def judge_reply(
        self, player: AIClient, command: PlannedCommand, sent: bytes, reply: Line
    ) -> None:
        verb, replies, carried = command.verb, self.scene.replies, self.party.carried[player]
        if verb is Verb.INVENTORY:
            due = f"an inventory with {describe_stock(carried) if any(carried) else 'no stone'}"
            is_right = replies.is_inventory(reply) and replies.amounts(reply)[1:] == carried[1:]
        elif verb is Verb.LOOK:
            due, is_right = "a view", replies.is_list(reply) and not replies.is_inventory(reply)
        elif verb is Verb.CONNECT_NBR:
            due, is_right = "a number", bool(read_numbers(reply.text, 1))
        else:
            is_idle = verb is Verb.UNKNOWN or (command.item and not carried[command.item])
            word = KO if is_idle else OK
            due, is_right = quoted(word), reply.text == word
        if not is_right:
            raise Fault(f"{due} for {quoted(sent)}", reply, like=OWNERS[verb])
        if verb in _MOVES:
            player.count(verb)
            self.has_moved(player)

    # After each episode

    async def review(self) -> None:
        """With everybody standing still, hold all that they see and carry to the model."""
        await at_once(self.players, self._review_player)
        await self._judge_gui()

    async def _review_player(self, player: AIClient) -> None:
        view, line = await player.look(), (await player.inventory()).line
        with self.judging(player):
            self.party.judge_view(player, view)
        with self.judging(player, like="commands.take commands.set"):
            self.judge_reply(
                player, PlannedCommand(Verb.INVENTORY), player.spell(Verb.INVENTORY), line
            )
        strays, name = list(player.notices), player.connection.name
        player.notices.clear()
        with self.judging(player):
            if strays:
                raise Fault(f"no such line for {name}, whom nothing has touched", strays[0].line)
        await self.party.count_food(player)

    async def feed(self) -> None:
        if any(each.life_left < _HUNGRY_UNITS for each in self.players):
            await self.party.provide(_FULL_FOOD, {})


@contextmanager
def _of_the_gui() -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        fault.area = Area.GUI
        raise
