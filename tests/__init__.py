from hypothesis import HealthCheck, settings

# Here rather than in conftest.py, which trial does not read.
settings.register_profile(
    "zappy", deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("zappy")
