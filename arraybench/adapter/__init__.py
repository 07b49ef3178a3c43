"""What an adapter is, and how the core finds one."""
