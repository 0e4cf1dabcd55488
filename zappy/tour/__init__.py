"""A staged game for people who write a GUI: every message of the protocol, on demand.

`scenes` is the script, which acts on a `TourStage`, a real game. A `Performance` plays it in time
for one GUI, whose `connection` sends the lines. The `Guide` talks to the person at the terminal.
"""
