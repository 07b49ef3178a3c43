"""Find what is wrong with a machine or an installation, and the command that fixes it."""
