"""The same seed gives the same game, and a result says `reproducible: true` only if it does."""

from tests.arena.game_clock.bots import ClockedMatches

GAMBLER = """
print(random.random(), hash("text"), os.urandom(8).hex(), time.time(), id(object()), sys.argv[2])
while ask(random.choice(["Left", "Forward", "Look"])):
    time.sleep(random.random() / 10)
"""
FAMILY = """
for _ in range(3):
    if not os.fork():
        link = socket.create_connection(link.getpeername())
        lines = link.makefile("rb")
        lines.readline(), ask(sys.argv[4]), lines.readline()
        break
while ask(random.choice(["Left", "Forward", "Take food"])): pass
"""
KIT_GAMBLER = """
import random
async def play(player):
    while player.free_slots and await player.call_teammate():
        pass
    while True:
        await random.choice([player.left, player.forward])()
"""


class RepeatingTests(ClockedMatches):
    def test_unseeded_chance_follows_the_seed_and_differs_between_teams(self):
        bots = self.python("a", GAMBLER), self.python("b", GAMBLER)
        first, again, other = (self.play(*bots, seed=seed) for seed in (1, 1, 2))
        # A container may refuse fixed addresses, a port may be taken, and a computer be slow.
        doubts = first["may_differ_because"] + again["may_differ_because"]
        for doubt in doubts:
            self.assertRegex(doubt, "^. (gets other memory|got another port|computes for nearly)")
        if not doubts:
            self.assertEqual(self.printed(first, "a"), self.printed(again, "a"))
            self.assertIs(first["reproducible"], True)
        self.assertEqual(first["digest"], again["digest"])
        draws = [self.printed(game, name).split()[:4] for game in (first, other) for name in "ab"]
        self.assertEqual([len(set(each)) for each in zip(*draws, strict=True)], [4] * 4)

    def test_a_bot_that_forks_and_a_kit_bot_repeat_under_the_french_dialect_too(self):
        (self.folder / "kit.py").write_text(KIT_GAMBLER)
        (self.folder / "kit.toml").write_text("strategy = 'kit.py'\ndialect = 'french'")
        flags = (self.python("family", FAMILY), "kit.toml", "-c", 4, "--max-units", 200)
        first, again = self.match(*flags), self.match(*flags)
        self.assertEqual([team["joined"] for team in first["teams"]], [4, 4])
        self.assertEqual(
            (first["digest"], first["not_reproducible_because"]), (again["digest"], [])
        )

    def test_chance_that_cannot_be_seeded_makes_it_unknown(self):
        habits = {
            "reads its process id": "os.getpid()",
            "reads its processor time": "os.times()",
            "reads /dev/urandom": "open('/dev/urandom', 'rb').close()",
            "reads the port": "link.getsockname()",
            "computes for nearly": "think(0.06)",
            "writes files": "open('memory', 'w').close()",
            "runs threads or processes side by side": "threading.Thread().start()",
        }
        bots = [self.python(f"bot{n}", code) for n, code in enumerate(habits.values())]
        result = self.play(*bots, units=10)
        self.assertIsNone(result["reproducible"])
        for number, (said, habit) in enumerate(
            zip(result["may_differ_because"], habits, strict=True)
        ):
            self.assertRegex(said, f"^bot{number} .*{habit}")

    def test_under_lockstep_only_our_own_bots_are_known_to_repeat(self):
        flags = ("--clock", "lockstep", "--think-ms", 0, "--max-units", 10, "-c", 1)
        result = self.match(self.python("stranger", ""), "idle", *flags)
        doubt = "stranger may draw chance that the seed does not decide"
        self.assertEqual((result["reproducible"], result["may_differ_because"]), (None, [doubt]))
