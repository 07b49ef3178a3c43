"""Build the page's data on one machine's history, with a column for each run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain, compress
from typing import Any

from arraybench.analysis.baselines import BASELINES, BEST_CPU, FIRST_VARIANT
from arraybench.analysis.crossover import Crossover
from arraybench.analysis.effort import Effort
from arraybench.analysis.grouping import parameter_order
from arraybench.analysis.history import (
    Snapshot,
    comparable_libraries,
    is_own_library,
    libraries,
    version_order,
)
from arraybench.analysis.meaning import meaning_of
from arraybench.report import labels, tables
from arraybench.report.conditions import cautions_of, load_facts, setup_facts
from arraybench.report.html.machine_data import own_traits
from arraybench.results.model import BackendInfo, Run, Series, Status
from arraybench.results.work import KernelTraits

_VARIES = "edits or port vary by run"
# Hosts of one kind share a machine's name, and only these facts of a setup tell them apart.
_OF_THE_HOST = ("hardware", "CPU cache")


def history_data(past: Sequence[Snapshot]) -> dict[str, Any]:
    """Return the runs of one machine, and each series' times and crossovers in every run."""
    runs = [each.run for each in past]
    ranks = _version_ranks(list(map(comparable_libraries, runs)))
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
        "runs": list(map(_run, runs, _names(runs), ranks)),
        "hostFacts": _OF_THE_HOST,
        "series": [_series(series, *timed[series], past) for series in order],
    }


def _names(runs: list[Run]) -> list[str]:
    """Name each run by its commit, and by the versions or the time that tell it from the others."""

    def start(run: Run) -> str:
        return run.header.started[5:16].replace("T", " ")

    def sharing(names: list[str]) -> list[list[int]]:
        places = defaultdict(list)
        for place, name in enumerate(names):
            places[name].append(place)
        return [each for each in places.values() if len(each) > 1]

    names = [(run.header.commit or "")[:8] or start(run) for run in runs]
    for places in sharing(names):
        versions = _differing([comparable_libraries(runs[place]) for place in places])
        for place, words in zip(places, versions, strict=True):
            names[place] = ", ".join([names[place], *words])
    for label in (start, lambda run: f"run {run.header.id}"):
        for place in chain.from_iterable(sharing(names)):
            if label(runs[place]) not in names[place]:
                names[place] += f", {label(runs[place])}"
    return names


def _differing(versions: list[dict[str, str]]) -> list[list[str]]:
    """List each run's first two versions that differ, of backends' own libraries if any do."""
    names = dict.fromkeys(chain.from_iterable(versions))
    differing = [name for name in names if len({v[name] for v in versions if name in v}) > 1]
    chosen = list(filter(is_own_library, differing)) or differing
    words = ([f"{n.rpartition(': ')[2]} {v[n]}" for n in chosen if n in v] for v in versions)
    return [list(dict.fromkeys(each))[:2] for each in words]


def _run(run: Run, name: str, version_rank: int) -> dict[str, Any]:
    versions = libraries(run)
    return {
        "id": run.header.id,
        "commit": run.header.commit,
        "started": run.header.started,
        "name": name,
        "words": labels.run_words(run).removeprefix("run "),
        "versionRank": version_rank,
        "libraries": versions,
        "uncertain": sorted(versions.keys() - comparable_libraries(run).keys()),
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
    return {
        **series._asdict(),
        "device": info.device,
        "label": labels.label_on(series, info, traits),
        **own_traits(series.kernel, traits),
        **_effort(series, past),
        **_meanings(series, past),
        "times": _times(series, past),
        "crossovers": {
            baseline: [_crossover(each.crossovers.get((series, baseline))) for each in past]
            for baseline in BASELINES + (FIRST_VARIANT,) * traits.takes_ports
        },
        "cpuSeriesCounts": [
            each.cpu_series_counts.get((series.kernel, series.dtype), 0) for each in past
        ],
    }


def _times(series: Series, past: Sequence[Snapshot]) -> dict[int, list[float | Status | None]]:
    """Return, for each size, each run's time or else its point's status."""
    results: dict[int, list[float | Status | None]] = defaultdict(lambda: [None] * len(past))
    for column, each in enumerate(past):
        if curve := each.curves.get(series):
            for size, result in curve.results.items():
                if size not in curve.added:
                    # Keep only the figures that the page shows, since times are most of its bytes.
                    is_time = isinstance(result, float)
                    results[size][column] = float(f"{result:.3g}") if is_time else result
    return results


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
