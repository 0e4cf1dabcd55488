"""The commands that only look."""

from collections import Counter
from dataclasses import dataclass

import msgspec

from zappy.game.action_checks import check_tile
from zappy.game.resources import Resource, Stock, describe_stock
from zappy.game.rules.elevation import TOP_LEVEL
from zappy.replay.result import describe_result
from zappy.server.console.answer import Answer
from zappy.server.host import GameHost


@dataclass(frozen=True)
class Inspector:
    """Answers an operator's questions about a server. Each method is one command."""

    server: GameHost

    def status(self) -> Answer:
        server, world = self.server, self.server.view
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
        return Answer([f"{key}: {fact}" for key, fact in facts.items() if fact is not None], facts)

    def result(self) -> Answer:
        so_far = self.server.result()
        return Answer(describe_result(so_far), msgspec.to_builtins(so_far))

    def players(self) -> Answer:
        rows: list[dict[str, object]] = [
            {
                "id": player.id,
                "team": player.team,
                "level": player.level,
                "x": player.x,
                "y": player.y,
                "facing": player.facing,
                "life": self.server.view.life_left(player.id),
                "doing": "ritual" if player.frozen else getattr(player.running, "verb", "idle"),
                **_amounts(player.inventory),
            }
            for player in self.server.view.players.values()
        ]
        return _columns(rows) if rows else Answer(["no players"], rows)

    def teams(self) -> Answer:
        rows: list[dict[str, object]] = []
        for team in self.server.view.teams.values():
            levels = Counter(player.level for player in team.players.values())
            slots, best = self.server.view.free_slots(team.name), max(levels, default=0)
            row = {"team": team.name, "players": len(team.players), "slots": slots, "best": best}
            rows.append(row | {"levels": [levels[level] for level in range(1, TOP_LEVEL + 1)]})
        return _columns(rows)

    def clients(self) -> Answer:
        channels = self.server.pool.channels
        rows = [{"peer": each.peer, "role": each.receiver.role} for each in channels]
        return Answer([" ".join(row.values()) for row in rows] or ["no clients"], rows)

    def tile(self, x: int, y: int) -> Answer:
        check_tile(self.server.view, x, y)
        stock = self.server.view.stock(x, y)
        return Answer([f"{x},{y}: {describe_stock(stock)}"], {"x": x, "y": y, **_amounts(stock)})

    def whole_map(self) -> Answer:
        world = self.server.view
        height, stocks = world.height, list(world.stocks)
        lines = (f"{n // height},{n % height}: {describe_stock(s)}" for n, s in enumerate(stocks))
        return Answer(lines, {"width": world.width, "height": height, "stocks": stocks})


def _amounts(stock: Stock) -> dict[str, int]:
    return {resource.label: stock[resource] for resource in Resource}


def _columns(rows: list[dict[str, object]]) -> Answer:
    """Lay rows out as a table, with their keys as its headings."""
    cells = [list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return Answer(("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells), rows)
