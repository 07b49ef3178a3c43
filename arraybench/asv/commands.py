"""Adapt the commands that measure nothing: each works, or says why it cannot."""

from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import asv.machine
from asv.console import log
from asv.results import iter_results

from arraybench.asv import patches
from arraybench.asv.environment import kernel_file
from arraybench.asv.suite import is_ours
from arraybench.errors import InputError
from arraybench.system.metadata import describe_machine

Stock = Callable[..., Any]


def compare(stock: Stock, arguments: dict[str, Any]) -> Any:
    """Default to this machine, since a clone holds others' and asv would insist on --machine."""
    name = describe_machine(arguments.get("machine")).name
    if (Path(arguments["conf"].results_dir) / name).is_dir():
        arguments["machine"] = name
    return stock(**arguments)


def print_table(stock: Stock, arguments: dict[str, Any]) -> Any:
    """Print the table of `asv compare` and `asv continuous`, by the rules of `arraybench diff`."""
    # Here, since SciPy's import would hold up every other command.
    from arraybench.asv.significance import judged_table

    return judged_table(stock, arguments)


def set_up(stock: Stock, arguments: dict[str, Any]) -> int:
    """Run `asv setup`, which would take its list of environments for an error and exit with 1."""
    return 0 if stock(**arguments) else 1


def machine(stock: Stock, arguments: dict[str, Any]) -> None:
    """Show how this machine is described, and refuse to store another description."""
    found = vars(asv.machine.Machine.load())
    for field, default in asv.machine.Machine.get_defaults().items():
        if arguments["kwargs"][field] not in (default, found.get(field)):
            raise InputError(
                f"--{field} has no effect, because arraybench reads the hardware at each run and "
                "stores no description; to name this machine, set ARRAYBENCH_MACHINE or give "
                "`asv run -m NAME`"
            )
    log.info("\n".join(f"{field}: {value}" for field, value in found.items()))
    log.info("Nothing is stored. For another name, set ARRAYBENCH_MACHINE or give `asv run -m`.")


def profile(stock: Stock, arguments: dict[str, Any]) -> Any:
    """Profile an ordinary asv benchmark, and refuse arraybench's own."""

    def discover(stock: Stock, conf: Any, *others: Any, **named: Any) -> Any:
        found = stock(conf, *others, **named)
        if all(map(is_ours, found.values())):
            command = f"compare {kernel_file(conf)}" if kernel_file(conf) else "run --kernel NAME"
            raise InputError(
                f"{arguments['benchmark']} is no ordinary asv benchmark, and kernels run in "
                "workers that asv's profiler cannot see; to learn where a kernel's time goes, "
                f"run `arraybench {command} --explain`"
            )
        return found

    name = describe_machine().name
    replacements: dict[str, Stock] = {
        "benchmarks.Benchmarks.discover": discover,
        "machine.Machine.get_unique_machine_name": lambda _: name,
    }
    with patches.apply(replacements):
        return stock(**arguments)


def remove(stock: Stock, arguments: dict[str, Any]) -> Any:
    """Run `asv rm`, which would crash at a field that some file lacks, and at `python`."""
    files = list(iter_results(arguments["conf"].results_dir))
    fields = {"benchmark", "commit_hash"}.union(*(results.params for results in files))
    patterns = [each.partition("=") for each in arguments["patterns"]]
    for field, equals, _ in patterns:
        if files and (field not in fields or not equals):
            raise InputError(
                f"results have no field {field!r}; write FIELD=PATTERN, "
                f"with one of {', '.join(sorted(fields))}"
            )
    named = {field for field, _, _ in patterns} - {"benchmark", "commit_hash"}
    having = [results for results in files if named <= results.params.keys()]
    for results in having:
        results.env = SimpleNamespace(python=results.params.get("python"))
    with patches.apply({"commands.rm.iter_results": lambda *_: having}):
        try:
            return stock(**arguments)
        except EOFError:
            raise InputError("nobody answered, so nothing was removed; add -y") from None
