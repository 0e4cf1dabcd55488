import gc

from hypothesis import HealthCheck, settings

# Here rather than in conftest.py, which trial does not read.
settings.register_profile(
    "zappy", deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("zappy")

# A worker holds every module, and at the usual threshold would search them again and again.
gc.set_threshold(50_000)
