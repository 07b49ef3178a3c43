"""Choose what is compiled ahead of a round, and cut it into tasks for separate processes."""

from collections import defaultdict

from arraybench.results.model import Key
from arraybench.runner.plan import Plan

# XLA times its candidates on the GPU. Another process could cut into the time of a larger one.
_MOST_FLOPS, _MOST_BYTES = 1e11, 2**29
# A user's function is compiled by a call, which NumPy must make in this time.
_MOST_NUMPY_S = 0.25


def compile_tasks(
    plan: Plan, untried: list[Key], measured: list[Key], each_shape: bool, every: bool
) -> list[list[Key]]:
    """List the tasks for one backend's points that the caches lack, those with the most work first.

    With `every`, the first calls of all untried points are worth giving up.
    """

    def is_worth_it(key: Key) -> bool:
        # A short run has more to lose in its first calls than to gain.
        if key in plan.fixed:
            return plan.is_long
        return each_shape and bool(plan.kernels[key.kernel].counts)

    keys = [key for key in untried if every or is_worth_it(key)]
    if each_shape:
        # Validation calls at the odd size too. What is left out compiles in its turn.
        counted = ((key, plan.kernels[key.kernel].counts) for key in keys if key in plan.fixed)
        odd = [key._replace(size=counts.odd_size) for key, counts in counted if counts]
        keys = [key for key in dict.fromkeys(keys + odd + measured) if _is_small(plan, key)]
    tasks = defaultdict(list)
    for key in keys:
        counts = plan.kernels[key.kernel].counts
        # Numba has one index for a tuned form's dtypes, which two processes would both write.
        shape = (key.dtype, key.size) if each_shape else None if counts else key.dtype
        tasks[counts.name if counts else key.kernel, shape].append(key)

    def work(task: list[Key]) -> float:
        return max(plan.kernels[key.kernel].relative_time(key.size) for key in task)

    return sorted(tasks.values(), key=work, reverse=True)


def _is_small(plan: Plan, key: Key) -> bool:
    info = plan.kernels[key.kernel]
    fits = info.memory_bytes(key.size, key.dtype) <= _MOST_BYTES
    if info.counts:
        # XLA's time to compile a loop for a GPU grows with its length, to 13 s at half a million.
        return fits and info.counts.flops(key.size) <= _MOST_FLOPS and not info.traits.steps_grow
    # A loop may be unrolled, and only the first size can show how long that takes.
    is_safe = not info.traits.loops or key.size == info.sizes[0]
    return fits and is_safe and info.relative_time(key.size) <= _MOST_NUMPY_S
