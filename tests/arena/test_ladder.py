import contextlib
import json
import re
from collections import Counter

from twisted.internet.task import Clock
from twisted.trial.unittest import SynchronousTestCase

from tests.arena.events import PRINTED, Event, bots
from tests.programs.handins import SCRIPT, write_folder
from zappy.arena.competition import publishing
from zappy.arena.ladder.ranking import choose_games
from zappy.arena.ratings import Rating
from zappy.base.errors import UserError

CLASS = "[[bots]]\nsources = 'handins/*'\nsandbox = false\n"


class LadderTests(SynchronousTestCase):
    def setUp(self):
        self.event = Event(self, CLASS)
        for name in ("bob", "cy", "di"):
            self.hand_in(name)
        self.first_run = self.event.ladder("--games", 12)

    def hand_in(self, name, text=SCRIPT):
        write_folder(self.event.folder / "handins", {f"{name}/zappy_ai": text})

    def ranking(self):
        return {r["bot"]: r for r in json.loads(self.event.read("site/ranking.json"))["ranking"]}

    def names_in(self, folder):
        return sorted(path.name for path in (self.event.out / folder).iterdir())

    def test_a_run_ranks_the_bots_and_its_pages_link_only_to_each_other(self):
        self.assertIn("cy has joined", self.first_run)
        self.assertEqual(list(self.ranking()), ["bob", "cy", "di"])
        self.assertEqual(len({job.seed for job in self.event.jobs}), 12)
        for page in (site := self.event.out / "site").rglob("*.*"):
            self.assertNotIn(PRINTED, text := page.read_text("utf-8"))
            for link in re.findall('<a href="(.*?)"', text):
                target = (page.parent / link).resolve()
                self.assertTrue(target.is_file() and target.is_relative_to(site.resolve()), link)

    def test_a_latecomer_gets_most_of_the_games_and_rises(self):
        self.hand_in("ann")
        said = self.event.ladder("--games", 8)
        self.assertEqual(re.findall(".* has .*", said), ["ann has joined"])
        self.assertGreater(sum("ann" in names for names in self.event.played.values()), 4)
        self.assertEqual(self.ranking()["ann"]["place"], 1)

    def test_a_new_version_starts_at_the_old_rating_and_replaces_its_build(self):
        before, ratings = self.ranking()["bob"], [r["rating"] for r in self.ranking().values()]
        self.hand_in("bob", SCRIPT + "# better")
        self.assertIn("bob has a new version", self.event.ladder("--games", 0))
        self.assertEqual([r["rating"] for r in self.ranking().values()], ratings)
        after = self.ranking()["bob"]
        self.assertNotEqual(after["version"], before["version"])
        self.assertEqual((after["place"], after["won"]), (1, 0))
        self.assertGreater(after["uncertainty"], before["uncertainty"])
        self.assertEqual(len(self.names_in("builds")), 3)
        self.event.ladder("--games", 2)
        page = re.search(r'href="(bots/\w+\.html)"><bdi>bob', self.event.read("site/index.html"))[1]
        for words in ("Rating after each run", before["version"], after["version"]):
            self.assertIn(words, self.event.read(f"site/{page}"))

    def test_after_a_bad_hand_in_the_last_good_one_plays_on(self):
        before = self.ranking()["bob"]["version"]
        self.hand_in("bob", SCRIPT.replace("\n", "\r\n"))
        for _ in range(2):
            said = self.event.ladder("--games", 4)
            self.assertIn("bob plays on in its last working version: ./zappy_ai has Windows", said)
            self.assertIn("bob", {name for names in self.event.played.values() for name in names})
        self.assertEqual(self.ranking()["bob"]["version"], before)

    def test_a_bot_that_leaves_keeps_its_page_and_loses_its_place(self):
        (self.event.folder / "handins/bob").rename(self.event.folder / "bob")
        self.event.ladder("--games", 1)
        self.assertEqual(list(self.ranking()), ["cy", "di"])
        self.assertIn("No longer on the ladder", self.event.read("site/index.html"))

    def test_old_games_and_replays_go_and_the_users_own_files_stay(self):
        own = {f"{folder}/notes": "" for folder in ("games", "builds", "site/games", "site/bots")}
        write_folder(self.event.out, own)
        self.event.file.write_text(f"keep_games = 2\n{CLASS}")
        self.event.ladder("--games", 1)
        self.assertEqual(self.names_in("site/games"), ["12.html", "13.html", "notes"])
        self.assertIn("from 2 games", self.event.read("site/index.html"))
        self.event.file.write_text(f"max_replays = 0\n{CLASS}")
        self.event.ladder("--games", 1)
        self.assertEqual(self.names_in("games") + self.names_in("site/games"), ["notes"] * 2)
        self.assertEqual(list(map(self.event.read, own)), [""] * 4)

    def test_an_interrupted_run_keeps_its_games_and_a_quiet_one_prints_nothing(self):
        self.event.stop_after = 3
        self.assertRaises(KeyboardInterrupt, self.event.ladder)
        self.assertEqual(self.event.ladder("--games", 1, "--quiet"), "")
        self.assertIn("from 16 games", self.event.read("site/index.html"))

    def test_games_under_other_settings_are_not_mixed_in(self):
        self.event.file.write_text(f"[game]\nwidth = 11\n{CLASS}")
        self.assertIn("[game] changed", str(self.assertRaises(UserError, self.event.ladder)))

    def test_the_size_of_replays_may_change(self):
        self.event.file.write_text(f"[game]\nmax_record = 128\n{CLASS}")
        self.assertIn("1 games played", self.event.ladder("--games", 1))

    def test_a_ladder_and_a_tournament_do_not_share_a_folder(self):
        error = self.assertRaises(UserError, self.event.tournament)
        self.assertIn("belongs to a ladder", str(error))
        (cup := Event(self, bots("ann", "bob"))).tournament()
        self.assertIn("belongs to a tournament", str(self.assertRaises(UserError, cup.ladder)))


class PublishingTests(SynchronousTestCase):
    def writes(self, cost, least_pause, games, seconds_a_game, stop=None):
        clock, written = Clock(), []

        def write(is_running):
            written.append(is_running)
            clock.advance(cost)

        with (
            contextlib.suppress(UserError),
            publishing(write, least_pause, clock.seconds) as changed,
        ):
            for _ in range(games):
                clock.advance(seconds_a_game)
                changed()
            if stop:
                raise stop
        return written

    def test_quick_pages_follow_each_game_and_slow_ones_get_a_tenth_of_the_time(self):
        self.assertEqual(self.writes(0.1, 0, 3, 0.01), [True, True, True, False])
        self.assertEqual(self.writes(2, 0, 40, 1), [True, True, True, False])

    def test_a_ladders_pages_wait_for_their_pause_but_not_at_the_end(self):
        self.assertEqual(self.writes(0.1, 60, 100, 1), [True, False])

    def test_a_run_that_breaks_off_publishes_what_it_has_if_anything(self):
        self.assertEqual(self.writes(0.1, 60, 2, 1, UserError("a full disk")), [False])
        self.assertEqual(self.writes(0.1, 60, 0, 1, UserError("no bots")), [])


class ChoiceTests(SynchronousTestCase):
    def test_close_rivals_meet_and_change_sides(self):
        rated = {1: Rating(5, 2), 2: Rating(6, 2), 3: Rating(44, 2), 4: Rating(45, 2)}
        chosen = Counter(choose_games(list(rated), rated, [], 8))
        self.assertEqual(chosen, dict.fromkeys([(1, 2), (2, 1), (3, 4), (4, 3)], 2))
