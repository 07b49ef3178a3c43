"""Each tuned form against the best switch on its device, over the upper half of its sizes.

`python -m scripts.targets.tuned_against_switches RECORD` judges a run that was made before.
"""

import math
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from arraybench import session
from arraybench.adapter.base import Backend, Unavailable
from arraybench.adapter.registry import backend_names, load_backend
from arraybench.kernels.registry import KERNELS
from arraybench.modes import CPU, RESIDENT
from arraybench.results.model import BackendInfo, Key, Point, Run
from arraybench.results.reader import read_run
from arraybench.runner.plan import RunOptions
from arraybench.selection import RawSelection
from arraybench.units import seconds

from .common import Row

_LIBRARIES = ("cupy", "numba")
_MOST = 1.05
_TIMES = {"singly": "median_s", "queued": "queued_s"}


def measure(library: str) -> Iterator[Row]:
    """Measure a library's tuned forms and their rivals in one run, in float32, and judge them."""
    backends = {name: load_backend(name) for name in backend_names(on_request=True)}
    backend, rivals = backends[library], _rivals(library, backends)
    keys = tuple(
        Key(name, kernel, "float32", size, RESIDENT)
        for form in ("tuned", *backend.tuned_forms)
        for name, kernel in [
            *((name, form) for name in (library, *_replaying(library, form, backends))),
            *((rival, plain) for rival in rivals for plain in _plain(form)),
        ]
        for size in _upper_sizes(form)
        # On a GPU, a loop over these sizes would take minutes.
        if backend.device == CPU or not KERNELS[kernel].steps_grow
    )
    with tempfile.TemporaryDirectory() as scratch:
        options, quiet = (
            RunOptions(ceilings=False, rounds_named=True),
            nullcontext(lambda progress: None),
        )
        output = Path(scratch, "run.jsonl")
        run, _ = session.run(RawSelection(points=keys), options, quiet, output=output)
    if not (rows := list(rows_of(run, library))):
        raise Unavailable(f"{library} did not run; see `arraybench doctor --backend {library}`")
    yield from rows


def rows_of(run: Run, library: str) -> Iterator[Row]:
    """Yield a row for each tuned form, dtype and way of calling, at the form's worst size."""
    if not (info := run.backends.get(library)) or not info.device_name:
        return
    rivals = _rivals(library, run.backends)
    ours = [key for key in run.points if (key.backend, key.mode) == (library, RESIDENT)]
    for form, dtype in dict.fromkeys((key.kernel, key.dtype) for key in ours):
        if form == "tuned" or form in info.tuned_forms:
            keys = [Key(library, form, dtype, size, RESIDENT) for size in _upper_sizes(form)]
            keys = [key for key in keys if not _outlasts_rivals(run, key, rivals)] or keys
            # Numba's calls cannot be queued.
            for way in ["singly"] if info.device == CPU else _TIMES:
                # A switch that runs the form too has the target, and the form alone is only shown.
                switches = _replaying(library, form, run.backends)
                for name in (library, *switches):
                    rows = (_row(run, key._replace(backend=name), rivals, way) for key in keys)
                    worst = max(rows, key=lambda row: row.figure)
                    yield replace(worst, most=math.inf) if switches and name == library else worst


def _replaying(library: str, form: str, backends: Mapping[str, Backend | BackendInfo]) -> list[str]:
    """List a library's switches that also run one of its tuned forms."""
    own = {name: each for name, each in backends.items() if each.switch_of == library}
    return [name for name, each in own.items() if form in each.tuned_forms]


def _others(key: Key, rivals: list[str]) -> list[Key]:
    return [key._replace(backend=r, kernel=k) for r in rivals for k in _plain(key.kernel)]


def _outlasts_rivals(run: Run, key: Key, rivals: list[str]) -> bool:
    """Tell whether a form has a time at a size that no rival got to."""
    has_time = [bool(_time(run.points.get(k), "singly")) for k in (key, *_others(key, rivals))]
    return has_time[0] and not any(has_time[1:])


def _row(run: Run, key: Key, rivals: list[str], way: str) -> Row:
    """Compare one point with its best rival. A time that is missing counts as a miss."""
    others = _others(key, rivals)
    times = {each: time for each in others if (time := _time(run.points.get(each), way))}
    what = f"{key.backend} {key.kernel}, {key.dtype}, {way}, at its worst size {key.size:,}"
    if not (ours := _time(run.points.get(key), way)) or not times:
        return Row(what, seconds(ours) if ours else "no time", "no pair", math.inf, most=_MOST)
    best = min(times, key=times.__getitem__)
    theirs = f"{best.backend} {best.kernel} {seconds(times[best])}"
    return Row(what, seconds(ours), theirs, ours / times[best], most=_MOST)


def _time(point: Point | None, way: str) -> float | None:
    return getattr(point, _TIMES[way], None) if point and point.is_ranked else None


def _rivals(library: str, backends: Mapping[str, Backend | BackendInfo]) -> list[str]:
    """List the backends on a library's device that have a switch, and JAX, which needs none."""
    device = backends[library].device
    return [
        name
        for name, each in backends.items()
        if each.device == device and (each.switch_of or name == f"jax-{device}")
    ]


def _plain(form: str) -> tuple[str, ...]:
    return (plain,) if (plain := KERNELS[form].form_of) else ("loop", "vectorized", "dot")


def _upper_sizes(form: str) -> tuple[int, ...]:
    sizes = KERNELS[form].computation.sizes
    return sizes[len(sizes) // 2 :]


def main() -> int:
    """Print the rows of the record that is named, and return 1 if any target is missed."""
    if len(sys.argv) != 2:
        raise SystemExit("give the path of one run record")
    run = read_run(Path(sys.argv[1]))
    rows = [row for library in _LIBRARIES for row in rows_of(run, library)]
    print(*rows, sep="\n")
    return int(not rows or not all(row.holds for row in rows))


if __name__ == "__main__":
    sys.exit(main())
