"""Puts somebody's AI through staged situations on the real engine.

A check gives `scene` a script. That is played as a `game`, whose `connection`s keep logs, and
`mishaps` finds in those what went wrong with each player.
"""
