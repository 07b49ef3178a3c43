"""PyTorch's versions of kernels: the plain ones after a user's edits, and the tuned forms."""

from types import SimpleNamespace
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention

from arraybench.adapter.base import Function
from arraybench.kernels.attention import SCALE
from arraybench.kernels.histogram import BINS


def softmax(x: Any) -> Any:
    """Run the plain kernel's five operations, with `amax` since a tensor's `max` returns a pair."""
    weights = torch.exp(x - x.amax(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def attention(queries: Any, keys: Any, values: Any) -> Any:
    """Compute attention as the plain kernel does, with this module's `softmax`."""
    return softmax(SCALE * (queries @ keys.T)) @ values


def histogram(x: Any) -> Any:
    """Count with `torch.histogram`, or on a GPU, which lacks it, with `bincount`."""
    return histogram_by_bincount(x) if x.is_cuda else torch.histogram(x, BINS, range=(0, 1))[0]


def histogram_by_bincount(x: Any) -> Any:
    """Count by the edit that `compare` lists for a user's `np.histogram` on a GPU."""
    edges = torch.linspace(0, 1, BINS + 1, dtype=x.dtype, device=x.device)
    return torch.bincount(torch.bucketize(x, edges[1:-1], right=True), minlength=BINS)


def attention_tuned(queries: Any, keys: Any, values: Any) -> Any:
    """Call `scaled_dot_product_attention`, whose fused kernels need axes for batch and heads."""
    heads = queries[None, None], keys[None, None], values[None, None]
    return scaled_dot_product_attention(*heads, scale=SCALE)[0, 0]


def matmul_tf32(a: Any, b: Any) -> Any:
    """Multiply matrices in TF32, and then restore full precision."""
    torch.set_float32_matmul_precision("high")
    try:
        return a @ b
    finally:
        torch.set_float32_matmul_precision("highest")


OVERRIDES: dict[str, Function] = {
    "dot": torch.dot,
    "tuned": torch.dot,
    "copy": torch.clone,
    "matmul_tf32": matmul_tf32,
    "softmax": softmax,
    "attention": attention,
    "histogram": histogram,
    "sort": lambda x: torch.sort(x).values,
    "softmax_tuned": lambda x: torch.softmax(x, dim=1),
    "attention_tuned": attention_tuned,
    "histogram_tuned": lambda x: torch.histc(x, bins=BINS, min=0, max=1),
}
# These use only operators and methods that mean the same on a tensor, and the functions below.
AS_WRITTEN = (
    *("loop", "vectorized", "matmul", "matmul_bf16", "add"),
    *("triad", "black_scholes", "stencil", "pairwise", "recurrence", "fft"),
)
SAME_MEANING = SimpleNamespace(
    copy=torch.clone,
    **{
        name: getattr(torch, name) for name in ("abs", "exp", "fft", "log", "sqrt", "tanh", "where")
    },
)
