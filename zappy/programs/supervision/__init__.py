"""Runs a program under a supervisor, which holds it to its limits, in a sandbox if asked."""
