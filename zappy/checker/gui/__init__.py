"""Plays the tour to somebody's GUI, and judges what can be told without eyes.

A `show` is one life of the GUI: its processes, its `screen` and its `connection`.
"""
