"""Every target of the fuzzer, by name."""

from fuzz import archives, checker, kit, replays, server, settings, tour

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
}
