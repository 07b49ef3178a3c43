"""Build the page's data on one machine's history, with a column for each run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import compress
from typing import Any

from arraybench.analysis.baselines import BASELINES, BEST_CPU, FIRST_VARIANT
from arraybench.analysis.crossover import Crossover
from arraybench.analysis.effort import Effort
from arraybench.analysis.grouping import parameter_order
from arraybench.analysis.history import Snapshot, libraries, version_order
from arraybench.analysis.meaning import meaning_of
from arraybench.report import labels, tables
from arraybench.report.conditions import cautions_of, load_facts, setup_facts
from arraybench.report.html.machine_data import own_traits
from arraybench.results.model import BackendInfo, Run, Series
from arraybench.results.work import KernelTraits

_VARIES = "edits or port vary by run"


def history_data(past: Sequence[Snapshot]) -> dict[str, Any]:
    """Return the runs of one machine, and each series' times and crossovers in every run."""
    ranks = _version_ranks([libraries(each.run) for each in past])
    timed = {
        series: (each.run.backends[series.backend], each.run.traits(series.kernel))
        for each in past
        for series, curve in each.curves.items()
        if curve.times
    }
    order = sorted(
        timed, key=lambda s: (parameter_order(s.kernel, timed[s][1]), timed[s][0].device)
    )
    return {
        "runs": [_run(each.run, rank) for each, rank in zip(past, ranks, strict=True)],
        "series": [_series(series, *timed[series], past) for series in order],
    }


def _run(run: Run, version_rank: int) -> dict[str, Any]:
    return {
        "id": run.header.id,
        "commit": run.header.commit,
        "started": run.header.started,
        "name": (run.header.commit or "")[:8] or run.header.started[5:16].replace("T", " "),
        "words": labels.run_words(run).removeprefix("run "),
        "versionRank": version_rank,
        "libraries": libraries(run),
        "setup": setup_facts(run),
        "load": load_facts(run),
        "cautions": cautions_of(run),
        "ceilings": asdict(tables.ceilings_table([run])),
    }


def _version_ranks(versions: list[dict[str, str]]) -> list[int]:
    """Rank runs by library versions. A library that a run lacks keeps its last seen version."""
    known = {name: version for each in reversed(versions) for name, version in each.items()}
    whole = []
    for each in versions:
        known |= each
        whole.append(tuple(known.items()))
    distinct = sorted(dict.fromkeys(whole), key=lambda each: version_order(dict(each)))
    return list(map(distinct.index, whole))


def _series(
    series: Series, info: BackendInfo, traits: KernelTraits, past: Sequence[Snapshot]
) -> dict[str, Any]:
    times: dict[int, list[float | None]] = defaultdict(lambda: [None] * len(past))
    for column, each in enumerate(past):
        if curve := each.curves.get(series):
            for size, seconds in curve.times.items():
                if size not in curve.added:
                    # Keep only the figures that the page shows, since times are most of its bytes.
                    times[size][column] = float(f"{seconds:.3g}")
    return {
        **series._asdict(),
        "device": info.device,
        "label": labels.label_on(series, info, traits),
        **own_traits(series.kernel, traits),
        **_effort(series, past),
        **_meanings(series, past),
        "times": times,
        "crossovers": {
            baseline: [_crossover(each.crossovers.get((series, baseline))) for each in past]
            for baseline in BASELINES + (FIRST_VARIANT,) * traits.takes_ports
        },
        "cpuSeriesCounts": [
            each.cpu_series_counts.get((series.kernel, series.dtype), 0) for each in past
        ],
    }


def _effort(series: Series, past: Sequence[Snapshot]) -> dict[str, Any]:
    """Return the words for a series' edits or port, overall and in each run, if it has any."""
    if not any(series in each.efforts for each in past):
        return {}
    words = [labels.effort_words(each.efforts.get(series, Effort())) for each in past]
    distinct = set(compress(words, (_is_timed(series, each) for each in past)))
    return {"effort": distinct.pop() if len(distinct) == 1 else _VARIES, "efforts": words}


def _meanings(series: Series, past: Sequence[Snapshot]) -> dict[str, Any]:
    """Return what a series, and its best-cpu, measured in each run, where that varies."""
    found: dict[str, list[str | None]] = {
        "meanings": [
            meaning_of(series, each.run) if _is_timed(series, each) else None for each in past
        ],
        "bestCpuMeanings": [
            each.best_cpu_meanings.get((series.kernel, series.dtype))
            if (series, BEST_CPU) in each.crossovers
            else None
            for each in past
        ],
    }
    return {name: by_run for name, by_run in found.items() if len(set(by_run) - {None}) > 1}


def _is_timed(series: Series, snapshot: Snapshot) -> bool:
    return series in snapshot.curves and bool(snapshot.curves[series].times)


def _crossover(found: Crossover | None) -> list[int | None] | str | None:
    if found is None:
        return None
    return [found.size, found.low, found.high] if found.size else found.outcome
