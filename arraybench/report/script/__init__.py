"""Word the advice on a whole script, for every format that shows it."""
