"""Keep apart the runs whose times must never be set against each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from arraybench.results.model import Run
from arraybench.results.work import KernelTraits


def group_of(run: Run) -> tuple[str, int, str, str]:
    """Return a run's group: its machine's name, `--threads`, user's file and split device.

    A group has one history, in which the hardware can change.
    """
    header = run.header
    split = (info.device for info in run.backends.values() if info.devices)
    return (
        header.machine.name,
        header.threads_asked or 0,
        header.origin.file if header.origin else "",
        next(split, ""),
    )


def comparable_sets(runs: Iterable[Run]) -> Iterator[list[list[Run]]]:
    """Yield each group, split into sets that have one hardware and one setup for each function.

    A setup is the `--args`, the first variant, and whether translation was on. The runs keep their
    order, and the set with the last run comes first.
    """
    groups = defaultdict(list)
    for run in runs:
        groups[group_of(run)].append(run)
    for group in sorted(groups):
        sets: list[tuple[dict[str, object], list[Run]]] = []
        for run in reversed(groups[group]):
            # No function has the name "".
            facts: dict[str, object] = {"": hardware_of(run), **_setups([run])}
            fitting = (each for each in sets if _agree(each[0], facts))
            if (found := next(fitting, None)) is None:
                sets.append(found := ({}, []))
            found[0].update(facts)
            found[1].append(run)
        yield [members[::-1] for _, members in sets]


def hardware_of(run: Run) -> tuple[str, str, int, str | None]:
    """Return what sets the speed of a run's machine, whatever its name."""
    machine = run.header.machine
    return machine.arch, machine.cpu, machine.cores, machine.gpu


def arguments_of(runs: Iterable[Run]) -> dict[str, list[str]]:
    """Return the `--args` of each function of the user's in these runs."""
    return {
        traits.function_of(kernel): origin.args
        for run in runs
        if (origin := run.header.origin)
        for kernel, traits in run.header.kernels.items()
    }


def first_variants(runs: Iterable[Run]) -> dict[str, str]:
    """Return the first variant of each function in these runs. A lone function is its own."""
    return {
        traits.function_of(kernel): first_variant(kernel, traits)
        for run in runs
        for kernel, traits in run.header.kernels.items()
    }


def first_variant(kernel: str, traits: KernelTraits) -> str:
    """Name the function that a kernel was validated against, whatever its parameters."""
    return traits.function_of(traits.variant_of or kernel)


def parameter_order(kernel: str, traits: KernelTraits) -> tuple[str, list[tuple[str, float]]]:
    """Return a sort key that puts a function's parameters in order, and moves no other kernel."""
    return first_variant(kernel, traits) if traits.parameters else "", [*traits.parameters.items()]


def has_same_setups(run: Run, others: list[Run]) -> bool:
    """Tell whether a run gave its functions the setups that the others did."""
    return _agree(_setups([run]), _setups(others))


def _setups(runs: list[Run]) -> dict[str, tuple[list[str], str, bool]]:
    firsts = first_variants(runs)
    return {
        name: (args, firsts[name], run.header.translates)
        for run in runs
        for name, args in arguments_of([run]).items()
    }


def _agree(first: Mapping[str, object], second: Mapping[str, object]) -> bool:
    return all(first[name] == second[name] for name in first.keys() & second.keys())
