from twisted.trial.unittest import SynchronousTestCase

from zappy.game.rules.geometry import (
    EAST,
    FACINGS,
    NORTH,
    SOUTH,
    STEP,
    WEST,
    cone,
    shortest,
    side_came_from,
    sound_direction,
)

# The listener stands in the middle and faces up.
SOUNDS = """
2 2 2 1 1 1 8 8 8
2 2 2 2 1 1 8 8 8
2 2 2 2 1 8 8 8 8
3 3 2 2 1 8 8 8 7
3 3 3 3 0 7 7 7 7
3 4 4 4 5 6 6 7 7
4 4 4 4 5 6 6 6 6
4 4 4 5 5 6 6 6 6
4 4 4 5 5 5 6 6 6
"""


class GeometryTests(SynchronousTestCase):
    def test_sound_sectors_are_the_same_for_every_facing(self):
        expected = [[int(k) for k in row.split()] for row in SOUNDS.strip().splitlines()]
        for facing in FACINGS:
            x, y = STEP[facing]
            heard = [
                [sound_direction(a * x - r * y, a * y + r * x, facing) for r in range(-4, 5)]
                for a in range(4, -5, -1)
            ]
            self.assertEqual(heard, expected)

    def test_the_edge_is_crossed_only_when_strictly_shorter(self):
        self.assertEqual([shortest(d, 10) for d in (4, 5, -5, 6, -6)], [4, 5, -5, -4, 4])
        self.assertEqual([shortest(d, 11) for d in (5, 6, -6)], [5, -5, 5])

    def test_rows_of_the_cone_run_from_left_to_right(self):
        self.assertEqual(cone(NORTH, 1), ((0, 0), (-1, -1), (0, -1), (1, -1)))
        self.assertEqual(cone(EAST, 1), ((0, 0), (1, -1), (1, 0), (1, 1)))
        self.assertEqual(cone(SOUTH, 1), ((0, 0), (1, 1), (0, 1), (-1, 1)))
        self.assertEqual(cone(WEST, 1), ((0, 0), (-1, 1), (-1, 0), (-1, -1)))

    def test_the_cone_grows_with_the_level(self):
        self.assertEqual([len(cone(NORTH, n)) for n in (1, 2, 8)], [4, 9, 81])

    def test_a_victim_hears_the_side_that_it_came_from(self):
        self.assertEqual(
            [side_came_from(STEP[NORTH], (9, 9), facing) for facing in FACINGS], [5, 7, 1, 3]
        )
        self.assertEqual(
            [side_came_from(STEP[WEST], (9, 9), facing) for facing in FACINGS], [7, 1, 3, 5]
        )
