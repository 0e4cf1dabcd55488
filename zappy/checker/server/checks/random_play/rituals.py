"""Episodes of random play in which something happens in the middle of a ritual.

The subjects leave much of that open. So a ritual must succeed only if nothing has touched it, and
must fail only if no reading would let it succeed. In any case its caller gets an answer, its
players can act again, and the GUI is told its end.
"""

from collections.abc import Awaitable, Callable
from math import isqrt
from random import Random

from zappy.checker.server.checks.random_play import episodes
from zappy.checker.server.checks.random_play.game import RandomGame
from zappy.checker.server.stage import errands
from zappy.checker.server.stage.errands import ritual_outcome
from zappy.checker.server.stage.player import AIClient, at_once
from zappy.checker.server.stage.replies import TimedNotice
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
Mishap = Callable[[RandomGame, Random, list[AIClient], AIClient], Awaitable[bool | None]]


async def _gossip(game: RandomGame, dice: Random, group: list[AIClient], other: AIClient) -> bool:
    await episodes.talk(game, dice, [other])
    return True


async def _visit(
    game: RandomGame, dice: Random, group: list[AIClient], other: AIClient
) -> bool | None:
    await errands.go_to(other, group[0].x, group[0].y)
    is_harmless = not game.scene.is_classic and game.trusts("rituals.spare-players", True)
    return is_harmless or None


async def _theft(
    game: RandomGame, dice: Random, group: list[AIClient], other: AIClient
) -> bool | None:
    await errands.go_to(other, group[0].x, group[0].y)
    while await game.party.take(other, Resource.LINEMATE):
        game.gui_is_owed(other, "pgt", game.numbers[other], Resource.LINEMATE)
        # The next refill may put one back just here.
        await game.scene.wait(20)
        if not (await other.look()).here.stock[Resource.LINEMATE]:
            return False if game.trusts(_RECHECKED, strictly=True) else None
    return None


async def _push(
    game: RandomGame, dice: Random, group: list[AIClient], other: AIClient
) -> bool | None:
    if not game.trusts(episodes.PUSHING):
        return True
    await errands.go_to(other, group[0].x, group[0].y)
    await episodes.push(game, other, may_stay=True)
    return None


async def _leave(
    game: RandomGame, dice: Random, group: list[AIClient], other: AIClient
) -> bool | None:
    leaver, is_abrupt = dice.choice(group), dice.random() < 0.5
    checks = f"{episodes.LEAVING} robustness.disconnect-in-ritual gui.ritual-abandoned"
    if game.scene.is_classic or not game.trusts(checks) or not game.has_free_slot:
        return True
    await game.scene.wait(dice.randint(10, 100))
    await game.dismiss(leaver, is_abrupt)
    # A server may not read from a frozen player's client, and then learns of it only afterwards.
    return None


MISHAPS: list[Mishap] = [_push, _leave, _theft, _gossip, _visit]


async def troubled_ritual(game: RandomGame, dice: Random, mishap: Mishap) -> None:
    """Hold a ritual to which something happens, and maybe another elsewhere that is left alone."""
    scene, party = game.scene, game.party
    groups, level = _cast(game, dice)
    if not groups:
        return
    others = [each for each in game.players if not any(each in group for group in groups)]
    await party.set_stages(groups, level, _FOOD)
    await game.start_afresh()
    by_caller = {group[0]: group for group in groups}
    sites = {caller: party.spot(caller) for caller in by_caller}
    views = await at_once(by_caller, AIClient.look)
    if any(view.here.stock[1:] != REQUIREMENTS[level].stones[1:] for view in views):
        return
    began = scene.now
    for caller in by_caller:
        caller.send(Verb.INCANTATION)
        game.gui_is_owed(caller, "pic", *game.tile(sites[caller]), level)
    # Whoever came to the tile before the start would be drawn in.
    await at_once(by_caller, lambda caller: caller.notice(RitualStarted, seconds=0.3))
    must_rise = await mishap(game, dice, groups[0], dice.choice(others))
    if scene.units(scene.now - began) > 0.8 * _UNITS and must_rise is False:
        must_rise = None

    async def see_out(caller: AIClient) -> None:
        is_due = must_rise if caller is groups[0][0] else True
        await _see_out(game, by_caller[caller], level, is_due, began)
        result = None if is_due is None else int(is_due)
        # The classic reference server names the tile to which the caller has been pushed.
        x, y = (None, None) if scene.is_classic else game.tile(sites[caller])
        game.gui_is_owed(caller, "pie", x, y, result)
        party.stones[sites[caller]] = party.stones[party.spot(caller)] = NOTHING

    await at_once(by_caller, see_out)
    await at_once(game.players, lambda player: _learn_level(game, player))


def _cast(game: RandomGame, dice: Random) -> tuple[list[list[AIClient]], int]:
    """Return one or two groups that can hold a ritual, and their level."""
    party, players = game.party, dice.sample(game.players, len(game.players))
    for level in dice.sample((1, 2, 3), 3):
        size = REQUIREMENTS[level].players
        peers = [each for each in players if party.levels[each] == level][: len(players) - 1]
        if len(peers) >= size and (level == 1 or game.trusts(_TOGETHER)):
            # Under the classic rules, the stones of one ritual may come to lie on the other's tile.
            count = 1 if game.scene.is_classic else min(2, len(peers) // size)
            return [peers[size * index : size * (index + 1)] for index in range(count)], level
    return [], 0


async def _see_out(
    game: RandomGame, group: list[AIClient], level: int, must_rise: bool | None, began: float
) -> None:
    scene, caller = game.scene, group[0]
    risen = quoted(scene.dialect.elevated % (level + 1))
    expected = {True: risen, False: "`ko`", None: f"{risen} or `ko`"}[must_rise]
    if caller not in game.players:
        await scene.pause(max(0, began + scene.seconds(1.2 * _UNITS) - scene.now))
    else:
        with game.judging(*group):
            end = (await ritual_outcome(caller, expected)).end
            line = end.line if isinstance(end, TimedNotice) else end
            has_risen = isinstance(end, TimedNotice) and end.number == level + 1
            if not (has_risen or line.text == KO) or must_rise not in (None, has_risen):
                raise Fault(expected, line)
            if isinstance(end, TimedNotice):
                caller.notices.append(end)
    for player in group:
        if player in game.players:
            with game.judging(*group):
                # Each is free again, and may have been told of a failure.
                await player.catch_up(_UNITS)
                has_risen = any(each.kind is Elevated for each in player.notices)
                if must_rise not in (None, has_risen):
                    told = "that it has risen" if has_risen else "nothing of a new level"
                    raise Fault(f"{expected} for {player.connection.name}", f"it is told {told}")


async def _learn_level(game: RandomGame, player: AIClient) -> None:
    """Go by what a player is told, since a latecomer may rise too. Its view has to agree."""
    await player.catch_up()
    for notice in [each for each in player.notices if each.kind in (Elevated, RitualStarted)]:
        player.notices.remove(notice)
        if notice.kind is Elevated:
            game.party.levels[player] = notice.number
            game.gui_is_owed(player, "plv", game.numbers[player], notice.number)
    if not game.trusts(_TOGETHER):
        game.party.levels[player] = isqrt(len((await player.look()).tiles)) - 1
