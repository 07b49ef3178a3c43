"""Verdicts: pure functions of runs."""
