import copy
import pickle

from hypothesis import given
from hypothesis import strategies as st
from twisted.trial.unittest import SynchronousTestCase

from tests.game import strategies as some
from zappy.game.actions import SetTile, Teleport
from zappy.game.commands import Command, Verb
from zappy.game.engine.game import Game
from zappy.game.picture import Picture
from zappy.game.resources import Resource
from zappy.game.settings import GameSettings

COPIERS = (copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game)))
steps = st.lists(st.tuples(some.players, st.lists(some.commands, max_size=6), some.waits))


def play(game, steps):
    for player, commands, ticks in steps:
        game.join(some.TEAMS[player % 2])
        game.submit_all(player, commands)
        game.advance(game.now + ticks)
    return game.take_events()


class CopyTests(SynchronousTestCase):
    @given(some.game_settings, steps, steps, st.sampled_from(COPIERS))
    def test_a_copy_plays_on_alone_with_the_same_events(self, settings, before, after, copier):
        game = Game(settings)
        for team in some.TEAMS:
            game.operate(Teleport(game.join(team), 0, 0))
        game.operate(SetTile(Resource.LINEMATE, 1, 0, 0))
        play(game, before)
        twin, picture = copier(game), Picture.of(game.view)
        events = play(twin, after)
        self.assertEqual((Picture.of(game.view), game.take_events()), (picture, []))
        self.assertEqual(play(game, after), events)

    def test_a_crowded_game_is_not_too_deep_to_copy(self):
        game = Game(GameSettings(clients=2000))
        for _ in range(2000):
            game.submit(game.join("red"), Command(Verb.FORWARD))
        games = [game, *(copier(game) for copier in COPIERS)]
        for each in games:
            each.advance(130_000)
        self.assertEqual(*[each.take_events() for each in games[1:]])
        self.assertEqual(Picture.of(game.view), Picture.of(games[1].view))
