"""Check that a port or a variant leaves its arguments as the NumPy function does."""

from typing import Any

from arraybench.adapter.base import Backend
from arraybench.kernels.model import Arguments, Kernel
from arraybench.user.flattening import unflatten
from arraybench.user.nested import is_numeric, numbers_in, part_at
from arraybench.worker.calls import copies, downloaded
from arraybench.worker.results import name_of
from arraybench.worker.validation.changes import are_equal, changed_paths, is_within
from arraybench.worker.validation.reference import call_numpy


def misused_argument(
    backend: Backend, kernel: Kernel, inputs: Arguments, after: Arguments, returned: Any
) -> str | None:
    """Name an argument that a call changed or kept when it should not have.

    `after` holds the call's arguments. The values of those that are results are judged elsewhere.
    """
    computation, function = kernel.computation, kernel.computation.reference
    before, by_numpy = unflatten(inputs), unflatten(copies(inputs))
    call_numpy(computation, by_numpy)
    changed = changed_paths(before, by_numpy, [], set())
    may_change = [*changed, *computation.changes, *computation.own_arguments]
    outputs = downloaded(backend, tuple(value for _, value in numbers_in(returned, [])))
    must_write = kernel.port and not backend.immutable_arrays
    for path, part in numbers_in(after, []):
        if hasattr(part_at(before, path[:-1]), "tocsr") != hasattr(
            part_at(after, path[:-1]), "tocsr"
        ):
            continue  # a port got the matrix's arrays, in its own format
        (value,), was = downloaded(backend, (part,)), part_at(before, path)
        if is_within(path, computation.returned_changes):
            if must_write and not any(are_equal(value, each) for each in outputs):
                name = name_of(path, function, before)
                return f"returned the new value of {name}, but did not write it into {name}"
        elif not is_within(path, may_change) and is_numeric(was) and not are_equal(value, was):
            name = name_of(path, function, before)
            return f"changed {name}, which {function.__name__} leaves as it is; work on a copy"
    return None
