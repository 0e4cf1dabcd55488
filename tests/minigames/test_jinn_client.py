import asyncio
import socket
from contextlib import asynccontextmanager
from random import Random

from textual.app import App
from textual.widgets import Static
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import slow
from tests.processes import LOOPBACK, TIMEOUT, Program, run
from zappy.base.errors import EXIT_FAILURE, UserError
from zappy.minigames.jinn import game as rules
from zappy.minigames.jinn import wire
from zappy.minigames.jinn.client.app import JinnApp
from zappy.minigames.jinn.client.bot import JinnBot
from zappy.minigames.jinn.client.link import JinnConnection
from zappy.minigames.jinn.client.model import KnownGame
from zappy.minigames.jinn.client.widgets import Journal, cell_details, plain, player_list
from zappy.minigames.jinn.spells import FIREBALL, SEAL, STANDARD_SPELLS, VISION

CATALOGUE = wire.SpellList(tuple(spell.info for spell in STANDARD_SPELLS))


def bots_play(seed, teams="ab", most_turns=2000, **options):
    """Return the rules' game once it is won, or has lasted too long. A refusal raises."""
    game = rules.JinnGame(rules.JinnRules(seats=len(teams), **options), Random(seed))
    bots = {}
    for number, team in enumerate(teams):
        bot = JinnBot(f"bot{number}", team)
        bot.receive(CATALOGUE)
        join = bot.receive(wire.GameInfo(len(teams), number, game.rules.spells_per_player))
        bots[game.join(join)] = bot
    while game.winner is None and game.turn < most_turns:
        mail = game.take_events().items()
        [(player, move)] = [(p, m) for p, es in mail for e in es if (m := bots[p].receive(e))]
        if isinstance(move, wire.Cast):
            game.cast(player, move)
        else:
            game.end_turn(player)
    return game


class ModelTests(SynchronousTestCase):
    def setUp(self):
        self.game = KnownGame()
        self.game.apply(CATALOGUE)
        self.tell(f"joueur;Bob;Bleu;21;102;6;1;6;{FIREBALL};{SEAL};#demaragepartie;#")
        self.tell("infojoueur;Alice;Rouge;-1;-1;-1;-1;-1;#infojoueur;Bob;Bleu;21;102;6;Eau;6;#")
        for x in range(7):
            for y in range(3):
                self.hidden(x, y)
        self.tell("infocase;0;0;Bob;500;500;0;100;1;1;1;#tourde;Bob;#")

    def tell(self, text):
        for event in wire.EventDecoder().feed(text.encode()):
            self.game.apply(event)

    def hidden(self, x, y, owner=wire.NO_TEXT):
        self.tell(f"infocase;{x};{y};{owner};500;-1;-1;-1;-1;1;-1;#")

    def test_a_hidden_value_keeps_the_last_one_known(self):
        self.hidden(0, 0)
        details = cell_details(self.game, (0, 0)).plain
        self.assertIn("0,0: free\nDefence ~0/500, estimated\nBase 500, regains 100", details)
        self.tell(f"infojoueur;Bob;{';'.join([wire.NO_TEXT] * 6)};#")
        self.assertEqual(self.game.me, wire.PlayerInfo("Bob", "Bleu", 21, 102, 6, 1, 6))

    def test_a_lost_cell_has_one_defence_on_the_board_and_in_the_panel(self):
        self.tell("infocase;0;0;Bob;500;500;300;100;1;1;1;#fintourpartie;#")
        self.hidden(0, 0, "Alice")
        self.assertEqual(self.game.shown_defence((0, 0)), "~100")
        self.assertIn("Defence ~100/500", cell_details(self.game, (0, 0)).plain)

    def test_the_defence_of_other_cells_is_reckoned(self):
        self.tell(f"reussitesort;{FIREBALL};1;0;TRUE;#reussitesort;{FIREBALL};1;0;FALSE;#")
        self.hidden(2, 0, "Alice")
        self.assertEqual([self.game.defence[x, 0] for x in (1, 2, 3)], [450, 0, 500])
        self.tell("fintourpartie;#")
        self.hidden(3, 0, "Alice")
        self.assertEqual([self.game.defence[x, 0] for x in (1, 2, 3)], [500, 100, 100])

    def test_casts_that_cannot_work_are_explained(self):
        for origin, targets, reason in [
            (None, [(1, 1)], "border"),
            ((1, 0), [(1, 1)], "of yours"),
            ((0, 0), [(5, 1)], "range"),
            (None, [(1, 0), (2, 0)], "Too many"),
            ((0, 0), [(5, 0)], "kill you"),
        ]:
            self.assertIn(reason, self.game.objection(wire.Cast(FIREBALL, origin, targets)))

    def test_a_held_key_cannot_outrun_the_mana(self):
        cast = wire.Cast(FIREBALL, (0, 0), ((1, 1),))
        for _ in range(2):
            self.assertIsNone(self.game.objection(cast))
            self.game.note_sent(cast)
        self.assertIn("costs 10 mana of your 1", self.game.objection(cast))

    def test_effects_last_while_snapshots_repeat_them(self):
        self.tell("infosort;Rune;27;Bob;2;0;0;#" * 2)
        self.assertIn("Rune: 2 left", cell_details(self.game, (0, 0)).plain)
        self.tell("fintourpartie;#")
        self.assertEqual(self.game.effects, {})

    def test_the_dead_lose_their_cells(self):
        self.tell("mort;Bob;#")
        self.assertFalse(self.game.is_mine((0, 0)))
        self.assertIn("Bob Bleu dead", player_list(self.game).plain)

    def test_control_characters_in_names_are_escaped(self):
        self.tell("infojoueur;\x1b[2J;\n;-1;-1;-1;-1;-1;#")
        self.hidden(1, 0, "\x1b[2J")
        self.assertIn(r"\x1b[2J \n 1/21", player_list(self.game).plain)
        self.assertIn(r"1,0: \x1b[2J", cell_details(self.game, (1, 0)).plain)


class BotTests(SynchronousTestCase):
    def test_bots_win_by_owning_the_board(self):
        tables = [{}, {"teams": "abc"}, {"teams": "abab"}, {"spells_per_player": 2}, {"width": 4}]
        for seed, options in enumerate(tables):
            game = bots_play(seed, **options)
            self.assertIsNotNone(game.board.sole_owner(), options)
            self.assertTrue(all(player.alive for player in game.players.values()))

    def test_only_a_name_of_its_own_choosing_is_changed(self):
        free, named = JinnBot(), JinnBot("Merlin")
        for bot in (free, named):
            bot.receive(CATALOGUE)
            bot.receive(wire.GameInfo(2, 1, 3))
        taken = wire.ErrorMessage("Nom de joueur existant")
        self.assertEqual(
            free.receive(taken), wire.JoinGame("Bot2", "Bot2", (SEAL, FIREBALL, VISION))
        )
        self.assertRaises(UserError, named.receive, taken)


class Player:
    """A person at an 80×24 terminal."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def sees(self, *texts):
        try:
            async with asyncio.timeout(TIMEOUT / 4):
                while not all(text in self.screen() for text in texts):
                    await self.pilot.pause()
        except TimeoutError:
            raise AssertionError(f"no {texts} in:\n{self.screen()}") from None

    async def press(self, keys):
        await self.pilot.press(*keys.split())


@asynccontextmanager
async def sitting(port, **names):
    async with await JinnConnection.open("127.0.0.1", port) as link:
        app = JinnApp(link, **names)
        async with app.run_test(size=(80, 24)) as pilot:
            yield Player(app, pilot)


async def hear(events, kind):
    async with asyncio.timeout(TIMEOUT):
        while not isinstance(event := await anext(events), kind):
            pass
    return event


class JournalTests(SynchronousTestCase):
    def test_lines_that_are_laid_out_after_the_scroll_come_into_view(self):
        async def grow():
            app, journal = App(), Journal("news")
            async with app.run_test(size=(30, 5)) as pilot:
                reader = Player(app, pilot)
                await app.mount(journal)
                journal.add(plain("first"))
                await reader.sees("first")
                journal.query_one(Static).update("more\n" * 20 + "last")
                await reader.sees("last")
                self.assertNotIn("first", reader.screen())

        asyncio.run(grow())


class RealServerTests(SynchronousTestCase):
    def serve(self, *options):
        flags = [*LOOPBACK, "--seed", 1, *options]
        self.server = Program(self, "twistd", "-n", "--pidfile=", "zappy-jinn", *flags)
        return self.server.port()

    @slow
    def test_a_game_from_creation_to_victory(self):
        asyncio.run(self.play(self.serve("-s", 2)))

    async def play(self, port):
        async with await JinnConnection.open("127.0.0.1", port) as rival:
            heard = rival.events()
            rival.send(wire.JoinGame("[b]Al", "[/red]", (SEAL, SEAL)))
            await hear(heard, wire.JoinAccepted)
            async with sitting(port, name="B") as bob:
                await bob.sees("[/red]", "1 of 2 seats", SEAL)
                await bob.press("enter down space left plus f3")
                await bob.sees("Refused: la derniere place")
                await bob.press("left x f3")
                await bob.sees("your turn", "[b]Al [/red]", f"F3 {FIREBALL}")
                self.assertRegex(bob.screen(), r"\A.*\n.. Players .* Cell (.*\n)+.{40,} Spells ")

                await bob.press("space right down" + " f3" * 10 + " f2")
                await bob.sees("B takes 0,0")
                await bob.press("left up space plus right down")
                await bob.sees("+B", "1,1: free", " 10 mana")
                await bob.press("2 tab number_sign e q u i p e enter")
                await bob.sees("equipe;[/red];x;#")
                await bob.press("number_sign f i n t o u r enter")
                await bob.sees("~450", "[b]Al is playing")

                await bob.press("t number_sign 1 enter")
                self.assertEqual(await hear(heard, wire.Chat), wire.Chat("B", "t1"))
                rival.send(wire.Say("[/b] :cat: \u202e"), wire.Quit())
                await bob.sees(r"[b]Al: [/b] :cat: \u202e", "Team x wins. You won.")
                await bob.press("escape")
            self.assertEqual((bob.app.return_code, bob.app.return_value), (0, None))

    def test_a_lost_connection_ends_the_app(self):
        async def lose(port):
            async with sitting(port) as bob:
                await bob.sees(SEAL)
                self.server.process.kill()
                await asyncio.wait_for(bob.app.workers.wait_for_complete(), TIMEOUT)
            return bob.app.return_value

        self.assertEqual(str(asyncio.run(lose(self.serve()))), "the server closed the connection")

    def test_two_bots_play_to_a_victory(self):
        flags = ["--bot", "--pause", 0, "-a", "127.0.0.1", "-p", self.serve()]
        bots = [Program(self, "zappy", "jinn", *flags) for _ in range(2)]
        self.assertEqual([bot.finish() for bot in bots], [0, 0])
        for bot in bots:
            self.assertRegex(bot.output, r"takes \d,\d\.\n(.*\n)*Team Bot2? wins\.\n$")

    def test_h_alone_prints_the_help(self):
        done = run("zappy", "jinn", "-h")
        self.assertEqual((done.returncode, done.stdout[:17]), (0, "usage: zappy jinn"))

    def test_a_refused_connection_is_one_line(self):
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            port = deaf.getsockname()[1]
            done = run("zappy", "jinn", "-h", "127.0.0.1", "-p", port)
        line = f"zappy jinn: cannot reach 127.0.0.1 port {port}: Connection refused\n"
        self.assertEqual((done.returncode, done.stderr), (EXIT_FAILURE, line))
