"""Slots: how Fork adds them, and what becomes of them."""

from typing import NamedTuple

from zappy.checker.catalogue import Group
from zappy.checker.server.stage.meeting import MEETING, approach
from zappy.checker.server.stage.player import AIClient, Holdings, View, join, knock
from zappy.checker.server.stage.scene import ServerScene
from zappy.checker.server.target import Setup
from zappy.checker.verdicts import Fault, Line, NotApplicable
from zappy.game.commands import Verb
from zappy.game.resources import Resource

EGGS = Group("eggs", needs="commands.connect-nbr", needs_start=True)

_ONE_SLOT = Setup(clients=1)
#: The classic game's, which Epitech's subject kept for some years.
_INCUBATION_UNITS = 600
_TURNS_BETWEEN_ASKING = 4


@EGGS.check(setup=Setup(clients=4), units=10)
async def free_slots(scene: ServerScene, player: AIClient) -> None:
    """Connect_nbr gives the number of clients that can still join the player's team."""
    clients = scene.setup.clients
    for team, due in ((1, clients - 1), (0, clients - 2)):
        await join(scene, team)
        count, line = await player.slots()
        if count != due:
            expected = f"{due}, with {clients - due} of the team's {clients} slots taken"
            raise Fault(expected, line)


class _Birth(NamedTuple):
    #: The free slots before the Fork, and the last reply to Connect_nbr after it.
    before: int
    after: int
    line: Line
    units_waited: float
    #: The child's refusal, or what the parent then sees and what the child carries.
    child: Fault | tuple[int, View, Holdings]


async def _await_slot(parent: AIClient, before: int, laid_at: float) -> tuple[int, Line]:
    """Ask for the slots until they change, or until the server has surely had the time.

    A server that lacks a core may lose time from its clock. The parent's turns take their time by
    that same clock, so they count however busy the computer is.
    """
    scene, turned = parent.scene, 0.0
    turn_units = scene.rules.durations[Verb.LEFT]
    while True:
        after, line = await parent.slots()
        lost = scene.delay_since(laid_at) + scene.stall_since(laid_at)
        passed = max(turned, scene.units(scene.now - laid_at - lost))
        if after != before or passed >= 1.2 * _INCUBATION_UNITS:
            return after, line
        for _ in range(_TURNS_BETWEEN_ASKING):
            took = scene.units((await parent.do(Verb.LEFT)).time - parent.connection.sent_at)
            turned += min(took, turn_units)
            await scene.wait(max(0, turn_units - took))


async def _breed(scene: ServerScene) -> _Birth:
    parent = await join(scene)
    # Away from the tile of the starting egg, which a wrong server might use again.
    await parent.do(Verb.FORWARD)
    company = parent.company(await parent.look())
    before, _ = await parent.slots()
    laid_at = (await parent.do(Verb.FORK)).time
    after, line = await _await_slot(parent, before, laid_at)
    birth = (before, after, line, scene.units(line.time - laid_at))
    child = await knock(scene, parent.team)
    if not await child.read_welcome():
        return _Birth(
            *birth,
            Fault("a welcome, since the team has an egg", child.refusal, blame="eggs.joinable"),
        )
    view = await parent.look()
    return _Birth(*birth, (parent.company(view) - company, view, await child.inventory()))


async def _child(scene: ServerScene) -> tuple[int, View, Holdings]:
    if isinstance(child := (await scene.once(_breed)).child, Fault):
        raise child
    return child


@EGGS.check("commands.fork", like="free-slots", setup=_ONE_SLOT, units=700)
async def fork_adds_slot(scene: ServerScene) -> None:
    """A Fork gives the team one more slot: at once, or after 600 units under the classic rules."""
    birth, due = await scene.once(_breed), scene.rules.incubation or 0
    if birth.after != birth.before + 1:
        raise Fault(f"{birth.before + 1}, one more than before the Fork", birth.line)
    if birth.units_waited < 0.9 * due:
        got = f"after {birth.units_waited:.0f}"
        cause = "the egg is counted before it hatches"
        raise Fault(f"the slot after {due} units", got, cause, at=birth.line)
    if not due and birth.units_waited > _INCUBATION_UNITS / 2:
        scene.note(
            f"The slot came after {birth.units_waited:.0f} units, as in older subjects, "
            "which trips AIs that connect right after a Fork."
        )


@EGGS.check(like="fork-adds-slot", setup=_ONE_SLOT, units=1)
async def joinable(scene: ServerScene) -> None:
    """A client can join a full team once one of its players has laid an egg."""
    await _child(scene)


@EGGS.check("look.nobody-else", staging="look.others", setup=_ONE_SLOT, units=1)
async def birthplace(scene: ServerScene) -> None:
    """The new player appears on the tile where its egg was laid."""
    newcomers, view, _ = await _child(scene)
    if newcomers != 1:
        expected = "one more player on the parent's tile"
        raise Fault(expected, view.line)


@EGGS.check(like="commands.starting-inventory", setup=_ONE_SLOT, units=1)
async def newborn(scene: ServerScene) -> None:
    """A player from an egg starts like any other, with 10 food and no stones."""
    stock, line = (await _child(scene))[2]
    if any(stock[1:]) or not 8 <= stock[Resource.FOOD] <= 10:
        raise Fault("10 food and no stones", line)


@EGGS.check("commands.fork", like="free-slots", units=60)
async def own_team(scene: ServerScene) -> None:
    """An egg is a slot for its parent's team alone."""
    parent, rival = await join(scene, 1), await join(scene)
    before, _ = await rival.slots()
    await parent.do(Verb.FORK)
    if (after := await rival.slots())[0] != before:
        raise Fault(f"{before}, as before the other team's Fork", after[1])


async def _is_let_in(client: AIClient) -> bool:
    """Return whether it gets a welcome. How it is refused is for the handshake's checks."""
    try:
        return await client.read_welcome()
    except Fault:
        return False


async def _leave(player: AIClient) -> None:
    player.connection.close()
    await player.scene.pause(0.2 * player.scene.attempt + player.scene.delay_since(player.born_at))


@EGGS.check("robustness.disconnect handshake.full-team", setup=_ONE_SLOT, lane="leaving", units=30)
async def slot_after_leaving(scene: ServerScene, player: AIClient) -> None:
    """A client that leaves gives no slot back. Under the classic rules, it does."""
    await _leave(player)
    heir = await knock(scene, scene.setup.teams[0])
    is_welcome = await _is_let_in(heir)
    if is_welcome and not scene.is_classic:
        expected = "`ko`, since the team's one egg is used"
        cause = "the slot is given back, so a team can have new players without Fork"
        raise Fault(expected, "a welcome", cause, at=heir.welcome[1])
    if scene.is_classic and not is_welcome:
        scene.note(
            "The slot of a client that left stays taken, so an AI that crashed cannot come back."
        )


@EGGS.check("robustness.disconnect look.nobody-else", staging=MEETING, lane="gone", units=250)
async def player_after_leaving(scene: ServerScene) -> None:
    """A player whose client has left is gone from the map."""
    scene.modern_only()
    host, guest = await join(scene), await join(scene, 1)
    await approach(host, guest)
    before = await host.look()
    await _leave(guest)
    if (after := await host.look()).here.players >= before.here.players:
        raise Fault("one player fewer on the first tile", after.line)


@EGGS.check(
    "fork-adds-slot eject.alone",
    like="joinable free-slots handshake.full-team",
    setup=_ONE_SLOT,
    lane="broken",
    units=60,
)
async def broken_egg(scene: ServerScene) -> None:
    """If Eject breaks an egg, its slot goes with it: Connect_nbr and the next client agree."""
    scene.modern_only()
    player = await join(scene)
    before, _ = await player.slots()
    await player.do(Verb.FORK)
    if (await player.slots())[0] == before:
        raise NotApplicable("its eggs give no slot at once")
    await player.ask(Verb.EJECT)
    after, _ = await player.slots()
    is_welcome = await _is_let_in(await knock(scene, player.team))
    if is_welcome != (after > before):
        got = "a client is let in" if is_welcome else "a client is refused"
        raise Fault(
            f"a client to be {'refused' if is_welcome else 'let in'}, "
            f"since Connect_nbr says {after}",
            got,
        )
