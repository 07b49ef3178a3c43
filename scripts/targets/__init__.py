"""The performance targets, each measured beside its baseline. Run as `make targets`."""
