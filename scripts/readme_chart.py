"""Draw the README's chart from one machine's results: readme_chart.py results/MACHINE OUT.png"""

import sys
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from arraybench.analysis.baselines import NUMPY
from arraybench.analysis.verdicts import Findings, analyse
from arraybench.report import labels
from arraybench.report.html.page import COLOURS
from arraybench.results.reader import read_runs

_STYLES = {"resident": "-", "roundtrip": "--", "pinned": ":"}
_PANELS = {"dot": "vector length", "matmul": "matrix side"}


def main(results: Path, output: Path) -> None:
    """Draw the speed-ups over NumPy for `dot` and `matmul`, and save them to `output`."""
    (findings,) = analyse(read_runs([results], warn=print))
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    panels = figure.subplots(1, len(_PANELS), sharey=True)
    for axes, (kernel, size_name) in zip(panels, _PANELS.items(), strict=True):
        _draw(axes, findings, kernel)
        axes.set(title=f"{kernel}, float32", xlabel=size_name)
    panels[0].set_ylabel("speed-up over NumPy (diamond: crossover)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.suptitle(labels.machine_words(findings), fontsize=9)
    figure.savefig(output, dpi=110)


def _draw(axes: Any, findings: Findings, kernel: str) -> None:
    verdicts = {
        verdict.series: verdict
        for verdict in findings.verdicts
        if (verdict.series.kernel, verdict.series.dtype) == (kernel, "float32")
        and verdict.baseline == NUMPY
        and not findings.backends[verdict.series.backend].switch_of
    }
    axes.axhline(1, color=COLOURS[NUMPY], linewidth=1)
    for series in labels.in_order(verdicts, findings):
        steps, colour = verdicts[series].by_size, COLOURS[series.backend]
        sizes, speedups = [step.size for step in steps], [step.speedup for step in steps]
        label = labels.label(series, findings)
        axes.loglog(sizes, speedups, _STYLES[series.mode], color=colour, label=label)
        if size := verdicts[series].crossover.size:
            axes.plot(size, 1, "D", color=colour, markeredgecolor="black", zorder=3)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}×"))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.grid(alpha=0.25)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
