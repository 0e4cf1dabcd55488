"""How the server's process behaves: its threads, its sleep, and whether it stays up."""

from collections import Counter

from zappy.checker.catalogue import Phase
from zappy.checker.server.checks.protocol.robustness import ROBUSTNESS as ROBUSTNESS
from zappy.checker.server.stage.player import AIClient, knock
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.target import Setup
from zappy.checker.verdicts import Area, Direction, Fault, Inconclusive, NotApplicable
from zappy.game.commands import Verb

_CPU_SAMPLES, _CPU_SAMPLE_SECONDS = 15, 0.1
_IDLE_SECONDS = 3
#: Wakings in a unit: more than any loop needs that only counts units, and more than the refills
#: and the meals of an idle game account for.
_FAR_TOO_OFTEN, _TOO_OFTEN = 2.5, 0.5
_LEAST_WAKINGS = 3
_UNWATCHED = "the server's processes cannot be watched"
#: The checks that would show a crash at the leaving of a client.
_LEAVING = ("disconnect", "disconnect-early", "disconnect-busy", "disconnect-gui")


async def _sit_idle(scene: ServerScene) -> None:
    await (await knock(scene, scene.setup.teams[0])).read_welcome()
    await scene.pause(0.3)


def _threads(scene: ServerScene) -> list[dict[int, int]]:
    if scene.server is None or not (threads := scene.server.threads()):
        raise NotApplicable(_UNWATCHED)
    return threads


@ROBUSTNESS.check(lane="idle", needs_start=True, units=200)
async def idle_cpu(scene: ServerScene) -> None:
    """With nothing to do, the server sleeps in poll or select. It gives them a timeout, and watches
    for room to write only when it has something to send.
    """
    await _sit_idle(scene)
    began, samples = scene.now, []
    for _ in range(_CPU_SAMPLES):
        if scene.server is None or (usage := scene.server.usage()) is None:
            raise NotApplicable(_UNWATCHED)
        samples.append(usage)
        await scene.pause(_CPU_SAMPLE_SECONDS)
    cpu = samples[-1].cpu_seconds - samples[0].cpu_seconds
    sleeps, seconds = samples[-1].sleeps - samples[0].sleeps, scene.now - began
    # On a busy computer a loop gets only a small share, but it is still never seen asleep.
    never_sleeps = all(each.is_running for each in samples) and cpu > 0.02 * (sleeps + 1)
    if never_sleeps or cpu / seconds > 0.6:
        got = f"it used {cpu / seconds:.0%} of a core, and slept {sleeps} times in {seconds:.1f} s"
        raise Fault("next to no CPU time", got)
    if all(each.is_running for each in samples) and not cpu:
        raise Inconclusive("the computer was too busy to let the server run")


@ROBUSTNESS.check(like="idle-cpu", setup=Setup(freq=20), needs_start=True, units=60)
async def idle_waking(scene: ServerScene) -> None:
    """The server wakes only when a socket is ready or an event is due."""
    await _sit_idle(scene)
    before, began = _threads(scene), scene.now
    assert scene.server is not None
    usage = scene.server.usage()
    await scene.pause(_IDLE_SECONDS)
    later = scene.server.usage()
    wakings = sum(map(sum, _gains(before, _threads(scene))))
    seconds, units = scene.now - began, scene.units(scene.now - began)
    got = f"{wakings / seconds:,.0f} times a second, with one idle player at -f {scene.setup.freq}"
    expected = "about one waking for each refill and each meal"
    if (
        usage
        and later
        and later.sleeps == usage.sleeps
        and later.cpu_seconds > usage.cpu_seconds + 0.1
    ):
        raise Fault(expected, "it never sleeps")
    # The older subjects forbid only a loop that never waits.
    if wakings > _FAR_TOO_OFTEN * units and not scene.is_classic:
        raise Fault(expected, f"it woke {got}")
    if wakings > _TOO_OFTEN * units:
        scene.note(f"It wakes {got}, though an event is due about once a second.")


@ROBUSTNESS.check(lane="threads", needs_start=True, units=100, provokes=False)
async def one_thread(scene: ServerScene, player: AIClient) -> None:
    """The server does its work in one thread."""
    before = _threads(scene)
    for _ in range(4):
        await player.walk(Verb.FORWARD, Verb.LEFT)
    after = _threads(scene)
    working = max(sum(each >= _LEAST_WAKINGS for each in one) for one in _gains(before, after))
    threads = max(map(len, after))
    # A runtime or a sanitizer may keep threads that the server's author has not asked for.
    if working > 1 and not scene.is_classic:
        raise Fault("one thread", f"{threads}, of which {working} ran while a player moved")
    if threads > 1:
        scene.note(f"It has {threads} threads, which a defence may ask about.")


def _gains(before: list[dict[int, int]], after: list[dict[int, int]]) -> list[list[int]]:
    """Return, for each process, how often each thread has been given a core in between."""
    earlier = {thread: count for one in before for thread, count in one.items()}
    return [[count - earlier.get(thread, 0) for thread, count in one.items()] for one in after]


@ROBUSTNESS.check(units=0, phase=Phase.LAST, area=Area.STABILITY)
async def no_crash(scene: ServerScene) -> None:
    """The server never crashes, exits or hangs in a game, not even once or between two checks."""
    run, found = scene.run, []
    for checks, crash in run.crashes:
        last = checks[-1]
        kin = [last, run.blockers.get(last, "")]
        if crash.last_input and crash.last_input.direction is Direction.EVENT:
            kin += [f"robustness.{each}" for each in _LEAVING]
        assert crash.ending is not None
        if crash.ending.is_telling:
            kin += run.failures
        shown_by = [each for each in kin if each in run.failures]
        shown_by = [each for each in shown_by if run.failures[each].ending == crash.ending]
        fault = Fault(crash.expected, f"{crash.got}, during or just after {last}", crash.cause)
        fault.like, fault.is_sure = tuple(shown_by), True
        fault.transcript, fault.last_input = crash.transcript, crash.last_input
        fault.ending, fault.flags, fault.episodes = crash.ending, crash.flags, crash.episodes
        fault.seen_in, fault.repeat_with = last, (*crash.repeat_with, *checks)
        found.append(fault)
    # One that no other failure shows is news, and the commonest of those matters most.
    if news := Counter(each.ending for each in found if not each.like):
        (commonest, times), *others = news.most_common()
        fault = next(each for each in found if each.ending == commonest and not each.like)
        fault.got += f" ({times} times in all)" * (times > 1)
        fault.got += "".join(f"; elsewhere it {each.what}" for each, _ in others if each)
        raise fault
    if found:
        raise found[0]
    if "handshake.greeting" in run.failures:
        raise Fault("a server that answers", "none", blame="handshake.greeting")
    if run.may_have_hung:
        raise Inconclusive("the computer was too busy to tell whether the server had hung")
    if not run.has_greeted:
        raise NotApplicable("it watches the other checks, and none has reached the server")
