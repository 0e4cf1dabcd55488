"""TCP carries bytes, not lines: one read may hold part of a line, or several."""

from zappy.checker.catalogue import Group
from zappy.checker.server.stage.player import AIClient, join
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.verdicts import Fault, Habit, Silence, quoted
from zappy.game.commands import Verb
from zappy.wire.dialects import KO, OK

FRAMING = Group("framing", needs="commands.moves commands.inventory", provokes=True)

_HALVES_READ_APART = "the two halves of a line were read as two commands"


async def _gap(scene: ServerScene) -> None:
    """Wait long enough for the server to read what has been sent, by itself."""
    await scene.pause(0.1 * scene.attempt + scene.delay_since(scene.now - 1))


async def _expect_ok(player: AIClient, if_refused: str = "") -> None:
    line = await player.reply(7, "`ok`")
    if line.text != OK:
        raise Fault("`ok`", line, if_refused if line.text == KO else "")


@FRAMING.check()
async def line_endings(scene: ServerScene, player: AIClient) -> None:
    """Each line from the server ends in a newline alone."""
    lines = [*player.welcome, await player.do(Verb.LEFT), (await player.inventory()).line]
    for line in lines:
        if b"\0" in line.raw:
            cause = "the NUL that ends a C string is sent too" * (line.raw.count(b"\0") == 1)
            raise Fault("no NUL byte", quoted(line.raw), cause, at=line)
        if line.raw != line.text:
            scene.note(
                f"It writes {quoted(line.raw)}, with blanks or \\r, "
                "which trips clients that compare whole lines."
            )
            return


@FRAMING.check()
async def split_command(scene: ServerScene, player: AIClient) -> None:
    """A command that arrives in two pieces is one command."""
    word = player.spell(Verb.RIGHT)
    for cut in (3, len(word)):
        player.connection.write(word[:cut])
        await _gap(scene)
        player.connection.write(word[cut:] + b"\n")
        await _expect_ok(player, _HALVES_READ_APART)
        if extra := await player.catch_up():
            raise Fault("one reply", extra[0], _HALVES_READ_APART)


@FRAMING.check(like="split-command")
async def split_name(scene: ServerScene) -> None:
    """A team's name that arrives in two pieces is one name."""
    player = AIClient(scene, await scene.greeted(), scene.setup.teams[0])
    player.connection.write(player.team.encode()[:1])
    await _gap(scene)
    player.connection.send(player.team.encode()[1:])
    if not await player.read_welcome():
        await join(scene)
        raise Fault("a welcome", player.refusal, "the first piece was taken for the whole name")
    scene.keep_if_classic(player.connection)


@FRAMING.check()
async def lines_together(scene: ServerScene, player: AIClient) -> None:
    """Commands that arrive in one read are all run."""
    player.connection.send(*[player.spell(Verb.LEFT)] * 3)
    await _expect_ok(player, "the whole read was taken for one command")
    try:
        for _ in range(2):
            await _expect_ok(player)
    except Silence as fault:
        fault.transcript = tuple(scene.transcript.recent)
        # The other cause would be that a command is lost if it comes while another runs.
        other = await join(scene)
        other.send(Verb.FORK)
        await _gap(scene)
        other.send(Verb.LEFT)
        if [await other.maybe_reply(scene.deadline(50)) for _ in range(2)][-1]:
            fault.cause, fault.habit = "only one line of each read is used", Habit.ONE_LINE_A_READ
        raise


@FRAMING.check(like="split-command lines-together own-buffers")
async def line_and_a_half(player: AIClient) -> None:
    """What follows the last newline of a read is kept for the next read."""
    word = player.spell(Verb.RIGHT)
    player.connection.write(player.spell(Verb.LEFT) + b"\n" + word[:3])
    await _expect_ok(player)
    player.connection.send(word[3:])
    await _expect_ok(player, "the bytes after the newline were thrown away")


@FRAMING.check(like="split-command")
async def own_buffers(scene: ServerScene, first: AIClient, second: AIClient) -> None:
    """Half a line from one client neither holds up nor spoils another client's command."""
    word = first.spell(Verb.RIGHT)
    first.connection.write(word[:3])
    await _gap(scene)
    second.send(Verb.LEFT)
    try:
        await _expect_ok(second, "the clients share one buffer")
    except Silence as fault:
        fault.transcript = tuple(scene.transcript.recent)
        first.connection.send(word[3:])
        if await second.maybe_reply(scene.deadline(7)):
            fault.cause = (
                "it waits in a blocking read: the reply came once the other line was whole"
            )
        raise
    first.connection.send(word[3:])
    await _expect_ok(first)


@FRAMING.check("lines-together")
async def name_and_command(scene: ServerScene) -> None:
    """A command may follow the team's name in the same write."""
    player = AIClient(scene, await scene.greeted(), scene.setup.teams[0])
    player.connection.send(player.team.encode(), player.spell(Verb.LEFT))
    try:
        is_served = await player.read_welcome() and (await player.reply(7)).text == OK
    except Fault:
        is_served = False
    if not is_served:
        await join(scene)
        scene.note(
            "It loses a command that comes with the name, "
            "which trips AIs that do not wait for the welcome."
        )
    scene.keep_if_classic(player.connection)


@FRAMING.check()
async def carriage_return(scene: ServerScene, player: AIClient) -> None:
    """A line that ends in \\r\\n is understood."""
    player.connection.send(player.spell(Verb.LEFT) + b"\r")
    await _gap(scene)
    if [line.text for line in await player.catch_up(7)] != [OK]:
        scene.note(
            "It does not take a command that ends in \\r\\n, "
            "which trips telnet and clients on Windows."
        )


@FRAMING.check(like="commands.unknown")
async def empty_line(scene: ServerScene, player: AIClient) -> None:
    """An empty line gets `ko`, and the next command is served."""
    player.connection.send(b"")
    await _gap(scene)
    replies = await player.catch_up()
    if not replies:
        scene.note(
            "It ignores an empty line, which trips clients that count on a reply to each line."
        )
    elif [line.text for line in replies] != [KO]:
        raise Fault("one `ko`", ", ".join(quoted(line.text) for line in replies[:5]))
