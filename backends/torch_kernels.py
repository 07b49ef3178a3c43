"""PyTorch's own spellings of kernels."""

import torch

from arraybench.adapter.base import Function

SPELLINGS: dict[str, Function] = {"dot": torch.dot, "tuned": torch.dot, "copy": torch.clone}
# These use only operators and methods that mean the same on a tensor.
AS_WRITTEN = ("loop", "vectorized", "matmul", "add")
