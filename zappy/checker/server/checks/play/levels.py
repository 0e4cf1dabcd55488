"""All seven rituals, and the victory.

Eight players of one team climb together. For each ritual they split into groups of just the size
that it needs, each with just its stones, so that every rule set lets it succeed. Before that, they
try it with one stone or one player too few.
"""

from collections.abc import Sequence
from enum import Enum, auto

from zappy.checker.catalogue import Group, Phase
from zappy.checker.server.stage import errands
from zappy.checker.server.stage.connection import excerpt
from zappy.checker.server.stage.errands import RitualOutcome, ritual_outcome
from zappy.checker.server.stage.party import FORMING, Party
from zappy.checker.server.stage.player import AIClient, View, at_once, join
from zappy.checker.server.stage.replies import TimedNotice
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.stage.watcher import GUIReport, Watcher, watch
from zappy.checker.server.target import Setup
from zappy.checker.verdicts import (
    Area,
    Fault,
    Inconclusive,
    NotApplicable,
    NotAsked,
    Silence,
    quoted,
)
from zappy.game.commands import Verb
from zappy.game.resources import NOTHING, STONES, Resource, Stock, describe_stock, missing
from zappy.game.rules.elevation import REQUIREMENTS, TOP_LEVEL
from zappy.wire.ai_replies import Elevated
from zappy.wire.dialects import KO

_PLAYERS = 8
#: What each player gathers before a ritual, and how much more if the climb is repeated.
_FOOD, _MORE_FOOD = 10, 5
#: A ritual can fail through no fault, where another's stones come to lie on its tile.
_MOST_ROUNDS = 4
_RITUAL_UNITS = 300
#: Epitech's reference server neither needs nor spends the sibur of the second ritual.
_OPTIONAL = (2, Resource.SIBUR)

LEVELS = Group(
    "levels",
    Setup(width=15, height=15, clients=_PLAYERS),
    needs=FORMING,
    needs_start=True,
    phase=Phase.LATE,
)


class _Topic(Enum):
    NEEDS = auto()
    COSTS = auto()
    VIEWS = auto()
    VICTORY = auto()


class _Climb:
    """Plays the climb, and keeps the first fault of each topic."""

    def __init__(self, scene: ServerScene) -> None:
        self.faults: dict[_Topic, Fault] = {}
        #: Why it ended below the top, and why it had no GUI.
        self.stop: Fault | Inconclusive | None = None
        self.blindness: Fault | NotAsked | None = None
        #: Cleared once a refusal has taken as long as a ritual.
        self.tries_shortfalls = True
        #: The levels and the shortfalls that have not yet been seen refused.
        self.untried: list[tuple[int, Resource | None]] = []
        self._scene, self._level = scene, 1
        self._party = Party(scene)
        self._watcher: Watcher | None = None
        self._victories: list[GUIReport] = []
        self._leftovers: list[tuple[Stock, AIClient]] = []

    async def play(self) -> None:
        scene = self._scene
        try:
            self._watcher = await watch(scene)
        except (Fault, NotAsked) as blindness:
            self.blindness = blindness
        try:
            await self._party.take_in([await join(scene) for _ in range(_PLAYERS)])
            for self._level in REQUIREMENTS:
                scene.run.on_activity(f"players climb, at level {self._level} of {TOP_LEVEL}")
                await self._leave_level()
            await self._judge_victory()
        except Fault as fault:
            fault.transcript = fault.transcript or tuple(scene.transcript.recent)
            self.stop = fault
        except Inconclusive as reason:
            self.stop = Inconclusive(f"at level {self._level}, {reason}")
        finally:
            scene.run.on_activity("")
        if self.stop:
            await scene.pause(0.2)
            self._look_for_early_victory()
        # A server may exit after a victory, but not crash.
        ending = await scene.ending(0.3 * bool(self._victories or not self.stop))
        is_won = bool(self._victories) or not self.stop
        scene.is_over = is_won and (ending is None or (ending.status or 0) == 0)

    async def _leave_level(self) -> None:
        party, level = self._party, self._level
        size = REQUIREMENTS[level].players
        shortfalls = [each for each in STONES if REQUIREMENTS[level].stones[each]]
        # None stands for a player.
        tries = [each for each in shortfalls if (level, each) != _OPTIONAL] + [None] * (size > 1)
        self.untried += [(level, each) for each in tries]
        self._leftovers = []
        for _ in range(_MOST_ROUNDS):
            waiting = [each for each in party.players if party.levels[each] == level]
            groups = [waiting[at : at + size] for at in range(0, len(waiting) - size + 1, size)]
            if not groups:
                break
            await party.set_stages(groups, level, _FOOD + _MORE_FOOD * (self._scene.attempt - 1))
            await self._hold_all(groups)
            if self._look_for_early_victory():
                assert self.stop is not None
                raise self.stop
            if level + 1 == TOP_LEVEL and TOP_LEVEL in party.levels.values():
                return
            await at_once(party.players, self._judge_view)
        wanted = REQUIREMENTS.get(level + 1, REQUIREMENTS[level]).players
        if list(party.levels.values()).count(level + 1) < wanted:
            if _Topic.NEEDS in self.faults:
                raise Fault("players to go on with", "too few", blame="levels.needs")
            raise Inconclusive("too few players rose")
        self._judge_cost()

    async def _hold_all(self, groups: list[list[AIClient]]) -> None:
        """Deal the shortfalls out to the groups, and have them all hold their rituals."""
        tries = [each for level, each in self.untried if level == self._level]
        own = {g[0]: (g, tries[index :: len(groups)]) for index, g in enumerate(groups)}
        await at_once(own, lambda caller: self._hold(*own[caller]))

    # One group

    async def _hold(self, group: list[AIClient], tries: Sequence[Resource | None]) -> None:
        """Have a group try the ritual short of each of these, and then in earnest."""
        for lacking in tries:
            if self.tries_shortfalls and not await self._is_soon_refused(group, lacking):
                return
        caller, level, party = group[0], self._level, self._party
        before = await caller.look()
        if caller.company(before) < len(group) - 1 or not self._has_just_its_stones(before):
            return
        caller.may_die = is_last = level + 1 == TOP_LEVEL
        began = caller.scene.now
        caller.send(Verb.INCANTATION)
        expected = quoted(caller.scene.dialect.elevated % (level + 1))
        try:
            outcome = await ritual_outcome(caller, expected)
        except Fault as fault:
            # Winners may be sent away before they hear of their last level.
            is_due = caller.scene.units(caller.scene.now - began) > 0.8 * _RITUAL_UNITS
            if not (is_last and is_due and (caller.connection.is_closed or caller.has_died)):
                fault.like = ("rituals.first", "rituals.together")
                raise
        else:
            if not isinstance(outcome.end, TimedNotice) or outcome.end.number != level + 1:
                await self._judge_failure(group, outcome, expected)
                return
        if is_last:
            party.levels |= dict.fromkeys(group, TOP_LEVEL)
        else:
            self._leftovers.append(((await self._follow_rise(group)).here.stock, caller))

    def _has_just_its_stones(self, view: View) -> bool:
        return view.here.stock[1:] == REQUIREMENTS[self._level].stones[1:]

    async def _judge_failure(
        self, group: list[AIClient], outcome: RitualOutcome, expected: str
    ) -> None:
        """Raise a `Fault`, unless stones that came meanwhile have spoiled an exact ritual."""
        caller, level = group[0], self._level
        transcript = excerpt([caller.connection])[-4:]
        await at_once(group, AIClient.catch_up)
        here = (await caller.look()).here.stock
        self._party.stones[self._party.spot(caller)] = NOTHING
        if outcome.line.text == KO and any(missing(here, REQUIREMENTS[level].stones)[1:]):
            return
        like = "rituals.first" + " rituals.together" * (level > 1)
        expected += f", for {_describe(level, len(group), REQUIREMENTS[level].stones)}"
        fault = Fault(expected, outcome.line, like=like, is_proven=True)
        fault.cut_to(transcript)
        raise fault

    async def _follow_rise(self, group: list[AIClient]) -> View:
        """Make sure that a group has risen, and return what its caller sees."""
        party, level = self._party, self._level + 1
        party.stones[party.spot(group[0])] = NOTHING

        async def look(player: AIClient) -> View:
            await player.catch_up()
            view = await player.look()
            told = [each for each in player.notices if each.kind is Elevated]
            player.notices.clear()
            if player is not group[0] and not told and len(view.tiles) <= level**2:
                expected = f"each of the {len(group)} players to reach level {level}"
                got = f"{player.connection.name} is not told so, and sees no further"
                raise Fault(expected, got, like="rituals.guest-rises", is_proven=True)
            party.levels[player] = level
            return view

        return (await at_once(group, look))[0]

    async def _is_soon_refused(self, group: list[AIClient], lacking: Resource | None) -> bool:
        """Try the ritual one short. Return whether the stage is set again, with time to spare."""
        party, (caller, *_), scene = self._party, group, self._scene
        if lacking is None:
            await group[-1].do(Verb.FORWARD)
        elif not await party.take(caller, lacking):
            return False
        view, present = await caller.look(), group[: len(group) - (lacking is None)]
        stones = view.here.stock
        if lacking and not missing(REQUIREMENTS[self._level].stones, stones)[lacking]:
            return False
        caller.send(Verb.INCANTATION)
        began, expected = scene.now, f"`ko`, for {_describe(self._level, len(present), stones)}"
        like = "rituals.needs-stones" if lacking else "rituals.needs-players"
        try:
            outcome = await ritual_outcome(caller, expected)
        except Silence as fault:
            fault.like = (like, "rituals.needs-stones")
            self._object(_Topic.NEEDS, fault, caller)
            self.tries_shortfalls = False
            return False
        if outcome.line.text != KO:
            self._object(_Topic.NEEDS, Fault(expected, outcome.line, like=like), caller)
            self.tries_shortfalls = False
            await self._follow_rise(present)
            return False
        # Some servers refuse twice, tell the whole tile, or keep the caller waiting afterwards.
        await at_once(present, lambda player: player.catch_up(_RITUAL_UNITS))
        if outcome.started or scene.units(scene.now - began) > 0.8 * _RITUAL_UNITS:
            self.tries_shortfalls = False
            party.stones[party.spot(caller)] = NOTHING
            return False
        self.untried.remove((self._level, lacking))
        if lacking is None:
            await errands.go_to(group[-1], caller.x, caller.y)
        else:
            await party.put(caller, lacking)
        return True

    # Verdicts

    def _object(self, topic: _Topic, fault: Fault, player: AIClient) -> None:
        fault.cut_to(excerpt([player.connection])[-5:])
        fault.stands_beside_crash = True
        self.faults.setdefault(topic, fault)

    async def _judge_view(self, player: AIClient) -> None:
        await player.catch_up()
        view = await player.look()
        try:
            self._party.judge_view(player, view)
        except Fault as fault:
            self._object(_Topic.VIEWS, fault, player)

    def _judge_cost(self) -> None:
        level, run = self._level, self._scene.run
        if not self._leftovers:
            return
        needed = REQUIREMENTS[level].stones
        # A stone that has just come to one tile is not on them all.
        left = tuple(
            min(needed[each], *(stock[each] for stock, _ in self._leftovers))
            * ((level, each) != _OPTIONAL)
            for each in Resource
        )
        # Under the classic rules, spent stones come back at once, on any tile.
        is_telling = sum(left) * len(self._leftovers) > self._scene.is_classic
        # What an earlier climb has not left at this level has come by chance.
        is_chance = ("cost", level) in run.suspicions and (level, left) not in run.suspicions
        is_proven = sum(left) * len(self._leftovers) > 2
        run.suspicions |= {("cost", level), (level, left)}
        if is_proven or (is_telling and not is_chance):
            expected = f"the ritual from level {level} to use up {describe_stock(needed)}"
            fault = Fault(expected, f"it left {describe_stock(left)}", like="rituals.spends-stones")
            fault.is_proven = is_proven
            self._object(_Topic.COSTS, fault, self._leftovers[0][1])

    def _look_for_early_victory(self) -> bool:
        """Read what the GUI has been told, and stop the climb if the game is over too soon."""
        if self._watcher is not None:
            self._victories += [each for each in self._watcher.drain() if each.word == "seg"]
        if not self._victories or TOP_LEVEL in self._party.levels.values():
            return False
        line = self._victories[0].line
        got = f"{quoted(line.text)} while the players went from level {self._level} to the next"
        fault = Fault(f"a game that goes on to level {TOP_LEVEL}", got, is_proven=True)
        fault.area = Area.RULES
        self._object(_Topic.VICTORY, fault, self._party.players[0])
        self.stop = Fault("a game that goes on", got, blame="levels.victory")
        return True

    async def _judge_victory(self) -> None:
        scene, watcher, team = self._scene, self._watcher, self._scene.setup.teams[0]
        if watcher is None:
            return
        watcher.reports.extend(self._victories)
        try:
            self._victories = [await watcher.expect("seg", text=team.encode())]
            await scene.pause(0.3)
            if again := [each for each in watcher.drain() if each.word == "seg"]:
                raise Fault(
                    "one `seg`", f"{len(again) + 1:,}", at=watcher.connection.attend(again[0].line)
                )
        except Fault as fault:
            fault.is_proven = not isinstance(fault, Silence) or not scene.was_stalled
            fault.transcript = fault.transcript or tuple(scene.transcript.recent)
            self.faults[_Topic.VICTORY] = fault


def _describe(level: int, players: int, stones: Stock) -> str:
    things = describe_stock((0, *stones[1:])) if any(stones[1:]) else "no stone"
    return f"{players} player{'s' * (players > 1)} of level {level} with {things}"


async def _climb(scene: ServerScene) -> _Climb:
    if scene.setup.clients < _PLAYERS:
        raise NotApplicable(f"it needs {_PLAYERS} slots a team")
    scene.hurry_if_safe()
    scene.give_up_at = scene.now + 30 + scene.seconds(9000)
    await (climb := _Climb(scene)).play()
    return climb


async def _judge(scene: ServerScene, topic: _Topic) -> _Climb:
    """Raise the topic's fault, or why the climb has not shown all of it."""
    climb = await scene.once(_climb)
    if topic in climb.faults:
        raise climb.faults[topic]
    if isinstance(stop := climb.stop, Fault):
        raise Fault(stop.expected, stop.got, blame=stop.blame or "levels.rituals")
    if stop is not None:
        raise stop
    return climb


@LEVELS.check(after="flags.high-frequency", units=4000)
async def rituals(scene: ServerScene) -> None:
    """Each of the seven rituals succeeds with just the players and the stones of its table."""
    if stop := (await scene.once(_climb)).stop:
        raise stop


@LEVELS.check(after="flags.high-frequency", units=1)
async def needs(scene: ServerScene) -> None:
    """Each of the seven rituals gets `ko` if any one stone, or one player, is lacking."""
    if not (climb := await _judge(scene, _Topic.NEEDS)).tries_shortfalls:
        raise NotApplicable(
            f"it takes {_RITUAL_UNITS} units to refuse a ritual: too long to try all"
        )
    if climb.untried:
        raise Inconclusive(f"a ritual of level {climb.untried[0][0]} could not be tried one short")


@LEVELS.check(after="flags.high-frequency", units=1)
async def costs(scene: ServerScene) -> None:
    """Each ritual uses up its stones. The last ends the game, so its tile cannot be seen."""
    await _judge(scene, _Topic.COSTS)


@LEVELS.check(after="flags.high-frequency", units=1)
async def views(scene: ServerScene) -> None:
    """At level L a player sees (L + 1)² tiles, with the players and the stones that are there."""
    await _judge(scene, _Topic.VIEWS)


@LEVELS.check("gui.accepted", after="flags.high-frequency", units=1, area=Area.GUI)
async def victory(scene: ServerScene) -> None:
    """When six players of a team reach level 8, and no sooner, the GUI is told `seg TEAM`, once."""
    scene.only_if(scene.dialect.has_gui)
    if blindness := (await _judge(scene, _Topic.VICTORY)).blindness:
        raise blindness
