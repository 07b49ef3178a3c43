"""Runs and verdicts for people: terminal, exports and the page."""
