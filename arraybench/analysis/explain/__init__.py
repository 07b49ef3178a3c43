"""Explain where the time of a call goes, why, and what would change it."""
