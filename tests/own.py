"""Measure a user's function in this process, as a worker would."""

from pathlib import Path
from tempfile import mkdtemp

from arraybench.measure.bench import Bench
from arraybench.measure.protocol import Job
from arraybench.measure.references import References
from arraybench.results.model import Key
from arraybench.user.building import build_kernel


def measure_own(
    backend, name, folder, function, args="", size=100, dtype="float64", mode="resident"
):
    kernel = build_kernel("mine", function, args.split(), name)
    bench = Bench(
        backend, References(Path(mkdtemp(dir=folder))), lambda *phase: None, {"mine": kernel}
    )
    return bench.measure(Job(Key(name, "mine", dtype, size, mode), validate=True))
