"""A match gives a bot with an odd name a plain one in the game. People see the bot's own."""

import json

from tests.arena.matches import Matches
from tests.processes import call
from zappy.replay.reader import Replay
from zappy.viewer.source import ReplaySource

NAME = "Équipe Zoé"


class NameTests(Matches):
    def replay(self, *words):
        done = call("zappy", "replay", words[0], "g.zr", *words[1:], cwd=self.folder)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_every_command_shows_the_bots_own_name(self):
        (self.folder / "zoe.toml").write_text(f"name = '{NAME}'\nstrategy = 'forager'", "utf-8")
        self.match("zoe.toml", "idle", "--record", "g.zr", "--max-units", 50)
        for words in (["info"], ["explain"], ["explain", "--player", 0], ["explain", "g.zr"]):
            self.assertIn(NAME, said := self.replay(*words))
            self.assertNotIn("team1", said)
        for team in (NAME, "team1"):
            self.assertIn(f"What {NAME} should change", self.replay("explain", "--team", team))
        self.assertEqual(json.loads(self.replay("info", "--json"))["names"], {"team1": NAME})
        self.assertIn("ok: ", self.replay("verify"))
        shown = ReplaySource(Replay(self.folder / "g.zr")).history.facts["caption"]
        self.assertEqual(shown.name_of("team1"), NAME)
