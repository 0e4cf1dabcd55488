"""Tests somebody else's server from outside, through the protocol alone.

`checks/` declares what is tested, `stage/` has the clients that play each scene, `monitor/` judges
every line, and `launch/` starts the servers.
"""
