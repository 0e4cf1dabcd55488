"""Sends the game's notifications to every GUI."""

from collections.abc import Sequence

from zope.interface import implementer

from zappy.game.events import Event
from zappy.net.channel import Channel
from zappy.server.interfaces import IGameObserver
from zappy.wire.gui_lines import GUILines


@implementer(IGameObserver)
class GUIFeed:
    def __init__(self) -> None:
        self.channels: dict[Channel, GUILines] = {}

    def observe(self, events: Sequence[Event]) -> None:
        if self.channels:
            texts = {
                spelling: spelling.notifications(events) for spelling in set(self.channels.values())
            }
            for channel, spelling in list(self.channels.items()):
                if text := texts[spelling]:
                    channel.send(text)
