"""JAX's own spellings of kernels."""

from typing import Any

import jax

from arraybench.adapter.base import Function


def loop(a: jax.Array, b: jax.Array) -> Any:
    """A Python `for` would be unrolled by `jit`, and take minutes to compile."""
    return jax.lax.fori_loop(1, len(a), lambda i, total: total + a[i] * b[i], a[0] * b[0])


SPELLINGS: dict[str, Function] = {"loop": loop}
