from twisted.application.service import ServiceMaker

relay = ServiceMaker(
    "Zappy relay", "zappy.minigames.relay.tap", "A lobby and lockstep relay.", "zappy-relay"
)
