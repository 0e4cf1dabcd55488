"""A player that a check steers, one command at a time.

Each method expects the usual reply. It raises a `Fault` that blames the check of that command
otherwise, so that one broken command does not fail every check that uses it.
"""

from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from string import ascii_uppercase
from typing import NamedTuple, TypeVar

from twisted.internet.defer import Deferred

from zappy.checker.server.stage import mirror
from zappy.checker.server.stage.connection import ClientConnection, excerpt
from zappy.checker.server.stage.replies import OWNERS, SeenTile, TimedNotice
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.verdicts import Fault, Habit, Inconclusive, Line, NotApplicable, Starved, quoted
from zappy.game.commands import Verb
from zappy.game.resources import Resource, Stock
from zappy.game.rules.geometry import FACINGS, NORTH, STEP, turned
from zappy.game.rules.sets import MEAL_UNITS
from zappy.game.settings import MAX_SIDE
from zappy.wire import ai_replies
from zappy.wire.ai_replies import Died, Message, read_numbers
from zappy.wire.dialects import KO, OK

T = TypeVar("T")

#: The index of the tile straight ahead, in the reply to Look.
AHEAD = 2

_STARVED = "a player starved before the scene was set"
_SURE_LIFE_UNITS = 9 * MEAL_UNITS
# Nobody carries this much food in a check, so such a figure is in units of life.
_MOST_FOOD = 200
_SPARE_SLOTS = 4
_MOST_MIRROR_STEPS = 8


class View(NamedTuple):
    tiles: list[SeenTile]
    line: Line

    @property
    def here(self) -> SeenTile:
        return self.tiles[0]


class Holdings(NamedTuple):
    stock: Stock
    line: Line


class AIClient:
    """Sends commands as an AI does, and counts its own steps and food."""

    def __init__(self, scene: ServerScene, connection: ClientConnection, team: str) -> None:
        self.scene, self.connection, self.team = scene, connection, team
        self.born_at = scene.now
        #: The two lines of its welcome, or those of its refusal.
        self.welcome: list[Line] = []
        self.free_slots = 0
        #: Counted from its steps, on axes of its own: no player knows where north is.
        self.x, self.y, self.facing = 0, 0, NORTH
        self.notices: deque[TimedNotice] = deque(maxlen=100)
        #: Replies that came while it waited for a notice.
        self._early_replies: deque[Line] = deque(maxlen=100)
        #: Whether `dead` is a line to wait for, not the end of the scene.
        self.may_die = self.has_died = False
        self._has_just_heard = False
        self._life_units: float = _SURE_LIFE_UNITS
        #: Its own facings for which the server mirrors its view, once it has found them out.
        self._mirrored: frozenset[int] | None = None

    @property
    def age(self) -> float:
        return self.scene.units(self.scene.now - self.born_at)

    @property
    def life_left(self) -> float:
        """The units that it is sure to live yet."""
        return self._life_units - self.age

    @property
    def _may_have_starved(self) -> bool:
        return self.life_left <= 3 * MEAL_UNITS

    def assume_life(self, units: float) -> None:
        """Go by this, from an inventory, in place of its own count of meals."""
        self._life_units = self.age + units

    def change_axes(self, quarters: int, dx: int, dy: int) -> None:
        """Turn its axes to the right by so many quarters, and then shift them."""
        for _ in range(quarters):
            self.x, self.y = -self.y, self.x
        self.x, self.y, self.facing = self.x + dx, self.y + dy, turned(self.facing, quarters)
        if self._mirrored:
            self._mirrored = frozenset(turned(each, quarters) for each in self._mirrored)

    def spell(self, verb: Verb, argument: Resource | bytes | None = None) -> bytes:
        dialect = self.scene.dialect
        word = dialect.resources[argument] if isinstance(argument, Resource) else argument
        return dialect.verbs[verb] if word is None else dialect.verbs[verb] + b" " + word

    def send(self, verb: Verb, argument: Resource | bytes | None = None) -> None:
        self.connection.send(self.spell(verb, argument))

    async def read_welcome(self) -> bool:
        """Read the answer to its team's name, and return whether it was let in."""
        scene, connection, blame = self.scene, self.connection, "handshake.welcome"
        first = await connection.read(scene.deadline())
        if (first is None and connection.is_closed) or (first and first.text == KO):
            self.welcome = [first] if first else []
            return False
        expected = "the number of free slots"
        if first is None:
            raise connection.silence(expected, self.born_at, blame=blame)
        if not (slots := read_numbers(first.text, 1)):
            raise Fault(expected, first, blame=blame)
        expected = "the width and height of the map"
        if (second := await connection.read(scene.deadline())) is None:
            if connection.is_closed and slots[0] <= 0:
                self.welcome = [first]
                return False
            raise connection.silence(expected, first.time, blame=blame)
        if second.text == KO:
            self.welcome = [first, second]
            return False
        if (
            not (size := read_numbers(second.text, 2))
            or not 0 < min(size) <= max(size) <= 100 * MAX_SIDE
        ):
            raise Fault(expected, second, blame=blame)
        self.welcome, self.free_slots = [first, second], slots[0]
        if scene.is_shared:
            scene.size = (size[0], size[1])
        return True

    @property
    def refusal(self) -> Line | str:
        """What came in place of its welcome, for a `Fault`."""
        return self.welcome[-1] if self.welcome else "the server closed the connection"

    async def next_line(self, deadline: float) -> Line | TimedNotice | None:
        return self._early_replies.popleft() if self._early_replies else await self._read(deadline)

    async def _read(self, deadline: float) -> Line | TimedNotice | None:
        if (line := await self.connection.read(deadline)) is None:
            return None
        notice, follows_message = self.scene.replies.notice(line), self._has_just_heard
        self._has_just_heard = notice is not None and notice.kind is Message
        # The monitor reports such a line, which would else pass for the next command's reply.
        if follows_message and not line.text:
            return await self._read(deadline)
        self.has_died |= notice is not None and notice.kind is Died
        if notice and notice.kind is Died and not self.may_die:
            if not self._may_have_starved:
                got = f"{quoted(line.text)} after {self.age:.0f} units"
                raise Fault("a living player", got, blame="hunger.lifetime", at=line)
            raise Starved(_STARVED)
        return notice or line

    async def maybe_reply(self, deadline: float) -> Line | None:
        """Return the next line that answers a command. Others are kept in `notices`."""
        while isinstance(line := await self.next_line(deadline), TimedNotice):
            self.notices.append(line)
        return line

    async def reply(self, units: float, expected: str = "a reply", blame: str = "") -> Line:
        since = self.scene.now
        if (line := await self.maybe_reply(self.scene.deadline(units))) is None:
            # A server that hangs up with a command unread may destroy its own last `dead`.
            if self.connection.is_closed and self._may_have_starved and not self.may_die:
                raise Starved(_STARVED)
            raise self.connection.silence(expected, since, blame=blame)
        return line

    async def notice(
        self,
        kind: type[ai_replies.Notice],
        units: float = 0,
        text: bytes | None = None,
        seconds: float | None = None,
    ) -> TimedNotice | None:
        """Return the oldest line of that kind and text, waiting for it if need be.

        It waits for so many `seconds`, or else until a line that is due in `units` is missing.
        """

        def fits(notice: TimedNotice) -> bool:
            return notice.kind is kind and text in (None, notice.text)

        if found := next(filter(fits, self.notices), None):
            self.notices.remove(found)
            return found
        scene = self.scene
        deadline = scene.deadline(units) if seconds is None else scene.now + seconds
        while found is None and (line := await self._read(deadline)) is not None:
            if isinstance(line, Line):
                self._early_replies.append(line)
            elif fits(line):
                found = line
            else:
                self.notices.append(line)
        return found

    async def ask(self, verb: Verb, argument: Resource | bytes | None = None) -> Line:
        self.send(verb, argument)
        expected = f"a reply to {quoted(self.spell(verb, argument))}"
        return await self.reply(self.scene.rules.durations[verb], expected, OWNERS.get(verb, ""))

    async def do(self, verb: Verb, argument: Resource | bytes | None = None) -> Line:
        line = await self.ask(verb, argument)
        if line.text != OK:
            raise Fault("`ok`", line, blame=OWNERS[verb])
        self.count(verb, argument)
        return line

    def count(self, verb: Verb, argument: Resource | bytes | None = None) -> None:
        """Keep track of its place and its food, after a command that was answered with `ok`."""
        if verb is Verb.FORWARD:
            self.x, self.y = self.x + STEP[self.facing][0], self.y + STEP[self.facing][1]
        elif verb in (Verb.LEFT, Verb.RIGHT):
            self.facing = turned(self.facing, 1 if verb is Verb.RIGHT else -1)
        elif argument is Resource.FOOD:
            self._life_units += MEAL_UNITS if verb is Verb.TAKE else -MEAL_UNITS

    async def walk(self, *verbs: Verb) -> None:
        for verb in verbs:
            await self.do(verb)

    async def look(self) -> View:
        if self._mirrored is None and Habit.MIRRORED_ROWS in self.scene.run.habits:
            await self._find_mirrored_facings()
        return self.read_view(await self.ask(Verb.LOOK))

    def read_view(self, line: Line) -> View:
        """Read the reply to a Look, with each row from left to right."""
        tiles = self.scene.replies.tiles(line)
        if len(tiles) < 4:
            got = f"{len(tiles)} in {quoted(line.text)}"
            raise Fault("at least 4 tiles", got, blame="look.size", at=line)
        self.scene.run.lists_looker &= tiles[0].players > 0
        is_mirrored = self.facing in (self._mirrored or ())
        return View(mirror.mirrored(tiles) if is_mirrored else tiles, line)

    async def _find_mirrored_facings(self) -> None:
        """Look round until the stones leave one answer, and come back."""
        run, steps = self.scene.run, 0
        patterns = [frozenset(FACINGS)] if run.mirrors_always else mirror.PATTERNS
        while len(patterns) > 1 and steps < _MOST_MIRROR_STEPS:
            views = {}
            for _ in FACINGS:
                views[self.facing] = self.read_view(await self.ask(Verb.LOOK)).tiles
                await self.do(Verb.LEFT)
            patterns = [each for each in patterns if mirror.explains(each, views)]
            if len(patterns) > 1:
                await self.do(Verb.FORWARD)
                steps += 1
        if len(patterns) != 1:
            raise Inconclusive("a player could not tell which of its views are mirrored")
        if steps:
            await self.walk(Verb.LEFT, Verb.LEFT, *[Verb.FORWARD] * steps, Verb.LEFT, Verb.LEFT)
        self._mirrored = patterns[0]
        run.mirrors_always = len(self._mirrored) == len(FACINGS)

    def company(self, view: View) -> int:
        """Return how many others stand on its tile, whether or not the server lists the looker."""
        return view.here.players - self.scene.run.lists_looker

    async def inventory(self) -> Holdings:
        line = await self.ask(Verb.INVENTORY)
        food, *stones = self.scene.replies.amounts(line)
        self.scene.food_is_life |= food > _MOST_FOOD
        return Holdings(
            (-(-food // MEAL_UNITS) if self.scene.food_is_life else food, *stones), line
        )

    async def slots(self) -> tuple[int, Line]:
        line = await self.ask(Verb.CONNECT_NBR)
        if not (found := read_numbers(line.text, 1)):
            raise Fault("a number", line, blame=OWNERS[Verb.CONNECT_NBR])
        return found[0], line

    async def catch_up(self, units: float = 0) -> list[Line]:
        """Return the replies that are still to come, by asking for the inventory after them."""
        self.send(Verb.INVENTORY)
        lines: list[Line] = []
        expected = f"a reply to {quoted(self.spell(Verb.INVENTORY))}"
        while not self.scene.replies.is_inventory(
            line := await self.reply(units + 1, expected, OWNERS[Verb.INVENTORY])
        ):
            lines.append(line)
            if len(lines) > 50:
                got = f"more than 50 other lines, such as {quoted(line.text)}"
                raise Fault(expected, got, at=line)
        return lines

    async def say(self, text: bytes) -> list[Line]:
        """Broadcast, and return the replies. Many servers give none, which need block nothing."""
        self.send(Verb.BROADCAST, text)
        units = self.scene.rules.durations[Verb.BROADCAST]
        if line := await self.maybe_reply(self.scene.now + self.scene.seconds(units + 3)):
            return [line]
        return await self.catch_up(units)


async def knock(scene: ServerScene, team: str) -> AIClient:
    """Connect and name a team, without reading the answer."""
    name = f"player {ascii_uppercase[len(scene.connections) % len(ascii_uppercase)]}"
    player = AIClient(scene, await scene.greeted(name), team)
    scene.players_joined += 1
    player.connection.send(team.encode())
    return player


async def join(scene: ServerScene, team: int = 0) -> AIClient:
    """Return a new player of the team with that index."""
    teams = scene.setup.teams
    while True:
        player = await knock(scene, teams[team % len(teams)])
        if not await player.read_welcome():
            if scene.is_shared:
                raise NotApplicable(f"the server lets no player join the team {player.team}")
            if scene.run.most_clients and scene.players_joined > scene.setup.clients:
                raise NotApplicable(f"it needs more than {scene.setup.clients} slots a team")
            raise Fault(
                "a welcome, since the team has room", player.refusal, blame="handshake.welcome"
            )
        scene.keep_if_classic(player.connection)
        if not scene.is_shared or await _settle_in(player):
            return player


async def _settle_in(player: AIClient) -> bool:
    """Keep a shared server fit for the next checks. Return whether the player is a new one."""
    if player.scene.is_classic:
        food, *stones = (await player.inventory()).stock
        is_used = food < 10 or any(stones) or len((await player.look()).tiles) > 4
        return not is_used or len(player.scene.connections) > 20
    if player.free_slots < _SPARE_SLOTS:
        # A slot is used up for good, so the player lays eggs for those who come after it.
        await player.walk(Verb.FORK, Verb.FORK)
    return True


async def at_once(players: Iterable[AIClient], job: Callable[[AIClient], Awaitable[T]]) -> list[T]:
    """Do a job for all these players at once. Raises the first trouble, once all have ended."""
    troubles: list[Exception] = []
    results: dict[AIClient, T] = {}

    async def run(player: AIClient) -> None:
        try:
            results[player] = await job(player)
        except (Fault, Inconclusive) as trouble:
            if isinstance(trouble, Fault) and trouble.has_all_clients:
                trouble.cut_to(excerpt([player.connection]))
            troubles.append(trouble)

    players = list(players)
    for running in [Deferred.fromCoroutine(run(each)) for each in players]:
        await running
    if troubles:
        raise troubles[0]
    return [results[each] for each in players]
