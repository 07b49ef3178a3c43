"""Present runs and verdicts in a terminal, as exports and as a web page."""
