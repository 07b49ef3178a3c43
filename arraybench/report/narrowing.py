"""Build the command that narrows a wide crossover interval."""

import shlex
from itertools import pairwise

from arraybench.analysis.added_sizes import NARROW
from arraybench.analysis.baselines import Verdict
from arraybench.analysis.stats.size_comparison import are_neighbours
from arraybench.analysis.verdicts import Findings
from arraybench.report.labels import assignments
from arraybench.results.model import FROM_PYTHON, Header, Key
from arraybench.results.work import KernelTraits

_STEPS = 8
_ROUNDS = 9


def narrowing_command(verdict: Verdict, findings: Findings) -> str | None:
    """Return a command that measures across a verdict's interval, or None if it is not wide.

    The command includes both sides and both ends, so that they are timed under equal conditions.
    """
    low, high = verdict.crossover.low, verdict.crossover.high
    if low is None or high is None or are_neighbours(low, high):
        return None
    measured = list(verdict.comparison.signs)
    inside = measured[measured.index(low) : measured.index(high) + 1]
    if all(larger <= NARROW * size for size, larger in pairwise(inside)):
        return None  # the two sides are too close there for more sizes to help
    # One measured size beyond each end, in case the ends come out undecided this time.
    nearby = measured[max(measured.index(low) - 1, 0) : measured.index(high) + 2]
    between = (_rounded(low * (high / low) ** (i / _STEPS)) for i in range(1, _STEPS))
    sizes = sorted({nearby[0], low, *between, high, nearby[-1]})
    keys = [side[size].key for side in (verdict.theirs, verdict.ours) for size in nearby]

    words, options = ["arraybench", "run"], ["backend", "kernel", "dtype", "mode"]
    header = findings.run(next(iter(verdict.ours.values())).key).header
    if origin := header.origin:
        options.remove("kernel")
        functions = _functions(verdict.series.kernel, header)
        traits = findings.kernels[verdict.series.kernel]
        if origin.file == FROM_PYTHON:
            chosen = {"args": origin.args, "param": traits.parameters, **_chosen(keys, options)}
            named = {**chosen, "sizes": sizes, "rounds": _ROUNDS}
            return _call(list(functions), named, header.translates)
        targets = (each.target or f"{origin.file}:{name}" for name, each in functions.items())
        words = ["arraybench", "compare", *targets]
        words += ["--args", *origin.args] if origin.args else []
        words += [word for each in assignments(traits) for word in ("--param", each)]
        words += ["--no-translate"] * (not header.translates)
    for option, values in _chosen(keys, options).items():
        words += [f"--{option}", values]
    words += ["--sizes", ",".join(map(str, sizes)), "--rounds", str(_ROUNDS)]
    if findings.threads_asked:
        words += ["--threads", str(findings.threads_asked)]
    return shlex.join(words)


def _chosen(keys: list[Key], options: list[str]) -> dict[str, str]:
    return {o: ",".join(dict.fromkeys(getattr(key, o) for key in keys)) for o in options}


def _functions(kernel: str, header: Header) -> dict[str, KernelTraits]:
    """Return a kernel's function, or all its variants from the first, as best-cpu needs them."""
    own = header.kernels.get(kernel) or KernelTraits()
    first = own.variant_of or kernel
    variants = {name: each for name, each in header.kernels.items() if each.variant_of == first}
    ordered = sorted((variants or {kernel: own}).items(), key=lambda pair: pair[0] != first)
    return {traits.function_of(name): traits for name, traits in ordered}


def _call(functions: list[str], named: dict[str, object], translates: bool) -> str:
    keywords = ", ".join(f"{name}={value!r}" for name, value in named.items() if value)
    subject = f"[{', '.join(functions)}], variants=True" if len(functions) > 1 else functions[0]
    return f"arraybench.compare({subject}, {keywords}{', translate=False' * (not translates)})"


def _rounded(size: float) -> int:
    """Round a size to four binary digits, since an odd side would slow a matrix product."""
    unit = 1 << max(0, int(size).bit_length() - 4)
    return round(size / unit) * unit
