"""JAX's versions of kernels: loops with `lax`, which `jit` would unroll, and the tuned forms."""

from typing import Any

import jax
import jax.numpy as jnp

from arraybench.adapter.base import Function
from arraybench.kernels.attention import SCALE
from arraybench.kernels.stencil import heating


def loop(a: jax.Array, b: jax.Array) -> Any:
    """Compute the dot product element by element, with `lax.fori_loop`."""
    return jax.lax.fori_loop(1, len(a), lambda i, total: total + a[i] * b[i], a[0] * b[0])


def heat_step(u: jax.Array) -> jax.Array:
    """Return the plate after one step of heat diffusion, as a new array."""
    return u.at[1:-1, 1:-1].add(heating(u))  # type: ignore[arg-type]


def stencil(start: jax.Array, steps: int) -> Any:
    """Run the steps of heat diffusion with `lax.fori_loop`."""
    return jax.lax.fori_loop(0, steps, lambda _, u: heat_step(u), start)


def eager_stencil(u: jax.Array, steps: int) -> Any:
    """Run the steps of heat diffusion in a Python loop, for JAX without `jit`."""
    for _ in range(steps):
        u = heat_step(u)
    return u


def recurrence(inputs: jax.Array, weights: jax.Array) -> Any:
    """Run the recurrent network with `lax.scan`, and return its last state."""

    def step(state: jax.Array, given: jax.Array) -> tuple[jax.Array, None]:
        return jnp.tanh(given + state @ weights), None

    return jax.lax.scan(step, jnp.zeros_like(inputs[0]), inputs)[0]


def softmax_tuned(x: jax.Array) -> Any:
    """Compute the softmax of each row with `jax.nn.softmax`."""
    return jax.nn.softmax(x, axis=1)


def attention_tuned(queries: jax.Array, keys: jax.Array, values: jax.Array) -> Any:
    """Call `jax.nn.dot_product_attention`, unless its float32 softmax would lose precision."""
    if queries.dtype == jnp.float64:
        return softmax_tuned((SCALE * queries) @ keys.T) @ values
    heads = (each[:, None] for each in (queries, keys, values))
    return jax.nn.dot_product_attention(*heads, scale=SCALE)[:, 0]


def matmul_tf32(a: jax.Array, b: jax.Array) -> Any:
    """Multiply matrices in TF32."""
    return jnp.matmul(a, b, precision="tensorfloat32")


def matmul_bf16(a: jax.Array, b: jax.Array) -> Any:
    """Multiply matrices in bfloat16, overriding the adapter's default precision of "highest"."""
    return jnp.matmul(a, b, precision="bfloat16")


_WITHOUT_LOOPS: dict[str, Function] = {
    each.__name__: each for each in (softmax_tuned, attention_tuned, matmul_tf32, matmul_bf16)
}
OVERRIDES: dict[str, Function] = {
    "loop": loop,
    "stencil": stencil,
    "recurrence": recurrence,
    **_WITHOUT_LOOPS,
}
EAGER_OVERRIDES: dict[str, Function] = {"stencil": eager_stencil, **_WITHOUT_LOOPS}
