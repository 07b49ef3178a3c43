"""The baseline for cost: twelve points as an ordinary asv suite would measure them."""

import os
from typing import Any

import numpy as np


class Dot:
    """An ordinary asv benchmark of the dot product, for each backend at three sizes."""

    params = (os.environ.get("PLAIN_BACKENDS", "numpy").split(), (10**3, 10**5, 10**6))
    param_names = ("backend", "size")

    def setup(self, backend: str, size: int) -> None:
        """Place the inputs on the backend, and make one call to warm up."""
        host = np.random.default_rng(0).random((2, size), np.float32)
        self.call: Any
        if backend == "numpy":
            self.call = lambda: np.dot(host[0], host[1])
        elif backend == "numba":
            import numba

            compiled = numba.njit(lambda a, b: np.dot(a, b))
            self.call = lambda: compiled(host[0], host[1])
        elif backend == "cupy":
            import cupy

            a, b = map(cupy.asarray, host)
            self.call = lambda: (cupy.dot(a, b), cupy.cuda.runtime.deviceSynchronize())
        else:
            import jax

            x, y, jitted = jax.device_put(host[0]), jax.device_put(host[1]), jax.jit(jax.numpy.dot)
            self.call = lambda: jitted(x, y).block_until_ready()
        self.call()

    def time_dot(self, backend: str, size: int) -> None:
        """Make one call and wait for it, for asv to time."""
        self.call()
