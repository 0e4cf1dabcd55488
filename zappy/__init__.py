"""A server and tools for Zappy, the network game for teams of bots."""

#: Raise it with every release: replays and Dask workers tell releases apart by it.
__version__ = "0.2.0"
