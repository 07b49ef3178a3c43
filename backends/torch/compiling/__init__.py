"""The parts of the adapters for `torch.compile`."""
