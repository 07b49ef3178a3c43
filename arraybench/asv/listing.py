"""List asv's benchmarks from the registries of kernels and backends, and from a user's file.

asv hides any result that `benchmarks.json` does not list, and each run rewrites that file. So a
plugin has benchmarks of its own, and what another machine or commit listed is kept.
"""

import ast
import inspect
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.console import log

from arraybench.adapter.registry import (
    backend_names,
    built_in_names,
    load_backend,
    switch_libraries,
)
from arraybench.asv.environment import kernel_file
from arraybench.asv.own_kernels import check_files, declared_in
from arraybench.asv.suite import Benchmark, is_ours, kernel_and_mode
from arraybench.kernels.registry import COMPUTATIONS, KERNELS
from arraybench.modes import MODES, RESIDENT

# `is_ours` knows these benchmarks by the first word. A new number hides all older results.
_VERSION = "arraybench-1"
# The version of the benchmark in `benchmarks/` that stands for every built-in kernel.
_PLACEHOLDER = "arraybench-built-in"
_ASK_OFFERS = (
    "import sys; from arraybench.adapter.registry import load_backend; "
    "backend = load_backend(sys.argv[1]); print(*backend.modes, *backend.tuned_forms)"
)
_ASK_TIMEOUT_S = 60
# The last line of the code of a kernel that is not a plain NumPy function.
_REDUCED, _REWRITTEN = "# in", "# rewritten for speed where the library allows"


def _discover(
    stock: Any,
    conf: Any,
    repo: Any,
    environments: Any,
    commits: Any,
    regex: Any = None,
    check: bool = False,
) -> Any:
    found: list[Benchmark] = []
    if not environments:
        raise util.UserError("no environment can be used; correct -E, --python or asv.conf.json")
    if not kernel_file(conf) or Path(conf.benchmark_dir, "__init__.py").is_file():
        for each in stock(conf, repo, environments, commits, check=check).values():
            found += built_in_benchmarks() if each["version"] == _PLACEHOLDER else [each]
    if kernel_file(conf):
        declared, faults = declared_in(conf, repo, environments[0], commits), []
        # An environment with an older arraybench gives no fault.
        for name, (dtypes, sizes, *fault) in declared.items():
            found += _benchmarks_of(name, name, dtypes, sizes, MODES)
            faults += [f"{name}: {reason}" for reason in fault if reason]
        if check and faults:
            raise util.UserError("\n".join(faults))
        if check:
            check_files(conf, environments[0])
            log.info(f"No problems found in {kernel_file(conf)}.")
    patterns = [regex] if isinstance(regex, str) else regex or []
    return Benchmarks(conf, [*found, *_of_other_backends(found, patterns)], regex)


def _save(stock: Any, benchmarks: Any) -> None:
    with suppress(util.UserError):  # there is no earlier list
        _keep_listed(benchmarks, Benchmarks.load(benchmarks._conf))
    stock(benchmarks)


PATCHES: dict[str, Callable[..., Any]] = {
    "benchmarks.Benchmarks.discover": _discover,
    "benchmarks.Benchmarks.save": _save,
}


def built_in_benchmarks() -> list[Benchmark]:
    """List the working tree's kernels, so that every commit and machine has the same parameters."""
    found: list[Benchmark] = []
    for name, kernel in KERNELS.items():
        code, computation = inspect.getsource(kernel.function), kernel.computation
        if computation.precision:
            code += f"{_REDUCED} {computation.precision}"
        elif name != kernel.function.__name__:
            code += _REWRITTEN
        sizes = COMPUTATIONS[name].asv_sizes
        found += _benchmarks_of(name, code, computation.dtypes, sizes, kernel.modes)
    return found


def list_plugins_of(results: Any, benchmarks: Any) -> None:
    """Add the plugins in a result file, which may have been copied without `benchmarks.json`."""
    for name in results.get_all_result_keys():
        if name not in benchmarks and (base := _base_of(name, benchmarks)):
            benchmarks[name] = {**base, "name": name, "params": results.get_result_params(name)}


def drop_unmeasured(benchmarks: Any, measured: set[str]) -> None:
    """Remove the benchmarks that have no results, to which asv would give empty graphs."""
    for name in benchmarks.keys() - measured:
        if is_ours(benchmarks[name]):
            del benchmarks[name]


def _benchmarks_of(
    kernel: str, code: str, dtypes: Sequence[str], sizes: Sequence[int], modes: Sequence[str]
) -> Iterator[Benchmark]:
    for mode in modes:
        backends = [name for name, offered in _built_in_modes().items() if mode in offered]
        yield {
            "name": f"{kernel}.track_{mode}",
            "code": code,
            "params": [list(map(repr, values)) for values in (dtypes, sizes, backends)],
            "param_names": ["dtype", "size", "backend"],
            "type": "time",
            "unit": "seconds",
            "version": _VERSION,
        }


@cache
def _built_in_modes() -> dict[str, tuple[str, ...]]:
    return {name: load_backend(name).modes for name in built_in_names()}


def _of_other_backends(found: list[Benchmark], patterns: list[str]) -> list[Benchmark]:
    """List the benchmarks of plugins, and of other backends that a `-b` spells out.

    Without a `-b`, the switches are listed too. A switch has benchmarks of plain functions,
    and of the tuned forms that it names.
    """
    ours = list(filter(is_ours, found))
    listed = {ast.literal_eval(name) for each in ours for name in each["params"][-1]}
    by_default, switches = backend_names(switches=not patterns), switch_libraries()
    added: list[Benchmark] = []
    for backend in backend_names(on_request=True) if ours else ():
        if backend not in listed and (backend in by_default or any(backend in p for p in patterns)):
            offers, suffix = _offers_of(backend), re.sub(r"\W", "_", backend)
            added += [
                {
                    **b,
                    "name": f"{b['name']}_{suffix}",
                    "params": [*b["params"][:-1], [repr(backend)]],
                }
                for b in ours
                for kernel, mode in [kernel_and_mode(b["name"])]
                if mode in offers and (backend not in switches or _is_plain(b) or kernel in offers)
            ]
    return added


def _is_plain(benchmark: Benchmark) -> bool:
    return not benchmark["code"].split("\n")[-1].startswith((_REDUCED, _REWRITTEN))


def _offers_of(backend: str) -> set[str]:
    """Return a plugin's modes and tuned forms. Another process asks, since it may be broken."""
    command = [sys.executable, "-P", "-c", _ASK_OFFERS, backend]
    with suppress(subprocess.SubprocessError):
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_ASK_TIMEOUT_S,
        )
        return {RESIDENT, *done.stdout.decode(errors="replace").split()}
    return {RESIDENT}


def _keep_listed(benchmarks: Any, earlier: Any) -> None:
    listed, has_own_kernels = benchmarks._all_benchmarks, bool(kernel_file(benchmarks._conf))
    for name, old in earlier.items():
        if not is_ours(old):
            continue
        if has_own_kernels:
            # An old commit may lack a kernel or a size that a newer one has results for.
            pairs = zip(listed.get(name, old)["params"], old["params"], strict=True)
            dtypes, sizes, backends = (list(dict.fromkeys([*a, *b])) for a, b in pairs)
            params = [sorted(dtypes), sorted(sizes, key=int), backends]
            listed[name] = {**listed.get(name, old), "params": params}
        elif name not in listed and (base := _base_of(name, listed)):
            params = [*base["params"][:-1], old["params"][-1]]
            listed[name] = {**base, "name": name, "params": params}


def _base_of(name: str, benchmarks: Any) -> Benchmark | None:
    """Find the benchmark of the same kernel and mode that holds the built-in backends."""
    base: Benchmark = benchmarks.get("{}.track_{}".format(*kernel_and_mode(name)), {})
    return base if is_ours(base) else None
