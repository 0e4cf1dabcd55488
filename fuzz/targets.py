"""Every target of the fuzzer, by name."""

from fuzz import (
    archives,
    checker,
    clients,
    handins,
    hosting,
    kit,
    output,
    page,
    play,
    replays,
    server,
    settings,
    tour,
)

TARGETS = {
    "ai": server.AI,
    "gui": server.GUI,
    "admin": server.ADMIN,
    "settings": settings.SETTINGS,
    "replay": replays.REPLAY,
    "archive": archives.ARCHIVE,
    "checker": checker.CHECKER,
    "kit": kit.KIT,
    "tour": tour.TOUR,
    "page": page.PAGE,
    "play": play.PLAY,
    "output": output.OUTPUT,
    "handin": handins.HAND_IN,
    "clients": clients.CLIENTS,
    "hosting": hosting.HOSTING,
}
