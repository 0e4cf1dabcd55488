from twisted.application.service import ServiceMaker

jinn = ServiceMaker("Jinn", "zappy.minigames.jinn.tap", "A Jinn game server.", "zappy-jinn")
