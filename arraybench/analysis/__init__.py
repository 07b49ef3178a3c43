"""Compute verdicts, rankings and explanations from run records, with no side effects."""
