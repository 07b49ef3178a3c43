"""The `arraybench` command."""
