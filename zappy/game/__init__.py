"""The rules of Zappy: no sockets, wire formats, wall time or global randomness."""
