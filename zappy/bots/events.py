"""What happens to a player without its asking."""

from dataclasses import dataclass

from zappy.wire.ai_replies import Died, Ejected, Elevated, Message, RitualStarted

__all__ = [
    "Died",
    "Ejected",
    "Elevated",
    "Event",
    "Message",
    "RitualFailed",
    "RitualStarted",
    "UnknownLine",
]


@dataclass(frozen=True)
class RitualFailed:
    """A ritual that held this player ended without raising it."""


@dataclass(frozen=True)
class UnknownLine:
    """A line that fits nothing that was asked, such as an operator's `/send_ais`."""

    line: bytes


Event = Message | Ejected | RitualStarted | Elevated | RitualFailed | Died | UnknownLine
