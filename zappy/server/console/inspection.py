"""The commands that only look."""

from collections import Counter

import msgspec

from zappy.game.action_checks import check_tile
from zappy.game.resources import Resource, Stock, describe_stock
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.replay.result import describe_result
from zappy.server.console.report import Report, columns
from zappy.server.host import GameHost


def _amounts(stock: Stock) -> dict[str, int]:
    return {resource.label: stock[resource] for resource in Resource}


def status(server: GameHost) -> Report:
    world = server.view
    facts = {
        "state": server.state,
        "game": server.games,
        "unit": world.units,
        "freq": world.frequency,
        "rules": world.settings.rules,
        "seed": world.settings.seed,
        "width": world.width,
        "height": world.height,
        "players": len(world.players),
        "eggs": len(world.eggs),
        "guis": len(server.gui_feed.channels),
        "connections": len(server.pool.channels),
        "winner": world.winner,
    }
    return Report([f"{name}: {fact}" for name, fact in facts.items() if fact is not None], facts)


def result(server: GameHost) -> Report:
    so_far = server.result()
    return Report(describe_result(so_far), msgspec.to_builtins(so_far))


def players(server: GameHost) -> Report:
    world = server.view
    rows: list[dict[str, object]] = [
        {
            "id": player.id,
            "team": player.team,
            "level": player.level,
            "x": player.x,
            "y": player.y,
            "facing": player.facing,
            "life": world.life_left(player.id),
            "doing": "ritual" if player.frozen else getattr(player.running, "verb", "idle"),
            **_amounts(player.inventory),
        }
        for player in world.players.values()
    ]
    return columns(rows, "no players")


def teams(server: GameHost) -> Report:
    rows: list[dict[str, object]] = []
    for team in server.view.teams.values():
        levels = Counter(player.level for player in team.players.values())
        slots, best = server.view.free_slots(team.name), max(levels, default=0)
        row = {"team": team.name, "players": len(team.players), "slots": slots, "best": best}
        rows.append(row | {"levels": [levels[level] for level in range(1, TOP_LEVEL + 1)]})
    return columns(rows, "no teams")


def clients(server: GameHost) -> Report:
    rows = [{"peer": each.peer, "role": each.receiver.role} for each in server.pool.channels]
    return Report([" ".join(row.values()) for row in rows] or ["no clients"], rows)


def tile(server: GameHost, x: int, y: int) -> Report:
    check_tile(server.view, x, y)
    stock = server.view.stock(x, y)
    return Report([f"{x},{y}: {describe_stock(stock)}"], {"x": x, "y": y, **_amounts(stock)})


def whole_map(server: GameHost) -> Report:
    world = server.view
    height, stocks = world.height, list(world.stocks)
    return Report(
        (f"{at // height},{at % height}: {describe_stock(each)}" for at, each in enumerate(stocks)),
        {"width": world.width, "height": height, "stocks": stocks},
    )
