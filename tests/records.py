"""Made-up runs for the tests of analysis and reports."""

from arraybench.results.model import (
    BackendInfo,
    Header,
    Key,
    Machine,
    Point,
    Run,
    Samples,
    Status,
)
from arraybench.results.writer import RecordWriter

SIZES = [2**power for power in range(4, 21)]


def make_run(curves, name="1", machine="box", dtype="float32"):
    """`curves` maps "backend kernel [mode]" to seconds, or to a Status, as a function of size."""
    hardware = Machine(machine, "Linux", "x86_64", "Some CPU", 4, 16, "Some GPU", "1.0")
    run = Run(Header(name, f"2026-01-0{name}T00:00:00+00:00", hardware, "3.12.0", 5, 60.0))
    run.seconds = 1.0
    for label, curve in curves.items():
        backend, kernel, mode, *_ = [*label.split(), "resident"]
        gpu = backend in ("cupy", "jax-gpu")
        run.backends[backend] = BackendInfo(
            backend,
            "gpu" if gpu else "cpu",
            ["resident", "roundtrip"] if gpu else ["resident"],
            ["float16"] if backend == "numpy" else [],
            "device",
        )
        for size in SIZES:
            key, value = Key(backend, kernel, dtype, size, mode), curve(size)
            status, seconds = (value, 1e-12) if isinstance(value, Status) else (Status.OK, value)
            point = run.points[key] = Point(key, "dot", status)
            point.reason = None if status is Status.OK else "some reason"
            if status.is_timed:
                point.first_call_s = 0.5
                point.rounds = [Samples(n, 1, [seconds * (1 + n / 200)]) for n in range(1, 6)]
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
            writer.samples(point.key, samples)
    writer.end(run.seconds)
    return path
