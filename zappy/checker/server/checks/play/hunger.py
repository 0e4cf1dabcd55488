"""Eating and starving."""

from typing import NamedTuple

from zappy.checker.catalogue import Group
from zappy.checker.server.stage.errands import FETCHING, fetch
from zappy.checker.server.stage.player import AIClient, Holdings, join
from zappy.checker.server.stage.replies import TimedNotice
from zappy.checker.server.stage.scene import STALLED, ServerScene
from zappy.checker.verdicts import Fault, Inconclusive, Line, quoted
from zappy.game.commands import Verb
from zappy.game.resources import Resource
from zappy.game.rules.sets import MEAL_UNITS
from zappy.wire.ai_replies import Died
from zappy.wire.dialects import OK

HUNGER = Group("hunger")

_LIFE_UNITS = 10 * MEAL_UNITS
#: Servers differ by one meal in when they start to count, and in whether the last one kills.
_SLACK_UNITS = MEAL_UNITS + 15
#: A clock that sleeps for each unit also runs a little slow.
_LATE_UNITS = 2 * MEAL_UNITS
_ON_TIME_UNITS = 40


class _Life(NamedTuple):
    #: The player's age at each Inventory.
    meals: list[tuple[float, Holdings]]
    #: The line that came in the end, if any did.
    last: Line | TimedNotice | None
    units: float
    #: How much of that a busy computer may account for.
    delay: float
    #: And how much of it the server has lacked a core for.
    stall: float
    hung_up: bool
    #: What it was answered after its death.
    afterlife: Line | None


def _excuse(player: AIClient) -> float:
    """Return the seconds by which a busy computer may have put off a death, up to a limit."""
    scene, since = player.scene, player.born_at
    return scene.delay_since(since) + min(scene.stall_since(since), scene.seconds(_LIFE_UNITS))


def _excuse_lateness(life: _Life, due: float) -> None:
    """Raise `Inconclusive` if a lack of cores may be why a life has lasted longer than that."""
    if life.delay < life.units - due - _ON_TIME_UNITS <= life.stall:
        raise Inconclusive(STALLED)


async def _starve(player: AIClient, due: float, meals: list[tuple[float, Holdings]]) -> _Life:
    scene, connection = player.scene, player.connection
    player.may_die = True
    deadline = player.born_at + scene.seconds(due + 2 * _SLACK_UNITS)
    last = None
    while not connection.is_closed and scene.now < deadline + _excuse(player):
        last = await player.next_line(scene.now + 0.2)
        if last and (isinstance(last, Line) or last.kind is Died):
            break
        last = None
    if last is None and connection.is_closed:
        last = await player.next_line(scene.now)
    line = last.line if isinstance(last, TimedNotice) else last
    units = scene.units((line.time if line else scene.now) - player.born_at)
    delay = scene.units(scene.delay_since(player.born_at))
    stall = scene.units(scene.stall_since(player.born_at))
    afterlife = None
    if last:
        # A write to a closed connection would draw a reset, so the server gets time to close.
        afterlife = await connection.read(scene.now + 0.3)
        if not connection.is_closed and afterlife is None:
            player.send(Verb.LEFT)
            afterlife = await connection.read(scene.deadline(7))
    return _Life(meals, last, units, delay, stall, connection.is_closed, afterlife)


async def _idle_life(scene: ServerScene) -> _Life:
    player, meals = await join(scene), []
    player.may_die = True
    try:
        for _ in range(4):
            holdings = await player.inventory()
            meals.append((scene.units(holdings.line.time - player.born_at), holdings))
            await scene.wait(MEAL_UNITS + 30)
    except Fault:
        if not (deaths := [each for each in player.notices if each.kind is Died]):
            raise
        units = scene.units(deaths[0].line.time - player.born_at)
        return _Life(meals, deaths[0], units, 0, 0, player.connection.is_closed, None)
    return await _starve(player, _LIFE_UNITS, meals)


def _death(scene: ServerScene, life: _Life) -> TimedNotice:
    if isinstance(life.last, TimedNotice):
        return life.last
    if life.last is None and not life.hung_up:
        _excuse_lateness(life, _LIFE_UNITS)
    got = (
        f"the connection was closed after {life.units:.0f} units"
        if life.hung_up
        else f"nothing in {life.units:.0f} units"
    )
    raise Fault(quoted(scene.dialect.dead), life.last or got, blame="hunger.death")


@HUNGER.check(units=_LIFE_UNITS)
async def death(scene: ServerScene) -> None:
    """A player who eats nothing is told `dead` in the end."""
    notice = _death(scene, await scene.once(_idle_life))
    scene.note_spelling(notice.line, scene.dialect.dead, "AIs that compare whole lines")


@HUNGER.check("death", like="timing.frequency", units=1)
async def lifetime(scene: ServerScene) -> None:
    """Ten food last 1,260 units."""
    life = await scene.once(_idle_life)
    line, off = _death(scene, life).line, life.units - _LIFE_UNITS
    _excuse_lateness(life, _LIFE_UNITS)
    if not -_SLACK_UNITS <= off <= _LATE_UNITS + life.delay:
        cause = "126 / frequency is rounded down to whole seconds" * (
            abs(scene.seconds(life.units) - 10 * (MEAL_UNITS // scene.setup.freq)) < 0.3
        )
        raise Fault(f"death after {_LIFE_UNITS} units", f"after {life.units:.0f}", cause, at=line)
    if not -_ON_TIME_UNITS <= off <= _ON_TIME_UNITS + life.delay:
        scene.note(
            f"An idle player lived {life.units:.0f} units, "
            "which trips AIs that plan their meals closely."
        )


@HUNGER.check("commands.inventory", like="lifetime death commands.starting-inventory", units=1)
async def meals(scene: ServerScene) -> None:
    """The inventory shows one food less every 126 units."""
    life = await scene.once(_idle_life)
    if len(life.meals) < 2:
        raise Inconclusive("the player died at once")
    (start, first), (end, last) = life.meals[0], life.meals[-1]
    eaten, due = first.stock[Resource.FOOD] - last.stock[Resource.FOOD], (end - start) / MEAL_UNITS
    # A clock may run as slow here as the length of a life allows.
    least = due * _LIFE_UNITS / (_LIFE_UNITS + _LATE_UNITS) - 1.1 - life.delay / MEAL_UNITS
    if not least <= eaten <= due + 1.1 + life.delay / MEAL_UNITS:
        _excuse_lateness(life, _LIFE_UNITS)
        expected = f"about {due:.1f} food eaten in {end - start:.0f} units"
        raise Fault(expected, str(eaten), at=last.line)


@HUNGER.check("death", units=1)
async def closed_after_death(scene: ServerScene) -> None:
    """After `dead`, the server closes the connection."""
    life = await scene.once(_idle_life)
    line = _death(scene, life).line
    if life.afterlife:
        raise Fault("the end of the connection", life.afterlife)
    if not life.hung_up:
        raise Fault("the end of the connection", "it stays open", at=line)


async def _set_food(player: AIClient) -> bool:
    """Some servers keep the first ten as life alone, so that a player has none to set down."""
    if is_done := (await player.ask(Verb.SET, Resource.FOOD)).text == OK:
        player.count(Verb.SET, Resource.FOOD)
    return is_done


@HUNGER.check("death lifetime", staging=FETCHING, lane="diet", units=800)
async def food_is_life(player: AIClient) -> None:
    """Each food that a player takes adds 126 units to its life, and each that it sets down costs as
    much.
    """
    taken, dropped = 3, 8
    for _ in range(dropped - taken):
        await _set_food(player)
    await fetch(player, *[Resource.FOOD] * taken)
    # It may have eaten more on the way, so its own count says how much must go.
    while player.life_left + player.age > 4 * MEAL_UNITS and player.life_left > 2 * MEAL_UNITS:
        if not await _set_food(player):
            break
    due = player.life_left + player.age + MEAL_UNITS
    life = await _starve(player, due, [])
    if not (life.last or life.hung_up) or life.units > due + _LATE_UNITS + life.delay:
        _excuse_lateness(life, due)
        expected = f"death at the age of {due:.0f} units"
        raise Fault(expected, f"still alive at {life.units:.0f}")
    if life.units < due - _SLACK_UNITS:
        expected = f"death at the age of {due:.0f} units"
        raise Fault(expected, f"at {life.units:.0f}")
