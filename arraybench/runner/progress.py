"""Estimate how far a sweep has come, and how long the rest should take."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from statistics import fmean, median
from time import monotonic

from arraybench.results.model import Key, Run

_PROGRESS_EVERY_S = 0.25


@dataclass(frozen=True)
class Progress:
    """The state of a sweep, for display."""

    # 0 while the backends are being checked.
    round: int
    rounds: int
    backend: str
    elapsed_s: float
    # None until there is something to go by.
    remaining_s: float | None
    # The record so far. It is given once, when every point has had a round and more are to come.
    provisional: Run | None = None


class ProgressEstimator:
    """Estimates the time left, and passes a sweep's progress to its display.

    A point costs what it last cost, or what it cost on another backend.
    """

    def __init__(
        self, keys: Iterable[Key], rounds: int, show: Callable[[Progress], None] = lambda _: None
    ) -> None:
        self._show, self._shown_at = show, 0.0
        self._rounds = rounds
        self._passes_left = dict.fromkeys(keys, rounds)
        self._costs: dict[Key, float] = {}
        self._alike: dict[tuple[str, str, int], float] = {}
        # By backend: what each point's first round cost beyond a later one, mostly in compiling.
        self._first_extras: dict[str, list[float]] = defaultdict(list)
        self._start_ups: list[float] = []
        self._began = monotonic()

    def expect(self, rounds_left: Mapping[Key, int], last_round: int) -> None:
        """Replace what is still to be measured."""
        self._passes_left, self._rounds = dict(rounds_left), last_round

    def started(self, seconds: float) -> None:
        """Note how long a worker took to start."""
        self._start_ups.append(seconds)

    def measured(self, key: Key, seconds: float, passes_left: int) -> None:
        """Note what a point cost, and how many rounds it has left."""
        self._passes_left[key] = passes_left
        self._costs[key] = self._alike[key.kernel, key.dtype, key.size] = seconds

    def first_round_took(self, key: Key, extra_s: float) -> None:
        """Note how much more a point's first round cost than its later ones will."""
        self._first_extras[key.backend].append(extra_s)

    def dropped(self, keys: Iterable[Key]) -> None:
        """Forget points that will not be measured again."""
        for key in keys:
            self._passes_left.pop(key, None)

    def progress(self, round_number: int, backend: str) -> Progress:
        """Describe the sweep as it is now."""
        elapsed = monotonic() - self._began
        return Progress(round_number, self._rounds, backend, elapsed, self._remaining())

    def report(self, round_number: int, backend: str, always: bool = False) -> None:
        """Show the progress, unless it was shown a moment ago."""
        if always or monotonic() - self._shown_at >= _PROGRESS_EVERY_S:
            self._show(self.progress(round_number, backend))
            self._shown_at = monotonic()

    def answer(self, round_number: int, run: Run) -> None:
        """Show the record so far as a provisional answer."""
        self._show(replace(self.progress(round_number, ""), provisional=run))

    def _remaining(self) -> float | None:
        if not self._costs:
            return None
        usual = fmean(self._costs.values())
        # The slowest one met empty caches, which happens once.
        extras = {name: fmean(sorted(own)[:-1] or [0]) for name, own in self._first_extras.items()}
        workers: dict[str, int] = {}
        seconds = 0.0
        for key, passes in self._passes_left.items():
            alike = self._alike.get((key.kernel, key.dtype, key.size), usual)
            seconds += passes * self._costs.get(key, alike)
            seconds += 0 if key in self._costs else extras.get(key.backend, 0)
            workers[key.backend] = min(passes, workers.get(key.backend, passes))
        return seconds + sum(workers.values()) * median(self._start_ups or [0.0])
