"""An expression on the kit's values gives the answer that it reads as, or raises."""

import copy
import pickle

from twisted.trial.unittest import SynchronousTestCase

import zappy.bots
from zappy.bots import RITUALS, Items, Message, Resource, Scene, UnknownLine
from zappy.bots.kit.brain import Brain, Seeds
from zappy.bots.kit.quirks import Quirks


class ExpressionTests(SynchronousTestCase):
    def setUp(self):
        self.names = {name: getattr(zappy.bots, name) for name in zappy.bots.__all__}
        self.names |= Resource.__members__

        async def play(player):
            tiles, items = await player.look(), await player.inventory()
            self.names.update(player=player, tiles=tiles, tile=tiles[0], items=items)
            await player.next_event()

        scene = Scene(bare=True)
        scene.put(0, 0, Items(linemate=1))
        scene.add(play, at=(0, 0), items=Items(food=5, sibur=2))
        scene.run(10)
        self.names.update(scene=scene, state=scene.players[0])

    def assert_true(self, *expressions):
        for expression in expressions:
            self.assertIs(eval(expression, self.names), True, expression)

    def assert_refused(self, hint, *expressions):
        for expression in expressions:
            try:
                answer = eval(expression, self.names)
            except (TypeError, AttributeError) as error:
                self.assertIn(hint, str(error), expression)
            else:
                self.fail(f"{expression} gave {answer!r}")

    def test_a_resource_is_in_items_that_have_one(self):
        self.assert_true(
            "[each for each in Resource if each in items] == [FOOD, SIBUR]",
            "[each for each in Resource if each in tile.items] == [LINEMATE]",
            "FOOD not in Items() and THYSTAME in Items(thystame=1)",
        )

    def test_items_are_true_if_there_is_anything(self):
        self.assert_true("not Items()", "not tiles[1].items", "bool(Items(thystame=1))")

    def test_items_are_enough_if_each_amount_is(self):
        self.assert_true(
            "not Items(food=10) >= RITUALS[7].stones",
            "not RITUALS[7].stones <= Items(food=10)",
            "tile.items >= RITUALS[1].stones and RITUALS[1].stones <= items + tile.items",
        )

    def test_items_have_no_order(self):
        self.assert_refused(
            "not items >= needed",
            "items < RITUALS[1].stones",
            "items > RITUALS[1].stones",
            "max(each.items for each in tiles)",
        )
        self.assert_refused("not supported", "items >= 1", "items >= (1,)", "items >= RITUALS[1]")

    def test_items_add_up(self):
        self.assert_true(
            "items + Items(sibur=1, phiras=1) == Items(food=5, sibur=3, phiras=1)",
            "sum((each.items for each in tiles), Items()) == Items(linemate=1)",
            "items.amounts == (5, 0, 0, 2, 0, 0, 0)",
        )
        self.assert_refused("unsupported", "items * 2", "items - items", "items + FOOD")

    def test_items_are_no_sequence(self):
        self.assert_refused("for resource in Resource", "list(items)", "[*RITUALS[2].stones]")
        self.assert_refused("", "len(items)", "items.count(FOOD)", "items.index(FOOD)")
        self.assert_refused("positional", "Items(LINEMATE)", "Items({'food': 1})")

    def test_a_name_or_a_number_is_no_resource(self):
        self.assert_refused(
            "Resource.named('food')", "'food' in items", "items['food']", "player.take('food')"
        )
        self.assert_refused("give a Resource", "1 in items", "items[1:]", "player.set(items.sibur)")
        self.assert_refused(
            "label", "FOOD == 'food'", "'food' != FOOD", "b'sibur' in items.lacks(2)"
        )

    def test_every_resource_is_true(self):
        self.assert_true("all(Resource)", "FOOD != SIBUR", "FOOD in {FOOD}", "FOOD != None")

    def test_tiles_rituals_and_players_are_no_sequences(self):
        for name in ("tile", "RITUALS[1]", "state"):
            self.assert_refused("", f"FOOD in {name}", f"{name}[FOOD]", f"len({name})")
            self.assert_refused("", f"{name} + {name}", f"{name} >= {name}")

    def test_a_value_is_not_compared_with_what_it_can_never_equal(self):
        self.assert_refused(
            "can never equal",
            "items == {'food': 5, 'sibur': 2}",
            "(5, 0, 0, 2, 0, 0, 0) != items",
            "tile.items == []",
            "tile.items == 0",
            "FOOD in tiles",
            "'player' in tiles",
            "state == (0, 0)",
        )
        self.assert_true("items != None", "tile != tiles[1]", "state == scene.players[0]")

    def test_an_event_equals_only_one_of_its_kind_with_the_same_fields(self):
        self.assert_true("Died() == Died() != RitualFailed()", "Ejected(2) != Elevated(2)")
        self.assert_refused("use isinstance", "Died() == Died", "RitualFailed in [RitualFailed()]")
        self.assert_refused("its fields", "Message(0, b'come') == 'come'", "Elevated(2) == 2")

    def test_a_reply_does_not_pass_for_its_result(self):
        self.assert_refused(
            "is an await missing?",
            "not player.take(FOOD)",
            "player.connect_nbr() == 0",
            "player.player_pos() != (0, 0)",
            "items == player.inventory()",
        )


class ValueTests(SynchronousTestCase):
    def test_values_can_be_copied_and_be_keys_but_not_be_changed(self):
        for value in (RITUALS[2], Items(food=1), Resource.FOOD):
            for twin in (copy.deepcopy(value), pickle.loads(pickle.dumps(value))):
                self.assertIn(twin, {value})
        self.assertRaises(AttributeError, setattr, RITUALS[2].stones, "sibur", 0)

    def test_a_scene_takes_empty_items_for_an_empty_pocket_and_nothing_else_for_items(self):
        scene = Scene()
        self.assertRaises(ValueError, scene.add, "idle", items={"food": 1})
        self.assertRaises(ValueError, scene.put, 0, 0, [Resource.SIBUR])
        scene.add("idle", items=Items())
        self.assertEqual([each.items for each in scene.players.values()], [Items()])

    def heard(self, line, quirks=None):
        events = []

        async def play(player):
            events.append(await player.next_event())

        brain = Brain(play, "red", Seeds(0), len, lambda: None, quirks=quirks)
        brain.feed(b"WELCOME\n1\n9 9\n" + line + b"\n")
        return events[0]

    def test_an_unknown_line_is_not_compared_with_a_str(self):
        for quirks in (None, Quirks(lambda *_: None)):
            event = self.heard(b"hello", quirks)
            self.assertEqual(event, UnknownLine(b"hello"))
            self.assertIn(event.line, {b"hello"})
            self.assertRaises(TypeError, event.line.__eq__, "hello")
            self.assertRaises(TypeError, event.line.__ne__, "hello")

    def test_a_messages_bytes_are_not_compared_with_a_str(self):
        event = self.heard(b"message 1, come")
        self.assertEqual((event.string, event.raw_bytes), ("come", b"come"))
        self.assertRaises(TypeError, event.raw_bytes.__eq__, "come")
        self.assertRaises(TypeError, event.__eq__, Message(1, "come"))

    def test_asking_a_message_for_its_text_names_the_two_attributes_even_in_a_pattern(self):
        def match(event):
            match event:
                case Message(text=b"come"):
                    pass

        for ask in (lambda event: event.text, match):
            error = self.assertRaises(TypeError, ask, Message(0, b"come"))
            self.assertRegex(str(error), "`string`.*`raw_bytes`")
