"""A grid of jobs from one file, run locally or on Slurm."""
