"""Episodes of random play in which something happens in the middle of a ritual.

The subjects leave much of that open. So a ritual must succeed only if nothing has touched it, and
must fail only if no reading would let it succeed. In any case its caller gets an answer, its
players can act again, and the GUI is told its end.
"""

from collections.abc import Awaitable, Callable
from math import isqrt
from random import Random

from zappy.checker.checks.random_play import episodes
from zappy.checker.checks.random_play.table import Table
from zappy.checker.stage import errands
from zappy.checker.stage.errands import ritual_outcome
from zappy.checker.stage.player import AIClient, at_once
from zappy.checker.stage.replies import TimedNotice
from zappy.checker.verdicts import Fault, quoted
from zappy.game.commands import Verb
from zappy.game.resources import NOTHING, Resource
from zappy.game.rules.elevation import REQUIREMENTS
from zappy.wire.ai_replies import Elevated, RitualStarted
from zappy.wire.dialects import KO

_UNITS, _FOOD = 300, 9
_TOGETHER = "rituals.together rituals.guest-rises"
_RECHECKED = "rituals.checked-at-end"

#: Does something to a group's ritual. Returns whether that must succeed, or None if that is open.
Mishap = Callable[[Table, Random, list[AIClient], AIClient], Awaitable[bool | None]]


async def _gossip(table: Table, dice: Random, group: list[AIClient], other: AIClient) -> bool:
    await episodes.talk(table, dice, [other])
    return True


async def _visit(table: Table, dice: Random, group: list[AIClient], other: AIClient) -> bool | None:
    await errands.go_to(other, group[0].x, group[0].y)
    is_harmless = not table.scene.is_classic and table.trusts("rituals.spare-players", True)
    return is_harmless or None


async def _theft(table: Table, dice: Random, group: list[AIClient], other: AIClient) -> bool | None:
    await errands.go_to(other, group[0].x, group[0].y)
    while await table.party.take(other, Resource.LINEMATE):
        table.gui_is_owed(other, "pgt", table.numbers[other], Resource.LINEMATE)
        # The next refill may put one back just here.
        await table.scene.wait(20)
        if not (await other.look()).here.stock[Resource.LINEMATE]:
            return False if table.trusts(_RECHECKED, strictly=True) else None
    return None


async def _push(table: Table, dice: Random, group: list[AIClient], other: AIClient) -> bool | None:
    if not table.trusts(episodes.PUSHING):
        return True
    await errands.go_to(other, group[0].x, group[0].y)
    await episodes.push(table, other, may_stay=True)
    return None


async def _leave(table: Table, dice: Random, group: list[AIClient], other: AIClient) -> bool | None:
    leaver, is_abrupt = dice.choice(group), dice.random() < 0.5
    checks = f"{episodes.LEAVING} robustness.disconnect-in-ritual gui.ritual-abandoned"
    if table.scene.is_classic or not table.trusts(checks) or not table.has_free_slot:
        return True
    await table.scene.wait(dice.randint(10, 100))
    await table.dismiss(leaver, is_abrupt)
    return False if table.trusts(_RECHECKED, strictly=True) else None


MISHAPS: list[Mishap] = [_push, _leave, _theft, _gossip, _visit]


async def troubled_ritual(table: Table, dice: Random, mishap: Mishap) -> None:
    """Hold a ritual to which something happens, and maybe another elsewhere that is left alone."""
    scene, party = table.scene, table.party
    groups, level = _cast(table, dice)
    if not groups:
        return
    others = [each for each in table.players if not any(each in group for group in groups)]
    await party.set_stages(groups, level, _FOOD)
    await table.start_afresh()
    by_caller = {group[0]: group for group in groups}
    sites = {caller: party.spot(caller) for caller in by_caller}
    views = await at_once(by_caller, AIClient.look)
    if any(view.here.stock[1:] != REQUIREMENTS[level].stones[1:] for view in views):
        return
    began = scene.now
    for caller in by_caller:
        caller.send(Verb.INCANTATION)
        table.gui_is_owed(caller, "pic", *table.tile(sites[caller]), level)
    # Whoever came to the tile before the start would be drawn in.
    await at_once(by_caller, lambda caller: caller.notice(RitualStarted, seconds=0.3))
    must_rise = await mishap(table, dice, groups[0], dice.choice(others))
    if scene.units(scene.now - began) > 0.8 * _UNITS and must_rise is False:
        must_rise = None

    async def see_out(caller: AIClient) -> None:
        is_due = must_rise if caller is groups[0][0] else True
        await _see_out(table, by_caller[caller], level, is_due, began)
        result = None if is_due is None else int(is_due)
        # The classic reference server names the tile to which the caller has been pushed.
        x, y = (None, None) if scene.is_classic else table.tile(sites[caller])
        table.gui_is_owed(caller, "pie", x, y, result)
        party.stones[sites[caller]] = party.stones[party.spot(caller)] = NOTHING

    await at_once(by_caller, see_out)
    await at_once(table.players, lambda player: _learn_level(table, player))


def _cast(table: Table, dice: Random) -> tuple[list[list[AIClient]], int]:
    """Return one or two groups that can hold a ritual, and their level."""
    party, players = table.party, dice.sample(table.players, len(table.players))
    for level in dice.sample((1, 2, 3), 3):
        size = REQUIREMENTS[level].players
        peers = [each for each in players if party.levels[each] == level][: len(players) - 1]
        if len(peers) >= size and (level == 1 or table.trusts(_TOGETHER)):
            # Under the classic rules, the stones of one ritual may come to lie on the other's tile.
            count = 1 if table.scene.is_classic else min(2, len(peers) // size)
            return [peers[size * index : size * (index + 1)] for index in range(count)], level
    return [], 0


async def _see_out(
    table: Table, group: list[AIClient], level: int, must_rise: bool | None, began: float
) -> None:
    scene, caller = table.scene, group[0]
    risen = quoted(scene.dialect.elevated % (level + 1))
    expected = {True: risen, False: "`ko`", None: f"{risen} or `ko`"}[must_rise]
    if caller not in table.players:
        await scene.pause(max(0, began + scene.seconds(1.2 * _UNITS) - scene.now))
    else:
        with table.judging(*group):
            end = (await ritual_outcome(caller, expected)).end
            line = end.line if isinstance(end, TimedNotice) else end
            has_risen = isinstance(end, TimedNotice) and end.number == level + 1
            if not (has_risen or line.text == KO) or must_rise not in (None, has_risen):
                raise Fault(expected, line)
            if isinstance(end, TimedNotice):
                caller.notices.append(end)
    for player in group:
        if player in table.players:
            with table.judging(*group):
                # Each is free again, and may have been told of a failure.
                await player.catch_up(_UNITS)
                has_risen = any(each.kind is Elevated for each in player.notices)
                if must_rise not in (None, has_risen):
                    told = "that it has risen" if has_risen else "nothing of a new level"
                    raise Fault(f"{expected} for {player.connection.name}", f"it is told {told}")


async def _learn_level(table: Table, player: AIClient) -> None:
    """Go by what a player is told, since a latecomer may rise too. Its view has to agree."""
    await player.catch_up()
    for notice in [each for each in player.notices if each.kind in (Elevated, RitualStarted)]:
        player.notices.remove(notice)
        if notice.kind is Elevated:
            table.party.levels[player] = notice.number
            table.gui_is_owed(player, "plv", table.numbers[player], notice.number)
    if not table.trusts(_TOGETHER):
        table.party.levels[player] = isqrt(len((await player.look()).tiles)) - 1
