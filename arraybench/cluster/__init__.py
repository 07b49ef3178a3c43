"""Run a sweep over partitions and commits as Slurm jobs."""
