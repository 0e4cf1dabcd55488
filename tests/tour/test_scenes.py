"""The scenes as the checker drives them: on a stage of any size, and in any order."""

from twisted.trial.unittest import SynchronousTestCase

from zappy.game.rules.sets import RULES
from zappy.tour.scenes import SCENES, find_scene, set_opening
from zappy.tour.stage import TourStage
from zappy.wire.dialects import EPITECH
from zappy.wire.gui_lines import gui_lines_for

HARD_CASES = {
    "namesakes": {"same number"},
    "rituals": {"two tiles", "one tile"},
    "desertion": {"caller leaves", "helper leaves"},
    "latecomer": {"pie alone"},
}


def new_stage(rules="reference", size=(12, 10)):
    return TourStage(rules, 100, gui_lines_for(EPITECH, "bare"), size)


def play(stage, name):
    """Return a scene's lines, with those that clear the map after it, and its captions."""
    lines, captions = b"", []
    for cue in SCENES[find_scene(name)].play(stage):
        if isinstance(cue, int):
            stage.run(cue)
        elif isinstance(cue, str):
            captions.append(cue)
        lines += stage.take_lines()
    if stage.view.winner is None:
        stage.clear()
    return lines + stage.take_lines(), " ".join(captions)


def hard_cases(lines):
    found, players, eggs, rituals = set(), set(), set(), []
    for word, *rest in map(str.split, lines.decode().splitlines()):
        match word:
            case "pnw":
                players.add(rest[0])
            case "enw":
                eggs.add(rest[0])
            case "ebo" | "edi":
                eggs.remove(rest[0])
            case "pdi":
                players.remove(rest[0])
                for who in (each[3:] for each in rituals if rest[0] in each[3:]):
                    found.add("caller leaves" if who[0] == rest[0] else "helper leaves")
            case "pic":
                found |= {"one tile" if each[:2] == rest[:2] else "two tiles" for each in rituals}
                rituals.append(rest)
            case "pie" if rituals:
                rituals.pop(0)
            case "pie":
                found.add("pie alone")
        if players & eggs:
            found.add("same number")
    return found


class SceneTests(SynchronousTestCase):
    def test_each_hard_case_comes_in_its_own_scene_and_in_no_other(self):
        names = [scene.name for scene in SCENES]
        for rules in RULES:
            stage = new_stage(rules)
            set_opening(stage)
            stage.clear()
            self.assertEqual(hard_cases(stage.take_lines()), set(), rules)
            for name in (*reversed(names[:-1]), "namesakes", "namesakes", *HARD_CASES, "victory"):
                found = hard_cases(play(stage, name)[0])
                self.assertEqual(found, HARD_CASES.get(name, set()), (rules, name))

    def test_the_edges_are_those_of_the_stages_map(self):
        for width, height in ((30, 10), (12, 30)):
            stage = new_stage(size=(width, height))
            self.assertIn(f"on ({width - 1}, {height - 1})", set_opening(stage))
            stage.clear()
            said = " ".join(play(stage, name)[1] for name in ("edges", "eject", "resources"))
            for place in ((3, height - 1), (0, 3), (8, 0), (width - 1, 6), (0, 4)):
                self.assertIn(f"is on {place}", said)
            self.assertFalse(any(map(any, stage.view.stocks)))
