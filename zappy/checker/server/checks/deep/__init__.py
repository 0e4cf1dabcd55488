"""Checks of a whole game between bundled bots, which only `--deep` runs."""
