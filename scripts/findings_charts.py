"""Draw the charts of docs/findings.md: findings_charts.py RUN.jsonl CORE_RUN.jsonl FOLDER

First calls come from the second run, in which nothing was compiled side by side.
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from arraybench import units
from arraybench.report.figure.axes import factor_words, log_axes
from arraybench.report.html.page import COLOURS
from arraybench.results.model import Run, Series
from arraybench.results.reader import read_run

_STYLES = ("-", "--", ":")
# Lines as "backend kernel [mode] [dtype]". Those of one backend take the styles in turn.
_TIMES = {
    "float16": (
        *("numpy matmul resident float16", "numpy matmul resident float32"),
        *("torch-cpu matmul resident float16", "cupy matmul resident float16"),
        "cupy matmul roundtrip float16",
    ),
    "loops": ("numpy loop", "numpy vectorized", "numba loop", "numba vectorized", "cupy loop"),
    "built-in-dot": (
        *("numba dot", "numba tuned"),
        *("cupy dot", "cupy tuned", "cupy vectorized"),
    ),
    "transfer": (
        *("numpy dot", "numpy loop", "cupy dot roundtrip", "cupy dot pinned"),
        *("torch-gpu dot roundtrip", "jax-gpu dot roundtrip"),
    ),
}
_Lines = dict[str, dict[int, float]]


def main(whole: Path, core: Path, folder: Path) -> None:
    """Draw every chart into `folder`, from a run of all kernels and a run of the core ones."""
    run, undisturbed = read_run(whole), read_run(core)
    folder.mkdir(exist_ok=True)
    for name, labels in _TIMES.items():
        lines = {label: _curve(run, label) for label in labels}
        _draw(lines, "time of one call", folder / f"{name}.png")

    gains = {}
    for backend in ("numpy", "numba", "jax-cpu", "cupy"):
        loop, vectorized = (_curve(run, f"{backend} {k}") for k in ("loop", "vectorized"))
        gains[backend] = {n: loop[n] / vectorized[n] for n in loop if n in vectorized}
    _draw(gains, "loop's time over vectorized's", folder / "vectorising.png", is_ratio=True)

    labels = tuple(f"{backend} matmul" for backend in ("numba", "cupy", "jax-cpu", "jax-gpu"))
    firsts = {label: _curve(undisturbed, label, "first_call_s") for label in labels}
    later = {f"{label}, later calls": _curve(undisturbed, label) for label in labels}
    _draw(firsts | later, "the first call at each size", folder / "first-calls.png")


def _curve(run: Run, label: str, figure: str = "median_s") -> dict[int, float]:
    backend, kernel, *more = label.split()
    mode, dtype = [*more, *["resident", "float32"][len(more) :]]
    return {
        key.size: getattr(point, figure)
        for key, point in run.points.items()
        if point.is_ranked and Series.of(key) == (backend, kernel, dtype, mode)
    }


def _draw(lines: _Lines, what: str, output: Path, is_ratio: bool = False) -> None:
    figure = Figure(figsize=(7.5, 3.2), layout="constrained")
    axes, seen = figure.subplots(), list[str]()
    for label, curve in lines.items():
        backend = label.split()[0]
        style = _STYLES[seen.count(backend)]
        axes.plot(list(curve), list(curve.values()), style, color=COLOURS[backend], label=label)
        seen.append(backend)
    if is_ratio:
        axes.axhspan(10, 100, color="grey", alpha=0.15, label="the claim")
    axes.set(xlabel="matrix side" if "matmul" in label else "vector length", ylabel=what)
    log_axes(axes, factor_words if is_ratio else units.seconds)
    figure.legend(loc="outside right center", frameon=False, fontsize=9)
    figure.savefig(output, dpi=90)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
