"""Decide which points and rounds a run leaves out."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping

from arraybench import units
from arraybench.modes import CPU, MODES, RESIDENT
from arraybench.protocol import SAMPLING_S, Failure, Timing
from arraybench.results.model import ONLY_ON_A_GPU, Key, Point, Status
from arraybench.runner.kernel_info import KernelInfo
from arraybench.runner.plan import Plan

# Launch cost is extrapolated along with the work, so a prediction reaches only this far.
_REACH = 16
# A user's call that NumPy makes this quickly needs no prediction, even on a far slower backend.
_SAFE_ON_NUMPY_S = 0.02
# A first call that grows with the size may take this share of the timeout.
_COMPILE_SHARE = 1 / 20
_COMPILE_GROWTH = 1.5
# The first of several variants may take this share of the timeout to validate another.
_REFERENCE_SHARE = 1 / 2
_AS_QUICK, _ONE_CORE = 1.05, 1.2


class SizeForecast:
    """Predicts from the smaller sizes which ones are too slow or too large to try."""

    def __init__(self, plan: Plan, memory_bytes: int) -> None:
        self._plan = plan
        self.gpu_backends: set[str] = set()
        self._memory_bytes = memory_bytes
        self._seconds: dict[Key, dict[int, float]] = defaultdict(dict)
        self._unrolling: dict[Key, tuple[dict[int, float], str]] = {}
        self._stops: dict[Key, tuple[int, Failure]] = {}

    def observe(self, key: Key, timing: Timing) -> None:
        """Note a point's time, and its first call if a loop of unknown length is unrolled in it."""
        self._seconds[_series(key)][key.size] = min(timing.seconds)
        is_uncounted = self._plan.kernels[key.kernel].traits.steps is None
        if is_uncounted and timing.compile_advice and timing.first_call_s:
            first_calls, _ = self._unrolling.setdefault(_series(key), ({}, timing.compile_advice))
            first_calls[key.size] = timing.first_call_s

    def restore(self, points: Iterable[Point]) -> None:
        """Learn from the points of a run that is resumed, which are in the order of the record."""
        fixed = [point for point in points if not point.added]
        for point in (each for each in fixed if each.rounds):
            self._seconds[_series(point.key)][point.key.size] = min(point.rounds[0].seconds)
        for point in (each for each in fixed if not each.status.is_timed):
            has_larger = max(self._seconds[_series(point.key)], default=0) > point.key.size
            if not has_larger and not self.reason_to_skip(point.key):
                failure = Failure(point.status, point.reason or "")
                self.observe_failure(point.key, failure, is_first_round=not point.rounds)

    def observe_failure(self, key: Key, failure: Failure, is_first_round: bool) -> None:
        """Leave out this size and the larger ones, where they would fare no better."""
        if failure.status in (Status.SKIPPED, Status.UNSUPPORTED):
            self._stop(key, failure)
        elif failure.status is Status.FAILED and is_first_round:
            skipped = Failure(Status.SKIPPED, f"not tried, because size {key.size:,} failed")
            # Where the work is unknown the cause is often a timeout, which each mode would repeat.
            in_all = key.mode == RESIDENT and not self._plan.kernels[key.kernel].counts
            for mode in MODES if in_all else [key.mode]:
                self._stop(key._replace(mode=mode), skipped)

    def _stop(self, key: Key, failure: Failure) -> None:
        if key.size < self._stops.get(_series(key), (key.size + 1,))[0]:
            self._stops[_series(key)] = (key.size, failure)

    def stopped(self, key: Key) -> Failure | None:
        """Return the failure at this size or a smaller one that rules the point out, if any."""
        stop = self._stops.get(_series(key))
        return stop[1] if stop and key.size >= stop[0] else None

    def reason_to_skip(self, key: Key) -> Failure | None:
        """Return why not to try a point for the first time, if there is a reason."""
        if stop := self._plan.kernels[key.kernel].fault or self.stopped(key):
            return stop
        reason = self._only_on_a_gpu(key) or self._too_large(key) or self._too_slow(key)
        reason = reason or self._too_slow_to_compile(key) or self._too_slow_to_validate(key)
        return Failure(Status.SKIPPED, reason) if reason else None

    def _only_on_a_gpu(self, key: Key) -> str | None:
        is_on_a_gpu = key.mode == RESIDENT and key.backend in self.gpu_backends
        return ONLY_ON_A_GPU if self._plan.is_gpu_size(key) and not is_on_a_gpu else None

    def _too_large(self, key: Key) -> str | None:
        needed = self._plan.kernels[key.kernel].memory_bytes(key.size, key.dtype)
        if needed <= self._memory_bytes:
            return None
        return (
            f"too large: needs about {units.gigabytes(needed)} of memory and "
            f"{units.gigabytes(self._memory_bytes)} is free; choose a smaller size"
        )

    def _too_slow(self, key: Key) -> str | None:
        work = self._plan.kernels[key.kernel].relative_time
        known = self._seconds[_series(key)]
        below = max((size for size in known if size < key.size), default=None)
        if below is None:
            return None
        predicted = known[below] * work(key.size) / work(below)
        limit = self._plan.call_limit_s(key)
        if predicted <= limit:
            return None
        return (
            f"too slow: predicted {units.seconds(predicted)} a call, over the limit of "
            f"{units.seconds(limit)}; raise the timeout to measure it"
        )

    def _too_slow_to_validate(self, key: Key) -> str | None:
        info = self._plan.kernels[key.kernel]
        predicted = info.reference_s(key.size)
        if key.kernel == info.computation or predicted <= self._plan.timeout_s * _REFERENCE_SHARE:
            return None
        return (
            f"too slow to validate: {info.computation} would take {units.seconds(predicted)} for "
            "the reference; raise the timeout, or name a quicker variant first"
        )

    def _too_slow_to_compile(self, key: Key) -> str | None:
        known, advice = self._unrolling.get(_series(key), ({}, ""))
        sizes = sorted(size for size in known if size < key.size)[-2:]
        if len(sizes) < 2 or known[sizes[1]] < _COMPILE_GROWTH * known[sizes[0]]:
            return None
        predicted = known[sizes[1]] * key.size / sizes[1]
        if predicted <= self._plan.timeout_s * _COMPILE_SHARE:
            return None
        return f"too slow to compile: predicted {units.seconds(predicted)}; {advice}"


def pilot_points(
    keys: Iterable[Key], infos: Mapping[str, KernelInfo], timed: Container[Key] = ()
) -> list[Key]:
    """Choose smaller points to time first, where ascending `keys` leave gaps too wide."""
    previous: dict[Key, int] = {}
    beyond_reach: dict[Key, int] = {}
    for key in keys:
        info = infos[key.kernel]
        below = previous.get(_series(key), info.smallest)
        is_quick = not info.counts and info.relative_time(key.size) <= _SAFE_ON_NUMPY_S
        is_safe = key in timed or info.traits.has_one_size or (is_quick and not info.traits.loops)
        if not is_safe and info.relative_time(key.size) > _REACH * info.relative_time(below):
            beyond_reach[_series(key)] = key.size
        previous[_series(key)] = key.size

    pilots = []
    for series, goal in beyond_reach.items():
        work = infos[series.kernel].relative_time
        size = last = infos[series.kernel].smallest
        while _REACH * work(last) < work(goal) and 2 * size < goal:
            size *= 2
            if work(2 * size) > _REACH * work(last):
                pilots.append(series._replace(size=size))
                last = size
    return pilots


def _series(key: Key) -> Key:
    return key._replace(size=0)


class WrongResultRule:
    """Marks a kernel wrong on a backend at every size, once it has been wrong at one."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._failures: dict[tuple[str, str, str], Failure] = {}

    def add(self, key: Key, failure: Failure) -> None:
        """Note a wrong result. A well-conditioned kernel cannot pass elsewhere by chance."""
        info, reason = self._plan.kernels[key.kernel], failure.reason
        if info.counts and info.counts.well_conditioned:
            return
        if failure.size is None:
            reason = f"at size {key.size:,}, {reason}"
        # Rounding may be to blame in float32, and then says nothing against float64.
        for dtype in info.dtypes if key.dtype in ("float64", "complex128") else [key.dtype]:
            where = "" if dtype == key.dtype else f"in {key.dtype} "
            alike = Failure(failure.status, where + reason, is_wrong=True)
            self._failures.setdefault((key.backend, key.kernel, dtype), alike)

    def restore(self, points: Iterable[Point]) -> None:
        """Learn from the points of a run that is resumed."""
        for point in (each for each in points if each.status is Status.WRONG):
            self.add(point.key, Failure(point.status, point.reason or "", size=point.key.size))

    def failure_for(self, key: Key) -> Failure | None:
        """Return why a point counts as wrong without being measured, if it does."""
        return self._failures.get(key[:3])


class WarmUpRule:
    """Spares a slow call the warm-up, where an earlier first call was as quick as the next."""

    def __init__(self) -> None:
        self._warm: set[Key] = set()
        # By series on the CPU: whether the last size that was timed needed none.
        self._last_was_warm: dict[Key, bool] = {}

    def observe(self, key: Key, timing: Timing, device: str) -> None:
        """Note a point's first round."""
        seconds = min(timing.seconds)
        # Threads on the CPU need a call to be found by, before they can be bound.
        is_alone = device != CPU or (timing.cores or 0) <= _ONE_CORE
        if is_alone and seconds >= SAMPLING_S and (timing.first_call_s or 0) <= _AS_QUICK * seconds:
            self._warm.add(key)
        self._last_was_warm[_series(key)] = device == CPU and key in self._warm

    def warms_up(self, key: Key, follows_a_smaller_size: bool = False) -> bool:
        """Tell whether a point needs a call before its samples."""
        if follows_a_smaller_size:
            return not self._last_was_warm.get(_series(key))
        return key not in self._warm
