"""The report and the progress display, for a terminal."""
