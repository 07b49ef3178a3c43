"""Facts and controls of the machine, for the parent and the workers alike."""
