"""Show the report and a run's progress in a terminal."""
