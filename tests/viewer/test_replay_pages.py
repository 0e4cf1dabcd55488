"""What a page shows of a recorded game, and how one gets about in it."""

import re

from tests.helpers import scratch_folder
from tests.processes import run
from tests.viewer.browser import MARKUP, TEAM, BrowserCase
from zappy.game import actions as act
from zappy.game.resources import Resource
from zappy.replay.format import Note, Printed
from zappy.replay.result import Mistake
from zappy.session.result import MatchFacts, TeamFate
from zappy.viewer import history
from zappy.viewer.caption import Caption

# The centre of each mark, found from the pixels of its team's colour, a row at a time.
DRAWN_MARKS = """() => {
  const canvas = document.getElementById("marks"), { width, height } = canvas, found = [];
  for (const y of [5, 15, 25]) {
    const { data } = canvas.getContext("2d").getImageData(0, y, width, 1);
    for (let x = 0, from; x < width; x++) {
      if (data[4 * x + 3] > 60) from ??= x;
      else if (from !== undefined) { found.push([(from + x) / 2, y]); from = undefined; }
    }
  }
  return found; }"""
MAP_PIXELS = "() => document.getElementById('map').toDataURL()"
# How many pixels have the first team's colour, in the western and the eastern half of the map.
TEAM_PIXELS = """() => {
  const canvas = document.getElementById("map");
  const colour = document.querySelector(".team").style.getPropertyValue("--team");
  const [red, green] = [1, 3].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return [0, canvas.width / 2].map((left) => {
    const { data } = canvas.getContext("2d").getImageData(left, 0, canvas.width / 2, canvas.height);
    return data.filter((each, at) => at % 4 == 0 && each == red && data[at + 1] == green).length;
  }); }"""
# The next frame comes between the change and its event, and late enough to write the address.
CHANGE_ADDRESS_BEFORE_A_FRAME = """(hash) => {
  const request = requestAnimationFrame, later = performance.now() + 1000;
  window.requestAnimationFrame = (draw) => request(() => {
    window.requestAnimationFrame = request;
    performance.now = () => later;
    location.hash = hash;
    draw(later);
  }); }"""


class WholeGameTests(BrowserCase):
    def record(self):
        game = self.stage(teams=(TEAM, "blue"), clients=6)
        first = game.join(TEAM)
        game.put((1, 1), linemate=1)
        game.send(first, f"Broadcast {MARKUP}", "Incantation")
        for _ in range(30):
            game.wait(70)
            game.send(first, *["Left"] * 10)
        for _ in range(6):
            game.join("blue", (5, 5), level=8)
        game.replay()
        return game.path

    def check_replay(self):
        self.shows("#state", "replay")
        self.press("Space")
        self.scrub(2100)
        self.shows("#banner", "blue wins")
        self.scrub(107)
        self.expect("#banner").to_be_hidden()
        self.press("n")
        self.shows("#inspector", "level 1→2 ritual: 200 units to go")
        self.shows("#inspector", MARKUP)
        self.press(".")
        self.is_at(307)
        self.shows("#inspector", "Level 2")
        self.shows("#feed", "The level 1→2 ritual at 1,1 raised #0")
        self.press("ArrowLeft")
        self.shows("#inspector", "Level 1")
        self.play_at_top_speed()
        self.shows("#banner", "after 2,100 units")

    def test_a_replay(self):
        self.view("view", self.record())
        self.check_replay()

    def test_an_exported_file_needs_nothing_else(self):
        page = scratch_folder(self) / "game.html"
        self.assertEqual(run("zappy", "replay", "html", self.record(), "-o", page).returncode, 0)
        self.page.goto(page.as_uri())
        self.check_replay()
        self.assertEqual(
            [url for url in self.requests if not url.startswith("data:")], [page.as_uri()]
        )


class StoryTests(BrowserCase):
    def spoilt_game(self):
        game = self.stage(clients=6)
        caller, thief = game.join("red"), game.join("blue", level=2)
        game.send(caller, "Incantation")
        game.wait(10)
        game.put((1, 1), linemate=1)
        game.send(caller, "Incantation")
        game.send(thief, "Take linemate", "Eject")
        for _ in range(40):
            game.wait(70)
            game.send(thief, *["Left"] * 10)
        game.do(act.SetInventory(caller, Resource.FOOD, 1), act.SetHunger(True))
        game.wait(200)
        return game

    def test_the_feed_and_the_inspector_are_the_same_by_any_route(self):
        def panels():
            self.is_at(3010)
            self.shows("#inspector", "could not begin")
            return [self.page.inner_text(each) for each in ("#feed", "#inspector", "#scoreboard")]

        self.open(self.spoilt_game(), "unit=0&player=0")
        self.play_at_top_speed()
        self.expect("#banner").to_be_visible()
        played = panels()
        self.scrub(0)
        self.shows("#inspector", "Level 1 at 1,1")
        self.press("End")
        self.assertEqual(panels(), played)
        self.page.wait_for_url("**#unit=3010&player=0")
        self.page.reload()
        self.assertEqual(panels(), played)

    def test_it_plays_to_its_end_though_one_frame_passes_segments_that_are_not_loaded(self):
        self.patch(history, "SEGMENT_BYTES", 0)
        game = self.stage(freq=10_000)
        player = game.join()
        for _ in range(100):
            game.send(player, "Forward")
            game.wait(7)
        self.open(game)
        self.play_at_top_speed()
        self.is_at(700)

    def test_a_still_map_is_the_same_at_any_speed_and_by_any_route(self):
        game = self.stage()
        player = game.join()
        game.put((1, 1), linemate=1)
        game.send(player, "Incantation", "Broadcast hi", "Forward")
        game.wait(900)
        self.open(game, "unit=900")
        self.is_at(900)
        self.page.evaluate(f"window.first = ({MAP_PIXELS})()")
        self.play_at_top_speed()
        self.expect("#speed").to_have_value("16")
        self.expect("#play").to_have_attribute("aria-label", "Play")
        self.page.wait_for_function(f"() => ({MAP_PIXELS})() == window.first", polling=100)

    def test_a_crowd_at_an_edge_leaves_nothing_at_the_opposite_edge(self):
        game = self.stage(width=5, height=5, clients=6)
        for _ in range(6):
            game.join(at=(4, 2))
        game.wait(5)
        self.open(game)
        west, east = self.page.evaluate(TEAM_PIXELS)
        self.assertEqual((west, east > 0), (0, True))

    def test_it_tells_who_spoilt_a_ritual_and_what_became_of_a_dead_player(self):
        self.open(self.spoilt_game(), "unit=3000")
        self.shows("#feed", "#0 could not begin a ritual at 1,1: 1 linemate short")
        self.shows("#feed", "#1 of blue took 1 linemate and ejected, from unit 17")
        self.page.click("#feed [data-player='0'] >> nth=0")
        self.shows("#inspector", re.compile(r"At unit 2,936 it starved at .*never took food"))
        self.shows("#inspector .log", "pushed by #1")
        self.page.click("#feed [data-tile='1,1'] >> nth=0")
        self.shows("#inspector", "Tile 1,1")
        self.page.click("#feed [data-unit='17']")
        self.is_at(17)
        self.page.evaluate("location.hash = 'unit=2000&player=1'")
        self.expect("#inspector .log li").to_have_count(40)

    def test_a_new_address_is_followed_though_a_frame_comes_first(self):
        game = self.stage()
        game.wait(20)
        self.open(game, "unit=5")
        self.is_at(5)
        self.page.evaluate(CHANGE_ADDRESS_BEFORE_A_FRAME, "unit=12")
        self.is_at(12)

    def test_each_mark_and_key_goes_to_a_ritual_or_a_death(self):
        game = self.stage(clients=20)
        deaths = []
        for gap in (100.4, 2, 3, 300.3, 400):
            leaver, victim = game.join(), game.join()
            game.wait(gap)
            game.do(act.Kill(victim))
            deaths.append((game.view.units, victim))
            game.wait(1)
            game.session.leave(leaver, "it hung up")
        game.wait(200)
        self.open(game)
        *marks, _end = sorted(self.page.evaluate(DRAWN_MARKS))
        self.assertEqual(len(marks), len(deaths))
        for (x, y), (unit, victim) in zip(marks, deaths, strict=True):
            self.page.click("#marks", position={"x": x, "y": y})
            self.is_at(unit)
            self.shows("#inspector", f"#{victim} of red✕At unit {unit} it was killed")
        for unit, _ in deaths[-2::-1]:
            self.press(",")
            self.is_at(unit)

    def test_a_click_on_a_crowd_offers_all_its_players(self):
        game = self.stage(width=5, height=5, clients=70, rules="classic")
        game.put((2, 2), linemate=1)
        for _ in range(70):
            game.join(at=(2, 2))
        game.wait(10)
        self.open(game)
        self.page.click("#map")
        self.expect("#inspector [data-player]").to_have_count(70)
        self.page.click("#inspector [data-player='69']")
        self.shows("#inspector", "This tile has too many: 69 players")
        self.expect("#inspector").not_to_contain_text("all that it needs")

    def test_the_charts_draw_a_higher_level_higher(self):
        teams = tuple("abcdefgh")
        game = self.stage(teams=teams)
        for team in teams:
            game.join(team, level=2 if team == "a" else 1)
        game.wait(50)
        self.open(game)
        paths = self.page.locator("#charts svg >> nth=0").locator("path").all()[:8]
        tops = [re.findall(r"V(\d+)", path.get_attribute("d"))[-1] for path in paths]
        self.assertEqual(tops, ["750", *["875"] * 7])

    def test_a_draw_has_a_banner_that_can_be_closed_and_no_crown(self):
        game = self.stage()
        game.join("red", level=2)
        game.wait(5)
        fates = dict.fromkeys(("red", "blue"), TeamFate(forfeit=MARKUP))
        game.session.results.ask_for_match_facts(lambda: MatchFacts(reason="all_out", fates=fates))
        self.open(game, "unit=4")
        self.expect(".team.leads").to_have_count(1)
        self.press("End")
        self.shows("#banner", f"A drawEvery team is out.red forfeited: {MARKUP}")
        self.expect(".team.leads").to_have_count(0)
        self.page.click("#banner button")
        self.expect("#banner").to_be_hidden()


class BotTests(BrowserCase):
    def noisy_game(self):
        game = self.stage(teams=("team1", "blue"))
        player = game.join("team1")
        game.join("blue")
        game.send(player, "Left", "Right", "Look")
        game.wait(30)
        lines = [
            (7000, "team1", 0, "turned"),
            (8000, "blue", None, "rival"),
            (14000, "team1", None, MARKUP),
        ]
        game.recorder.note(Note("output", [Printed(*line) for line in lines]))
        slip = Mistake(
            kind="misspelt", count=3, unit=14, player=0, first="#0 sent 'look'", mend="Write Look."
        )
        game.session.results.mistakes["team1"].append(slip)
        return game

    def test_real_names_mistakes_and_printed_lines(self):
        caption = Caption(names={"team1": "Équipe Zoé"}, title=MARKUP, back_url="../cup.html")
        self.open(self.noisy_game(), "unit=30&player=0", caption, with_output=True)
        self.shows("#scoreboard", "Équipe Zoé")
        self.shows("#title", MARKUP)
        self.expect("#back-link").to_have_attribute("href", "../cup.html")
        self.expect("#inspector .log li > span").to_have_text(
            [
                "Look → [ player player,,, ]",
                f"some player of Équipe Zoé: {MARKUP}",
                "Right",
                "turned",
                "Left",
                "reaches level 1",
                re.compile("joins Équipe Zoé"),
            ]
        )
        self.shows(
            "#mistakes", "Équipe Zoé: #0 sent 'look' (3 times, first at unit 14). Write Look."
        )
        self.page.click("#mistakes button")
        self.is_at(14)

    def test_printed_lines_stay_out_of_an_export_unless_asked(self):
        self.open(self.noisy_game(), "unit=30&player=0")
        self.shows("#inspector .log", "Left")
        self.expect("span > samp, [data-filter=output]").to_have_count(0)

    def test_a_link_back_cannot_be_a_script(self):
        for url in ("javascript:alert(1)", " JavaScript:x", "java\tscript:x", "data:text/html,x"):
            self.assertRaises(ValueError, Caption, back_url=url)
