"""The script of the tour. Each scene starts on a bare map, so that any can follow any other.

A scene is a generator that acts on the stage and yields cues:

- a number of units, which then pass at the game's frequency;
- a caption, which says what the GUI should be showing by now and ends a step;
- bytes, for a line that no event of a game gives.
"""

from collections.abc import Callable, Iterator
from operator import add
from typing import NamedTuple

from zappy.base.errors import UserError
from zappy.base.text import suggestion
from zappy.game import actions as act
from zappy.game.commands import Verb
from zappy.game.resources import NOTHING, Resource, added
from zappy.game.rules.elevation import REQUIREMENTS, TOP_LEVEL, WINNERS_NEEDED
from zappy.game.rules.geometry import COMPASS, EAST, FACINGS, NORTH, SOUTH, WEST
from zappy.game.rules.sets import MEAL_UNITS
from zappy.game.units import MAX_FREQUENCY
from zappy.tour.stage import BLUE, RED, TEAMS, TourStage
from zappy.wire.gui_lines import SGT
from zappy.wire.gui_requests import BAD_PARAMETER, UNKNOWN_REQUEST

Cues = Iterator[int | str | bytes]

_CROWD = 24
#: How far a ritual has got when something else happens.
_PART_UNITS = 50
# Longer than the buffers of 1,024 and 4,096 bytes that GUIs often read into.
_LONG_TEXT = "0123456789" * 500


def set_opening(stage: TourStage) -> str:
    """Arrange the game under way that a GUI finds as it connects, and return its caption."""
    for resource in Resource:
        stage.put(resource, 0, added(NOTHING, resource, resource + 1))
    red = stage.enter(RED, 2, 3, EAST)
    blue = stage.enter(BLUE, stage.width - 1, stage.height - 1, NORTH, level=3)
    stage.operate(act.AddEgg(BLUE, 5, 5))
    return (
        f"A map {stage.width} tiles wide and {stage.height} high. "
        "Along its north edge, from (0, 0) to (6, 0), "
        f"lie {', '.join(stage.lying_on(resource, 0) for resource in Resource)}. "
        f"Player #{red} of red is {stage.where(red)}. Player #{blue} of blue has level 3 and is "
        f"{stage.where(blue)}. An egg lies on (5, 5)."
    )


def _players(stage: TourStage) -> Cues:
    player = stage.enter(RED, 4, 4, NORTH)
    yield f"A new player, #{player} of red, is {stage.where(player)}. There is no egg."
    other = stage.enter(BLUE, 7, 4, SOUTH)
    yield f"Player #{other} of blue is {stage.where(other)}. The two teams should look different."
    yield stage.order(player, Verb.FORWARD)
    yield f"#{player} has walked north, where y is smaller: it is {stage.where(player)}."
    yield stage.order(player, Verb.RIGHT)
    yield f"#{player} has turned right without moving: it is {stage.where(player)}."
    for verb in (Verb.FORWARD, Verb.FORWARD, Verb.LEFT, Verb.LEFT):
        yield stage.order(player, verb)
    yield f"#{player} has walked two tiles east and turned round: it is {stage.where(player)}."
    stage.operate(act.Kill(other))
    yield f"#{other} is gone, and only #{player} is left."


def _edges(stage: TourStage) -> Cues:
    starts = {NORTH: (3, 0), EAST: (stage.width - 1, 3), SOUTH: (8, stage.height - 1), WEST: (0, 6)}
    players = {facing: stage.enter(RED, x, y, facing) for facing, (x, y) in starts.items()}
    yield "Four players stand on the four edges, each facing off the map."
    for facing, player in players.items():
        yield stage.order(player, Verb.FORWARD)
        yield (
            f"#{player} has crossed the {COMPASS[facing]} edge, and is {stage.where(player)}. "
            "That was one step: it should not slide across the whole map."
        )


def _resources(stage: TourStage) -> Cues:
    player = stage.enter(RED, 5, 4, SOUTH)
    stage.put(5, 4, (1,) * len(Resource))
    stage.put(7, 4, (120, 0, 0, 0, 0, 0, 45))
    yield f"#{player} stands on one of each resource. Tile (7, 4) holds {stage.lying_on(7, 4)}."
    for resource in (Resource.FOOD, Resource.THYSTAME):
        yield stage.order(player, Verb.TAKE, resource)
    yield (
        f"#{player} has taken the food and the thystame, and carries {stage.carried_by(player)}. "
        f"Its tile holds {stage.lying_on(5, 4)}."
    )
    yield stage.order(player, Verb.FORWARD)
    yield stage.order(player, Verb.SET, Resource.THYSTAME)
    yield f"#{player} has set the thystame down on (5, 5), which holds {stage.lying_on(5, 5)}."
    stage.put_all(stage.natural_stocks)
    filled = sum(map(any, stage.view.stocks))
    yield (
        f"The whole map has changed at once, and {filled} tiles hold something. A bct replaces "
        f"a tile's amounts, so (7, 4) holds {stage.lying_on(7, 4)} now."
    )


def _broadcast(stage: TourStage) -> Cues:
    player = stage.enter(RED, 5, 4, SOUTH)
    yield stage.order(player, Verb.BROADCAST, text="hello")
    yield f"#{player} says: hello"
    text = 'meet at #3, "déjà vu" 100%s <b>'
    yield stage.order(player, Verb.BROADCAST, text=text)
    yield f"The text is the whole rest of the line, spaces too. #{player} says: {text}"
    yield stage.order(player, Verb.BROADCAST, text=_LONG_TEXT)
    yield f"#{player} says {len(_LONG_TEXT):,} digits in one line. You may show only the first."


def _eggs(stage: TourStage) -> Cues:
    parent = stage.enter(RED, 4, 4, EAST)
    units = stage.order(parent, Verb.FORK)
    yield f"#{parent} has begun to lay an egg, which takes {units} units. There is no egg yet."
    yield units
    yield stage.order(parent, Verb.FORWARD)
    [egg] = stage.view.eggs
    yield f"Egg #{egg} lies on (4, 4), and #{parent} has stepped off it."
    if stage.incubation is not None:
        yield stage.incubation
        yield f"Egg #{egg} has hatched, and waits for a client."
    child = stage.connect(RED)
    yield f"A client has joined red. The egg is gone, and #{child} is {stage.where(child)}."
    stage.operate(act.AddEgg(BLUE, 5, 4))
    [egg] = stage.view.eggs
    yield f"The server has put egg #{egg} on (5, 4). No player laid it, so its parent is -1."
    if stage.incubation is None:
        yield stage.order(parent, Verb.EJECT)
        yield f"#{parent} has ejected, which broke egg #{egg}. No egg is left."
    else:
        yield stage.incubation
        stage.operate(act.Kill(egg))
        yield f"Egg #{egg} has hatched, and died before a client came. No egg is left."


def _eject(stage: TourStage) -> Cues:
    x = stage.width - 1
    pusher = stage.enter(RED, x, 4, EAST)
    one, other = (stage.enter(BLUE, x, 4, facing) for facing in (NORTH, WEST))
    yield f"#{pusher} of red shares ({x}, 4) with #{one} and #{other} of blue."
    yield stage.order(pusher, Verb.EJECT)
    yield (
        f"#{pusher} has pushed both over the east edge, and stays. They have not turned: "
        f"#{one} is {stage.where(one)}, and #{other} is {stage.where(other)}."
    )


def _crowd(stage: TourStage) -> Cues:
    stage.keep_numbers_apart(_CROWD)
    players = [
        stage.enter(TEAMS[n % 2], 6, 5, FACINGS[n // 2 % 4], level=n // 3 + 1)
        for n in range(_CROWD)
    ]
    yield f"{_CROWD} players share (6, 5): half of each team, and three of each level from 1 to 8."
    for _ in range(2):
        yield max(stage.order(player, Verb.FORWARD) for player in players)
    yield "All have walked two tiles at once. Six stand on each of (6, 3), (8, 5), (6, 7), (4, 5)."


def _enter_pair(stage: TourStage, x: int, y: int) -> tuple[int, int]:
    """Bring two players of level 2 onto a tile, and add the stones of their ritual to it."""
    pair = stage.enter(RED, x, y, EAST, level=2), stage.enter(BLUE, x, y, WEST, level=2)
    stage.put(x, y, tuple(map(add, stage.view.stock(x, y), REQUIREMENTS[2].stones)))
    return pair


def _ritual(stage: TourStage) -> Cues:
    red, blue = _enter_pair(stage, 5, 4)
    yield f"#{red} and #{blue}, both of level 2, stand on (5, 4) with {stage.lying_on(5, 4)}."
    units = stage.order(red, Verb.INCANTATION)
    yield f"A ritual of both players has begun on (5, 4). It lasts {units} units."
    yield units
    yield "The ritual has succeeded and is over. Both have level 3, and the stones are gone."


def _failure(stage: TourStage) -> Cues:
    caller, thief = stage.enter(RED, 5, 4, SOUTH), stage.enter(BLUE, 4, 4, EAST, level=2)
    stage.put(5, 4, REQUIREMENTS[1].stones)
    units = stage.order(caller, Verb.INCANTATION)
    yield f"#{caller} has begun a ritual alone on (5, 4), with {stage.lying_on(5, 4)}."
    for verb, resource in ((Verb.FORWARD, None), (Verb.TAKE, Resource.LINEMATE)):
        yield (spent := stage.order(thief, verb, resource))
        units -= spent
    yield f"#{thief} has walked in and taken the linemate. It is no part of the ritual."
    yield units
    yield f"The ritual has failed and is over. #{caller} still has level 1."


def _hunger(stage: TourStage) -> Cues:
    player = stage.enter(RED, 5, 4, SOUTH)
    stage.operate(act.SetInventory(player, Resource.FOOD, 1 + stage.view.rules.last_meal_kills))
    stage.operate(act.SetHunger(True))
    yield f"#{player} carries {stage.carried_by(player)}, and eats every {MEAL_UNITS} units."
    yield MEAL_UNITS
    if stage.spelling.style.counts_meals:
        yield f"#{player} has eaten, and carries {stage.carried_by(player)}."
    yield MEAL_UNITS
    yield f"#{player} has starved, and the map is empty."


def _server(stage: TourStage) -> Cues:
    stage.operate(act.TellViewers(b"The final starts in 5 minutes"))
    yield "A message from the server: The final starts in 5 minutes"
    usual = stage.view.frequency
    stage.operate(act.SetFrequency(usual * 2 if usual * 2 <= MAX_FREQUENCY else usual // 2))
    yield f"Another GUI has set the frequency to {stage.view.frequency} units a second."
    stage.operate(act.SetFrequency(usual))
    yield SGT % usual
    yield f"The frequency is {usual} again. Take it from either sst or sgt: servers differ."
    yield UNKNOWN_REQUEST + BAD_PARAMETER
    yield "These answer an unknown request and a bad parameter. Your GUI should simply go on."


def _namesakes(stage: TourStage) -> Cues:
    stayer, leaver = stage.enter(RED, 3, 3, EAST), stage.enter(RED, 3, 6, EAST)
    egg = stage.lay_namesake(stayer, 8, 3)
    stage.lay_namesake(leaver, 8, 6)
    yield (
        f"Eggs and players are numbered separately. Player #{stayer} is on (3, 3) and egg "
        f"#{stayer} on (8, 3). Player #{leaver} is on (3, 6) and egg #{leaver} on (8, 6)."
    )
    yield max(stage.order(player, Verb.FORWARD) for player in (stayer, leaver))
    yield "The players have walked to (4, 3) and (4, 6). The eggs have not moved."
    stage.operate(act.BreakEgg(egg))
    yield stage.order(stayer, Verb.FORWARD)
    yield f"Egg #{stayer} is gone. Player #{stayer} has walked on, and is {stage.where(stayer)}."
    stage.operate(act.Kill(leaver))
    yield f"Player #{leaver} is gone. Egg #{leaver} still lies on (8, 6)."


def _rituals(stage: TourStage) -> Cues:
    yield from _rituals_on_two_tiles(stage)
    stage.clear()
    yield from _rituals_on_one_tile(stage)


def _rituals_on_two_tiles(stage: TourStage) -> Cues:
    first, second = stage.enter(RED, 3, 4, SOUTH), stage.enter(BLUE, 8, 4, SOUTH)
    for x in (3, 8):
        stage.put(x, 4, REQUIREMENTS[1].stones)
    units = stage.order(first, Verb.INCANTATION)
    yield _PART_UNITS
    stage.order(second, Verb.INCANTATION)
    yield f"Two rituals are under way: that of #{first} on (3, 4), that of #{second} on (8, 4)."
    yield units - _PART_UNITS
    yield f"The ritual on (3, 4) is over, and #{first} has level 2. The one on (8, 4) goes on."
    yield _PART_UNITS
    yield f"The ritual on (8, 4) is over too, and #{second} has level 2."


def _rituals_on_one_tile(stage: TourStage) -> Cues:
    single = stage.enter(RED, 5, 4, SOUTH)
    stage.put(5, 4, REQUIREMENTS[1].stones)
    units = stage.order(single, Verb.INCANTATION)
    yield f"Those players are gone. #{single}, of level 1, has begun a ritual on (5, 4)."
    yield _PART_UNITS
    bystander_spoils = bool(stage.view.rules.ritual_shortfall(2, 2, REQUIREMENTS[2].stones, 1))
    if bystander_spoils:
        stage.operate(act.Teleport(single, 4, 4))
        stage.put(5, 4, NOTHING)
        yield (
            f"Under these rules no ritual begins beside a player of another level, so #{single} "
            "has been moved to (4, 4), and its stone removed. The ritual on (5, 4) goes on."
        )
    red, blue = _enter_pair(stage, 5, 4)
    stage.order(red, Verb.INCANTATION)
    yield f"#{red} and #{blue}, of level 2, have begun a second ritual on (5, 4). Both go on."
    yield units - _PART_UNITS
    yield (
        f"The first ritual has {'failed' if bystander_spoils else 'succeeded'}, and #{single} has "
        f"level {stage.view.players[single].level}. A pie ends the oldest ritual of its tile, so "
        f"that of #{red} and #{blue} goes on."
    )
    yield _PART_UNITS
    yield (f"The second ritual has succeeded, and none is left. #{red} and #{blue} have level 3.")


def _desertion(stage: TourStage) -> Cues:
    for x, caller_leaves in ((3, False), (8, True)):
        caller, helper = _enter_pair(stage, x, 4)
        leaver, stayer = (caller, helper) if caller_leaves else (helper, caller)
        units = stage.order(caller, Verb.INCANTATION)
        yield f"#{caller} has begun a ritual on ({x}, 4), and #{helper} takes part."
        yield _PART_UNITS
        stage.operate(act.Kill(leaver))
        role = "began it" if caller_leaves else "took part"
        yield f"#{leaver}, who {role}, has left the game. The ritual goes on with #{stayer} alone."
        yield units - _PART_UNITS
        yield (
            f"The ritual has failed and is over. #{stayer} still has level 2, "
            f"and the stones still lie on ({x}, 4)."
        )


def _latecomer(stage: TourStage) -> Cues:
    red, blue = _enter_pair(stage, 5, 4)
    with stage.unseen():
        stage.run(stage.order(red, Verb.INCANTATION) - _PART_UNITS)
    yield (
        f"#{red} and #{blue}, of level 2, stand on (5, 4) with {stage.lying_on(5, 4)}. They are in "
        "a ritual that your GUI cannot show: like one that has just connected, it got no pic."
    )
    yield _PART_UNITS
    yield "A pie has ended that ritual all the same. Both have level 3, and the stones are gone."


def _victory(stage: TourStage) -> Cues:
    level = TOP_LEVEL - 1
    stage.enter(BLUE, 2, 2, SOUTH, level=4)
    players = [stage.enter(RED, 6, 5, FACINGS[n % 4], level) for n in range(WINNERS_NEEDED)]
    stage.put(6, 5, REQUIREMENTS[level].stones)
    units = stage.order(players[0], Verb.INCANTATION)
    yield f"Six players of red, all of level {level}, have begun the last ritual on (6, 5)."
    yield units
    gone = " Under these rules every player then dies." * stage.view.rules.all_die_at_the_end
    yield f"All six have reached level {TOP_LEVEL}, and team red has won.{gone}"


class TourScene(NamedTuple):
    name: str
    summary: str
    play: Callable[[TourStage], Cues]


SCENES = (
    TourScene("players", "arriving, walking, turning and leaving", _players),
    TourScene("edges", "walking over each edge of the map", _edges),
    TourScene("resources", "taking, setting down, a big pile and a full map", _resources),
    TourScene("broadcast", "a word, a sentence and a very long line", _broadcast),
    TourScene("eggs", "one is laid and hatches, another is lost", _eggs),
    TourScene("eject", "two players are pushed over an edge", _eject),
    TourScene("crowd", f"{_CROWD} players of every level on one tile", _crowd),
    TourScene("ritual", "two players rise a level", _ritual),
    TourScene("failure", "a ritual fails, because its stone is stolen", _failure),
    TourScene("hunger", "a player eats, and starves", _hunger),
    TourScene("server", "a message, a new speed, and the two error replies", _server),
    TourScene("namesakes", "an egg and a player have the same number", _namesakes),
    TourScene("rituals", "two at once, on two tiles and then on one", _rituals),
    TourScene("desertion", "players leave the game during their rituals", _desertion),
    TourScene("latecomer", "a ritual ends whose start the GUI has missed", _latecomer),
    TourScene("victory", "the last ritual, and the end of the game", _victory),
)


def find_scene(word: str) -> int:
    """Return the index of the scene with this name, or this number from 1. Raises `UserError`."""
    for index, scene in enumerate(SCENES):
        if word.lower() in (scene.name, str(index + 1)):
            return index
    names = [scene.name for scene in SCENES]
    hint = suggestion(word, names) or f"; give 1 to {len(SCENES)}, or one of {', '.join(names)}"
    raise UserError(f"there is no scene {word!r}{hint}")
