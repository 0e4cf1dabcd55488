"""A server and tools for Zappy, the network game for teams of bots."""

__version__ = "0.1.0"
