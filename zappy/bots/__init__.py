"""The kit for writing a Zappy AI. A bot is an `async` function of one `Player`."""

from typing import TYPE_CHECKING

from zappy.bots.kit.player import Player, Strategy
from zappy.bots.kit.reply import PlayerGone, Reply
from zappy.bots.kit.sight import RITUALS, Tile
from zappy.game.items import Items
from zappy.game.resources import Resource
from zappy.wire.ai_replies import (
    Died,
    Ejected,
    Elevated,
    Event,
    Message,
    RitualFailed,
    RitualStarted,
    UnknownLine,
)

if TYPE_CHECKING:
    from zappy.bots.scene import Scene, ScenePlayer

__all__ = [
    "RITUALS",
    "Died",
    "Ejected",
    "Elevated",
    "Event",
    "Items",
    "Message",
    "Player",
    "PlayerGone",
    "Reply",
    "Resource",
    "RitualFailed",
    "RitualStarted",
    "Scene",
    "ScenePlayer",
    "Strategy",
    "Tile",
    "UnknownLine",
]


def __getattr__(name: str) -> object:
    """A scene needs the whole engine, so it is imported on first use and bots start quickly."""
    if name not in ("ScenePlayer", "Scene"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from zappy.bots import scene

    return getattr(scene, name)
