"""What holds in every game."""

import contextlib
from collections import defaultdict, deque

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from msgspec import structs
from twisted.trial.unittest import SynchronousTestCase

from tests.game import strategies as some
from zappy.game import actions as act
from zappy.game import events as ev
from zappy.game.engine.game import Game
from zappy.game.picture import Picture
from zappy.game.rules.elevation import REQUIREMENTS
from zappy.game.rules.sets import RULES
from zappy.wire.dialects import GUIStyle
from zappy.wire.gui_lines import GUILines

gui_lines = GUILines(GUIStyle())


class Screen:
    """What a plain GUI knows, from its lines alone."""

    def __init__(self, world):
        self.tiles, self.players, self.eggs = {}, {}, {}
        self.read(b"".join(gui_lines.greeting(world)))

    def read(self, text):
        for line in text.split(b"\n")[:-1]:
            tag, *words = line.split(b" ")
            match tag:
                case b"bct":
                    self.tiles[tuple(words[:2])] = words[2:]
                case b"pnw":
                    self.players[words[0]] = {"at": words[1:4], "level": words[4], "of": words[5]}
                case b"ppo":
                    self.players[words[0]]["at"] = words[1:]
                case b"plv":
                    self.players[words[0]]["level"] = words[1]
                case b"pin":
                    self.players[words[0]]["has"] = words[3:]
                case b"pdi":
                    del self.players[words[0]]
                case b"enw":
                    self.eggs[words[0]] = words[1:]
                case b"ebo" | b"edi":
                    del self.eggs[words[0]]


def holdings(world):
    stocks = [*world.stocks, *(player.inventory for player in world.players.values())]
    return [sum(column) for column in zip(*stocks, strict=True)]


class Games(RuleBasedStateMachine):
    @initialize(chosen=some.game_settings.filter(lambda game: RULES[game.rules].ritual_binds))
    def begin(self, chosen):
        self.game = Game(chosen)
        self.world = self.game.world
        self.story = []
        self.picture = Picture.of(self.world)
        self.screen = Screen(self.world)
        self.ledger = holdings(self.world)
        self.unanswered = defaultdict(deque)
        self.game.operate(act.SetTile(1, 2, 0, 0))
        for team in some.TEAMS:
            self.game.operate(act.Teleport(self.game.join(team), 0, 0))

    @rule(team=st.sampled_from(some.TEAMS))
    def join(self, team):
        self.game.join(team)

    @rule(player=some.players, commands=st.lists(some.commands, min_size=1, max_size=14))
    def submit(self, player, commands):
        for command in commands:
            self.game.submit(player, command)

    @rule(player=st.integers(1, 9))
    def leave(self, player):
        self.game.leave(player, "bored")

    @rule(action=some.actions)
    def operate(self, action):
        with contextlib.suppress(act.ActionError):
            self.game.operate(action)

    @rule(slices=st.lists(some.waits, min_size=1, max_size=3))
    def wait(self, slices):
        for ticks in slices:
            self.game.advance(self.game.now + ticks)

    @invariant()
    def everything_is_accounted_for(self):
        events = self.game.take_events()
        for event in events:
            self.book_resources(event)
            self.pair_reply(event)
            self.picture.apply(event)
            self.story.append(event)
        self.screen.read(gui_lines.notifications(events))
        assert holdings(self.world) == self.ledger
        assert min(min(stock) for stock in self.world.stocks) >= 0
        assert self.picture == Picture.of(self.world)
        assert vars(self.screen) == vars(Screen(self.world))
        for number, player in self.world.players.items():
            if not (player.queue or player.running or player.frozen):
                assert not self.unanswered[number]

    def book_resources(self, event):
        """Resources come only with newcomers, refills and the operator, and go only as told."""
        gained = lost = (0,) * 7
        match event:
            case ev.Joined():
                gained = event.inventory
            case ev.Gone():
                lost = self.picture.players[event.player].inventory
            case ev.Ate():
                lost = (1, 0, 0, 0, 0, 0, 0)
            case ev.RitualEnded() if event.raised:
                lost = REQUIREMENTS[event.level].stones
            case ev.InventoryChanged() if isinstance(self.story[-1], ev.Operate):
                gained, lost = event.inventory, self.picture.players[event.player].inventory
            case ev.TileChanged() if self.is_supply():
                gained, lost = event.stock, self.picture.stock(event.x, event.y)
        self.ledger = [n + a - b for n, a, b in zip(self.ledger, gained, lost, strict=True)]

    def is_supply(self):
        """Whether a tile's change now is neither a player's hand nor a ritual's cost."""
        if len(self.story) > 1 and isinstance(self.story[-2], ev.Took | ev.Dropped):
            return False
        return not (isinstance(self.story[-1], ev.RitualEnded) and self.story[-1].raised)

    def pair_reply(self, event):
        match event:
            case ev.Submit():
                self.unanswered[event.player].append(event.command)
            case ev.Ignored():
                assert self.unanswered[event.player].pop() is event.command
            case ev.Reply():
                assert self.unanswered[event.player].popleft() is event.command
            case ev.Overflowed():
                for _ in range(event.count):
                    self.unanswered[event.player].popleft()
            case ev.RitualEnded() if event.caller in self.picture.players:
                assert self.unanswered[event.caller].popleft().verb == "incantation"

    def teardown(self):
        """The inputs alone, with time advanced in other slices, give the same story."""
        if not hasattr(self, "game"):
            return
        again = Game(self.game.settings)
        for event in self.story:
            if isinstance(event, ev.Input):
                again.apply(event)
        again.advance(self.game.now)
        assert again.take_events() == self.story


class EngineTests(SynchronousTestCase):
    def test_invariants(self):
        run_state_machine_as_test(
            Games, settings=settings(max_examples=120, stateful_step_count=40)
        )


class ClassicEngineTests(SynchronousTestCase):
    @given(
        some.game_settings,
        st.lists(
            st.tuples(st.integers(0, 5), some.players, some.commands, some.waits), min_size=20
        ),
    )
    def test_stones_food_and_slots_are_accounted_for(self, chosen, steps):
        game = Game(structs.replace(chosen, rules="classic", match_duration=0))
        world, stones, picture = game.world, holdings(game.world)[1:], Picture.of(game.world)
        for kind, player, command, ticks in steps:
            if kind == 0:
                game.join(some.TEAMS[player % 2])
            elif kind == 1:
                game.leave(player, "bored")
            elif kind == 2:
                game.advance(game.now + ticks)
            elif world.has_client(player):
                game.submit(player, command)
            for event in game.take_events():
                if isinstance(event, ev.Gone):
                    stones = [
                        a - b
                        for a, b in zip(
                            stones, picture.players[event.player].inventory[1:], strict=True
                        )
                    ]
                picture.apply(event)
            self.assertEqual((holdings(world)[1:], picture), (stones, Picture.of(world)))
            self.assertEqual(world.board.totals[0], 10 * len(world.players))
            for team in world.teams.values():
                starters = sum(each.frees_a_slot for each in team.players.values())
                self.assertEqual(team.vacancies + starters, chosen.clients)
