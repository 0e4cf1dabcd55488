"""Tests somebody else's server from outside, through the protocol alone.

`checks/` declares what is tested, `stage/` has the clients that play each scene, and `runner`
starts the servers, repeats what fails and gives the verdicts.
"""
