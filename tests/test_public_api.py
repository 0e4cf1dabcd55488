"""What programs may rely on. A name or flag may be added here, but never removed or changed."""

import inspect
import re

from twisted.trial.unittest import SynchronousTestCase

import zappy.bots
import zappy.minigames.relay
import zappy.rl
import zappy.server
from tests.helpers import ROOT
from tests.processes import run

PINNED = ROOT / "tests/public_api.txt"


def programs():
    for name in re.findall(r"^  (\w+)", run("zappy", "--help").stdout, re.MULTILINE):
        if name != "replay":
            yield f"zappy {name}"
    yield from (f"zappy replay {name}" for name in ("info", "verify", "explain", "html", "serve"))
    yield from (f"twistd zappy-{name}" for name in ("jinn", "grid", "relay"))


def parameters(function):
    """Names, order and defaults; annotations may be reworded."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return re.sub(r"<function (\w+) at \w+>", r"\1", text)


def describe_api():
    for package in (zappy.bots, zappy.server, zappy.minigames.relay, zappy.rl):
        for name in sorted(package.__all__):
            yield f"{package.__name__}.{name}"
    for kind in (zappy.bots.Player, zappy.bots.Scene):
        for name, member in vars(kind).items():
            if not name.startswith("_"):
                yield f"{kind.__name__}.{name}{parameters(member) if callable(member) else ''}"
    for name in ("Scene", "Tile", "Items", "PlayerState", "Message", "Ejected", "Elevated"):
        yield f"{name}{parameters(getattr(zappy.bots, name))}"
    for name in ("GameServer", "AIFactory", "GUIFactory", "AdminFactory"):
        yield f"{name}{parameters(getattr(zappy.server, name).__init__)}"
    for name in zappy.rl.__all__:
        if callable(member := getattr(zappy.rl, name)):
            yield f"{name}{parameters(member)}"
    for program in programs():
        text = run(*program.split(), "--help").stdout
        starts = re.findall(r"^  (-.*?)(?:  |$)", text, re.MULTILINE)
        flags = {flag for start in starts for flag in re.findall(r"(?:^|, )(-[\w-]+)", start)}
        yield f"{program}: {' '.join(sorted(flags))}"


class PublicAPITests(SynchronousTestCase):
    def test_names_signatures_and_flags_are_as_pinned(self):
        self.assertEqual(list(describe_api()), PINNED.read_text().splitlines())


class DocsTests(SynchronousTestCase):
    def test_every_link_leads_somewhere(self):
        for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md")):
            for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                file = page.parent / target if target else page
                self.assertTrue(file.exists(), f"{page.name}: {target}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
                    slugs = [
                        re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
                    ]
                    self.assertIn(anchor, slugs, f"{page.name}: {target}")
