"""Planning, worker processes, timing and validation."""
