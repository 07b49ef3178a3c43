"""Export the report as JSON, CSV and Markdown."""
