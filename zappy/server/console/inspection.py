"""The commands that only look."""

from collections import Counter

import msgspec

from zappy.game.elevation import TOP_LEVEL
from zappy.game.nature import life_left
from zappy.game.operator import check_tile
from zappy.game.resources import Resource, Stock, describe_stock
from zappy.replay.result import describe_result
from zappy.server.console.report import Report, columns
from zappy.server.host import GameServer


def _amounts(stock: Stock) -> dict[str, int]:
    return {resource.label: stock[resource] for resource in Resource}


def state_of(server: GameServer) -> str:
    world = server.game.world
    if world.winner is not None or server.session.halted:
        return "over"
    if not server.started:
        return "waiting"
    return "paused" if world.paused else "running"


def status(server: GameServer) -> Report:
    game, world = server.game, server.game.world
    facts = {
        "state": state_of(server),
        "game": server.games,
        "unit": game.units,
        "freq": world.frequency,
        "rules": game.settings.rules,
        "seed": game.settings.seed,
        "width": world.width,
        "height": world.height,
        "players": len(world.players),
        "eggs": len(world.eggs),
        "guis": len(server.gui_feed.channels),
        "connections": len(server.pool.channels),
        "winner": world.winner,
    }
    return Report([f"{name}: {fact}" for name, fact in facts.items() if fact is not None], facts)


def result(server: GameServer) -> Report:
    so_far = server.result()
    return Report(describe_result(so_far), msgspec.to_builtins(so_far))


def players(server: GameServer) -> Report:
    world = server.game.world
    rows: list[dict[str, object]] = [
        {
            "id": player.id,
            "team": player.team,
            "level": player.level,
            "x": player.x,
            "y": player.y,
            "facing": player.facing,
            "life": life_left(world, player),
            "doing": "ritual"
            if player.frozen
            else player.running.verb
            if player.running
            else "idle",
            **_amounts(player.inventory),
        }
        for player in world.players.values()
    ]
    return columns(rows, "no players")


def teams(server: GameServer) -> Report:
    rows: list[dict[str, object]] = []
    for team in server.game.teams.values():
        levels = Counter(player.level for player in team.players.values())
        rows.append(
            {
                "team": team.name,
                "players": len(team.players),
                "slots": server.game.free_slots(team.name),
                "best": max(levels, default=0),
                "levels": [levels[level] for level in range(1, TOP_LEVEL + 1)],
            }
        )
    return columns(rows, "no teams")


def clients(server: GameServer) -> Report:
    channels = server.pool.channels
    return Report(
        [f"{each.peer} {each.receiver.role}" for each in channels] or ["no clients"],
        [{"peer": each.peer, "role": each.receiver.role} for each in channels],
    )


def tile(server: GameServer, x: int, y: int) -> Report:
    check_tile(server.game.world, x, y)
    stock = server.game.world.stock(x, y)
    return Report([f"{x},{y}: {describe_stock(stock)}"], {"x": x, "y": y, **_amounts(stock)})


def whole_map(server: GameServer) -> Report:
    world = server.game.world
    height, stocks = world.height, list(world.stocks)
    return Report(
        (f"{at // height},{at % height}: {describe_stock(each)}" for at, each in enumerate(stocks)),
        {"width": world.width, "height": height, "stocks": stocks},
    )
