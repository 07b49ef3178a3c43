"""Find every line that keeps a user's function from running on a backend."""
