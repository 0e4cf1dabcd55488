"""Clients that misbehave. After each, a witness must still be served and a newcomer greeted."""

from random import Random

from zappy.checker.catalogue import Group, Phase
from zappy.checker.stage.errands import go_to_first_ritual
from zappy.checker.stage.player import AIClient, join, knock
from zappy.checker.stage.scene import CheckScene
from zappy.checker.stage.watcher import Watcher, watch
from zappy.checker.verdicts import Fault, Inconclusive, NotApplicable, on_fault
from zappy.game.commands import Verb
from zappy.game.rules.sets import QUEUE_LIMIT
from zappy.wire.dialects import OK

ROBUSTNESS = Group("robustness", needs="commands.moves")

_LONG_LINE_BYTES = 100_000
_CROWD = 100
_CPU_SAMPLES, _CPU_SAMPLE_SECONDS = 15, 0.1


async def _still_serves(witness: AIClient, cause: str = "", units: int = 15) -> None:
    scene = witness.scene
    await scene.wait(units)
    with on_fault(
        where=", as before", cause=cause or "the server is stuck, or has mixed up its clients"
    ):
        await witness.do(Verb.LEFT)
        await scene.greeted("newcomer")


async def _gap(scene: CheckScene) -> None:
    """Wait between two lines: longer in a repeat, so that a crash is pinned on the right one."""
    await scene.pause(0.01 if scene.attempt == 1 else 0.1 + scene.delay_since(scene.now - 1))


def _junk(count: int) -> list[bytes]:
    """Return the same lines in every run, none of them with a NUL."""
    random = Random(0)
    noise = [bytes(random.randrange(1, 256) for _ in range(60)) for _ in range(count)]
    return [b"%s%s%s%s%n%n", b" ", b"\t \t", b'"', *(each.replace(b"\n", b"?") for each in noise)]


@ROBUSTNESS.check()
async def disconnect(scene: CheckScene) -> None:
    """A player's client may leave at any moment."""
    first, witness, last = [await join(scene, team) for team in (0, 1, 0)]
    await first.do(Verb.LEFT)
    first.connection.close()
    await _still_serves(witness)
    last.connection.reset()
    await _still_serves(witness)


@ROBUSTNESS.check("disconnect")
async def disconnect_early(scene: CheckScene, witness: AIClient) -> None:
    """A client may leave before it has named a team, or halfway through the name."""
    (await scene.connect()).reset()
    (await scene.greeted()).close()
    client = await scene.greeted()
    client.write(b"re")
    client.close()
    await _still_serves(witness)


@ROBUSTNESS.check("disconnect", units=150)
async def disconnect_busy(scene: CheckScene, witness: AIClient) -> None:
    """A client may leave while its commands are still waiting, or their replies are on the way."""
    # Some servers stop reading from a client whose queue is full, and so miss its leaving.
    full_queue = [Verb.LEFT] * (QUEUE_LIMIT + 5)
    for verbs in ([Verb.FORK, Verb.LOOK], [Verb.CONNECT_NBR, Verb.INVENTORY] * 4, full_queue):
        player = await join(scene)
        player.connection.send(*map(player.spell, verbs))
        player.connection.close()
    player = await join(scene)
    player.send(Verb.FORWARD)
    await scene.wait(2)
    player.connection.reset()
    await witness.say(b"anybody")
    await _still_serves(witness, units=50)


@ROBUSTNESS.check("disconnect disconnect-busy gui.accepted")
async def disconnect_gui(scene: CheckScene, witness: AIClient) -> None:
    """A GUI may leave at any moment, even while the map is being sent."""
    (await watch(scene)).connection.reset()
    hasty = await scene.greeted("GUI")
    hasty.send(b"GRAPHIC")
    hasty.close()
    await _still_serves(witness)
    await witness.do(Verb.FORWARD)


@ROBUSTNESS.check("disconnect disconnect-busy rituals.first", lane="ritual", units=500)
async def disconnect_in_ritual(scene: CheckScene, player: AIClient) -> None:
    """A client may leave in the middle of its ritual."""
    await go_to_first_ritual(player)
    witness = await join(scene, 1)
    player.send(Verb.INCANTATION)
    await scene.wait(20)
    player.connection.close()
    await _still_serves(witness, units=scene.rules.durations[Verb.INCANTATION])


@ROBUSTNESS.check("commands.unknown framing.empty-line", lane="junk")
async def junk(scene: CheckScene, witness: AIClient, player: AIClient) -> None:
    """Junk from one client, before or after its team's name, harms no other."""
    stranger = await scene.greeted()
    for line in _junk(4):
        player.connection.send(line)
        stranger.send(line)
        await _gap(scene)
    await _still_serves(witness)


@ROBUSTNESS.check("junk", lane="junk")
async def nul_bytes(witness: AIClient, player: AIClient) -> None:
    """A NUL byte from one client harms no other."""
    player.connection.send(b"\0", player.spell(Verb.LOOK) + b"\0\0x", b"\0" * 50)
    await _still_serves(witness)


@ROBUSTNESS.check("sound.heard", lane="junk")
async def format_string(witness: AIClient, player: AIClient) -> None:
    """A broadcast is text, even if it looks like a format for printf."""
    await player.say(b"%s%s%s%s%s%s%n%n")
    await _still_serves(witness, "the text is used as the format of a printf")


@ROBUSTNESS.check("junk gui.accepted gui.bad-parameter", lane="junk")
async def gui_junk(scene: CheckScene, witness: AIClient, watcher: Watcher) -> None:
    """Junk from a GUI, and requests without their parameters, harm nobody."""
    requests = [b"bct", b"bct 1", b"bct a b", b"ppo", b"ppo #", b"plv #-1", b"pin x", b"sst", b""]
    for line in (*requests, b"bct 99999999999999999999 1", *_junk(2)):
        watcher.connection.send(line)
        await _gap(scene)
    await _still_serves(witness)


@ROBUSTNESS.check("junk", lane="junk")
async def long_line(scene: CheckScene, witness: AIClient, player: AIClient) -> None:
    """A line of 100,000 bytes may cost its sender the connection, but harms no other client."""
    stranger = await scene.greeted()
    stranger.send(b"n" * _LONG_LINE_BYTES)
    await _still_serves(witness)
    player.send(Verb.BROADCAST, b"x" * _LONG_LINE_BYTES)
    try:
        await _still_serves(witness)
    except Fault as fault:
        if any(each.text.endswith(OK) for each in witness.notices):
            fault.cause = "the message is cut off before its newline, and runs into the next line"
        raise


@ROBUSTNESS.check("commands.unknown queue.limit", lane="crowd")
async def flood(witness: AIClient, player: AIClient) -> None:
    """A client that sends 2,000 commands at once holds up no other."""
    player.connection.send(*[player.spell(Verb.LEFT)] * 2000)
    await _still_serves(witness)


@ROBUSTNESS.check("disconnect disconnect-early", lane="crowd", units=100)
async def many_clients(scene: CheckScene, witness: AIClient) -> None:
    """A hundred clients can be connected at once, and can leave at once."""
    crowd = []
    for count in range(_CROWD):
        with on_fault(
            where=f" for client {count + 1}",
            cause="the server has a fixed number of places for clients",
        ):
            crowd.append(await scene.greeted(f"client {count + 1}"))
    await witness.do(Verb.LEFT)
    for client in crowd:
        client.close()
    await _still_serves(witness)


@ROBUSTNESS.check("gui.accepted gui.mct flood", lane="deaf", needs_start=True, units=400)
async def deaf_client(witness: AIClient, watcher: Watcher) -> None:
    """A client that does not read what it is sent holds up no other."""
    watcher.connection.stop_reading()
    # The system takes a few megabytes for a connection before a write to it blocks.
    for _ in range(30):
        watcher.connection.send(*[b"mct"] * 60)
        with on_fault(cause="the server blocks in a write; write only when poll says that it can"):
            await witness.do(Verb.LEFT)
    await _still_serves(witness)


@ROBUSTNESS.check(lane="idle", needs_start=True, units=200)
async def idle_cpu(scene: CheckScene) -> None:
    """With nothing to do, the server sleeps in poll or select."""
    await (await knock(scene, scene.setup.teams[0])).read_welcome()
    await scene.pause(0.3)
    began, samples = scene.now, []
    for _ in range(_CPU_SAMPLES):
        if scene.server is None or (usage := scene.server.usage()) is None:
            raise NotApplicable("the server's processes cannot be watched")
        samples.append(usage)
        await scene.pause(_CPU_SAMPLE_SECONDS)
    cpu, sleeps = (
        samples[-1].cpu_seconds - samples[0].cpu_seconds,
        samples[-1].sleeps - samples[0].sleeps,
    )
    share = cpu / (scene.now - began)
    # On a busy computer a loop gets only a small share, but it is still never seen asleep.
    never_sleeps = all(each.is_running for each in samples) and cpu > 0.02 * (sleeps + 1)
    if never_sleeps or share > 0.6:
        got = (
            f"it used {share:.0%} of a core, and slept {sleeps} times in {scene.now - began:.1f} s"
        )
        cause = "poll has a timeout of 0, or always watches for room to write"
        raise Fault("next to no CPU time", got, cause)
    if all(each.is_running for each in samples) and not cpu:
        raise Inconclusive("the computer was too busy to let the server run")


@ROBUSTNESS.check(units=0, phase=Phase.LAST)
async def no_crash(scene: CheckScene) -> None:
    """The server never stops by itself, not even once or between two checks."""
    if not scene.run.has_connected:
        raise NotApplicable("it watches the other checks, and none has run")
    for check, crash in scene.run.crashes[:1]:
        crash.got += f" during or just after {check}"
        crash.blame, crash.seen_in = "", check
        raise crash
