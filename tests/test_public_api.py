"""public_api.txt lists what the user docs show. Only that is promised to keep working.

So each pin is checked against both the code and the docs, and the docs against the pins.
"""

import inspect
import re
from functools import cache
from importlib import import_module
from typing import NamedTuple

import gymnasium
from twisted.trial.unittest import SynchronousTestCase

from tests.helpers import ROOT, Table
from tests.processes import help_of
from zappy import bots, rl
from zappy.minigames import relay

PAGES = (ROOT / "README.md", *(ROOT / "docs").rglob("*.md"))
FLAG = r"(?<![\w-])--?[a-zA-Z][\w-]*"
#: How a page shows a name of a module, and an attribute or method of an object.
MODULE_USE, OBJECT_USE = r"`\w+|import .*", r"\.\w+|`\w+\("


class Pin(NamedTuple):
    """A name, or a command's flag. A command that has no pinned flag has one pin without a name."""

    #: The code that the pages of its section show, in blocks and between backticks.
    shown: str
    owner: str
    name: str
    #: For a call: its parameters, as Python writes them.
    parameters: str | None = None

    def __str__(self):
        return f"{self.owner}: {self.name}"

    @property
    def signature(self):
        return inspect.signature(eval(f"lambda {self.parameters or ''}: None", vars(rl).copy()))


def code_in(pages):
    """Return the code on pages. `page.md#Some-heading` stands for that section alone."""
    code = []
    for page, _, heading in (str(each).partition("#") for each in pages):
        text = (ROOT / page).read_text()
        if heading:
            text = text.split(f"## {heading.replace('-', ' ')}\n")[1].split("\n## ")[0]
        code += re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL)
    return "\n".join(code)


@cache
def pins():
    """Return the pinned names and the pinned flags."""
    names, flags, shown = [], [], ""
    text = (ROOT / "tests/public_api.txt").read_text().replace("\n ", " ")
    for line in re.findall(r"^[^#\n].*", text, re.MULTILINE):
        owner, _, listed = line.partition(":")
        if line.startswith("["):
            shown = code_in(line.strip("[]").split())
        elif line.startswith("$ "):
            for command in owner.removeprefix("$ ").split(", "):
                flags += [Pin(shown, command, flag) for flag in listed.split() or [""]]
        else:
            for found in re.finditer(r"(\w+)(?:\(((?:[^()]|\([^()]*\))*)\))?", listed):
                names.append(Pin(shown, owner, *found.groups()))
    return names, flags


@cache
def samples():
    """Return an object of each kind that the docs show, by the word that the pins use for it."""
    players = []

    async def play(player):
        players.append((player, (await player.look())[0]))
        await player.next_event()

    scene = bots.Scene()
    scene.add(play)
    scene.run(10)
    [(player, tile)] = players
    return {
        "player": player,
        "message": bots.Message(0, b"come"),
        "ejected": bots.Ejected(1),
        "elevated": bots.Elevated(2),
        "unknown_line": bots.UnknownLine(b"hello"),
        "Resource": bots.Resource,
        "resource": bots.Resource.FOOD,
        "items": tile.items,
        "tile": tile,
        "ritual": bots.RITUALS[1],
        "scene": scene,
        "scene_player": scene.players[0],
        "level_changed": rl.events.LevelChanged(0, 0, 2),
        "parallel_env": rl.parallel_env(),
        "gymnasium_env": gymnasium.make("zappy.rl:Zappy-v0").unwrapped,
        "relay_player": relay.RelayPlayer(None, None),
        "relay_game": relay.GameTerms(50, 3, 0),
        "relay_frame": relay.RelayFrame(1, [], []),
        "relay_event": relay.RelayEvent(1, None),
        "refusal": relay.Refusal("full"),
        "game_server": Table(wild=True).server,
    }


def owner_named(owner):
    if owner in samples():
        return samples()[owner]
    return rl.events if owner == "zappy.rl.events" else import_module(owner)


def members(owner):
    """Return its public names, without running a property."""
    # An enum's dir() leaves out its methods.
    names = getattr(owner, "__all__", [*dir(owner), *getattr(owner, "__dict__", ())])
    return {name for name in names if not name.startswith("_")}


@cache
def flags_of(command):
    rows = re.findall(r"^  (-.*?)(?:  |$)", help_of(command), re.MULTILINE)
    return {flag for row in rows for flag in re.findall(rf"(?:^|, )({FLAG})", row)}


def broken_calls(pinned, actual):
    """Yield each way in which a call that fits the `pinned` signature may not fit the `actual`."""
    wanted, order = list(pinned.parameters.values()), list(actual.parameters.values())
    for given in (wanted, [each for each in wanted if each.default is each.empty]):
        by_place = [each.name for each in given if each.kind is not each.KEYWORD_ONLY]
        by_name = {each.name: None for each in given if each.kind is each.KEYWORD_ONLY}
        try:
            actual.bind(*by_place, **by_name)
        except TypeError as error:
            yield str(error)
    for place, each in enumerate(wanted):
        if each.kind is each.POSITIONAL_ONLY:
            continue
        real = actual.parameters.get(each.name)
        if real is None or real.kind is real.POSITIONAL_ONLY:
            yield f"{each.name} cannot be given by that name"
        elif each.kind is not each.KEYWORD_ONLY and order.index(real) != place:
            yield f"{each.name} has moved"
        elif each.default not in (each.empty, ..., real.default):
            yield f"{each.name} has another default"


class NameTests(SynchronousTestCase):
    def test_every_pinned_name_exists_and_takes_the_pinned_calls(self):
        faults = []
        for pin in pins()[0]:
            owner = owner_named(pin.owner)
            if pin.name not in members(owner):
                faults.append(f"{pin} is gone")
            elif pin.parameters is not None:
                actual = inspect.signature(getattr(owner, pin.name))
                faults += [f"{pin}: {fault}" for fault in broken_calls(pin.signature, actual)]
        self.assertEqual(faults, [])

    def test_every_pinned_name_and_parameter_is_shown(self):
        unshown = []
        for pin in pins()[0]:
            parameters = pin.signature.parameters.values()
            words = [each.name for each in parameters if each.kind is not each.POSITIONAL_ONLY]
            shown = set(re.findall(r"\w+", pin.shown))
            unshown += [f"{word} of {pin}" for word in (pin.name, *words) if word not in shown]
        self.assertEqual(unshown, [])

    def test_every_shown_name_is_pinned(self):
        """A page does not say whose attribute it shows, so a pin on any of its objects will do."""
        unpinned = set()
        for shown, owner in {(pin.shown, pin.owner) for pin in pins()[0]}:
            pinned = {pin.name for pin in pins()[0] if pin.shown == shown}
            uses = re.findall(MODULE_USE if owner.startswith("zappy") else OBJECT_USE, shown)
            used = members(owner_named(owner)) & set(re.findall(r"\w+", " ".join(uses)))
            unpinned |= {f"{owner}: {name}" for name in used - pinned}
        self.assertEqual(unpinned, set())

    def test_a_changed_signature_breaks_a_pin_and_an_optional_addition_does_not(self):
        pinned = Pin("", "", "", "a, /, b, c=1, *, d=...").signature
        for parameters, breaks in {
            "x, b, c=1, e=0, *, d=5, f=0": False,
            "a, x, c=1, *, d=5": True,
            "a, b, e=0, c=1, *, d=5": True,
            "a, b, *, c=1, d=5": True,
            "a, b, c=2, *, d=5": True,
            "a, b, c=1": True,
            "a, b, c=1, *, d": True,
            "a, b, c=1, *, d=5, e": True,
        }.items():
            actual = Pin("", "", "", parameters).signature
            self.assertEqual(any(broken_calls(pinned, actual)), breaks, parameters)


class FlagTests(SynchronousTestCase):
    def test_every_pinned_command_exists_and_has_the_pinned_flags(self):
        gone = [
            str(pin)
            for pin in pins()[1]
            if not flags_of(pin.owner) or (pin.name and pin.name not in flags_of(pin.owner))
        ]
        self.assertEqual(gone, [])

    def test_every_pinned_flag_is_shown(self):
        unshown = [pin for pin in pins()[1] if pin.name not in ("", *re.findall(FLAG, pin.shown))]
        self.assertEqual(list(map(str, unshown)), [])

    def test_every_shown_command_is_pinned_and_every_shown_flag_is_for_some_command(self):
        shown, commands = (
            code_in(page.relative_to(ROOT) for page in PAGES),
            {pin.owner for pin in pins()[1]},
        )
        listed = re.findall(r"^  (\w+)", help_of("zappy"), re.MULTILINE)
        pinned = {" ".join(command.split()[:2]) for command in commands}
        self.assertEqual({f"zappy {n}" for n in listed if f"zappy {n}" in shown} - pinned, set())
        ours = set().union(*map(flags_of, commands)) & set(re.findall(FLAG, shown))
        self.assertEqual(ours - {pin.name for pin in pins()[1]}, set())


class DocsTests(SynchronousTestCase):
    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                file = page.parent / target if target else page
                self.assertTrue(file.exists(), f"{page.name}: {target}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
                    slugs = [
                        re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
                    ]
                    self.assertIn(anchor, slugs, f"{page.name}: {target}")
