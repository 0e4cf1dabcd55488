"""A lockstep relay for any game, and its client library: begin with `join`."""

from zappy.minigames.relay.client import RelayPlayer, join
from zappy.minigames.relay.session import Refusal, RelayError
from zappy.minigames.relay.wire import GameTerms, RelayEvent, RelayFrame

__all__ = ["GameTerms", "Refusal", "RelayError", "RelayEvent", "RelayFrame", "RelayPlayer", "join"]
