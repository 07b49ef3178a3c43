"""Which of the example functions run on which backend as they are. Prints the table to stderr."""

import json
import runpy
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from arraybench.adapter.registry import load_backend
from arraybench.kernels.model import on_arrays
from arraybench.user.building import build_kernel
from arraybench.user.nested import as_tuple
from arraybench.worker.calls import Operands, observe

from .common import ARRAYBENCH, Row

FUNCTIONS = Path(__file__).parents[2] / "examples/functions.py"
_SIZE, _OTHER_SIZE = 200, 141
_WORST_FIRST = ("failed", "wrong", "unsupported", "skipped", "inaccurate", "ok")


def measure() -> Iterator[Row]:
    """Yield the share of the example functions that each backend runs, and any wrongly passed."""
    with tempfile.TemporaryDirectory() as folder:
        words = "compare", str(FUNCTIONS), "--sizes", str(_SIZE), "--dtype", "float64", "--quick"
        done = subprocess.run(
            [*ARRAYBENCH, *words, "--format", "json"], cwd=folder, stdout=subprocess.PIPE
        )
    # A function counts for a backend only if it is ok in every mode.
    statuses: dict[str, dict[str, str]] = defaultdict(dict)
    for point in json.loads(done.stdout)["points"]:
        own, name = statuses[point["backend"]], point["kernel"]
        own[name] = min(own.get(name, "ok"), point["status"], key=_WORST_FIRST.index)
        if point["status"] not in ("ok", "skipped") and point["mode"] == "resident":
            print(f"{point['backend']} {name}: {point['reason']}", file=sys.stderr)
    ran = {b: own for b, own in statuses.items() if b != "numpy" and "ok" in own.values()}
    print("| function |", " | ".join(ran), "|", file=sys.stderr)
    for name in statuses["numpy"]:
        print(f"| `{name}` |", " | ".join(own[name] for own in ran.values()), "|", file=sys.stderr)

    for backend, own in ran.items():
        passed = [name for name, status in own.items() if status == "ok"]
        share, least = 100 * len(passed) / len(own), 90 if backend == "cupy" else 70
        yield Row(
            f"{backend}, unported", f"{len(passed)} of {len(own)}", "", share, least, unit=" %"
        )
        # Each backend gets its own process, since JAX and CuPy would not share the GPU.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            missed = pool.submit(_unlike_numpy, backend, passed).result()
        what = f"{backend}, reported ok but unlike NumPy on other inputs"
        yield Row(what, ", ".join(missed) or "none", "", len(missed), most=0, unit="")


def _unlike_numpy(name: str, functions: list[str]) -> list[str]:
    """List the functions that fail `np.allclose` against NumPy at another size and seed."""
    backend, declared, missed = load_backend(name), runpy.run_path(str(FUNCTIONS)), []
    backend.open()
    for function in functions:
        kernel = build_kernel(function, declared[function], (), name)
        inputs = kernel.computation.inputs(_OTHER_SIZE, np.random.default_rng(7), "float64")
        expected = as_tuple(declared[function](*on_arrays(np.copy, inputs)))
        plain = tuple(i for i, each in enumerate(inputs) if not isinstance(each, np.ndarray))
        compiled = backend.compile_with_constants("other", kernel.function, "float64", plain)
        found = observe(backend, compiled, Operands(backend, inputs), "resident").arrays
        if not all(
            a.shape == np.shape(b) and np.allclose(a, b, rtol=1e-9, atol=1e-12)
            for a, b in zip(found, expected, strict=True)
        ):
            missed.append(function)
    return missed
