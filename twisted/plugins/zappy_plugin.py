from twisted.application.service import ServiceMaker

zappy = ServiceMaker("Zappy", "zappy.tap", "A Zappy game server.", "zappy")
