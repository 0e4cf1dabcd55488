"""The kit for writing a Zappy AI. A bot is an `async` function of one `Player`."""

from zappy.bots.events import (
    Died,
    Ejected,
    Elevated,
    Event,
    Message,
    RitualFailed,
    RitualStarted,
    UnknownLine,
)
from zappy.bots.player import Player, Strategy
from zappy.bots.reply import PlayerGone, Reply
from zappy.bots.scene import PlayerState, Scene
from zappy.bots.sight import Items, Tile
from zappy.game.resources import Resource

__all__ = [
    "Died",
    "Ejected",
    "Elevated",
    "Event",
    "Items",
    "Message",
    "Player",
    "PlayerGone",
    "PlayerState",
    "Reply",
    "Resource",
    "RitualFailed",
    "RitualStarted",
    "Scene",
    "Strategy",
    "Tile",
    "UnknownLine",
]
