"""Keep `asv publish` quick where there are hundreds of commits, each with thousands of points."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from asv import graph, step_detect
from asv.commands import publish
from asv.results import iter_results_paths

from arraybench.asv import patches

# Result files. Up to this many, asv works as it always does.
LONG_FROM = 50
# The solver fits pieces of up to this many commits, and then joins them. Its cost is quadratic.
_PIECE = 8


@contextmanager
def loaded_once(
    conf: Any, repo: Any, range_spec: Any, on_load: Callable[[Any], None]
) -> Iterator[None]:
    """Load each result file once and hand it to `on_load`. asv would load it three times."""
    is_long = len(list(iter_results_paths(conf.results_dir))) > LONG_FROM
    loaded: list[Any] = []
    with patches.apply(_faster_parts() if is_long else {}):
        for results in publish.Publish.iter_results(conf, repo, range_spec):
            if is_long:
                # Most of a file's memory, and used only to weigh commits in the search for steps.
                results._stats = dict.fromkeys(results._stats)
            on_load(results)
            loaded.append(results)
        targets = "commands.publish.iter_results", "plugins.regressions.iter_results"
        with patches.apply(dict.fromkeys(targets, lambda *_: loaded)):
            yield


def _faster_parts() -> dict[str, Callable[..., Any]]:
    return {
        "graph.Graph": lambda _, *arguments: _Graph(*arguments),
        "step_detect.solve_potts_autogamma": _steps_at_one_penalty,
        "results.Results.get_result_stats": _no_stats,
    }


def _no_stats(stock: Any, results: Any, name: str, params: Any) -> list[None]:
    return [None] * len(results.get_result_value(name, params))


def _steps_at_one_penalty(stock: Any, values: list[float], w: list[float]) -> tuple[Any, ...]:
    """Run asv's own solver at its default penalty for a step, where asv would try about ten."""
    if (count := len(values)) < 2:
        return *step_detect.solve_potts_approx(values, w), None
    fits = step_detect.get_mu_dist(values, w)
    penalty = 3 * fits.dist(0, count - 1) * math.log(count) / count
    pieces = step_detect.solve_potts(values, w, penalty, max_size=_PIECE, mu_dist=fits)
    return *step_detect.merge_pieces(penalty, *pieces, fits, _PIECE), penalty


class _Graph(graph.Graph):  # type: ignore[misc]
    _data: Any = None

    def get_data(self) -> Any:
        """Compute the rows once. asv asks three times, and only after all the points are in."""
        if self._data is None:
            is_single = not self.scalar_series and set(map(len, self.data_points.values())) == {1}
            self._data = self._without_averaging() if is_single else super().get_data()
        return self._data

    def _without_averaging(self) -> list[Any]:
        """Build the rows of a graph that has one value for each commit, and so needs no mean."""
        blank = [None] * self.n_series
        rows = [
            (revision, [value if value == value else None for value in values], blank)
            for revision, (values,) in sorted(self.data_points.items())
        ]
        # asv also drops the empty rows at either end.
        filled = [i for i, row in enumerate(rows) if row[1] != blank]
        return rows[filled[0] : filled[-1] + 1] if filled else []

    def detect_steps(self, pool: Any = None) -> None:
        """Detect steps in this process, since sending a series costs as much as solving it."""
        super().detect_steps(None)
