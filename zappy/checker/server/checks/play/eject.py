"""Pushing other players off a tile."""

from typing import NamedTuple

from zappy.checker.catalogue import Group
from zappy.checker.server.checks.play.sound import Hearing, wrong_direction
from zappy.checker.server.stage.errands import face, find
from zappy.checker.server.stage.meeting import MEETING_ALONE, TWO_PLAYERS, approach, pair
from zappy.checker.server.stage.player import AHEAD, AIClient, View, join
from zappy.checker.server.stage.replies import TimedNotice
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.target import Setup
from zappy.checker.verdicts import Fault, Inconclusive, Line, quoted
from zappy.game.commands import Verb
from zappy.game.rules.geometry import EAST, NORTH, SOUTH, STEP, WEST
from zappy.wire.ai_replies import Ejected
from zappy.wire.dialects import KO, OK

EJECT = Group("eject", TWO_PLAYERS, staging=f"reply {MEETING_ALONE}")

#: The pusher's facing and the victim's: every way of pushing, and every side to be pushed from.
_FACINGS = [(own, victims) for victims in (SOUTH, WEST) for own in (NORTH, EAST, SOUTH, WEST)]
_SIDES = {1: "ahead", 3: "the left", 5: "behind", 7: "the right"}


class _Push(NamedTuple):
    sample: Hearing | Fault
    before: View
    after: View


async def _push_every_way(scene: ServerScene) -> list[_Push]:
    pusher, victim = await pair(scene)
    pushes: list[_Push] = []
    for facing, victims_facing in _FACINGS:
        await face(pusher, facing)
        await face(victim, victims_facing)
        before = await pusher.look()
        await pusher.ask(Verb.EJECT)
        due = scene.rules.push_side(STEP[facing], scene.size, victims_facing)
        side = _SIDES[scene.rules.hearing(-STEP[facing][0], -STEP[facing][1], victims_facing)]
        sample: Hearing | Fault
        if pushes and isinstance(pushes[-1].sample, Fault):
            sample = pushes[-1].sample
            await victim.catch_up()
        else:
            sample = _told(
                scene, await victim.next_line(scene.deadline()), due, side
            ) or victim.connection.silence(
                quoted(scene.dialect.pushed % due) + " for the victim",
                pusher.connection.sent_at,
                blame="eject.told",
            )
        pushes.append(_Push(sample, before, after := await pusher.look()))
        if after.tiles[AHEAD].players != before.tiles[AHEAD].players + 1:
            break
        await pusher.do(Verb.FORWARD)
    return pushes


def _told(
    scene: ServerScene, line: Line | TimedNotice | None, due: int, side: str
) -> Hearing | Fault | None:
    if isinstance(line, TimedNotice) and line.kind is Ejected:
        return Hearing(f"a push from {side}", due, line)
    if isinstance(line, TimedNotice | Line):
        got = line.line if isinstance(line, TimedNotice) else line
        return Fault(quoted(scene.dialect.pushed % due), got, blame="eject.told")
    return None


async def _samples(scene: ServerScene) -> list[Hearing]:
    samples = []
    for push in await scene.once(_push_every_way):
        if isinstance(push.sample, Fault):
            raise push.sample
        samples.append(push.sample)
    return samples


@EJECT.check(lane="reply", units=250)
async def reply(scene: ServerScene, pusher: AIClient) -> None:
    """An Eject that pushes somebody is answered with `ok`."""
    await approach(pusher, await join(scene, 1))
    await pusher.do(Verb.EJECT)


@EJECT.check(lane="reply", units=60)
async def alone(player: AIClient) -> None:
    """An Eject with nobody to push is answered with `ok` or `ko`, and moves nothing."""
    before = await find(player, lambda tile: any(tile.stock[1:]), "stone")
    if (line := await player.ask(Verb.EJECT)).text not in (OK, KO):
        raise Fault("`ok` or `ko`", line)
    after = await player.look()
    if pushed := [each for each in player.notices if each.kind is Ejected]:
        raise Fault("no push", pushed[0].line)
    if not after.here.has_stones_of(before.here):
        raise Fault("the same stones on the first tile", after.line, blame="resources.stay-put")


@EJECT.check("alone look.ahead", units=600)
async def moves_victim(scene: ServerScene) -> None:
    """The victim is moved one tile, the way that the pusher faces."""
    for _, before, after in await scene.once(_push_every_way):
        if after.tiles[AHEAD].players != before.tiles[AHEAD].players + 1:
            stays = after.here.players == before.here.players
            cause = "the victim is not moved" * stays
            raise Fault("the victim on tile 2 of the pusher's view", after.line, cause)


@EJECT.check(units=1)
async def told(scene: ServerScene) -> None:
    """The victim is told, with `eject: K`."""
    notice = (await _samples(scene))[0].heard
    scene.note_spelling(
        notice.line, scene.dialect.pushed % notice.number, "AIs that look for just these letters"
    )


@EJECT.check(f"told {MEETING_ALONE}", units=1)
async def direction(scene: ServerScene) -> None:
    """K is the side that the victim was pushed from: 1 ahead, 3 left, 5 behind, 7 right."""
    if fault := wrong_direction(await _samples(scene), "push"):
        raise fault


@EJECT.check(like="moves-victim", setup=Setup(clients=2), units=700)
async def everybody(scene: ServerScene, pusher: AIClient) -> None:
    """Every other player on the tile is pushed, teammates too."""
    # These use up all the eggs, so that none can be mistaken for a player.
    for team in (0, 1, 1):
        await approach(pusher, await join(scene, team))
    if pusher.company(await pusher.look()) < 3:
        raise Inconclusive("four players could not be brought together")
    await pusher.ask(Verb.EJECT)
    if pusher.company(view := await pusher.look()):
        raise Fault("nobody else on the first tile", view.line)
