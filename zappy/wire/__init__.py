"""Bytes to commands and events, and back, for both ends of each protocol. No I/O."""
