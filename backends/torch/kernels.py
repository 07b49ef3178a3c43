"""PyTorch's own versions of kernels."""

from types import SimpleNamespace
from typing import Any

import torch

from arraybench.adapter.base import Function
from arraybench.kernels.attention import SCALE
from arraybench.kernels.histogram import BINS


def attention(queries: Any, keys: Any, values: Any) -> Any:
    """Compute attention with `torch.softmax`."""
    return torch.softmax(SCALE * (queries @ keys.T), dim=1) @ values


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
    "softmax": lambda x: torch.softmax(x, dim=1),
    "attention": attention,
    "histogram": lambda x: torch.histc(x, bins=BINS, min=0, max=1),
    "sort": lambda x: torch.sort(x).values,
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
