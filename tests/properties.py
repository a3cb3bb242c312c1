"""Settings for property tests that draw the same examples on every run, however slow the machine."""

from hypothesis import HealthCheck, settings

seeded = settings(
    max_examples=100, deadline=None, derandomize=True, database=None, suppress_health_check=[HealthCheck.too_slow]
)
