"""Supply what older records do not store, such as the work and the traits in formats 1 to 5.

These figures describe the kernels as those records measured them. They must never change.
"""

from collections.abc import Callable
from dataclasses import replace

from arraybench.results.model import Run
from arraybench.results.work import KernelTraits, Work

LAST_FORMAT = 5
_WIDTHS = {"bfloat16": 2, "float16": 2, "float32": 4, "float64": 8}


def _bits(n: int) -> int:
    return max(1, (n - 1).bit_length())


# By computation: the FLOPs, and the values read, written and held in temporaries, at size n.
_COUNTS: dict[str, Callable[[int], tuple[int, int, int, int]]] = {
    "dot": lambda n: (2 * n, 2 * n, 1, 0),
    "matmul": lambda n: (2 * n**3, 2 * n * n, n * n, 0),
    "triad": lambda n: (2 * n, 2 * n, n, 0),
    "black_scholes": lambda n: (58 * n, 3 * n, 2 * n, 0),
    "stencil": lambda n: (224 * n * n, n * n, n * n, 0),
    "softmax": lambda n: (5000 * n, 1000 * n, 1000 * n, 0),
    "attention": lambda n: (262 * n * n, 192 * n, 64 * n, 3 * n * n),
    "pairwise": lambda n: (48 * n * n, 16 * n, n * n, 32 * n * n),
    "recurrence": lambda n: (258_048 * n, 2048 * n + 4096, 64 * n, 0),
    "histogram": lambda n: (3 * n, n, 1024, 0),
    "fft": lambda n: (5 * n * _bits(n) // 2, n, 2 * (n // 2 + 1), 0),
    "sort": lambda n: (n * _bits(n), n, n, 0),
}
_COUNTS["matmul_tf32"] = _COUNTS["matmul_bf16"] = _COUNTS["matmul"]
_PASSES = {"stencil": 32}

_VECTOR = KernelTraits("vector length", steps=1, trivial_size=67)
_REDUCED = KernelTraits("matrix side", exact=("matmul", "float32"), steps=1, trivial_size=128)
_TRAITS = {
    **dict.fromkeys(("vectorized", "dot", "tuned"), _VECTOR),
    **dict.fromkeys(("triad", "histogram", "sort"), replace(_VECTOR, trivial_size=4096)),
    "loop": replace(_VECTOR, steps_grow=True),
    "fft": replace(_VECTOR, trivial_size=1024),
    "matmul": KernelTraits("matrix side", steps=1, trivial_size=67),
    "matmul_tf32": replace(_REDUCED, precision="tf32"),
    "matmul_bf16": replace(_REDUCED, precision="bfloat16"),
    "black_scholes": KernelTraits("options", steps=1, trivial_size=1024),
    "stencil": KernelTraits("grid side", steps=32, trivial_size=67),
    "softmax": KernelTraits("rows of 1,000", steps=1, trivial_size=67),
    "attention": KernelTraits("tokens", steps=1, trivial_size=67),
    "pairwise": KernelTraits("points", steps=1, trivial_size=67),
    "recurrence": KernelTraits("batch", steps=32, trivial_size=67),
}
_TRAITS |= {
    f"{name}_tuned": replace(_TRAITS[name], form_of=name)
    for name in ("triad", "black_scholes", "stencil", "softmax", "pairwise")
}

# From the first workloads up to format 10, PyTorch ran `torch.softmax`, also within attention, and
# `torch.histc`. Numba ran a hand-written softmax. PyTorch had no tuned forms, so it ran its plain
# one as "softmax_tuned" too.
_TORCH = ("torch-cpu", "torch-gpu")
_SUBSTITUTED_ON = {
    "softmax": ("numba", *_TORCH),
    "softmax_tuned": _TORCH,
    "attention": ("numba", *_TORCH),
    "histogram": _TORCH,
}


def migrate(run: Run) -> None:
    """Fill in what format 6 added."""
    names = dict.fromkeys(key.kernel for key in run.points)
    if origin := run.header.origin:
        run.header.kernels.update({name: origin.traits(name) for name in names})
        return
    run.header.kernels.update({name: _TRAITS[name] for name in names if name in _TRAITS})
    for key, point in run.points.items():
        if point.rounds and point.computation in _COUNTS and (width := _WIDTHS.get(key.dtype)):
            flops, read, written, scratch = _COUNTS[point.computation](key.size)
            passes = _PASSES.get(point.computation, 1)
            point.work = Work(flops, width * read, width * written, passes, width * scratch)


def mark_disturbed_first_calls(run: Run, version: int) -> None:
    """Mark the backends that compiled side by side, which formats before 10 say of no point."""
    if version < 10 and run.header.conditions and run.header.conditions.side_by_side:
        for key, point in run.points.items():
            point.first_call_disturbed = key.backend in ("numba", "cupy", "jax-cpu", "jax-gpu")


def mark_substitutes(run: Run, version: int) -> None:
    """Mark the built-in kernels in whose place an adapter ran other code, before format 11."""
    if version >= 11 or run.header.origin:
        return
    for name in run.header.kernels.keys() & _SUBSTITUTED_ON.keys():
        backends = list(_SUBSTITUTED_ON[name])
        run.header.kernels[name] = replace(run.traits(name), substituted_on=backends)
    for key, point in run.points.items():
        point.substituted = key.backend in _SUBSTITUTED_ON.get(key.kernel, ())
