"""What pyproject.toml cannot say: the twistd plugin lives in a package that is not ours."""

from setuptools import find_packages, setup

setup(
    # With package_dir, an editable install puts the checkout on sys.path, where twistd looks.
    package_dir={"": "."},
    packages=[*find_packages(include=["zappy", "zappy.*"]), "twisted.plugins"],
    package_data={
        "zappy": ["py.typed"],
        "zappy.viewer": ["static/**/*"],
        "zappy.arena.report": ["templates/*"],
    },
)
