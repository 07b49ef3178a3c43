"""Give NumPy and a backend the same random numbers, so that their results can be compared."""

import gc
import pickle
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from itertools import compress
from time import perf_counter
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend
from arraybench.kernels.model import Array, Arrays
from arraybench.user.inputs import seed_everything

_SEEDING: Any = np.random.bit_generator
_RandomState = np.random.RandomState
# NumPy's runs that a suspect result is compared with, and the time after which the fewest will do.
_FEWEST_RUNS, _MOST_RUNS, _ENOUGH_S = 12, 100, 3.0
_ROUNDING = 1e-3
# It is added to every seed. Only `judge_other_draws` changes it.
_offset = ContextVar("offset", default=0)


@contextmanager
def same_draws(backend: Backend | None = None) -> Iterator[None]:
    """Start NumPy's generators from fixed states, and have `backend` draw what they would."""
    from unittest.mock import patch  # here, since it imports asyncio

    _restart_live_generators()
    seed_everything(_offset.get())
    # Not Python's global generator, which a compiled function may not advance.
    entropy = random.Random(_offset.get()).getrandbits
    with (
        patch.object(_SEEDING, "randbits", entropy, create=True),
        backend.same_draws() if backend else nullcontext(),
    ):
        yield


def draws_numbers(call: Callable[[], object]) -> bool:
    """Make a call on NumPy, and tell whether it drew random numbers or made a generator."""
    from unittest.mock import patch

    # NumPy converts the seed of every new generator with this function.
    convert = _SEEDING._coerce_to_uint32_array
    with same_draws(), patch.object(_SEEDING, "_coerce_to_uint32_array", wraps=convert) as seeding:
        generators = live_generators()

        def states() -> object:
            return random.getstate(), pickle.dumps([each.state for each in generators])

        before = states()
        call()
        return bool(seeding.called) or states() != before


def live_generators() -> list[Any]:
    """List all of NumPy's bit generators in this process."""
    return _live(np.random.BitGenerator)


def judge_other_draws(outputs: Arrays, on_numpy: Callable[[], Arrays]) -> bool:
    """Tell whether a result from other random numbers is far outside the range of NumPy's.

    NumPy runs with other seeds until its range covers a few statistics of each output. So a right
    result costs only a few calls.
    """
    found, runs, start = _statistics(outputs), list[Array](), perf_counter()
    while len(runs) < _MOST_RUNS:
        with _other_seeds(len(runs) + 1):
            expected = on_numpy()
        if len(expected) != len(outputs):
            return False
        runs.append(_statistics(expected))
        if len(runs) >= 3 and not _is_outside(found, np.array(runs)):
            return False
        if len(runs) >= _FEWEST_RUNS and perf_counter() - start > _ENOUGH_S:
            break
    return True


def _statistics(outputs: Arrays) -> Array:
    """Return a row for each output: its mean, its spread and three quantiles."""
    rows = []
    for output in map(np.asarray, outputs):
        values = np.ravel(abs(output) if output.dtype.kind == "c" else output).astype(float)
        values = values[np.isfinite(values)] if output.size else np.zeros(1)
        if values.size:
            rows.append([values.mean(), values.std(), *np.quantile(values, [0.1, 0.5, 0.9])])
        else:
            rows.append([np.inf] * 5)
    return np.array(rows)


def _is_outside(found: Array, runs: Array) -> bool:
    with np.errstate(invalid="ignore"):
        low, high = runs.min(0), runs.max(0)
        margin = (high - low) * max(1, _MOST_RUNS / 2 / len(runs))
        margin += _ROUNDING * abs(runs).max((0, 2))[:, None]
        # What has not varied may be a rare event, or come from a seed that could not be changed.
        return bool(np.any((high > low) & ((found < low - margin) | (found > high + margin))))


@contextmanager
def _other_seeds(offset: int) -> Iterator[None]:
    """Change every seed, including those that the function itself gives."""
    from unittest.mock import patch

    convert, set_seed = _SEEDING._coerce_to_uint32_array, np.random.seed

    def moved(given: Any) -> Any:
        return None if given is None else (np.asarray(given, np.int64) + offset) % 2**32

    class AnyRandomState(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, _RandomState)

    class Reseeded(_RandomState, metaclass=AnyRandomState):
        def __init__(self, seed: Any = None) -> None:
            super().__init__(seed if isinstance(seed, np.random.BitGenerator) else moved(seed))

    with ExitStack() as stack:
        stack.callback(_offset.reset, _offset.set(offset))
        for module, name, value in (
            (_SEEDING, "_coerce_to_uint32_array", lambda x: convert(x) ^ np.uint32(offset)),
            (np.random, "seed", lambda seed=None: set_seed(moved(seed))),
            (np.random, "RandomState", Reseeded),
        ):
            stack.enter_context(patch.object(module, name, value))
        yield


def _restart_live_generators() -> None:
    """Give each generator a state that depends only on its seed, and so not on the process."""
    live = _live(np.random.SeedSequence, np.random.BitGenerator, _RandomState)
    for sequence in (each for each in live if isinstance(each, np.random.SeedSequence)):
        # A seed this long came from the operating system. This also resets the count of `spawn`.
        is_given = not isinstance(sequence.entropy, int) or sequence.entropy < 2**64
        np.random.SeedSequence.__init__(
            sequence, sequence.entropy if is_given else 0, spawn_key=sequence.spawn_key
        )
    for each in live:
        if isinstance(each, np.random.BitGenerator):
            seed: Any = each.seed_seq or 0
            each.state = type(each)(seed).state
    for each in live:
        if isinstance(each, _RandomState):  # it may hold a spare normal value
            each.set_state(each.get_state(legacy=False) | {"has_gauss": 0})


def _live(*kinds: type[Any]) -> list[Any]:
    """List the objects of these classes and their direct subclasses, wherever they are held."""
    wanted = {*kinds, *(each for kind in kinds for each in kind.__subclasses__())}
    objects = gc.get_objects()
    return list(compress(objects, map(wanted.__contains__, map(type, objects))))
