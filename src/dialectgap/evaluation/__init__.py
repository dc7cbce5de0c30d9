"""Drive a system over benchmarks into a run."""
