"""What each ritual needs."""

from typing import NamedTuple

from zappy.game.resources import Stock, describe_stock, missing

TOP_LEVEL = 8
WINNERS_NEEDED = 6


class Requirement(NamedTuple):
    players: int
    stones: Stock


#: By the level that the participants leave.
REQUIREMENTS = {
    1: Requirement(1, (0, 1, 0, 0, 0, 0, 0)),
    2: Requirement(2, (0, 1, 1, 1, 0, 0, 0)),
    3: Requirement(2, (0, 2, 0, 1, 0, 2, 0)),
    4: Requirement(4, (0, 1, 1, 2, 0, 1, 0)),
    5: Requirement(4, (0, 1, 2, 1, 3, 0, 0)),
    6: Requirement(6, (0, 1, 2, 3, 0, 1, 0)),
    7: Requirement(6, (0, 2, 2, 2, 2, 2, 1)),
}


def shortfall(level: int, players: int, stock: Stock, bystanders: int = 0) -> str:
    """Say what a ritual lacks when the table gives minimums; empty if it lacks nothing."""
    if level not in REQUIREMENTS:
        return f"level {level} is the highest"
    need = REQUIREMENTS[level]
    lacks = []
    if players < need.players:
        noun = "player" if need.players == 1 else "players"
        lacks.append(f"needs {need.players} {noun} of level {level}, found {players}")
    if any(short := missing(need.stones, stock)):
        lacks.append(f"{describe_stock(short)} short")
    return "; ".join(lacks)


def mismatch(level: int, players: int, stock: Stock, bystanders: int = 0) -> str:
    """Say what a ritual lacks or has too much of, when the table must be met exactly."""
    faults = [shortfall(level, players, stock)]
    if need := REQUIREMENTS.get(level):
        surplus = missing(stock, need.stones)
        if players > need.players:
            faults.append(f"needs exactly {need.players} of level {level}, found {players}")
        if bystanders:
            faults.append(f"{bystanders} of another level on the tile")
        if any(surplus[1:]):
            faults.append(f"{describe_stock((0, *surplus[1:]))} too many")
    return "; ".join(filter(None, faults))
