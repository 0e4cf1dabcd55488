from twisted.application.service import ServiceMaker

zappy_grid = ServiceMaker(
    "Zappy grid", "zappy.minigames.grid.tap", "A server for the two-player grid.", "zappy-grid"
)
