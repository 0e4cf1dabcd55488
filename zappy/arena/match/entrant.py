"""The one description of a bot, and the one place where it becomes a command."""

import sys

from msgspec import Struct

from zappy.net.ports.endpoints import LOOPBACK
from zappy.programs.command import PLACEHOLDER, USUAL_FLAGS
from zappy.programs.supervision.sandbox import Sandbox

#: Who starts a bot's teammates: the bot itself, or the match, once for each free slot.
OWN, PER_SLOT = "own", "per-slot"
#: Its owner has not said, and `settle_teammates` has yet to find out. Till then it starts once.
UNKNOWN = "auto"
#: It started no teammate when it was tried alone, so it is started for each slot until it does.
FOUND_PER_SLOT = "found-per-slot"
#: What an owner may say.
TEAMMATES_CHOICES = (UNKNOWN, OWN, PER_SLOT)

_KIT_PROGRAM = ("{python}", "-P", "-m", "zappy", "bot")
_KIT_FLAGS = (*USUAL_FLAGS, "--seed", "{seed}", "--rules", "{rules}", "--dialect", "{dialect}")


class Bundled(Struct, frozen=True, tag=True):
    """A strategy that comes with Zappy."""

    strategy: str


class KitFile(Struct, frozen=True, tag=True):
    """A Python file that is written with the kit."""

    #: From the entrant's folder, unless it is absolute.
    path: str
    #: For a computer that lacks the file. None for a hand-in, whose files travel together.
    text: str | None = None


class Program(Struct, frozen=True, tag=True):
    """Any program, started by these words once their placeholders are filled in."""

    words: list[str]


class Entrant(Struct, frozen=True, kw_only=True):
    """A bot that is ready to play: how it is started, where, and how it is confined."""

    name: str
    launch: Bundled | KitFile | Program
    #: Where it runs; None for anywhere.
    folder: str | None = None
    env: dict[str, str] = {}
    teammates: str = OWN
    dialect: str | None = None
    #: The folder of a hand-in as it was built. `folder` lies in it, and it travels to workers.
    files: str | None = None
    sandbox: Sandbox | None = None
    #: In an event, for a bot that runs where it lies: the hash of each file of its code, by its
    #: path from `folder`. A game is played only while the files are still those.
    code: dict[str, str] = {}

    @property
    def is_kit(self) -> bool:
        return isinstance(self.launch, Bundled | KitFile)

    @property
    def kit_text(self) -> str | None:
        """The text of its file, for a kit bot that is no hand-in."""
        return self.launch.text if isinstance(self.launch, KitFile) else None

    def command(self, port: int, team: str, seed: int, rules: str, dialect: str) -> list[str]:
        """Return the words that start one process of it, with their placeholders filled in."""
        game = {"port": port, "team": team, "seed": seed, "rules": rules, "dialect": dialect}
        values = game | {"host": LOOPBACK, "python": sys.executable}

        def filled(*words: str) -> list[str]:
            return [PLACEHOLDER.sub(lambda name: str(values[name[1]]), word) for word in words]

        match self.launch:
            case Program(words):
                return filled(*words)
            case Bundled(strategy) | KitFile(strategy):
                return [*filled(*_KIT_PROGRAM, *_KIT_FLAGS), "--strategy", strategy]
