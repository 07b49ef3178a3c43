"""The statistical tests behind a verdict."""
