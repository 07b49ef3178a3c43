"""Spell the command, or the call in Python, that measures some of a run's kernels again."""

import shlex
from collections.abc import Iterable, Mapping

from arraybench.results.model import FROM_PYTHON, Header, Run
from arraybench.results.work import KernelTraits

Option = str | float | list[int] | None


def command_for(run: Run, kernels: list[str], options: Mapping[str, Option]) -> str:
    """Return the command for some kernels, with these options and the run's own setup.

    A user's functions are named by `kernels`, and built-in ones by the option "kernel".
    """
    header = run.header
    options = {**options, "threads": header.threads_asked}
    if (origin := header.origin) is None:
        return shlex.join(["arraybench", "run", *_flags(options)])
    del options["kernel"]
    functions = {name: each for k in kernels for name, each in _functions(k, header).items()}
    are_variants = any(each.variant_of for each in functions.values())
    parameters = _parameters(run.traits(kernel) for kernel in kernels)
    if origin.file == FROM_PYTHON:
        named = {"args": origin.args, "param": parameters, **options}
        return _call(list(functions), are_variants, named, header.translates)
    targets = [each.target or f"{origin.file}:{name}" for name, each in functions.items()]
    if len(targets) > 1 and not are_variants:
        # Several targets would be variants, so these are named through the file that declares them.
        is_declared = not run.schedule or run.schedule.targets == [origin.file]
        targets = [origin.file, "--kernel", ",".join(functions)] if is_declared else targets[:1]
    words = ["arraybench", "compare", *targets]
    words += ["--args", *origin.args] if origin.args else []
    for name, values in parameters.items():
        words += ["--param", f"{name}={_spelled(values)}"]
    return shlex.join(words + ["--no-translate"] * (not header.translates) + _flags(options))


def listed(values: Iterable[str]) -> str:
    """Join the distinct values of an option with commas."""
    return ",".join(dict.fromkeys(values))


def _flags(options: Mapping[str, Option]) -> list[str]:
    return [w for name, value in options.items() if value for w in (f"--{name}", _spelled(value))]


def _spelled(value: object) -> str:
    return listed(map(str, value)) if isinstance(value, list) else str(value)


def _parameters(kernels: Iterable[KernelTraits]) -> dict[str, float | list[float]]:
    found: dict[str, dict[float, None]] = {}
    for traits in kernels:
        for name, value in traits.parameters.items():
            found.setdefault(name, {})[value] = None
    return {name: list(each) if len(each) > 1 else next(iter(each)) for name, each in found.items()}


def _functions(kernel: str, header: Header) -> dict[str, KernelTraits]:
    """Return a kernel's function, or all its variants from the first, as best-cpu needs them."""
    own = header.kernels.get(kernel) or KernelTraits()
    first = own.variant_of or kernel
    variants = {name: each for name, each in header.kernels.items() if each.variant_of == first}
    ordered = sorted((variants or {kernel: own}).items(), key=lambda pair: pair[0] != first)
    return {traits.function_of(name): traits for name, traits in ordered}


def _call(
    functions: list[str], are_variants: bool, named: Mapping[str, object], translates: bool
) -> str:
    keywords = ", ".join(f"{name}={value!r}" for name, value in named.items() if value)
    several = f"[{', '.join(functions)}]{', variants=True' * are_variants}"
    subject = several if len(functions) > 1 else functions[0]
    return f"arraybench.compare({subject}, {keywords}{', translate=False' * (not translates)})"
