from random import Random

from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, scratch_folder
from zappy.base.errors import UserError
from zappy.minigames.jinn import wire
from zappy.minigames.jinn.game import MAX_EFFECTS, JinnGame, JinnRules, RequestRefused
from zappy.minigames.jinn.spells import read_catalogue

SEAL, FIRE, RUNE, SIGHT = STANDARD = (
    "Sceau de Controle",
    "Boule de Feu",
    "Rune de Protection",
    "Sceau de Vision",
)
EMBERS, SPRING, BOLT, CURSE = "Pluie de Braises", "Source Vive", "Foudre", "Malédiction"
CATALOGUE = read_catalogue(ROOT / "conf/jinn-spells.toml")


class RulesTests(SynchronousTestCase):
    def seat(self, names="a1 b1", spells=STANDARD, **rules):
        """A player's team is the first letter of their name."""
        defaults = {"seats": len(names.split()), "spells_per_player": len(spells)}
        self.game = JinnGame(JinnRules(catalogue=CATALOGUE, **defaults | rules), Random(1))
        self.cells = self.game.board.cells
        players = [self.game.join(wire.JoinGame(name, name[0], spells)) for name in names.split()]
        self.game.take_events()
        return players

    def cast(self, spell, *targets, origin=None):
        self.game.cast(self.game.current, wire.Cast(spell, origin, targets))

    def play(self, turns):
        names = []
        for _ in range(turns):
            names.append(self.game.current.name)
            self.game.end_turn(self.game.current)
        return " ".join(names)

    def test_join_errors_in_order(self):
        self.seat("a1", (FIRE, BOLT), seats=2)
        for name, team, spells, why in [
            ("@@@@@@@", "b", (), "invalide"),
            ("x\x1b", "b", (), "invalide"),
            ("x" * 65, "b", (), "invalide"),
            ("x", "", (), "invalide"),
            ("a1", "b", (FIRE,), "nombre de sort"),
            ("a1", "b", (FIRE, "?"), "existant"),
            ("x", "a", (FIRE, "?"), "inconnu"),
            ("x", "a", (BOLT, CURSE), "elite"),
            ("x", "a", (BOLT, BOLT), "elite"),
            ("x", "a", (FIRE, FIRE), "autre equipe"),
        ]:
            error = self.assertRaises(
                RequestRefused, self.game.join, wire.JoinGame(name, team, spells)
            )
            self.assertIn(why, str(error))
        self.game.join(wire.JoinGame("x", "b", (FIRE, FIRE, "ignored")))
        self.assertEqual(self.game.turn, 1)

    def test_teams_and_their_members_rotate(self):
        a1, *_ = self.seat("a1 a2 b1")
        self.assertEqual(self.play(6), "b1 a1 b1 a2 b1 a1")
        self.assertEqual(self.game.take_events()[a1].count(wire.RoundEnded()), 2)

    def test_leaving_passes_the_turn_and_the_seat_stays_shut(self):
        _, b1, _ = self.seat("a1 b1 c1")
        self.cells[0, 0].owner = b1
        self.game.leave(b1)
        self.assertEqual((list(self.game.teams), self.cells[0, 0].owner), (["a", "c"], None))
        self.assertEqual(self.play(3), "c1 a1 c1")
        self.assertRaises(RequestRefused, self.game.join, wire.JoinGame("x", "x", STANDARD))

    def test_mana_goes_by_distance_rounded_up(self):
        _, b1 = self.seat(width=7, height=7)
        self.cells[1, 1].owner = b1
        for origin, target, cost in [
            ((1, 1), (1, 1), 0),
            ((1, 1), (2, 2), 10),
            ((1, 1), (4, 5), 25),
            (None, (6, 3), 5),
            ((9, 9), (3, 6), 5),
        ]:
            before = b1.mana
            self.cast(FIRE, target, origin=origin)
            self.assertEqual(before - b1.mana, cost)

    def test_invalid_casts_change_nothing(self):
        a1, b1, b2 = self.seat("a1 b1 b2", (FIRE, EMBERS), width=7, height=7)
        self.cells[0, 0].owner, self.cells[0, 1].owner = b1, b2
        for player, spell, origin, targets in [
            (a1, FIRE, None, [(0, 0)]),
            (b1, SEAL, None, [(0, 0)]),
            (b1, FIRE, None, []),
            (b1, FIRE, None, [(7, 0)]),
            (b1, FIRE, (0, 1), [(0, 0)]),
            (b1, FIRE, (0, 0), [(5, 1)]),
            (b1, EMBERS, None, [(0, 0), (1, 1)]),
            (b1, EMBERS, None, [(0, 0), (0, 0)]),
        ]:
            self.assertRaises(
                RequestRefused, self.game.cast, player, wire.Cast(spell, origin, targets)
            )
        self.assertEqual((self.game.take_events(), b1.mana), ({}, b1.max_mana))

    def test_a_teammate_sees_mana_but_not_cells_or_spells(self):
        a1, b1, b2 = self.seat("a1 b1 b2")
        self.cells[0, 0].owner = b1
        self.cast(RUNE, (0, 0))
        self.assertEqual(list(self.game.take_events()), [b1])
        self.play(1)
        mail = self.game.take_events()
        self.assertIn(wire.PlayerInfo("b1", "b"), mail[a1])
        self.assertIn(b1.seen_by(b1), mail[b2])
        self.assertIn(wire.CellInfo(0, 0, "b1", 500, base_attack=1), mail[b2])
        rune = wire.EffectInfo(RUNE, 1, "b1", 3, 0, 0)
        self.assertEqual([rune in mail[each] for each in (a1, b1, b2)], [False, True, False])

    def test_runes_stack_and_end_at_the_third_round_end(self):
        self.seat()
        self.cast(RUNE, (0, 0))
        self.cast(RUNE, (0, 0))
        cell = self.cells[0, 0]
        for expected in [(500, 580), (580, 580), (580, 580), (500, 500)]:
            self.assertEqual((cell.defence, cell.max_defence), expected)
            self.play(2)

    def test_free_runes_are_bounded(self):
        _, self.cells[0, 0].owner = self.seat()
        for _ in range(MAX_EFFECTS):
            self.cast(RUNE, (0, 0), origin=(0, 0))
        self.assertRaises(RequestRefused, self.cast, RUNE, (0, 0), origin=(0, 0))

    def test_death(self):
        a1, b1, _ = self.seat("a1 b1 b2")
        self.cells[0, 0].owner = b1
        self.cast(RUNE, (0, 1))
        b1.mana = 5
        self.cast(FIRE, (0, 1))
        self.assertIn(wire.PlayerDied("b1"), self.game.take_events()[a1])
        cell = self.cells[0, 1]
        self.assertEqual((cell.defence, cell.effects, self.cells[0, 0].owner), (500, [], None))
        self.assertEqual(self.play(4), "a1 b2 a1 b2")
        self.assertEqual((b1.mana, b1.max_mana), (0, 0))

    def test_the_last_living_team_wins(self):
        a1, b1 = self.seat()
        b1.mana = 1
        self.cast(SIGHT, (0, 0))
        self.assertEqual(self.game.take_events()[a1], [wire.PlayerDied("b1"), wire.TeamWon("a")])

    def test_a_team_that_owns_every_cell_wins(self):
        _, _, b2 = self.seat("a1 b1 b2", width=2, height=1)
        self.cells[0, 0].owner = b2
        self.cells[1, 0].defence = 50
        for spell, winner in [(SEAL, None), (FIRE, None), (SEAL, "b")]:
            self.cast(spell, (1, 0))
            self.assertEqual(self.game.winner, winner)

    def test_a_round_end_pays_gain_and_yield(self):
        _, b1 = self.seat()
        self.cells[0, 0].owner = self.cells[0, 1].owner = b1
        b1.mana = 10
        self.play(2)
        self.assertEqual(b1.mana, 12 + b1.gain)

    def test_added_spells(self):
        self.seat(spells=(CURSE, SPRING))
        self.cast(CURSE, (0, 0), (9, 9))
        self.play(8)
        self.assertEqual(self.cells[0, 0].defence, 300)
        self.cast(SPRING, (0, 0))
        self.assertEqual(self.cells[0, 0].defence, 400)

    def test_a_matching_element_adds_the_level_to_the_chance(self):
        _, b1 = self.seat(spells=(EMBERS,))
        self.patch(Random, "randrange", lambda *_: 85)
        for b1.affinity, b1.level, defence in [(1, 5, 500), (0, 4, 500), (0, 5, 460)]:
            self.cast(EMBERS, (0, 0), (0, 1))
            self.assertEqual([self.cells[0, y].defence for y in (0, 1)], [defence] * 2)


class SpellFileTests(SynchronousTestCase):
    def test_mistakes_are_named(self):
        path = scratch_folder(self) / "spells.toml"
        start = '[[spell]]\nname = "x"\ncost = 1\n'
        for text, why in [
            ("[spell]", "[[spell]]"),
            (start, "does nothing"),
            (start + "damag = 1", "did you mean damage"),
            (start + "damage = -1", "damage"),
            (start + "protection = 1", "duration"),
            (start + 'element = "Fire"', "Feu"),
            (start + 'description = "a;b"', "without ;"),
            ((start + "damage = 1\n") * 2, "spell 2: there is already"),
        ]:
            path.write_text(text)
            self.assertIn(why, str(self.assertRaises(UserError, read_catalogue, path)))
