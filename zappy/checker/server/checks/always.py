"""What is always so. These checks play nothing: they judge the lines of all the others."""

from zappy.checker.catalogue import Group, Phase
from zappy.checker.server.monitor.findings import BLOCKING, Invariant
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.verdicts import Area, Fault, Habit, NotApplicable
from zappy.wire.gui_forms import FORMS

ALWAYS = Group("always", phase=Phase.LAST)

_OF_GUIS = (Invariant.GUI_LINES, Invariant.RITUAL_ENDS)
#: A server that makes up for lost time may be early now and then.
_LEAST_EARLY, _LEAST_EARLY_SHARE = 3, 0.3


def _judge(
    scene: ServerScene, invariant: Invariant, least: int = 1, least_share: float = 0
) -> None:
    findings = scene.run.findings
    if not any(each is invariant for each, _ in findings.judged):
        door = "gui.accepted" if invariant in _OF_GUIS else "handshake.welcome"
        if scene.has_failed(door):
            raise Fault("a client that is let in", "none", blame=door)
        raise NotApplicable("the other checks have shown it no such line")
    found: list[Fault] = []
    for topic, faults in findings.faults.items():
        broken, judged = findings.broken[topic], findings.judged[topic]
        if topic[0] is invariant and broken >= max(least, least_share * judged):
            fault = faults[0]
            fault.got += f", during {fault.seen_in}" + f" ({broken:,} times in all)" * (broken > 1)
            fault.repeat_with = tuple(each.seen_in for each in faults[: least + (least > 1)])
            fault.like = _explanations(scene, invariant, fault)
            if invariant is Invariant.EFFECT_AT_END and topic[1] in FORMS:
                # A server may tell a GUI early on purpose, so that it can show the move.
                scene.note(f"A GUI is sent `{topic[1]}` when the command starts, not when it ends.")
            else:
                found.insert(0 if topic[1] == BLOCKING else len(found), fault)
    if found:
        # One that no other failure explains is news.
        raise min(found, key=lambda fault: scene.has_failed(" ".join(fault.like)))


def _explanations(scene: ServerScene, invariant: Invariant, fault: Fault) -> tuple[str, ...]:
    """Return the checks whose failure would be this same fault."""
    failures = scene.run.failures
    alike = [name for name, each in failures.items() if each.symptom == fault.symptom]
    if invariant is Invariant.RITUAL_ENDS:
        return tuple(each for each in fault.like if each in alike)
    if invariant in (Invariant.GUI_LINES, Invariant.PLAYER_LINES):
        has_word = (fault.reply or b"").partition(b" ")[0].isalpha()
        return (*fault.like, *alike * has_word)
    misspelt = [name for name, each in failures.items() if each.habit is Habit.MISSPELLING]
    return tuple(each for each in fault.like if each not in misspelt)


@ALWAYS.check()
async def player_lines(scene: ServerScene) -> None:
    """Each line that a player is sent is well formed."""
    _judge(scene, Invariant.PLAYER_LINES)


@ALWAYS.check()
async def one_reply(scene: ServerScene) -> None:
    """Each command gets exactly one reply, of its own kind."""
    _judge(scene, Invariant.ONE_REPLY)


@ALWAYS.check()
async def audience(scene: ServerScene) -> None:
    """No client is sent a line that is meant for another kind of client, or that nothing caused."""
    _judge(scene, Invariant.AUDIENCE)


@ALWAYS.check()
async def effect_at_end(scene: ServerScene) -> None:
    """A command takes effect when its time has passed, not when it is read."""
    _judge(scene, Invariant.EFFECT_AT_END, _LEAST_EARLY, _LEAST_EARLY_SHARE)


@ALWAYS.check(area=Area.GUI)
async def gui_lines(scene: ServerScene) -> None:
    """Each line that a GUI is sent has the form of its word, and numbers that can be."""
    scene.only_if(scene.dialect.has_gui)
    _judge(scene, Invariant.GUI_LINES)


@ALWAYS.check(area=Area.GUI)
async def ritual_ends(scene: ServerScene) -> None:
    """Each `pic` is followed by one `pie` for its tile."""
    scene.only_if(scene.dialect.has_gui)
    _judge(scene, Invariant.RITUAL_ENDS)
