"""A lockstep relay for any game, and its client library: begin with `join`."""

from zappy.minigames.relay.client import Player, join
from zappy.minigames.relay.session import Refusal, RelayError
from zappy.minigames.relay.wire import Event, Frame, Started

__all__ = ["Event", "Frame", "Player", "Refusal", "RelayError", "Started", "join"]
