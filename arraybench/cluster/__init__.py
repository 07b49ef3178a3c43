"""A sweep over partitions and commits, as Slurm jobs."""
