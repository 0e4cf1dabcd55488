"""Who hears a broadcast, what they hear, and from which direction."""

from typing import NamedTuple

from zappy.checker.catalogue import Group
from zappy.checker.server.stage.errands import describe_offset, face, go_to, hear
from zappy.checker.server.stage.meeting import MEETING_ALONE, TWO_PLAYERS, pair
from zappy.checker.server.stage.player import AIClient, join
from zappy.checker.server.stage.replies import TimedNotice
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.target import Setup
from zappy.checker.verdicts import Fault, NotApplicable, quoted
from zappy.game.commands import Verb
from zappy.game.rules.geometry import FACINGS
from zappy.wire.ai_replies import Message
from zappy.wire.dialects import KO

SOUND = Group("sound", needs="heard")

_LONG_TEXT = b"0123456789" * 50
_SMALLEST_SIDE, _LONGEST_LAP = 9, 30


class Hearing(NamedTuple):
    #: Where the speaker stood, in the listener's terms.
    where: str
    due: int
    heard: TimedNotice


def wrong_direction(samples: list[Hearing], what: str = "sound") -> Fault | None:
    """Return the first wrong direction, with the cause that the pattern of them all shows."""
    wrong = [each for each in samples if each.heard.number != each.due]
    if not wrong:
        return None
    pairs = [(each.due, each.heard.number) for each in samples]
    cause, is_swapped = "", len(pairs) >= 4 and all(got == (9 - due) % 8 + 1 for due, got in pairs)
    if len(pairs) > 1 and len({got for _, got in pairs}) == 1:
        cause = f"the direction is the same wherever the {what} comes from"
    elif len(pairs) >= 4 and all(got == (due + 3) % 8 + 1 for due, got in pairs):
        cause = f"it gives the way that the {what} goes, not the side that it comes from"
    elif is_swapped:
        cause = "left and right are swapped"
    elif len(set(pairs)) == 4 and {got for _, got in pairs} == set(FACINGS):
        cause = "the sides are numbered from 1 to 4"
    fault = Fault(f"direction {wrong[0].due}, for {wrong[0].where}", wrong[0].heard.line, cause)
    # The players have found each other by sight, and one wrong answer is a bug.
    fault.is_proven = True
    # On a server whose Left turns right, views seem mirrored and sounds too.
    fault.like = ("look.sides",) * is_swapped
    if len(pairs) > 1:
        due, got = (" ".join(map(str, column)) for column in zip(*pairs, strict=True))
        fault.got += f"; in all, it gave {got} in place of {due}"
    return fault


def _judge(samples: list[Hearing]) -> None:
    if fault := wrong_direction(samples):
        raise fault


@SOUND.check(units=20)
async def heard(scene: ServerScene) -> None:
    """Every other player, of any team, hears a broadcast once, as `message K, text`."""
    speaker, *listeners = [await join(scene, team) for team in (0, 0, 1, 0)]
    notices = [await hear(speaker, listeners[0], b"hello")]
    if (notice := await listeners[1].notice(Message)) is None:
        cause = "only the speaker's team is told" * bool(await listeners[2].notice(Message))
        expected, since = "a message for the other team's player", speaker.connection.sent_at
        raise listeners[1].connection.silence(expected, since, cause)
    # On a shared server, the second listener may have heard somebody else.
    for each in notices if scene.is_shared else [*notices, notice]:
        if each.text != b"hello":
            raise Fault("the text `hello`", each.line)
    await listeners[0].catch_up()
    if again := [each for each in listeners[0].notices if each.text == b"hello"]:
        raise Fault("the message once", again[0].line, "it comes twice")
    usual = scene.dialect.message % (notices[0].number, b"hello")
    scene.note_spelling(notices[0].line, usual, "AIs that cut the line at a fixed place")


@SOUND.check(units=20)
async def no_echo(scene: ServerScene, speaker: AIClient) -> None:
    """The speaker does not hear its own broadcast."""
    await hear(speaker, await join(scene), b"echo")
    await speaker.catch_up()
    if any(each.text == b"echo" for each in speaker.notices):
        scene.note(
            "The speaker hears itself, which the reference server spares it; "
            "AIs may take that for a teammate on their tile."
        )


@SOUND.check(units=20)
async def spaces(scene: ServerScene, speaker: AIClient, listener: AIClient) -> None:
    """The text is the whole rest of the line, with its spaces and commas."""
    text = b"meet at 3, 4: now"
    if [line.text for line in await speaker.say(text)] == [KO]:
        scene.note(
            "Like Epitech's reference server, it refuses a text with spaces, "
            "which trips AIs that follow the subject."
        )
        return
    notice = await listener.notice(Message)
    if notice is None:
        raise listener.connection.silence(f"the text {quoted(text)}", speaker.connection.sent_at)
    if notice.text != text:
        cause = "only the first word is passed on" if notice.text == text.split()[0] else ""
        raise Fault(f"the text {quoted(text)}", notice.line, cause)


@SOUND.check(units=20)
async def long_text(scene: ServerScene) -> None:
    """A text of 500 bytes arrives whole."""
    speaker, listener = await join(scene), await join(scene)
    try:
        notice = await hear(speaker, listener, _LONG_TEXT)
    except Fault as fault:
        if _LONG_TEXT[:10] in (start := listener.connection.unfinished) and _LONG_TEXT not in start:
            fault.cause = f"a buffer of about {len(start)} bytes cuts the line, newline and all"
        raise
    if notice.text != _LONG_TEXT:
        cause = "a buffer of fixed size cuts it" if _LONG_TEXT.startswith(notice.text) else ""
        expected = f"{len(_LONG_TEXT)} bytes of text"
        raise Fault(expected, f"{len(notice.text)} bytes", cause, at=notice.line)


async def _listen_around(scene: ServerScene) -> dict[str, list[Hearing]]:
    """Return what a listener hears from a speaker at each place, as it turns on the spot."""
    listener, speaker = await pair(scene)
    if min(scene.size) < _SMALLEST_SIDE:
        raise NotApplicable(f"the map is less than {_SMALLEST_SIDE} tiles wide")
    samples: dict[str, list[Hearing]] = {}
    for name, x, y in (
        ("same", 0, 0),
        ("straight", 0, 1),
        ("straight", 1, 0),
        ("diagonal", 1, 1),
        ("far", 1, 4),
    ):
        await go_to(speaker, x, y)
        for _ in range(1 if name == "same" else 4):
            where = f"a speaker {describe_offset(x, y, listener.facing)}"
            due = scene.rules.hearing(x, y, listener.facing)
            samples.setdefault(name, []).append(Hearing(where, due, await hear(speaker, listener)))
            await listener.do(Verb.LEFT)
    return samples


@SOUND.check(MEETING_ALONE, setup=TWO_PLAYERS, units=600)
async def same_tile(scene: ServerScene) -> None:
    """A sound from the listener's own tile has direction 0."""
    _judge((await scene.once(_listen_around))["same"])


@SOUND.check(MEETING_ALONE, setup=TWO_PLAYERS, units=1)
async def straight(scene: ServerScene) -> None:
    """A sound has direction 1 from ahead, 3 from the left, 5 from behind and 7 from the right."""
    _judge((await scene.once(_listen_around))["straight"])


@SOUND.check(MEETING_ALONE, like="straight", setup=TWO_PLAYERS, units=1)
async def diagonal(scene: ServerScene) -> None:
    """A sound has direction 2 from ahead on the left, and then 4, 6 and 8 anticlockwise."""
    _judge((await scene.once(_listen_around))["diagonal"])


@SOUND.check(MEETING_ALONE, like="straight diagonal wraps", setup=TWO_PLAYERS, units=1)
async def far(scene: ServerScene) -> None:
    """A sound from afar has the direction of the neighbouring tile that it passes through."""
    samples = (await scene.once(_listen_around))["far"]
    if fault := wrong_direction(samples):
        if all(each.heard.number % 2 == 0 for each in samples):
            fault.cause = "a sound that is not exactly in line counts as diagonal"
        raise fault


@SOUND.check(MEETING_ALONE, like="straight", setup=Setup(width=11, height=13, clients=1), units=700)
async def wraps(scene: ServerScene) -> None:
    """A sound takes the shortest way, across the map's edge if need be."""
    listener, speaker = await pair(scene)
    if max(scene.size) > _LONGEST_LAP or min(scene.size) < _SMALLEST_SIDE:
        raise NotApplicable(f"it needs a map from {_SMALLEST_SIDE} to {_LONGEST_LAP} tiles wide")
    for facing in FACINGS[:2]:
        await face(speaker, facing)
        await face(listener, facing)
        notices: list[TimedNotice] = []
        while len(notices) < max(scene.size):
            await speaker.do(Verb.FORWARD)
            notices.append(await hear(speaker, listener))
            if len(notices) in scene.size and speaker.company(await speaker.look()):
                break
        lap = len(notices)
        samples = [
            Hearing(
                f"a speaker {steps} ahead, which is also {lap - steps} behind",
                1 if 2 * steps < lap else 5,
                notice,
            )
            for steps, notice in enumerate(notices[:-1], 1)
            if 2 * steps != lap
        ]
        if fault := wrong_direction(samples):
            # It would then turn from ahead to behind at the edge, not halfway round.
            heard = [each.heard.number for each in samples]
            is_flat = set(heard) <= {1, 5} and heard == sorted(heard)
            fault.cause = "the way across the edge is not considered on this axis" * is_flat
            raise fault
