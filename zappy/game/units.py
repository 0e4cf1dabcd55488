"""Game time. A unit lasts 1/freq seconds; the engine counts finer, in whole ticks."""

TICKS_PER_UNIT = 1000
MAX_FREQUENCY = 10_000
