"""What a GUI is told of rituals."""

from typing import NamedTuple

from zappy.checker.server.checks.protocol.gui_events import GUI as GUI
from zappy.checker.server.checks.protocol.gui_events import watched
from zappy.checker.server.stage import errands
from zappy.checker.server.stage.errands import FETCHING
from zappy.checker.server.stage.meeting import (
    MEETING_ALONE,
    TWO_PLAYERS,
    approach,
    spoil_first_ritual,
)
from zappy.checker.server.stage.player import join
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.stage.watcher import GUIReport
from zappy.checker.verdicts import Fault, Inconclusive, on_fault, quoted
from zappy.game.commands import Verb
from zappy.game.rules.sets import MEAL_UNITS
from zappy.wire.ai_replies import Elevated
from zappy.wire.dialects import KO


class _Ritual(NamedTuple):
    #: What each check found, by the word of the report that it wants.
    reports: dict[str, GUIReport | Fault]
    numbers: list[int]

    def report(self, word: str) -> GUIReport:
        if isinstance(found := self.reports[word], Fault):
            raise found
        return found


async def _watch_ritual(scene: ServerScene) -> _Ritual:
    watcher, caller, number = await watched(scene)
    await errands.feed(caller, 10 * MEAL_UNITS)
    await errands.go_to_first_ritual(caller)
    players, numbers = [caller], [number]
    if not scene.is_classic:
        guest, born = await watcher.admit(1)
        await approach(caller, guest)
        players, numbers = [caller, guest], [number, born.numbers[0]]
    await watcher.settle()
    caller.send(Verb.INCANTATION)
    if not await caller.notice(Elevated, scene.rules.durations[Verb.INCANTATION]):
        raise Fault("a ritual that succeeds", "the player does not rise", blame="rituals.first")
    if len(players) > 1 and not await players[1].notice(Elevated):
        numbers.pop()
    ritual = _Ritual({}, numbers)
    for word, values in (("pic", ()), ("pie", ()), ("plv", (number, 2))):
        try:
            ritual.reports[word] = await watcher.expect(word, *values)
        except Fault as fault:
            fault.transcript = fault.transcript or tuple(scene.transcript.recent)
            fault.is_sure = True
            ritual.reports[word] = fault
    if any(each.word == "pic" for each in watcher.reports) and scene.is_shared:
        raise Inconclusive("other players held a ritual at the same time")
    return ritual


_RITUAL = f"arrival rituals.first {FETCHING} {MEETING_ALONE}"


@GUI.check(staging=_RITUAL, setup=TWO_PLAYERS, lane="ritual", units=700)
async def ritual_start(scene: ServerScene) -> None:
    """A ritual's start is reported with `pic`: its tile, the present level and all its players."""
    ritual = await scene.once(_watch_ritual)
    report = ritual.report("pic")
    _, _, level, *listed = report.numbers
    if level != 1:
        cause = "it gives the level to be reached" * (level == 2)
        raise Fault("level 1", report.line, cause, is_sure=True)
    if not set(listed) >= set(ritual.numbers):
        expected = "the players " + " and ".join(map(str, ritual.numbers))
        cause = "only the caller is listed" * (listed == ritual.numbers[:1])
        raise Fault(expected, report.line, cause, is_sure=True)


@GUI.check(staging=_RITUAL, setup=TWO_PLAYERS, lane="ritual", units=1)
async def new_level(scene: ServerScene) -> None:
    """A player's new level is reported with `plv`."""
    (await scene.once(_watch_ritual)).report("plv")


@GUI.check(staging=_RITUAL, setup=TWO_PLAYERS, lane="ritual", units=500)
async def ritual_end(scene: ServerScene) -> None:
    """A ritual's end is reported with `pie X Y 1`, or with 0 if it failed."""
    if (report := (await scene.once(_watch_ritual)).report("pie")).numbers[2] != 1:
        raise Fault("`pie X Y 1`", report.line, is_sure=True)
    await scene.stop_server()
    watcher, caller, _ = await watched(scene)
    if await spoil_first_ritual(caller, await join(scene, 1)):
        has_failed = (
            await errands.ritual_outcome(caller, "`ko`", "rituals.checked-at-end")
        ).line.text == KO
        with on_fault(where=" for a ritual whose linemate was taken", is_sure=True):
            await watcher.expect("pie", None, None, int(not has_failed))
        if has_failed:
            return
    scene.note("No ritual could be made to fail, so `pie X Y 0` was not seen.")


@GUI.check(
    "robustness.disconnect-in-ritual",
    staging=_RITUAL,
    like="ritual-end",
    lane="abandoned",
    units=600,
)
async def ritual_abandoned(scene: ServerScene) -> None:
    """A ritual whose player has left still ends with `pie`, or a GUI shows it for ever."""
    scene.modern_only()
    watcher, caller, _ = await watched(scene)
    await errands.go_to_first_ritual(caller)
    caller.send(Verb.INCANTATION)
    if not (start := await watcher.wait_for(lambda each: each.word == "pic")):
        raise watcher.missing("pic", "`pic`", caller.connection.sent_at, "gui.ritual-start")
    await scene.wait(20)
    caller.connection.close()
    units, since = scene.rules.durations[Verb.INCANTATION], scene.now
    if not await watcher.wait_for(lambda each: each.word == "pie", units):
        fault = watcher.missing("pie", f"a `pie` for {quoted(start.line.text)}", since)
        fault.is_sure = True
        raise fault
