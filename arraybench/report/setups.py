"""Name what keeps one set of a machine's runs apart from its other sets."""

from collections import defaultdict

from arraybench.analysis.grouping import arguments_of, first_variants
from arraybench.results.model import Run


def set_apart_by(runs: list[Run], others: list[list[Run]]) -> str:
    """Name the hardware and the setups of a set of runs, where other sets differ."""
    theirs = zip(*map(_setup, others), strict=True)
    return ", ".join(a for a, b in zip(_setup(runs), theirs, strict=False) if set(b) != {a})


def _setup(runs: list[Run]) -> tuple[str, ...]:
    machine = runs[-1].header.machine
    hardware = machine.arch, machine.cpu, f"{machine.cores} cores", machine.gpu or "no GPU"
    translation = "translation" if all(run.header.translates for run in runs) else "--no-translate"
    return *hardware, _arguments(runs), _variants(runs), translation


def _arguments(runs: list[Run]) -> str:
    given = {
        function: f"--args {' '.join(args)}" if args else "declared inputs"
        for function, args in arguments_of(runs).items()
    }
    distinct = set(given.values())
    args = distinct if len(distinct) < 2 else [f"{name} {words}" for name, words in given.items()]
    return "; ".join(args)


def _variants(runs: list[Run]) -> str:
    by_first = defaultdict(list)
    for function, first in first_variants(runs).items():
        if function != first:
            by_first[first].append(function)
    each = (f"{' and '.join(others)} against {first}" for first, others in by_first.items())
    return "; ".join(each) or "no variants"
