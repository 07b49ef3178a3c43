"""The interface that an adapter implements, and the helpers that find and support adapters."""
