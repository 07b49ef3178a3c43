"""The asv suite. It names the points; the plugin in `arraybench.asv` measures them."""
