"""Connections with limits, so that no client can cost a server much memory or time."""
