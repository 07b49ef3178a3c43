"""The parent process: it plans a run, directs the workers and writes the record."""
