"""The page's world equals the engine's at any unit, by any route."""

import base64
import json
import random

from tests.viewer.browser import BrowserCase, Staged
from zappy.game import actions as act
from zappy.game.resources import Resource
from zappy.game.rules.elevation import REQUIREMENTS
from zappy.game.rules.sets import RULES
from zappy.session.session import Observer
from zappy.viewer import history
from zappy.viewer.history import GameHistory
from zappy.viewer.updates import Cursor

LINES = [
    "Forward",
    "Left",
    "Look",
    "Eject",
    "Fork",
    "Broadcast hi",
    "Incantation",
    "Take food",
    "Set food",
    "Take linemate",
]

# Takes the page's own modules along each route, and returns what they hold at each of its stops.
TRAVEL = """async ({ update, segments, routes }) => {
  const [{ Tape }, { Playhead }, { Biography }, { bytesOf }] = await Promise.all(
    ["history/tape", "history/playhead", "history/biography", "shared/words"]
      .map((name) => import(`zappy/${name}.js`)));
  const news = JSON.parse(update), seen = [];
  const turn = () => scheduler.postTask(() => {}, { priority: "background" });
  const byId = (a, b) => a.id - b.id;
  for (const route of routes) {
    const tape = new Tape(news.game, async (index) => bytesOf(segments[index]));
    tape.take(JSON.parse(update));
    const playhead = new Playhead(tape, true);
    let loaded;
    const biographies = [0, 1, 2].map((id) => new Biography(tape, id, () => loaded()));
    while (!playhead.world) await turn();
    for (const [how, unit] of route) {
      if (how == "jump") await playhead.jump(unit);
      while (playhead.unit != unit) {
        [playhead.playing, playhead.pace] = [true, 1];
        playhead.advance(Math.min(23, unit - playhead.position));
        if (playhead.unit != playhead.position) await turn();
      }
      const { world, segment } = playhead, logs = [];
      for (const biography of biographies) {
        const team = world.players.get(biography.player)?.team;
        while (!biography.upTo(segment, unit, team).complete)
          await new Promise((done) => (loaded = done));
        logs.push(biography.upTo(segment, unit, team));
      }
      const memory = JSON.stringify([[...world.feed].sort(), [...world.reached].sort(), logs]);
      seen.push([unit, memory, {
        stocks: world.stocks.flat().join(),
        players: [...world.players.values()].sort(byId)
          .map((p) => [p.id, p.team, p.x, p.y, p.facing, p.level, p.inventory,
            world.life(p, unit)]),
        eggs: [...world.eggs.values()].sort(byId).map(({ id, team, x, y }) => [id, team, x, y]),
        rituals: world.rituals.map(({ time, x, y }) => [time, x, y]),
      }]);
    }
  }
  return JSON.stringify(seen); }"""


class Watched(Observer):
    """A source of the viewer that hands over each batch as it comes."""

    speed = None

    def began(self, session):
        self.view = session.view
        self.history = GameHistory(self.view, self.view.rules, "")

    def events(self, events):
        self.history.add(events, self.view.now)

    def poll(self):
        return "replay", ""


def portrait(view):
    return {
        "stocks": ",".join(str(amount) for stock in view.stocks for amount in stock),
        "players": [
            [n, p.team, p.x, p.y, p.facing, p.level, list(p.inventory), view.life_left(n)]
            for n, p in sorted(view.players.items())
        ],
        "eggs": [[n, e.team, e.x, e.y] for n, e in sorted(view.eggs.items()) if not e.hatched],
        "rituals": [[each.time, each.x, each.y] for each in view.rituals],
    }


def meddle(game, dice):
    view, roll = game.view, dice.random()
    connected = [number for number in view.players if view.has_client(number)]
    if roll < 0.1 or not connected:
        game.session.join(None, dice.choice(view.team_names))
        return
    player = view.players[dice.choice(connected)]
    if roll < 0.14:
        game.do(act.SetHunger(not view.hunger))
    elif roll < 0.16:
        game.session.leave(player.id, "it hung up")
    elif roll < 0.18:
        game.do(act.SetInventory(player.id, Resource.FOOD, 1))
    elif roll < 0.25 and player.level in REQUIREMENTS:
        stones = REQUIREMENTS[player.level].stones
        game.put((player.x, player.y), **{r.label: stones[r] for r in Resource})
        game.send(player.id, "Incantation")
    else:
        game.send(player.id, *dice.choices(LINES, k=dice.randint(1, 4)))


class PageWorldTests(BrowserCase):
    def play(self, rules, dice):
        """Return the source, and the engine's world at the end of some units."""
        game, source, truth = Staged(wild=True, width=4, height=3, rules=rules), Watched(), {}
        game.session.subscribe(source)
        for unit in range(5, 1500, 7):
            game.session.advance(1000 * unit + dice.randrange(999))
            meddle(game, dice)
            if dice.random() < 0.1:
                # An operator who pauses here gets these figures from /players.
                game.session.advance(1000 * unit + 999)
                game.do(act.SetPaused(True), act.SetPaused(False))
                truth[unit] = portrait(game.view)
            game.session.publish()
        return source, truth

    def test_random_games_under_every_rule_set(self):
        self.patch(history, "SEGMENT_TICKS", 60_000)
        self.open(self.stage())
        for rules in RULES:
            dice = random.Random(rules)
            source, truth = self.play(rules, dice)
            self.assertGreater(len(source.history.closed), 8)
            routes = [
                [("play", unit) for unit in truth],
                [("jump", unit) for unit in dice.sample(list(truth), len(truth))],
                [(dice.choice(["play", "jump"]), unit) for unit in truth],
            ]
            game = {
                "update": Cursor(source).next_update().decode(),
                "segments": [base64.b64encode(each).decode() for _, each in source.history.closed],
            }
            memories = {}
            for unit, memory, world in json.loads(
                self.page.evaluate(TRAVEL, game | {"routes": routes})
            ):
                self.assertEqual(world, truth[unit], (rules, unit))
                self.assertEqual(memories.setdefault(unit, memory), memory, (rules, unit))
            self.assertEqual(memories.keys(), truth.keys())
