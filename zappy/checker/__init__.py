"""`zappy check`: verdicts on somebody else's server, AI or GUI, or on their whole repository.

`catalogue` says how a check is declared, `runner` plays and repeats checks, `records` and `ranking`
decide, and `report/` tells. Each kind of program has a package with its checks and its scenes;
`clients/` has what those of an AI and of a GUI share.
"""
