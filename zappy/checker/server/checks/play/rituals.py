"""The first two rituals. The group `levels` has all seven."""

from typing import NamedTuple

from zappy.checker.catalogue import Group
from zappy.checker.server.checks.play.look import stones_of
from zappy.checker.server.stage import errands
from zappy.checker.server.stage.errands import FETCHING, WALKING, RitualOutcome, ritual_outcome
from zappy.checker.server.stage.meeting import (
    MEETING,
    MEETING_ALONE,
    TWO_PLAYERS,
    approach,
    spoil_first_ritual,
)
from zappy.checker.server.stage.player import AIClient, View, join
from zappy.checker.server.stage.replies import TimedNotice
from zappy.checker.server.stage.scene import STALLED, ServerScene
from zappy.checker.verdicts import Fault, Inconclusive, Line, NotAsked, Starved, quoted
from zappy.game.commands import Verb
from zappy.game.resources import Resource
from zappy.wire.ai_replies import Elevated, RitualStarted
from zappy.wire.dialects import KO, OK

RITUALS = Group("rituals", like="first", staging=f"first {FETCHING}")

_UNITS = 300


async def _rises(player: AIClient, level: int, blame: str = "") -> RitualOutcome:
    expected = quoted(player.scene.dialect.elevated % level)
    outcome = await ritual_outcome(player, expected, blame)
    if not isinstance(outcome.end, TimedNotice) or outcome.end.number != level:
        raise Fault(expected, outcome.line, blame=blame)
    return outcome


async def _is_refused(player: AIClient, why: str) -> None:
    outcome = await ritual_outcome(player, "`ko`")
    if outcome.line.text != KO:
        raise Fault(f"`ko`, since {why}", outcome.line)


class _Solo(NamedTuple):
    player: AIClient
    sent_at: float
    outcome: RitualOutcome
    #: The replies that came after the new level.
    extra: list[Line]
    #: The units by which the checker itself, and the server, may have been held up.
    delay: float
    stall: float
    before: View
    after: View


async def _rise_alone(scene: ServerScene) -> _Solo:
    player = await join(scene)
    before = await errands.go_to_first_ritual(player)
    player.send(Verb.INCANTATION)
    sent_at = scene.now
    outcome = await _rises(player, 2, "rituals.first")
    delay = scene.units(scene.delay_since(sent_at))
    stall = scene.units(scene.stall_since(sent_at))
    extra = await player.catch_up()
    return _Solo(player, sent_at, outcome, extra, delay, stall, before, await player.look())


@RITUALS.check(units=450)
async def first(scene: ServerScene) -> None:
    """A player of level 1 on a tile with a linemate rises to level 2 by Incantation."""
    line = (await scene.once(_rise_alone)).outcome.line
    scene.note_spelling(line, scene.dialect.elevated % 2, "AIs that compare the start of the line")


@RITUALS.check(units=1)
async def answered_once(scene: ServerScene) -> None:
    """The new level is the whole answer to an Incantation that succeeds."""
    if extra := (await scene.once(_rise_alone)).extra:
        raise Fault("no reply after the new level", extra[0])


@RITUALS.check(units=1)
async def announced(scene: ServerScene) -> None:
    """The caller is told `Elevation underway` when the ritual starts."""
    if scene.dialect.ritual_started is None:
        raise NotAsked(f"in the {scene.dialect.name} dialect a ritual starts in silence")
    solo = await scene.once(_rise_alone)
    if (notice := solo.outcome.started) is None or scene.units(
        notice.line.time - solo.sent_at
    ) > _UNITS / 2 + solo.delay:
        scene.note(
            f"It does not say {quoted(scene.dialect.ritual_started)} at the start, "
            "which trips AIs that wait for that line."
        )
    else:
        scene.note_spelling(
            notice.line, scene.dialect.ritual_started, "AIs that compare whole lines"
        )


@RITUALS.check(like="timing.moves timing.frequency", units=1)
async def duration(scene: ServerScene) -> None:
    """A ritual takes 300 units."""
    solo = await scene.once(_rise_alone)
    units = scene.units(solo.outcome.line.time - solo.sent_at)
    if not 0.93 * _UNITS <= units <= 1.2 * _UNITS + solo.delay:
        if 0 < units - 1.1 * _UNITS <= solo.stall:
            raise Inconclusive(STALLED)
        expected = f"the new level after {_UNITS} units"
        raise Fault(expected, f"after {units:.0f}", at=solo.outcome.line)


@RITUALS.check("resources.no-growth", units=1)
async def spends_stones(scene: ServerScene) -> None:
    """A ritual that succeeds uses up its stones."""
    solo = await scene.once(_rise_alone)
    had, has = (view.here.stock[Resource.LINEMATE] for view in (solo.before, solo.after))
    if has >= had:
        raise Fault(f"{had - 1} linemate left on the tile", solo.after.line)


@RITUALS.check("look.size", units=1)
async def wider_view(scene: ServerScene) -> None:
    """At level 2 a player sees 9 tiles."""
    view = (await scene.once(_rise_alone)).after
    if len(view.tiles) != 9:
        raise Fault("9 tiles", f"{len(view.tiles)} in {quoted(view.line.text)}", at=view.line)


@RITUALS.check(f"wider-view {WALKING}", lane="second", units=900)
async def second_row(scene: ServerScene) -> None:
    """Tiles 4 to 8 of a view are the second row, from left to right."""
    player = (await _rise_alone(scene)).player
    for _ in range(8):
        before = await player.look()
        await player.do(Verb.FORWARD)
        after = await player.look()
        if min(len(before.tiles), len(after.tiles)) < 9:
            raise Fault("9 tiles", after.line, blame="rituals.wider-view")
        for far, near in ((5, 1), (6, 2), (7, 3)):
            if not after.tiles[near].has_stones_of(before.tiles[far]):
                raise Fault(
                    f"{stones_of(before.tiles[far])} on tile {near}, which was tile {far} before",
                    after.line,
                )
        await player.do(Verb.LEFT)


@RITUALS.check("resources.no-growth", lane="refused", units=100)
async def needs_stones(player: AIClient) -> None:
    """Without its stones on the tile a ritual gets `ko`, even if the player carries them."""
    await errands.fetch(player, Resource.LINEMATE)
    await errands.find(
        player, lambda tile: not tile.stock[Resource.LINEMATE], "tile without linemate"
    )
    player.send(Verb.INCANTATION)
    await _is_refused(player, "no linemate lies on the tile")


@RITUALS.check("needs-stones", lane="refusal", units=400)
async def refused_once(player: AIClient) -> None:
    """A ritual that cannot start gets one `ko`, and no more."""
    await errands.find(
        player, lambda tile: not tile.stock[Resource.LINEMATE], "tile without linemate"
    )
    player.send(Verb.INCANTATION)
    if (await ritual_outcome(player, "`ko`", "rituals.needs-stones")).line.text != KO:
        raise Inconclusive("a linemate came to the tile just before the ritual")
    if extra := await player.catch_up(_UNITS):
        raise Fault("one `ko`", f"`ko`, and then {quoted(extra[0].text)}", at=extra[0])


@RITUALS.check(lane="surplus", units=450)
async def spare_stones(scene: ServerScene) -> None:
    """A ritual succeeds on a tile that has more stones than it needs."""
    scene.modern_only()
    player = await join(scene)
    spares = (Resource.LINEMATE, Resource.DERAUMERE)
    await errands.fetch(player, *spares)
    await errands.go_to_first_ritual(player)
    for stone in spares:
        await player.do(Verb.SET, stone)
    player.send(Verb.INCANTATION)
    try:
        await _rises(player, 2)
    except Fault as fault:
        fault.cause = "it wants the stones to match exactly" * (fault.reply == KO)
        raise
    await player.catch_up()
    left = (await player.look()).here.stock
    if not all(left[each] for each in spares):
        scene.note("A ritual uses up its spare stones too, which trips AIs that stock a tile.")


@RITUALS.check(staging=MEETING_ALONE, setup=TWO_PLAYERS, units=700)
async def spare_players(scene: ServerScene) -> None:
    """A ritual succeeds on a tile that has more players than it needs, and they all rise."""
    scene.modern_only()
    caller, guest = await join(scene), await join(scene, 1)
    await errands.go_to_first_ritual(caller)
    await approach(caller, guest)
    caller.send(Verb.INCANTATION)
    try:
        await _rises(caller, 2)
    except Fault as fault:
        fault.cause = "it wants the number of players to match exactly" * (fault.reply == KO)
        raise
    if len((await guest.look()).tiles) == 4:
        scene.note(
            "A player beyond those that a ritual needs does not rise, "
            "which trips AIs that take the whole team through every ritual."
        )


@RITUALS.check(like="needs-stones", lane="alone", units=1000)
async def needs_players(scene: ServerScene) -> None:
    """The ritual from level 2 takes two players, so one alone gets `ko`."""
    player = (await _rise_alone(scene)).player
    await errands.fetch(player, *errands.stones_for(2))
    # It must outlive the wait for an answer that never comes.
    await errands.feed(player, 3 * _UNITS)
    await errands.lay_out(player, 2)
    player.send(Verb.INCANTATION)
    await _is_refused(player, "the player is alone")


@RITUALS.check("duration", like="queue.order", lane="second", units=450)
async def freezes(scene: ServerScene, player: AIClient) -> None:
    """A command that is sent during a ritual waits for its end."""
    await errands.go_to_first_ritual(player)
    player.send(Verb.INCANTATION)
    await scene.wait(20)
    player.send(Verb.LEFT)
    outcome = await ritual_outcome(player, "the new level", "rituals.first")
    if outcome.line.text == OK:
        raise Fault("the new level first", outcome.line)
    if not isinstance(outcome.end, TimedNotice):
        raise Fault("the new level", outcome.line)
    if (line := await player.reply(7, "`ok` for the turn")).text != OK:
        raise Fault("`ok` for the turn", line, like="rituals.answered-once")


@RITUALS.check(
    "duration resources.no-growth", staging=MEETING, like="needs-stones", lane="theft", units=700
)
async def checked_at_end(scene: ServerScene) -> None:
    """The stones are checked again at the end, so a ritual fails if they are taken meanwhile."""
    caller, thief = await join(scene), await join(scene, 1)
    if await spoil_first_ritual(caller, thief):
        await _is_refused(caller, "the linemate is gone")
    else:
        scene.note(
            "The stones cannot be taken during a ritual, "
            "which trips AIs that spoil their rivals' rituals."
        )


async def _rise_together(scene: ServerScene) -> list[RitualOutcome | Fault]:
    """Return what the caller and its guest, of another team, are told of the second ritual."""
    players = caller, guest = await join(scene), await join(scene, 1)
    await errands.go_to_first_ritual(caller)
    caller.send(Verb.INCANTATION)
    await errands.go_to_first_ritual(guest)
    guest.send(Verb.INCANTATION)
    for player in players:
        await _rises(player, 2, "rituals.first")
        await player.catch_up()
    await errands.fetch(caller, *errands.stones_for(2))
    for player in players:
        await errands.feed(player, 2 * _UNITS)
    await errands.find(caller, lambda tile: True, "free tile")
    await errands.lay_out(caller, 2)
    await approach(caller, guest)
    if min(player.life_left for player in players) < _UNITS:
        raise Starved("the players got too hungry for a ritual")
    caller.send(Verb.INCANTATION)
    outcomes: list[RitualOutcome | Fault] = [await _rises(caller, 3, "rituals.together")]
    # The guest's line is due at the same moment, so it needs no wait of its own.
    await guest.catch_up()
    notices = {each.kind: each for each in guest.notices}
    if (notice := notices.get(Elevated)) is not None and notice.number == 3:
        return [*outcomes, RitualOutcome(notices.get(RitualStarted), notice)]
    rose = len((await guest.look()).tiles) == 16
    cause = "the guest rises, but only the caller is told" if rose else "only the caller rises"
    fault = Fault(
        f"{quoted(scene.dialect.elevated % 3)} for the guest",
        notice.line if notice else "nothing",
        cause,
        blame="rituals.guest-rises",
    )
    fault.transcript = tuple(scene.transcript.recent)
    return [*outcomes, fault]


async def _guests_outcome(scene: ServerScene) -> RitualOutcome:
    if isinstance(outcome := (await scene.once(_rise_together))[1], Fault):
        raise outcome
    return outcome


@RITUALS.check(staging=MEETING_ALONE, setup=TWO_PLAYERS, lane="pair", units=1500)
async def together(scene: ServerScene) -> None:
    """With a linemate, a deraumere and a sibur, two level 2 players of any teams reach level 3."""
    await scene.once(_rise_together)


@RITUALS.check(staging=f"together {MEETING_ALONE}", setup=TWO_PLAYERS, lane="pair", units=1)
async def guest_rises(scene: ServerScene) -> None:
    """Every participant rises and is told so, though only one of them sent Incantation."""
    await _guests_outcome(scene)


@RITUALS.check(staging=f"together {MEETING_ALONE}", setup=TWO_PLAYERS, lane="pair", units=1)
async def guest_told(scene: ServerScene) -> None:
    """Every participant is told `Elevation underway`."""
    scene.modern_only()
    if (await _guests_outcome(scene)).started is None and scene.dialect.ritual_started:
        scene.note(
            "The guest is not told that a ritual has begun, "
            "so an AI cannot know why its commands wait."
        )
