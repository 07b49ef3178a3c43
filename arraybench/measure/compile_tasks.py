"""Cut a backend's compilation into tasks that separate processes can do at once."""

from collections import defaultdict

from arraybench.kernels import KERNELS
from arraybench.measure.outline import BUILT_IN
from arraybench.results.model import Key

# XLA times its candidates on the card. Another process could cut into the time of a larger one.
_MOST_FLOPS, _MOST_BYTES = 1e11, 2**29


def compile_tasks(keys: list[Key], each_shape: bool) -> list[list[Key]]:
    """Dense arithmetic first, since it takes longest. What is left out compiles in its turn."""
    if each_shape:
        # Validation calls at the odd size too.
        odd = [key._replace(size=KERNELS[key.kernel].computation.odd_size) for key in keys]
        keys = list(filter(_is_small, dict.fromkeys(keys + odd)))
    tasks = defaultdict(list)
    for key in keys:
        # Numba has one index for a function's dtypes, which two processes would both write.
        shape = (key.dtype, key.size) if each_shape else None
        tasks[BUILT_IN[key.kernel].computation, shape].append(key)
    return sorted(tasks.values(), key=lambda task: -max(map(_flops, task)))


def _is_small(key: Key) -> bool:
    # XLA's time to compile `loop` for a GPU grows with its length, to 13 s at half a million.
    if key.kernel == "loop":
        return False
    needed = BUILT_IN[key.kernel].memory_bytes(key.size, key.dtype)
    return _flops(key) <= _MOST_FLOPS and needed <= _MOST_BYTES


def _flops(key: Key) -> float:
    return BUILT_IN[key.kernel].work(key.size)
