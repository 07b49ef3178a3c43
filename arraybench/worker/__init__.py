"""The worker process: it opens one backend, and times and validates its kernels."""
