"""What an AI writes in a plain game. Our server forgives some of it, and the school's does not."""

from zappy.checker.ai.checks.play import played_game
from zappy.checker.ai.game import UNITS_A_SECOND
from zappy.checker.ai.mishaps import Harm, find_mishaps
from zappy.checker.ai.scene import AIScene
from zappy.checker.catalogue import Group
from zappy.checker.verdicts import Area, Fault
from zappy.game.commands import Reason
from zappy.game.rules.sets import QUEUE_LIMIT
from zappy.server.mistakes.spelling import is_own_command

LINES = Group("lines", area=Area.PROTOCOL)


async def _judge(scene: AIScene, kind: str, expected: str, like: str = "") -> None:
    """Raise `Fault` for a mistake of that kind, which a match would name too."""
    game = await played_game(scene)
    for mistake in game.mistakes:
        if mistake.kind == kind:
            got = mistake.first + f" ({mistake.count:,} times in all)" * (mistake.count > 1)
            fault = Fault(expected, got, is_proven=True, like=like)
            fault.advice = mistake.mend
            own = (
                each
                for each in game.connections
                if each.player and each.player.id == mistake.player
            )
            at = game.began_at + (mistake.unit + 1) / UNITS_A_SECOND
            fault.transcript = next(own, game.connections[0]).around(at, 4, 1)
            raise fault


@LINES.check(units=0)
async def crlf(scene: AIScene) -> None:
    """Lines end with \\n alone. Epitech's server refuses a team's name or a command with \\r\\n."""
    scene.only_if(scene.run.game.dialect.strict_at_school)
    await _judge(scene, "crlf", "lines that end with \\n alone")


@LINES.check(units=0)
async def broadcast_spaces(scene: AIScene) -> None:
    """A broadcast is one word, or a text in double quotes. Epitech's server refuses others."""
    scene.only_if(scene.run.game.dialect.strict_at_school)
    await _judge(scene, "broadcast_spaces", "one word, or a text in double quotes")


@LINES.check(units=0)
async def commands(scene: AIScene) -> None:
    """Each line is a command, spelt as the subject has it."""
    try:
        await _judge(scene, "misspelt", "a command")
    except Fault as fault:
        game, dialect = await played_game(scene), scene.run.game.dialect
        # Trying to take whatever Look has listed, or asking for an extension, only costs time.
        if not all(
            each.flaw is Reason.UNKNOWN_RESOURCE or is_own_command(each.text, dialect)
            for each in game.bad_commands
        ):
            raise
        is_of_resource = all(each.flaw is Reason.UNKNOWN_RESOURCE for each in game.bad_commands)
        scene.note(f"{fault.got}. {fault.advice * is_of_resource}".strip())


@LINES.check(units=0)
async def newline(scene: AIScene) -> None:
    """Each command ends with a newline."""
    await _judge(scene, "no_newline", "a newline after each command")


@LINES.check(units=0)
async def ten_commands(scene: AIScene) -> None:
    """At most ten commands wait for their replies."""
    mishaps = find_mishaps(await played_game(scene))
    behind = {each.connection for each in mishaps if each.harm is Harm.LOST_STEP}
    is_of_step = all(each.connection in behind for each in mishaps if each.harm is Harm.OVERFLOWED)
    expected = f"at most {QUEUE_LIMIT} commands that are not yet answered"
    await _judge(scene, "queue_overflow", expected, like="play.in-step" * is_of_step)


@LINES.check(units=0)
async def reads_replies(scene: AIScene) -> None:
    """It reads what it is sent."""
    await _judge(scene, "unread_replies", "a read for each reply")
