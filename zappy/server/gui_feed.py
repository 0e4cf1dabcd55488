"""Sends the game's notifications to every GUI."""

from collections.abc import Sequence

from zope.interface import implementer

from zappy.game.events import Event
from zappy.net.channel import Channel
from zappy.server.interfaces import IGameObserver
from zappy.wire.gui_lines import notifications


@implementer(IGameObserver)
class GUIFeed:
    def __init__(self) -> None:
        self.channels: set[Channel] = set()

    def observe(self, events: Sequence[Event]) -> None:
        if self.channels and (text := notifications(events)):
            for channel in list(self.channels):
                channel.send(text)
