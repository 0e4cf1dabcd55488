"""A match gives a bot with an odd name a plain one in the game. People see the bot's own."""

import json

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import scratch_folder
from tests.processes import call
from zappy.game.settings import GameSettings
from zappy.replay.reader import Replay
from zappy.session.recording import Recorder
from zappy.session.session import Session
from zappy.viewer.source import ReplaySource

NAME = "Équipe Zoé"


class NameTests(SynchronousTestCase):
    def setUp(self):
        self.path = scratch_folder(self) / "game.zr"
        session = Session(GameSettings(width=5, height=5, teams=("team1", "idle")))
        recorder = Recorder(self.path, "epitech")
        recorder.names = {"team1": NAME, "idle": "idle"}
        session.subscribe(recorder)
        session.join(None, "team1")
        session.advance(50_000)
        session.finish()

    def replay(self, command, *flags):
        done = call("zappy", "replay", command, self.path, *flags)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_every_command_shows_the_bots_own_name(self):
        for words in (["info"], ["explain"], ["explain", "--player", 0], ["explain", self.path]):
            self.assertIn(NAME, said := self.replay(*words))
            self.assertNotIn("team1", said)
        for team in (NAME, "team1"):
            self.assertIn(f"What {NAME} should change", self.replay("explain", "--team", team))
        self.assertEqual(json.loads(self.replay("info", "--json"))["names"], {"team1": NAME})
        self.assertIn("ok: ", self.replay("verify"))
        shown = ReplaySource(Replay(self.path)).history.facts["caption"]
        self.assertEqual(shown.name_of("team1"), NAME)
