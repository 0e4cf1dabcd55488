"""Compares what players are told with the GUI's picture. Each function raises a `Fault`, or returns
whether the picture knew enough to tell.
"""

from itertools import product

from zappy.checker.server.checks.deep.told_world import Pose, Span, Spot, ToldPlayer, ToldWorld
from zappy.checker.server.stage.errands import directions_heard
from zappy.checker.server.stage.replies import SeenTile, TimedNotice
from zappy.checker.verdicts import Direction, Exchange, Fault, Line, shown
from zappy.game.resources import Stock, describe_stock
from zappy.game.rules.geometry import shortest


def describe_stones(stones: Stock) -> str:
    return describe_stock((0, *stones)) if any(stones) else "no stone"


def with_evidence(fault: Fault, reports: list[Line], reply: Line | None = None) -> Fault:
    """Give a fault, for its transcript, the GUI's lines and the reply that contradicts them."""
    fault.transcript = (
        *(Exchange(each.time, "GUI", Direction.RECEIVED, shown(each.raw)) for each in reports),
        *(reply.context[-1:] if reply else ()),
    )
    return fault


def hold_view(
    picture: ToldWorld, figure: ToldPlayer, tiles: list[SeenTile], line: Line, span: Span
) -> bool:
    level = round(len(tiles) ** 0.5) - 1
    always, ever = picture.crowds(span)

    def mismatch(place: Pose, placed_by: Line) -> Fault | None:
        spots = picture.in_view(place, level)
        for index, (spot, tile) in enumerate(zip(spots, tiles, strict=False)):
            where = "on tile {}, which is {} {}".format(index, *spot)
            known = picture.stones[spot].during(span)
            # More than the GUI knows of is no fault, since refills need not be reported.
            if known and not any(all(map(int.__le__, each, tile.stock[1:])) for each, _ in known):
                fault = Fault(
                    f"{describe_stones(known[0][0])} {where}", describe_stones(tile.stock[1:])
                )
                return with_evidence(fault, [placed_by, known[0][1]], line)
            # Some servers leave the looker out.
            least, most = len(always[spot]) - (spot == place.spot), len(ever[spot])
            if not least <= tile.players <= most:
                fault = Fault(f"{most} of the players {where}", str(tile.players))
                return with_evidence(fault, [placed_by], line)
        return None

    faults = []
    for place, placed_by in figure.place.during(span):
        if place is not None:
            if (fault := mismatch(place, placed_by)) is None:
                return True
            faults.append(fault)
    if faults:
        raise faults[len(faults) // 2]
    return False


def hold_inventory(figure: ToldPlayer, stock: Stock, line: Line, span: Span) -> bool:
    known = figure.stones.during(span)
    if not known or known[-1][1].time > span[0]:
        return False
    if all(stones != stock[1:] for stones, _ in known):
        fault = Fault(f"{describe_stones(known[0][0])}, as the GUI was told", line)
        raise with_evidence(fault, [known[0][1]], line)
    return True


def hold_level(figure: ToldPlayer, notice: TimedNotice, span: Span) -> bool:
    known = figure.level.during(span)
    if known and all(level != notice.number for level, _ in known):
        fault = Fault(f"a `plv` with level {notice.number}", f"the GUI has level {known[0][0]}")
        raise with_evidence(fault, [known[0][1]], notice.line)
    return bool(known)


def _directions(picture: ToldWorld, speaker: Spot, listener: Pose) -> set[int]:
    dx, dy = map(shortest, map(int.__sub__, speaker, listener.spot), picture.size)
    return directions_heard(dx, dy * picture.southward, listener.facing)


def hold_sound(picture: ToldWorld, listener: ToldPlayer, notice: TimedNotice, span: Span) -> bool:
    speakers = [
        picture.figures[each.numbers[0]]
        for each in picture.broadcasts
        if span[0] <= each.line.time <= span[1]
        and each.text == notice.text
        and each.numbers[0] in picture.figures
    ]
    sources = [change for each in speakers for change in each.place.during(span)]
    cases = [
        (_directions(picture, source.spot, place), [source_line, place_line])
        for (source, source_line), (place, place_line) in product(
            sources, listener.place.during(span)
        )
        if source and place
    ]
    if cases and not any(notice.number in due for due, _ in cases):
        due, lines = cases[len(cases) // 2]
        expected = "direction " + " or ".join(map(str, sorted(due)))
        raise with_evidence(
            Fault(f"{expected}, by the places that the GUI has", notice.line), lines, notice.line
        )
    return bool(cases)
