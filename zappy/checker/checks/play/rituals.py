"""The first two rituals. `--deep` has the other five."""

from typing import NamedTuple

from zappy.checker.catalogue import Group
from zappy.checker.checks.play.look import stones_of
from zappy.checker.stage import errands
from zappy.checker.stage.errands import FETCHING, MEETING, MEETING_ALONE, TWO_PLAYERS
from zappy.checker.stage.player import AIClient, View, join
from zappy.checker.stage.replies import TimedNotice
from zappy.checker.stage.scene import STALLED, CheckScene
from zappy.checker.verdicts import Fault, Inconclusive, Line, NotApplicable, on_fault, quoted
from zappy.game.commands import Verb
from zappy.game.resources import Resource
from zappy.wire.ai_replies import Elevated, RitualStarted
from zappy.wire.dialects import KO, OK

RITUALS = Group("rituals", needs=f"first {FETCHING}")

_UNITS = 300


class RitualOutcome(NamedTuple):
    """What one player was told about a ritual."""

    started: TimedNotice | None
    #: The new level, or any other line.
    end: TimedNotice | Line

    @property
    def line(self) -> Line:
        return self.end.line if isinstance(self.end, TimedNotice) else self.end


async def _outcome(player: AIClient, expected: str, blame: str = "") -> RitualOutcome:
    scene, started = player.scene, None
    since, deadline = scene.now, scene.deadline(_UNITS)
    earlier = list(player.notices)
    player.notices.clear()
    while line := (earlier.pop(0) if earlier else await player.next_line(deadline)):
        if isinstance(line, Line) or line.kind is Elevated:
            return RitualOutcome(started, line)
        if line.kind is RitualStarted:
            started = started or line
    raise player.connection.silence(f"{expected} for {player.connection.name}", since, blame=blame)


async def _rises(player: AIClient, level: int, blame: str = "") -> RitualOutcome:
    expected = quoted(player.scene.dialect.elevated % level)
    outcome = await _outcome(player, expected, blame)
    if not isinstance(outcome.end, TimedNotice) or outcome.end.number != level:
        raise Fault(expected, outcome.line, blame=blame)
    return outcome


async def _is_refused(player: AIClient, why: str, cause: str) -> None:
    outcome = await _outcome(player, "`ko`")
    if outcome.line.text != KO:
        cause = cause if isinstance(outcome.end, TimedNotice) else ""
        raise Fault(f"`ko`, since {why}", outcome.line, cause)


class _Solo(NamedTuple):
    player: AIClient
    sent_at: float
    outcome: RitualOutcome
    #: The units by which the checker itself, and the server, may have been held up.
    delay: float
    stall: float
    before: View
    after: View


async def _rise_alone(scene: CheckScene) -> _Solo:
    player = await join(scene)
    before = await errands.go_to_first_ritual(player)
    player.send(Verb.INCANTATION)
    sent_at = scene.now
    outcome = await _rises(player, 2, "rituals.first")
    delay = scene.units(scene.delay_since(sent_at))
    stall = scene.units(scene.stall_since(sent_at))
    if extra := await player.catch_up():
        raise Fault("no reply after the new level", extra[0], blame="rituals.first")
    return _Solo(player, sent_at, outcome, delay, stall, before, await player.look())


@RITUALS.check(units=450)
async def first(scene: CheckScene) -> None:
    """A player of level 1 on a tile with a linemate rises to level 2 by Incantation."""
    line = (await scene.once(_rise_alone)).outcome.line
    scene.note_spelling(line, scene.dialect.elevated % 2, "AIs that compare the start of the line")


@RITUALS.check(units=1)
async def announced(scene: CheckScene) -> None:
    """The caller is told `Elevation underway` when the ritual starts."""
    if scene.dialect.ritual_started is None:
        raise NotApplicable(f"in the {scene.dialect.name} dialect a ritual starts in silence")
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


@RITUALS.check("timing.moves timing.frequency", units=1)
async def duration(scene: CheckScene) -> None:
    """A ritual takes 300 units."""
    solo = await scene.once(_rise_alone)
    units = scene.units(solo.outcome.line.time - solo.sent_at)
    if not 0.93 * _UNITS <= units <= 1.2 * _UNITS + solo.delay:
        if 0 < units - 1.1 * _UNITS <= solo.stall:
            raise Inconclusive(STALLED)
        expected = f"the new level after {_UNITS} units"
        raise Fault(expected, f"after {units:.0f}", at=solo.outcome.line)


@RITUALS.check("resources.no-growth", units=1)
async def spends_stones(scene: CheckScene) -> None:
    """A ritual that succeeds uses up its stones."""
    solo = await scene.once(_rise_alone)
    had, has = (view.here.stock[Resource.LINEMATE] for view in (solo.before, solo.after))
    if has >= had:
        raise Fault(f"{had - 1} linemate left on the tile", solo.after.line)


@RITUALS.check("look.size", units=1)
async def wider_view(scene: CheckScene) -> None:
    """At level 2 a player sees 9 tiles."""
    view = (await scene.once(_rise_alone)).after
    if len(view.tiles) != 9:
        raise Fault("9 tiles", f"{len(view.tiles)} in {quoted(view.line.text)}", at=view.line)


@RITUALS.check("wider-view", lane="second", units=900)
async def second_row(scene: CheckScene) -> None:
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
    await _is_refused(
        player, "no linemate lies on the tile", "the tile is not checked, or the inventory counts"
    )


@RITUALS.check("needs-stones", lane="refusal", units=400)
async def refused_once(player: AIClient) -> None:
    """A ritual that cannot start gets one `ko`, and no more."""
    await errands.find(
        player, lambda tile: not tile.stock[Resource.LINEMATE], "tile without linemate"
    )
    player.send(Verb.INCANTATION)
    if (await _outcome(player, "`ko`", "rituals.needs-stones")).line.text != KO:
        raise Inconclusive("a linemate came to the tile just before the ritual")
    if extra := await player.catch_up(_UNITS):
        cause = "the refusal is sent from two places, such as the ritual's start and its end"
        raise Fault("one `ko`", f"{quoted(extra[0].text)} after it", cause, at=extra[0])


@RITUALS.check(lane="surplus", units=450)
async def spare_stones(scene: CheckScene) -> None:
    """A ritual succeeds on a tile that has more stones than it needs."""
    scene.modern_only()
    player = await join(scene)
    await errands.find(
        player, lambda tile: 0 < tile.stock[Resource.LINEMATE] < sum(tile.stock[1:]), "pile"
    )
    player.send(Verb.INCANTATION)
    with on_fault(cause="the stones are compared with == in place of >="):
        await _rises(player, 2)


@RITUALS.check(MEETING_ALONE, setup=TWO_PLAYERS, units=700)
async def spare_players(scene: CheckScene) -> None:
    """A ritual succeeds on a tile that has more players than it needs, and they all rise."""
    scene.modern_only()
    caller, guest = await join(scene), await join(scene, 1)
    await errands.go_to_first_ritual(caller)
    await errands.approach(caller, guest)
    caller.send(Verb.INCANTATION)
    try:
        await _rises(caller, 2)
    except Fault as fault:
        fault.cause = "the players are compared with == in place of >=" * (fault.reply == KO)
        raise
    if len((await guest.look()).tiles) == 4:
        scene.note(
            "A player beyond those that a ritual needs does not rise, "
            "which trips AIs that take the whole team through every ritual."
        )


@RITUALS.check("needs-stones", lane="refused", units=800)
async def needs_players(scene: CheckScene) -> None:
    """The ritual from level 2 takes two players, so one alone gets `ko`."""
    player = (await _rise_alone(scene)).player
    await errands.fetch(player, *errands.stones_for(2))
    await errands.lay_out(player, 2)
    player.send(Verb.INCANTATION)
    await _is_refused(player, "the player is alone", "the players on the tile are not counted")


@RITUALS.check("queue.order duration", lane="second", units=450)
async def freezes(scene: CheckScene, player: AIClient) -> None:
    """A command that is sent during a ritual waits for its end."""
    await errands.go_to_first_ritual(player)
    player.send(Verb.INCANTATION)
    await scene.wait(20)
    player.send(Verb.LEFT)
    outcome = await _outcome(player, "the new level", "rituals.first")
    if outcome.line.text == OK:
        raise Fault("the new level first", outcome.line, "the player is not frozen")
    if not isinstance(outcome.end, TimedNotice):
        cause = "the command is refused, or it spoils the ritual"
        raise Fault("the new level", outcome.line, cause)
    if (line := await player.reply(7, "`ok` for the turn")).text != OK:
        raise Fault("`ok` for the turn", line)


@RITUALS.check(f"needs-stones duration resources.no-growth {MEETING}", lane="theft", units=700)
async def checked_at_end(scene: CheckScene) -> None:
    """The stones are checked again at the end, so a ritual fails if they are taken meanwhile."""
    caller, thief = await join(scene), await join(scene, 1)
    await errands.go_to_first_ritual(caller)
    await errands.approach(caller, thief)
    await thief.walk(Verb.FORWARD, Verb.LEFT, Verb.LEFT)
    caller.send(Verb.INCANTATION)
    began = scene.now
    await scene.wait(5)
    await thief.do(Verb.FORWARD)
    stones = (await thief.look()).here.stock[Resource.LINEMATE]
    taken = [(await thief.ask(Verb.TAKE, Resource.LINEMATE)).text for _ in range(min(stones, 10))]
    await thief.do(Verb.FORWARD)
    if not stones or set(taken) != {OK}:
        scene.note(
            "The stones cannot be taken during a ritual, "
            "which trips AIs that spoil their rivals' rituals."
        )
    elif scene.units(scene.now - began) > 0.8 * _UNITS:
        raise Inconclusive("the thief came too late")
    else:
        await _is_refused(caller, "the linemate is gone", "the tile is checked only at the start")


async def _rise_together(scene: CheckScene) -> list[RitualOutcome | Fault]:
    """Return what the caller and its guest, of another team, are told of the second ritual."""
    players = caller, guest = await join(scene), await join(scene, 1)
    await errands.go_to_first_ritual(caller)
    caller.send(Verb.INCANTATION)
    await errands.go_to_first_ritual(guest)
    guest.send(Verb.INCANTATION)
    for player in players:
        await _rises(player, 2, "rituals.first")
    await errands.fetch(caller, *errands.stones_for(2))
    for player in players:
        await errands.feed(player, 2 * _UNITS)
    await errands.find(caller, lambda tile: True, "free tile")
    await errands.lay_out(caller, 2)
    await errands.approach(caller, guest)
    if min(player.life_left for player in players) < _UNITS:
        raise Inconclusive("the players got too hungry for a ritual")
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


async def _guests_outcome(scene: CheckScene) -> RitualOutcome:
    if isinstance(outcome := (await scene.once(_rise_together))[1], Fault):
        raise outcome
    return outcome


@RITUALS.check(MEETING, lane="pair", units=1500)
async def together(scene: CheckScene) -> None:
    """With a linemate, a deraumere and a sibur, two level 2 players of any teams reach level 3."""
    await scene.once(_rise_together)


@RITUALS.check(f"together {MEETING}", lane="pair", units=1)
async def guest_rises(scene: CheckScene) -> None:
    """Every participant rises and is told so, though only one of them sent Incantation."""
    await _guests_outcome(scene)


@RITUALS.check(f"together {MEETING}", lane="pair", units=1)
async def guest_told(scene: CheckScene) -> None:
    """Every participant is told `Elevation underway`."""
    scene.modern_only()
    if (await _guests_outcome(scene)).started is None and scene.dialect.ritual_started:
        scene.note(
            "The guest is not told that a ritual has begun, "
            "so an AI cannot know why its commands wait."
        )
