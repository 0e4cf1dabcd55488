"""Addresses as people write them, and the ports that are opened and dialled there."""
