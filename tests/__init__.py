import gc
import os
import sys

from hypothesis import HealthCheck, settings

# Here rather than in conftest.py, which trial does not read.
settings.register_profile(
    "zappy", deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("zappy")

# A worker holds every module, and at the usual threshold would search them again and again.
gc.set_threshold(50_000)

# Trial gives its workers this Python's whole path, on which a bot with another Python would fail.
if inherited := os.environ.get("PYTHONPATH"):
    own = (f"{sys.prefix}/lib", f"{sys.base_prefix}/lib")
    others = [each for each in inherited.split(os.pathsep) if not each.startswith(own)]
    os.environ["PYTHONPATH"] = os.pathsep.join(others)
