"""Jinn: teams of wizards take turns casting spells to own a board."""
