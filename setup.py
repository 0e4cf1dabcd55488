"""What pyproject.toml cannot say: the twistd plugin, and the library for the game's clock."""

import sys
from pathlib import Path

from setuptools import Extension, find_packages, setup

LIBRARY = Path("zappy/programs/game_clock/library")

# Bots preload it, and Python must not import it. Its folder is no package, so tools that import
# every module pass it by. If it cannot be built, matches say so.
game_clock = Extension(
    "zappy.programs.game_clock.library.libgameclock",
    sources=sorted(map(str, LIBRARY.glob("*.c"))),
    depends=sorted(map(str, LIBRARY.glob("*.h"))),
    # A bot can write any number into its page, and sums of those may overflow.
    extra_compile_args=["-std=gnu11", "-Wall", "-Wextra", "-fvisibility=hidden", "-fwrapv"],
    libraries=["dl", "pthread", "rt"],
    optional=True,
)

setup(
    # With package_dir, an editable install puts the checkout on sys.path, where twistd looks.
    package_dir={"": "."},
    # The plugin lives in a package that is not ours.
    packages=[*find_packages(include=["zappy", "zappy.*"]), "twisted.plugins"],
    package_data={
        "zappy": ["py.typed"],
        "zappy.viewer": ["static/**/*"],
        "zappy.arena.feedback": ["templates/*"],
        "zappy.arena.report": ["templates/*"],
        "zappy.checker.report": ["templates/*"],
    },
    ext_modules=[game_clock] if sys.platform == "linux" and sys.maxsize > 2**32 else [],
)
