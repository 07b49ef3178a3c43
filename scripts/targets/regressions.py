"""How often `asv continuous` and `arraybench diff` raise a false alarm, or miss a real one."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from statistics import median

from .common import ARRAYBENCH, ASV, Row

_TRIES = 10
# Every CPU backend, without the sizes that would make the twenty tries last for hours.
_VECTORS, _MATRICES = ("|".join(str(2**power) for power in range(top + 1)) for top in (22, 10))
_SELECTION = (
    rf"^((dot|vectorized|tuned)\.track_resident\('float32', ({_VECTORS})"
    rf"|matmul\.track_resident\('float32', ({_MATRICES})), '(numpy|numba|jax-cpu)'"
)
_ADAPTERS = {
    "numpy": ("numpy/adapter", "NumpyBackend"),
    "numba": ("numba/adapter", "NumbaBackend"),
    "jax-cpu": ("jax/adapter", "JaxCpuBackend"),
}
_SLOWED = (
    *(("numpy", "vectorized"), ("numba", "matmul"), ("jax-cpu", "vectorized")),
    *(("numpy", "matmul"), ("numba", "tuned")),
)
_TWICE = """

def _twice(self, kernel, function, dtype, compile={adapter}.compile):
    import functools

    once = compile(self, kernel, function, dtype)

    @functools.wraps(once)
    def twice(a, b):
        first = once(a, b)
        if self.asynchronous:
            self.wait(first)
        del first
        return once(a, b)

    return twice if kernel == {kernel!r} else once


{adapter}.compile = _twice
"""


def measure() -> Iterator[Row]:
    """Yield each tool's false alarms on unchanged code, and its detections of a doubled time."""
    alarms: dict[str, int] = dict.fromkeys(("asv continuous", "diff"), 0)
    caught, ratios = dict(alarms), []
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch) / "clone"
        subprocess.run(["git", "clone", "--quiet", ".", str(clone)], check=True)
        _git(clone, "branch", "unchanged")
        for _, (backend, kernel) in zip(range(_TRIES), cycle(_SLOWED), strict=False):
            changed, points = _try(clone)
            for tool, named in changed.items():
                alarms[tool] += bool(named)

            changed, slowed = _try(clone, backend, kernel)
            for tool, named in changed.items():
                caught[tool] += ("slower", backend, kernel) in named
            ratios.append(median(slowed[backend, kernel]))
            print(f"alarms {alarms}, caught {caught} of {len(ratios)}", file=sys.stderr)

    compared = f"{sum(map(len, points.values()))} points"
    factors = f"measured {min(ratios):.1f}× to {max(ratios):.1f}×"
    for tool in alarms:
        what = f"{tool}, unchanged code: tries with any change"
        yield Row(what, f"{alarms[tool]} of {_TRIES}", compared, alarms[tool], most=1, unit="")
        what = f"{tool}, one kernel of one backend run twice: caught"
        yield Row(what, f"{caught[tool]} of {_TRIES}", factors, caught[tool], least=9, unit="")


def _try(
    clone: Path, backend: str | None = None, kernel: str | None = None
) -> tuple[dict[str, set[tuple[str, str, str]]], dict[tuple[str, str], list[float]]]:
    """Compare a trial commit, and return each tool's list of changes and each series' ratios."""
    _git(clone, "checkout", "--quiet", "-B", "trial", "unchanged")
    if backend:
        module, adapter = _ADAPTERS[backend]
        with (clone / "backends" / f"{module}.py").open("a") as file:
            file.write(_TWICE.format(adapter=adapter, kernel=kernel))
    _git(clone, "commit", "--quiet", "--allow-empty", "-m", "Trial", "backends")

    table = _output(clone, *ASV, "continuous", "unchanged", "trial", "-b", _SELECTION)
    if "BENCHMARKS" not in table:
        raise SystemExit(f"asv continuous gave no verdict:\n{table}")
    marked = re.findall(r"^\| ([+!-]) .* (\w+)\.track_\w+\(.*'([\w-]+)'\)", table, re.M)
    by_asv = {("slower" if mark == "+" else mark, name, each) for mark, each, name in marked}

    document = _output(clone, *ARRAYBENCH, "diff", "unchanged", "trial", "--format", "json")
    by_diff, ratios = set(), dict[tuple[str, str], list[float]]()
    for point in json.loads(document)["points"]:
        if point["change"] in ("slower", "faster"):
            by_diff.add((point["change"], point["backend"], point["kernel"]))
        if point["change"]:
            ratios.setdefault((point["backend"], point["kernel"]), []).append(point["ratio"])
    # So that the next try rests on its own records alone.
    _git(clone, "clean", "--quiet", "-fd", "results")
    return {"asv continuous": by_asv, "diff": by_diff}, ratios


def _git(clone: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=arraybench", "-c", "user.email=arraybench@example.org"]
    subprocess.run(["git", *identity, *arguments], cwd=clone, check=True)


def _output(clone: Path, *command: str) -> str:
    """Run a command and return its output, ignoring its status, which is 1 on a slowdown."""
    return subprocess.run(command, cwd=clone, capture_output=True, text=True, check=False).stdout
