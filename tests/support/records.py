"""Made-up runs for the tests of analysis and reports."""

import json
import re
from dataclasses import replace

from arraybench.results.model import (
    BackendInfo,
    Conditions,
    Header,
    Key,
    Limit,
    Machine,
    Origin,
    Pass,
    Point,
    Reading,
    Run,
    Samples,
    Status,
)
from arraybench.results.quoted_lines import EditedLine
from arraybench.results.writer import RecordWriter
from arraybench.runner.kernel_info import BUILT_IN

SIZES = [2**power for power in range(4, 21)]
# By backend: its library, and its switch.
SWITCHES = {
    "numba-parallel": ("numba", "parallel=True"),
    "cupy-fuse": ("cupy", "cupy.fuse"),
    "cupy-graph": ("cupy", "a CUDA graph"),
    "torch-cpu-compile": ("torch-cpu", "torch.compile"),
    "torch-gpu-compile": ("torch-gpu", "torch.compile"),
}


def make_run(curves, name="1", machine="box", dtype="float32", sizes=SIZES, rounds=5, **conditions):
    """`curves` maps "backend kernel [mode]" to seconds, or to a Status, as a function of size."""
    hardware = Machine(machine, "Linux", "x86_64", "Some CPU", 4, 16, "Some GPU", "1.0")
    under = replace(Conditions(4, None, None, 2**16, 0.0, {}), **conditions)
    started = f"2026-01-0{name}T00:00:00+00:00"
    run = Run(Header(name, started, hardware, "3.12.0", rounds, 60.0, conditions=under))
    run.seconds = 1.0
    for label, curve in curves.items():
        backend, kernel, mode, *_ = [*label.split(), "resident"]
        info = BUILT_IN.infos[kernel]
        library, switch = SWITCHES.get(backend, (None, None))
        gpu = (library or backend) in ("cupy", "jax-gpu", "torch-gpu")
        run.backends[backend] = BackendInfo(
            backend,
            "gpu" if gpu else "cpu",
            ["resident", "roundtrip"] if gpu else ["resident"],
            ["float16"] if backend == "numpy" else [],
            "device",
            switch_of=library,
            switch=switch,
        )
        for size in sizes:
            key, value = Key(backend, kernel, dtype, size, mode), curve(size)
            status, seconds = (value, 1e-12) if isinstance(value, Status) else (Status.OK, value)
            point = run.points[key] = Point(key, info.computation, status)
            point.reason = None if status is Status.OK else "some reason"
            run.header.kernels[kernel] = info.traits
            if status.is_timed:
                point.work = info.work(size, dtype)
                point.first_call_s = 0.5
                point.first_call_caches = "empty" if size == sizes[0] else "other-sizes"
                point.rounds = [
                    Samples(n, 1, [seconds * (1 + (n - 3) / 200)], 1.0, 2e-5)
                    for n in range(1, rounds + 1)
                ]
    run.passes = [
        Pass(backend=backend, round=1, seconds=1.0, startup_s=0.25, other_cores=0.0)
        for backend in run.backends
    ]
    return run


def as_users(run, origin):
    """The same times, as a run of a user's functions would record them."""
    kernels = {name: origin.traits(name) for name in run.header.kernels}
    run.header = replace(run.header, origin=origin, kernels=kernels)
    for point in run.points.values():
        point.work = None
    return run


def own_run(
    curves, name="1", first=None, digest="a", data=None, traits=None, dtype="float32", **options
):
    """A run of a user's functions, with `curves` as for `make_run`.

    A function may be named as in "f[d=3]". With `first`, all are variants of that one.
    """
    runs = {}
    for label, curve in curves.items():
        backend, kernel, *mode = re.findall(r"[^ []+(?:\[.*?\])?", label)
        runs[label] = kernel, make_run({" ".join([backend, "dot", *mode]): curve}, name, **options)
    origin = Origin("mine.py", ["n,d"], digest, {}, data=data or {})
    any_run = next(iter(runs.values()))[1]
    run = Run(replace(any_run.header, origin=origin, kernels={}), seconds=1.0)
    for kernel, part in runs.values():
        computation = re.sub(r"^[^[]+", first, kernel) if first else kernel
        run.header.kernels[kernel] = replace(
            origin.traits(kernel),
            variant_of=first and computation,
            parameters={k: json.loads(v) for k, v in re.findall(r"(\w+)=([\d.]+)", kernel)},
            **(traits or {}),
        )
        run.backends |= part.backends
        run.passes += part.passes
        for point in part.points.values():
            key = point.key._replace(kernel=kernel, dtype=dtype)
            run.points[key] = replace(point, key=key, computation=computation, work=None)
    return run


def with_queue(run, backend, curve):
    """Give a backend's resident points a queued time, or None, as a function of size."""
    for key, point in run.points.items():
        if (key.backend, key.mode) == (backend, "resident") and (seconds := curve(key.size)):
            for samples in point.rounds:
                samples.queued_s = seconds * (1 + (samples.round - 3) / 200)
    return run


def add_ceilings(run, backend, dtype="float32", **values):
    for name, value in values.items():
        limit = Limit[name.upper()]
        run.readings.append(Reading(backend, limit, dtype if name == "matmul" else None, value))
    return run


def linear(size):
    return size * 1e-9


def flat(size):
    """Level with `linear` at 6,000."""
    return 6e-6


def save(run, path):
    writer = RecordWriter(path, run.header)
    for info in run.backends.values():
        writer.backend(info)
    for point in run.points.values():
        writer.point(point)
        for samples in point.rounds:
            writer.add("samples", samples, point.key)
    for turn in run.passes:
        writer.add("pass", turn)
    for reading in run.readings:
        writer.add("ceiling", reading)
    writer.add("end", {"seconds": run.seconds})
    return path


EDITS = [
    EditedLine("mine.py", 3, "a[0] = b * c * d", "it cannot assign", "a = put(\n    a, 0)"),
    EditedLine("mine.py", 5, "if a < b:", "it cannot branch", "=cond('<b>```</b>', '[red]$x$')"),
]


def with_edits(run, edits, backend, holds=lambda key: True):
    """Mark a backend's points as translated."""
    for key, point in run.points.items():
        if key.backend == backend and holds(key):
            point.edits = [*point.edits, *edits]
    return run


def with_port(run, backend):
    for name, traits in run.header.kernels.items():
        run.header.kernels[name] = replace(traits, ports=[backend])
    for key, point in run.points.items():
        point.port = key.backend == backend
    return run
