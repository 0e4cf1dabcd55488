"""What the rules say, as tables and pure functions."""
