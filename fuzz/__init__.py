"""Fuzz targets for the parsers, and their runner."""
