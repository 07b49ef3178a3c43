"""Choose what is compiled ahead of a round, and cut it into tasks for separate processes."""

from collections import defaultdict

from arraybench.results.model import Key
from arraybench.runner.plan import Plan

# XLA times its candidates on the GPU. Another process could cut into the time of a larger one.
_MOST_FLOPS, _MOST_BYTES = 1e11, 2**29
# The time to compile a loop grows with its length, and only its turn can end its size range.
_MOST_STEPS = 128
# A user's function is compiled by a call, which NumPy must make in this time.
_MOST_NUMPY_S = 0.25


def compile_tasks(
    plan: Plan, untried: list[Key], measured: list[Key], each_shape: bool, every: bool, tunes: bool
) -> list[list[Key]]:
    """List the tasks for one backend's points that the caches lack, those with the most work first.

    With `every`, the first calls of all untried points are worth giving up. A compiler that
    `tunes` times its candidates on the GPU.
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
        keys = [key for key in dict.fromkeys(keys + odd + measured) if _is_safe(plan, key, tunes)]
    tasks = defaultdict(list)
    for key in keys:
        counts = plan.kernels[key.kernel].counts
        # Numba has one index for a tuned form's dtypes, which two processes would both write.
        shape = (key.dtype, key.size) if each_shape else None if counts else key.dtype
        tasks[counts.name if counts else key.kernel, shape].append(key)

    def work(task: list[Key]) -> tuple[bool, float]:
        # Unless the compiler tunes, its slowest work is an unrolled loop, at whatever size.
        has_steps = not tunes and (plan.kernels[task[0].kernel].traits.steps or 1) > 1
        return has_steps, max(plan.kernels[key.kernel].relative_time(key.size) for key in task)

    return sorted(tasks.values(), key=work, reverse=True)


def _is_safe(plan: Plan, key: Key, tunes: bool) -> bool:
    """Tell whether a shape may compile beside others."""
    info = plan.kernels[key.kernel]
    fits = info.memory_bytes(key.size, key.dtype) <= _MOST_BYTES
    if info.counts:
        is_short = not info.traits.steps_grow or key.size <= _MOST_STEPS
        return is_short and (not tunes or (fits and info.counts.flops(key.size) <= _MOST_FLOPS))
    # A loop may be unrolled, and only the first size can show how long that takes.
    is_known = not info.traits.loops or key.size == info.sizes[0]
    return fits and is_known and info.relative_time(key.size) <= _MOST_NUMPY_S
