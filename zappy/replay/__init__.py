"""Replays and results: writing, reading, verifying and explaining them."""
