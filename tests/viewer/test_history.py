import gzip
import json

from hypothesis import given
from hypothesis import strategies as st
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import Table
from zappy.game import events as ev
from zappy.game.resources import NOTHING
from zappy.viewer.history import GameHistory
from zappy.viewer.source import LiveSource
from zappy.viewer.updates import Cursor
from zappy.wire.gui_reader import GUIReader


def read_all(lines):
    reader = GUIReader()
    for line in lines:
        reader.read(line.encode(), 0)
    return reader, reader.take_events()


class GUIReaderTests(SynchronousTestCase):
    def test_a_servers_lines_give_back_its_world(self):
        table = Table(wild=True)
        first = table.join()
        gui = table.watch()
        first.send("Fork", "Forward", "Set food", "Right")
        table.join("blue", level=3)
        table.wait(130)
        picture = read_all(gui.greeting + gui.lines())[0].picture
        self.assertEqual(picture.stocks, table.world.stocks)
        self.assertEqual(picture.eggs.keys(), table.world.eggs.keys())
        for number, player in table.world.players.items():
            for name in ("team", "x", "y", "facing", "level", "inventory"):
                self.assertEqual(getattr(picture.players[number], name), getattr(player, name))

    def test_an_unsigned_amount_that_went_below_zero_is_named_and_not_shown(self):
        reader = GUIReader()
        reader.read(b"msz 2 2", 0)
        reader.read(b"bct 1 1 4294967295 0 0 0 0 0 0", 0)
        self.assertFalse(any(reader.picture.stock(1, 1)))
        [oddity] = reader.oddities.values()
        self.assertIn("4294967295", oddity)

    def test_the_classic_servers_habits(self):
        lines = "msz 3 3,pnw 4 1 1 2 1 a b,enw 5 4 1 1,eht 5,pex 4 6 7 ,pgt 4 -1,pgt 4 7,pdi 5"
        reader, events = read_all(lines.split(","))
        self.assertEqual(list(map(type, events)), [ev.Joined, ev.EggLaid, ev.Ejected, ev.EggBroken])
        self.assertEqual((reader.picture.team_names, reader.writes_hash), (["a b"], False))

    @given(
        st.lists(
            st.tuples(
                st.sampled_from(list(GUIReader()._readers)),
                st.lists(st.sampled_from(["0", "1", "#1", "2", "-1", "9", "x", ""]), max_size=11),
            )
        )
    )
    def test_nonsense_is_skipped_and_the_picture_stays_sound(self, lines):
        lines = ["msz 2 2", "pnw 1 0 0 1 1 a", *(" ".join([word, *rest]) for word, rest in lines)]
        picture = read_all(lines)[0].picture
        self.assertEqual(len(picture.stocks), 4)
        self.assertLessEqual(
            {(p.x, p.y) for p in picture.players.values()}, {(0, 0), (0, 1), (1, 0), (1, 1)}
        )


class HistoryTests(SynchronousTestCase):
    def test_a_tab_gets_every_event_once_and_a_late_one_is_told_what_to_fetch(self):
        table = Table()
        source = LiveSource(table.server)
        table.server.subscribe(source)
        peer, eager, late = table.join(), Cursor(source), Cursor(source)
        late.next_update()
        pushed = []
        for _ in range(24):
            peer.send(*["Left"] * 10)
            table.wait(70)
            parts = json.loads(eager.next_update())["parts"]
            pushed += [event for part in parts for event in part["events"]]
        self.assertEqual(
            [e["time"] for e in pushed if e["type"] == "Done"], list(range(7000, 1_680_001, 7000))
        )
        self.assertIsNone(eager.next_update())
        update = json.loads(late.next_update())
        self.assertEqual((update["segments"]["from"], len(update["segments"]["starts"])), (1, 3))
        stored = [json.loads(gzip.decompress(data)) for _, data in source.history.closed]
        self.assertEqual([e for each in stored + update["parts"] for e in each["events"]], pushed)

    def test_history_is_bounded(self):
        history = GameHistory(Table().world, None, "", budget=50_000)
        for second in range(3000):
            time = second * 100_000
            joined = ev.Joined(time, second, "red", 0, 0, 1, 1, NOTHING, ev.NOBODY, 0)
            history.add([joined, ev.Gone(time, second, ev.Cause.UNKNOWN)], time)
        self.assertLessEqual(sum(len(data) for _, data in history.closed), 50_000)
        self.assertGreater(history.first_index, 100)
        self.assertEqual(len(json.loads(history.open.head)["trails"]), 1000)
        self.assertEqual(len(history.overview.marks), 2000)
        self.assertLessEqual(len(history.overview.samples), 400)
