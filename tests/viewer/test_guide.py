"""What the page teaches, and what its inspector says of rituals and replies."""

import re

from tests.viewer.browser import BrowserCase
from zappy.game import actions as act
from zappy.game.rules.elevation import REQUIREMENTS


class GuideTests(BrowserCase):
    def test_the_goal_the_shapes_and_the_rituals_of_the_rules_in_play(self):
        for rules, demand in (("reference", "at least these"), ("classic", "exactly these")):
            self.open(self.stage(rules=rules))
            self.shows("#goal", "The first team with 6 players at level 8 wins.")
            self.page.click("#goal button")
            self.shows("#guide", demand)
            self.shows("#guide", f"the {rules} rules")
            self.shows("#meanings", "Its gold ring fills")
            cells = self.page.locator("#guide td").all_inner_texts()
            needs = [n for need in REQUIREMENTS.values() for n in (need.players, *need.stones[1:])]
            self.assertEqual(cells, [str(n or "·") for n in needs])

    def test_needs_stand_beside_the_tile_and_a_look_has_its_reply(self):
        game = self.stage(width=1, height=1)
        player = game.join(at=(0, 0), level=2)
        game.put((0, 0), linemate=2, sibur=1)
        game.send(player, "Take sibur", "Look", "Inventory")
        game.wait(20)
        self.open(game, "unit=20&player=0")
        self.expect("#inspector .needs tr:has(td)").to_have_text(
            ["needs2111", "tile has1200", "carried001"]
        )
        self.shows("#inspector", "This tile lacks 1 player of level 2, 1 deraumere, 1 sibur.")
        self.shows("#inspector .log", f"Look → [{','.join([' player linemate linemate'] * 9)} ]")
        self.shows("#inspector .log li >> nth=0", "Inventory → 101")
        self.page.click("[data-look]")
        self.expect(".seen").to_have_count(9)
        self.expect(".seen.own").to_have_attribute("title", "Tile 0: 1 player, 2 linemate")

    def test_a_player_who_is_pushed_out_of_its_ritual_has_no_countdown(self):
        for rules in ("reference", "classic-minimum"):
            game = self.stage(rules=rules, width=3, height=3)
            caller, rival = game.join(), game.join("blue", level=2)
            for place in ((1, 1), (0, 1), (2, 1), (1, 0), (1, 2)):
                game.put(place, linemate=1)
            game.send(caller, "Incantation")
            game.send(rival, "Eject")
            game.wait(100)
            self.open(game, "unit=100&player=0")
            self.shows("#inspector", "no longer on the tile of its level 1→2 ritual, 1,1")
            self.shows("#inspector", "It stays frozen for 200 units")
            self.expect("#inspector").not_to_contain_text(re.compile("to go|all that it needs"))

    def test_a_ritual_counts_its_players_as_the_rules_do(self):
        game = self.stage()
        caller, leaver, late = (game.join(at=at, level=2) for at in ((1, 1), (1, 1), (5, 5)))
        game.put((1, 1), linemate=1, deraumere=1, sibur=1)
        game.send(caller, "Incantation")
        game.wait(10)
        game.do(act.Teleport(leaver, 3, 3), act.Teleport(late, 1, 1))
        game.wait(10)
        self.open(game, "unit=20&tile=1,1")
        self.shows("#inspector", "Not counted: 1 player of level 2 who did not begin this ritual.")
        self.page.click(f"#inspector [data-player='{late}']")
        self.shows("#inspector", "lacks 1 player of level 2.Not counted: 1 player of level 2 in")

        game = self.stage(rules="01-edu")
        players = [game.join(level=4) for _ in range(4)]
        game.put((1, 1), linemate=1, deraumere=1, sibur=2, phiras=1)
        game.send(players[0], "Incantation")
        game.wait(10)
        game.do(act.Kill(players[3]))
        game.wait(300)
        self.open(game, "unit=20&tile=1,1")
        self.shows("#inspector", "all that it needs.Still counted: 1 player who died")
        self.scrub(310)
        self.shows("#feed", "raised #0 #1 #2")

    def test_only_who_took_what_a_ritual_lacked_is_blamed(self):
        game = self.stage()
        caller, thief, innocent = game.join(), *(game.join("blue", level=2) for _ in range(2))
        game.put((1, 1), linemate=1, sibur=1)
        game.send(caller, "Incantation")
        game.send(innocent, "Take sibur")
        game.send(thief, "Look", "Take linemate")
        game.wait(310)
        self.open(game, "unit=305")
        self.shows("#feed", "1 linemate short. #1 of blue took 1 linemate")
        self.expect("#feed").not_to_contain_text("sibur")

    def test_a_ritual_of_two_teams_is_credited_to_both(self):
        game = self.stage()
        players = [game.join(team) for team in ("red", "blue", "blue")]
        game.put((1, 1), linemate=1)
        game.send(players[0], "Incantation")
        game.wait(310)
        self.open(game, "unit=305")
        self.shows("#feed", "raised #0 #1 #2 (1 of red, 2 of blue)")
        self.press("p")
        self.shows("#feed", "One ritual raises 1 of red and 2 of blue to level 2")
