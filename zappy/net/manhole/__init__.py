"""A Python prompt inside a running server, over SSH, for the holders of listed keys.

A manhole is a full shell as the server's user. Its code runs on the reactor thread, so it sees a
consistent state, and nothing else happens until it returns.
"""
