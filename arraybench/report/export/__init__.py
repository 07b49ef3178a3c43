"""The report as JSON, CSV and Markdown."""
