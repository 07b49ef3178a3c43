"""The built-in adapters. Installed as `arraybench.backends`."""
