"""Checks a whole repository: builds a copy, checks each program, and plays them together."""
