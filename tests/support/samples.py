"""Job files of other schedulers, to import."""

from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "jobs" / "samples"
