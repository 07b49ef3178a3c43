"""Give NumPy and a backend the same random numbers, so that their results can be compared."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import numpy as np

from arraybench.adapter.base import Backend
from arraybench.user.inputs import seed_everything


@contextmanager
def same_draws(backend: Backend | None = None) -> Iterator[None]:
    """Start NumPy's generators from fixed states, and have `backend` draw what they would."""
    from unittest.mock import patch  # here, since it imports asyncio

    seed_everything(0)
    with (
        patch.object(np.random.bit_generator, "randbits", random.getrandbits, create=True),
        backend.same_draws() if backend else nullcontext(),
    ):
        yield


def draws_numbers(call: Callable[[], object]) -> bool:
    """Make a call on NumPy, and tell whether it drew random numbers."""
    with same_draws():
        before = repr(np.random.get_state()), random.getstate()  # noqa: NPY002
        call()
        return before != (repr(np.random.get_state()), random.getstate())  # noqa: NPY002
