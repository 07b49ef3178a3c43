"""A committed H100 run from before format 11, and the same run as today's code would record it."""

from copy import deepcopy
from dataclasses import replace
from functools import cache

from msgspec import structs
from sites import ROOT

from arraybench.adapter.registry import load_backend
from arraybench.results.reader import read_run
from arraybench.runner.kernel_info import BUILT_IN

H100 = ROOT / "results/h100-80gb-hbm3-intel-xeon-16c"
RECORD = H100 / "runs/20261226-112646-1b41f1.jsonl"
KERNELS = ("triad", "softmax", "softmax_tuned", "attention", "histogram")
TORCH = ("torch-cpu", "torch-gpu")
SUBSTITUTES = {
    *((backend, kernel) for backend in ("numba", *TORCH) for kernel in ("softmax", "attention")),
    *((backend, "histogram") for backend in TORCH),
}
NEWLY_TUNED = {("jax-cpu", "softmax_tuned"), ("jax-gpu", "softmax_tuned")}


@cache
def _read():
    run = read_run(RECORD)
    kept = (key for key in run.points if key.kernel in KERNELS and key.dtype == "float32")
    return replace(run, points={key: run.points[key] for key in kept})


def before():
    return deepcopy(_read())


def factor(key):
    """The made-up change in a point's time."""
    return 6 if key[:2] in SUBSTITUTES else 1 / 3 if key[:2] in NEWLY_TUNED else 1


def now(factor=factor, run=None, switches=True):
    """The run with today's forms, times changed by `factor`, and a switch that halves Numba's."""
    run = run or before()
    traits = {name: BUILT_IN.infos[name].traits for name in run.header.kernels}
    run.header = replace(run.header, kernels=traits)
    for name, info in run.backends.items():
        run.backends[name] = replace(info, tuned_forms=list(load_backend(name).tuned_forms))
    for key, point in run.points.items():
        run.points[key] = _scaled(point, factor(key), substituted=False)
    if switches:
        run.header = replace(run.header, id="now", started="2027-01-01T00:00:00+00:00")
        _add_switch(run)
    return run


def _add_switch(run):
    switch = {"name": "numba-parallel", "switch_of": "numba", "switch": "parallel=True"}
    run.backends["numba-parallel"] = replace(run.backends["numba"], tuned_forms=[], **switch)
    for key, point in list(run.points.items()):
        if key.backend == "numba" and not run.traits(key.kernel).form_of:
            own = key._replace(backend="numba-parallel")
            run.points[own] = _scaled(point, 0.5, key=own)


def _scaled(point, factor, **changes):
    rounds = [structs.replace(r, seconds=[factor * s for s in r.seconds]) for r in point.rounds]
    return replace(point, rounds=rounds, **changes)
