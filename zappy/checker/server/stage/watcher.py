"""A GUI that a check steers."""

from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from zappy.checker.server.stage.connection import ClientConnection
from zappy.checker.server.stage.player import AIClient, join
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.verdicts import Fault, Line, Silence, quoted
from zappy.wire.ai_replies import read_numbers
from zappy.wire.dialects import GRAPHIC, KO
from zappy.wire.gui_forms import FORMS, REFUSALS, read_gui_line

_KEPT_REPORTS = 5000
_QUIET_SECONDS = 0.1
#: Some servers send the whole map in each unit.
_read_again = lru_cache(maxsize=8192)(read_gui_line)


class GUIReport(NamedTuple):
    """A line for a GUI."""

    word: str
    numbers: tuple[int, ...]
    text: bytes
    line: Line
    #: False if the word is unknown, or what follows does not fit it.
    is_sound: bool


def read_report(line: Line) -> GUIReport:
    (word, numbers, text), oddity = (_read_again if len(line.text) < 64 else read_gui_line)(
        line.text
    )
    return (
        GUIReport(word, (), b"", line, False)
        if oddity
        else GUIReport(word, numbers, text, line, True)
    )


class Watcher:
    """Keeps the lines that a GUI is sent, until a check claims or forgets them."""

    def __init__(self, scene: ServerScene, connection: ClientConnection) -> None:
        self.scene, self.connection = scene, connection
        #: What has come and has not been claimed by an `expect`.
        self.reports: deque[GUIReport] = deque(maxlen=_KEPT_REPORTS)
        #: How the server writes a player's number, and so will want it in a request.
        self.id_prefix = b""
        self._omits_hash = False
        #: Whether it was welcomed with the two lines of numbers that a player gets.
        self.got_numbers = False

    async def settle(self) -> list[GUIReport]:
        """Read until the server pauses; return all that is unclaimed, and forget it."""
        scene = self.scene
        quiet = _QUIET_SECONDS * scene.attempt + scene.delay_since(scene.now - 1)
        # Some servers never pause.
        limit = min(scene.deadline(), scene.now + 3 * quiet)
        while scene.now < limit and (line := await self.connection.skim(scene.now + quiet)):
            self.reports.append(read_report(line))
        reports = list(self.reports)
        self.reports.clear()
        return reports

    def drain(self) -> list[GUIReport]:
        """Return all that is unclaimed and forget it, without waiting for more."""
        reports = [*self.reports, *map(read_report, self.connection.take_unread())]
        self.reports.clear()
        return reports

    async def wait_for(
        self, wanted: Callable[[GUIReport], object], units: float = 0
    ) -> GUIReport | None:
        """Claim the oldest report that is wanted, waiting for it if need be."""
        found = next(filter(wanted, self.reports), None)
        if found is not None:
            self.reports.remove(found)
        deadline = self.scene.deadline(units)
        while found is None and (line := await self.connection.skim(deadline)):
            if wanted(report := read_report(line)):
                found = report
            else:
                self.reports.append(report)
        return found and found._replace(line=self.connection.attend(found.line))

    async def expect(
        self,
        word: str,
        *values: int | None,
        text: bytes | None = None,
        units: float = 0,
        blame: str = "",
    ) -> GUIReport:
        """Claim a report that starts with these numbers, of which None is any. Raises `Fault`."""

        def fits(report: GUIReport) -> bool:
            pairs = zip(values, report.numbers, strict=False)
            return (
                report.word == word
                and report.is_sound
                and all(value in (None, number) for value, number in pairs)
                and text in (None, report.text)
            )

        since = self.scene.now
        if report := await self.wait_for(fits, units):
            return report
        raise self.missing(word, self.describe(word, *values, text=text), since, blame)

    def describe(self, word: str, *values: int | None, text: bytes | None = None) -> str:
        """Spell a report as this server would, so that a `#` is not taken for the fault."""
        fields = FORMS[word].replace(" …", "").split()
        for index, value in enumerate(values):
            if value is not None:
                fields[index] = f"#{value}" if fields[index].startswith("#") else str(value)
        if self._omits_hash:
            fields = [each.removeprefix("#") for each in fields]
        if text is not None:
            fields[-1] = text.decode(errors="replace")
        return f"`{' '.join([word, *fields])}`"

    def missing(self, word: str, expected: str, since: float, blame: str = "") -> Fault:
        """Return the fault for a report that has not come, with the likeliest stand-in for it."""
        refusals = [each for each in self.reports if each.word in REFUSALS]
        alike = [each for each in self.reports if each.word == word]
        if near := [each for each in alike if not each.is_sound] or refusals or alike:
            fault = Fault(expected, self.connection.attend(near[-1].line), blame=blame)
            if near[-1].word == word and not near[-1].is_sound:
                fault.got += f", which does not have the form `{word} {FORMS[word]}`"
            return fault
        others = [each for each in self.reports if each.word != "bct"][-3:]
        for report in others:
            self.connection.attend(report.line)
        fault = self.connection.silence(expected, since, blame=blame)
        if others and isinstance(fault, Silence):
            fault.got = f"other lines, but no `{word}`"
            if unknown := [each for each in others if each.word not in FORMS]:
                fault.got += f"; {quoted(unknown[-1].line.text)} is not in the protocol"
        elif self.reports and isinstance(fault, Silence):
            fault.got = f"`bct` lines, but no `{word}`"
        return fault

    async def request(self, text: str, player: int | None = None) -> None:
        """Send a request, after forgetting what could be mistaken for its reply."""
        await self.settle()
        suffix = b"" if player is None else b" %b%d" % (self.id_prefix, player)
        self.connection.send(text.encode() + suffix)

    async def admit(self, team: int = 0) -> tuple[AIClient, GUIReport]:
        """Have a player join, and return it with the `pnw` that announces it."""
        await self.settle()
        player = await join(self.scene, team)
        report = await self.expect("pnw", text=player.team.encode(), blame="gui.arrival")
        if self.scene.is_shared:
            # The player may be the last of several that had to be tried.
            later = [each for each in await self.settle() if each.word == "pnw" and each.is_sound]
            report = later[-1] if later else report
        self.id_prefix = b"#" if b"#" in report.line.text else b""
        self._omits_hash = not self.id_prefix
        return player, report


async def watch(scene: ServerScene, name: str = "GUI") -> Watcher:
    """Return a new GUI. Its greeting is among its `reports`, or yet to be read."""
    scene.only_if(scene.dialect.has_gui)
    watcher = Watcher(scene, await scene.greeted(name))
    connection, blame = watcher.connection, "gui.accepted"
    connection.send(GRAPHIC)
    since = connection.sent_at
    line = await _first_line(
        watcher, scene.now + 0.3 * scene.attempt + scene.delay_since(since - 1)
    )
    if line is None:
        # Some servers say nothing until they are asked.
        connection.send(b"sgt")
        line = await _first_line(watcher, scene.deadline())
    expected = "lines of the GUI protocol, such as `msz X Y`"
    if line is None:
        raise connection.silence(expected, since, blame=blame)
    if line.text == KO:
        cause = "GRAPHIC is taken for the name of a team" * watcher.got_numbers
        raise Fault(expected, connection.attend(line), cause, blame=blame)
    watcher.reports.append(read_report(line))
    return watcher


async def _first_line(watcher: Watcher, deadline: float) -> Line | None:
    """Return the first line after any numbers, which the subject's handshake gives each client."""
    while line := await watcher.connection.skim(deadline):
        if not (read_numbers(line.text, 1) or read_numbers(line.text, 2)):
            break
        watcher.connection.attend(line)
        watcher.got_numbers = True
    return line
