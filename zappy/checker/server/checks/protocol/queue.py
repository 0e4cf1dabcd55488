"""A player may send up to ten commands without waiting for their replies."""

from zappy.checker.catalogue import Group
from zappy.checker.server.stage.player import AIClient
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.verdicts import Fault, Habit, Inconclusive, Line
from zappy.game.commands import Verb
from zappy.game.rules.sets import QUEUE_LIMIT
from zappy.wire.dialects import KO, OK

QUEUE = Group(
    "queue", needs="commands.moves commands.inventory commands.fork framing.lines-together"
)

# Epitech's reference server runs up to 19 lines that arrive together.
_FAR_TOO_MANY = 3 * QUEUE_LIMIT


async def _send_apart(player: AIClient, *lines: bytes) -> None:
    for line in lines:
        player.connection.send(line)
        await player.scene.pause(
            0.05 if Habit.ONE_LINE_A_READ in player.scene.run.habits else 0.005
        )


def _kind(player: AIClient, line: Line) -> str:
    replies = player.scene.replies
    if replies.is_list(line):
        return "an inventory" if replies.is_inventory(line) else "a view"
    return "a number" if line.text.isdigit() else line.text[:20].decode(errors="replace")


async def _expect_in_order(
    player: AIClient, commands: list[bytes], due: list[str], cause: str
) -> None:
    await _send_apart(player, *commands)
    got = [_kind(player, await player.reply(60, f"{len(due)} replies")) for _ in due]
    if got != due:
        raise Fault(", ".join(due), ", ".join(got), cause if sorted(got) == sorted(due) else "")


@QUEUE.check("look.format commands.connect-nbr", units=60)
async def order(player: AIClient) -> None:
    """Replies come in the order of the commands, however long each takes."""
    verbs = (Verb.FORK, Verb.INVENTORY, Verb.LOOK, Verb.CONNECT_NBR, Verb.LEFT)
    due = ["ok", "an inventory", "a view", "a number", "ok"]
    cause = "a quick command overtakes those before it"
    await _expect_in_order(player, list(map(player.spell, verbs)), due, cause)


@QUEUE.check(like="order commands.unknown")
async def ko_in_turn(player: AIClient) -> None:
    """The `ko` for a bad command waits for the replies to the commands before it."""
    commands = [player.spell(Verb.FORK), player.spell(Verb.LEFT), b"Dance", player.spell(Verb.LEFT)]
    cause = "a bad command is refused when it is read, not when its turn comes"
    await _expect_in_order(player, commands, ["ok", "ok", "ko", "ok"], cause)


@QUEUE.check(units=110)
async def holds_ten(scene: ServerScene, player: AIClient) -> None:
    """Ten commands can be waiting at once."""
    await _send_apart(
        player, player.spell(Verb.FORK), *[player.spell(Verb.LEFT)] * (QUEUE_LIMIT - 1)
    )
    for count in range(QUEUE_LIMIT):
        line = await player.maybe_reply(scene.deadline(60))
        if line is None or line.text != OK:
            got = f"{count} of them, then " + ("`ko`" if line and line.text == KO else "no more")
            raise Fault(f"{QUEUE_LIMIT} times `ok`", got, like="framing.lines-together")


@QUEUE.check("holds-ten timing.moves timing.fork", units=250)
async def limit(scene: ServerScene, player: AIClient) -> None:
    """Commands beyond the ten are not run, and the player can go on afterwards."""
    forks = 2
    began = scene.now
    await _send_apart(
        player,
        *[player.spell(Verb.FORK)] * forks,
        *[player.spell(Verb.LEFT)] * (_FAR_TOO_MANY - forks),
    )
    sent_at = scene.now
    # Each command that ended before the last was sent has made room for one more.
    run = made_room = 0
    for _ in range(3 * _FAR_TOO_MANY):
        line = await player.maybe_reply(scene.now + scene.seconds(60 if run < forks else 20))
        if line is None:
            # It may only be slow, so the reply to one more command has to show the end.
            player.send(Verb.INVENTORY)
        elif scene.replies.is_inventory(line):
            break
        else:
            run += line.text == OK
            made_room += line.time <= sent_at + scene.delay_since(began)
        if (
            player.connection.is_closed
            or scene.now > began + scene.seconds(400) + 5 * scene.attempt
        ):
            raise player.connection.silence("replies again once the queue has emptied", began)
    if run > QUEUE_LIMIT + 1 and made_room > forks:
        raise Inconclusive("the commands ended too soon to fill the queue")
    if run >= _FAR_TOO_MANY:
        expected = f"{QUEUE_LIMIT} of {run} commands to be run"
        raise Fault(expected, "all were", is_sure=True)
    if run > QUEUE_LIMIT + 1 + made_room:
        scene.note(
            f"It ran {run} of {_FAR_TOO_MANY} commands sent at once; "
            "an AI that relies on that will lose commands elsewhere."
        )


@QUEUE.check("timing.moves timing.fork", units=90)
async def players_apart(scene: ServerScene, slow: AIClient, quick: AIClient) -> None:
    """One player's command delays no other player."""
    await _send_apart(slow, slow.spell(Verb.FORK), slow.spell(Verb.FORK))
    answered = await quick.do(Verb.LEFT)
    if (first := await slow.reply(60)).time <= answered.time - scene.seconds(2):
        if scene.units(scene.delay_since(slow.born_at)) > 30:
            raise Inconclusive("the computer was too busy")
        expected = "the turn to end before the other player's Fork"
        raise Fault(expected, "it ended after", at=first)
