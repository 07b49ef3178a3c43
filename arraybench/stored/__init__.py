"""Read any number of stored runs, without holding them all in memory."""
