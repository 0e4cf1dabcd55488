"""Clients that misbehave. After each, a witness must still be served and a newcomer greeted."""

from itertools import count
from random import Random

from zappy.checker.catalogue import Group
from zappy.checker.server.stage.connection import excerpt
from zappy.checker.server.stage.errands import go_to_first_ritual
from zappy.checker.server.stage.player import AIClient, at_once, join
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.stage.watcher import Watcher, watch
from zappy.checker.verdicts import Area, Fault, Silence, on_fault, quoted
from zappy.game.commands import Verb
from zappy.game.rules.sets import QUEUE_LIMIT
from zappy.wire.ai_replies import Message
from zappy.wire.dialects import OK

ROBUSTNESS = Group("robustness", needs="commands.moves", provokes=True)

_LONG_LINE_BYTES = 100_000
_CROWD = 100
_SPEAKERS = 5
#: More than the buffers that students give a client.
STREAM_BYTES = 140_000


async def _still_serves(witness: AIClient, units: int = 15, greets: bool = True) -> None:
    scene = witness.scene
    await scene.wait(units)
    try:
        await witness.do(Verb.LEFT)
        if greets:
            await scene.greeted("newcomer")
    except Fault as fault:
        fault.expected += ", as before"
        fault.area = Area.STABILITY if isinstance(fault, Silence) else None
        raise


async def _gap(scene: ServerScene) -> None:
    """Wait between two lines: longer in a repeat, so that a crash is pinned on the right one."""
    await scene.pause(0.01 if scene.attempt == 1 else 0.1 + scene.delay_since(scene.now - 1))


def _junk(lines: int) -> list[bytes]:
    """Return the same lines in every run, none of them with a NUL."""
    random = Random(0)
    noise = [bytes(random.randrange(1, 256) for _ in range(60)) for _ in range(lines)]
    return [b"%s%s%s%s%n%n", b" ", b"\t \t", b'"', *(each.replace(b"\n", b"?") for each in noise)]


@ROBUSTNESS.check()
async def disconnect(scene: ServerScene) -> None:
    """A player's client may leave at any moment."""
    first, witness, last = [await join(scene, team) for team in (0, 1, 0)]
    await first.do(Verb.LEFT)
    first.connection.close()
    await _still_serves(witness)
    last.connection.reset()
    await _still_serves(witness)
    scene.hang_up()
    await scene.wait(15)
    with on_fault(where=", once every client has left"):
        await scene.greeted("newcomer")


@ROBUSTNESS.check(like="disconnect")
async def disconnect_early(scene: ServerScene, witness: AIClient) -> None:
    """A client may leave before it has named a team, or halfway through the name."""
    (await scene.connect()).reset()
    (await scene.greeted()).close()
    client = await scene.greeted()
    client.write(b"re")
    client.close()
    await _still_serves(witness)


@ROBUSTNESS.check(like="disconnect", units=150)
async def disconnect_busy(scene: ServerScene, witness: AIClient) -> None:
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


@ROBUSTNESS.check("gui.accepted", like="disconnect disconnect-busy")
async def disconnect_gui(scene: ServerScene, witness: AIClient) -> None:
    """A GUI may leave at any moment, even while the map is being sent."""
    (await watch(scene)).connection.reset()
    hasty = await scene.greeted("GUI")
    hasty.send(b"GRAPHIC")
    hasty.close()
    await _still_serves(witness)
    await witness.do(Verb.FORWARD)


@ROBUSTNESS.check(
    staging="rituals.first", like="disconnect disconnect-busy", lane="ritual", units=500
)
async def disconnect_in_ritual(scene: ServerScene, player: AIClient) -> None:
    """A client may leave in the middle of its ritual."""
    await go_to_first_ritual(player)
    witness = await join(scene, 1)
    player.send(Verb.INCANTATION)
    await scene.wait(20)
    player.connection.close()
    await _still_serves(witness, units=scene.rules.durations[Verb.INCANTATION])


@ROBUSTNESS.check(like="commands.unknown framing.empty-line framing.split-command", lane="junk")
async def junk(scene: ServerScene, witness: AIClient, player: AIClient) -> None:
    """Junk from one client, before or after its team's name, harms no other."""
    stranger = await scene.greeted()
    for line in _junk(4):
        player.connection.send(line)
        stranger.send(line)
        await _gap(scene)
    await _still_serves(witness)


@ROBUSTNESS.check(like="junk commands.unknown", lane="junk")
async def nul_bytes(witness: AIClient, player: AIClient) -> None:
    """A NUL byte from one client harms no other."""
    player.connection.send(b"\0", player.spell(Verb.LOOK) + b"\0\0x", b"\0" * 50)
    await _still_serves(witness)


@ROBUSTNESS.check("sound.heard", lane="junk")
async def format_string(witness: AIClient, player: AIClient) -> None:
    """A broadcast is text, even if it looks like a format for printf."""
    await player.say(text := b"%s%s%s%s%s%s%n%n")
    await _still_serves(witness)
    heard = [each for each in witness.notices if each.kind is Message]
    if heard and not witness.scene.is_shared and heard[0].text != text:
        raise Fault(
            f"the text {quoted(text)}", heard[0].line, "it is used as the format of a printf"
        )


@ROBUSTNESS.check("gui.accepted", like="junk gui.bad-parameter gui.sst-zero", lane="junk")
async def gui_junk(scene: ServerScene, witness: AIClient, watcher: Watcher) -> None:
    """Junk from a GUI, and requests without their parameters, harm nobody."""
    requests = [b"bct", b"bct 1", b"bct a b", b"ppo", b"ppo #", b"plv #-1", b"pin x", b"sst", b""]
    for line in (*requests, b"bct 99999999999999999999 1", *_junk(2)):
        watcher.connection.send(line)
        await _gap(scene)
    await _still_serves(witness)


@ROBUSTNESS.check(like="junk sound.long-text", lane="junk")
async def long_line(scene: ServerScene, witness: AIClient, player: AIClient) -> None:
    """A line of 100,000 bytes may cost its sender the connection, but harms no other client."""
    stranger = await scene.greeted()
    stranger.send(b"n" * _LONG_LINE_BYTES)
    await _still_serves(witness)
    player.send(Verb.BROADCAST, b"x" * _LONG_LINE_BYTES)
    try:
        await _still_serves(witness)
    except Fault as fault:
        if any(each.text.endswith(OK) for each in witness.notices):
            fault.area = None
            fault.cause = "the message is cut off before its newline, and runs into the next line"
        raise


@ROBUSTNESS.check(like="commands.unknown long-line", lane="crowd")
async def flood(witness: AIClient, player: AIClient) -> None:
    """A client that sends 2,000 commands at once holds up no other."""
    player.connection.send(*[player.spell(Verb.LEFT)] * 2000)
    await _still_serves(witness)


@ROBUSTNESS.check(like="disconnect disconnect-early", lane="crowd", units=100)
async def many_clients(scene: ServerScene, witness: AIClient) -> None:
    """Up to a hundred clients, and at least one for each slot, can be connected at once, and can
    leave at once.
    """
    crowd = []
    for number in range(2, _CROWD + 1):
        try:
            crowd.append(await scene.greeted(f"client {number}"))
        except Fault as fault:
            fault.expected += f" for client {number}"
            # No subject asks for more than a place for each slot, and one for a GUI.
            if number <= len(scene.setup.teams) * scene.setup.clients + 1:
                raise
            scene.note(f"It holds only {number - 1} connections, which a large game outgrows.")
            break
    await witness.do(Verb.LEFT)
    for client in crowd:
        client.close()
    # A server that is full has to notice their leaving before it has room for a newcomer.
    await scene.pause(0.3 * scene.attempt + scene.delay_since(scene.now - 1))
    with on_fault(where=f", now that {len(crowd)} clients have left"):
        await _still_serves(witness)


@ROBUSTNESS.check("gui.accepted", like="flood", lane="deaf", needs_start=True, units=400)
async def deaf_client(witness: AIClient, watcher: Watcher) -> None:
    """A client that does not read what it is sent holds up no other. The server writes only when
    poll says that it can.
    """
    watcher.connection.stop_reading()
    # The system takes a few megabytes for a connection before a write to it blocks.
    for _ in range(30):
        watcher.connection.send(*[b"mct"] * 60)
        await _still_serves(witness, units=0, greets=False)
    await _still_serves(witness)


@ROBUSTNESS.check("sound.heard sound.long-text", lane="stream", needs_start=True, units=700)
async def long_stream(scene: ServerScene, listener: AIClient) -> None:
    """A player is sent all its lines, however many bytes its connection has carried."""
    speakers = [await join(scene, index) for index in range(1, 1 + _SPEAKERS)]
    connection = listener.connection
    numbers = count()

    async def speak(speaker: AIClient) -> bytes:
        await speaker.say(text := b"%d-" % next(numbers) + b"y" * 440)
        return text

    while connection.received_bytes < STREAM_BYTES:
        for text in await at_once(speakers, speak):
            since = scene.now
            if not await listener.notice(Message, text=text):
                fault = connection.silence(f"the text {quoted(text[:12])}…", since)
                fault.got += f": output stops or slips after {connection.received_bytes:,} bytes"
                fault.cut_to(excerpt([connection])[-3:])
                raise fault
