"""What the plugin adds to `asv publish`."""
