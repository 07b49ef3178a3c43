"""Add to asv's benchmarks those that no file of the suite can name: plugins' and a user's own.

asv hides any result that `benchmarks.json` does not list, and each run rewrites that file. So a
plugin has benchmarks of its own, and what another machine or commit listed is kept.
"""

import ast
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks

from arraybench.adapter.registry import backend_names, built_in_names
from arraybench.asv.environment import kernel_file
from arraybench.asv.own_kernels import declared_in
from arraybench.asv.suite import Benchmark, is_ours, kernel_and_mode
from arraybench.modes import MODES, RESIDENT

_VERSION = "arraybench-1"
_ASK_MODES = (
    "import sys; from arraybench.adapter.registry import load_backend; "
    "print(*load_backend(sys.argv[1]).modes)"
)
_ASK_TIMEOUT_S = 60


def install() -> None:
    discover, save = Benchmarks.discover, Benchmarks.save

    def discovering(
        conf: Any,
        repo: Any,
        environments: Any,
        commits: Any,
        regex: Any = None,
        check: bool = False,
    ) -> Any:
        found: list[Benchmark] = []
        if not kernel_file(conf) or Path(conf.benchmark_dir).is_dir():
            found += discover(conf, repo, environments, commits, check=check).values()
        if kernel_file(conf):
            found += _of_own_kernels(declared_in(conf, repo, environments[0], commits))
        patterns = [regex] if isinstance(regex, str) else regex or []
        return Benchmarks(conf, [*found, *_of_other_backends(found, patterns)], regex)

    def saving(benchmarks: Any) -> None:
        with suppress(util.UserError):  # there is no earlier list
            _keep_listed(benchmarks, Benchmarks.load(benchmarks._conf))
        save(benchmarks)

    Benchmarks.discover, Benchmarks.save = staticmethod(discovering), saving


def list_plugins_of(results: Any, benchmarks: Any) -> None:
    """A machine's folder may have been copied here without its `benchmarks.json`."""
    for name in results.get_all_result_keys():
        if name not in benchmarks and (base := _base_of(name, benchmarks)):
            benchmarks[name] = {**base, "name": name, "params": results.get_result_params(name)}


def drop_unmeasured(benchmarks: Any, measured: set[str]) -> None:
    """A run of the core lists the workloads too, and asv would give each an empty graph."""
    for name in benchmarks.keys() - measured:
        if is_ours(benchmarks[name]):
            del benchmarks[name]


def _of_own_kernels(declared: dict[str, Any]) -> list[Benchmark]:
    modes = {name: _modes_of(name) for name in built_in_names()}
    return [
        {
            "name": f"{kernel}.track_{mode}",
            "code": kernel,
            "params": [
                list(map(repr, values))
                for values in (
                    each["dtypes"],
                    each["sizes"],
                    [b for b in modes if mode in modes[b]],
                )
            ],
            "param_names": ["dtype", "size", "backend"],
            "type": "time",
            "unit": "seconds",
            "version": _VERSION,
        }
        for kernel, each in declared.items()
        for mode in MODES
    ]


def _of_other_backends(found: list[Benchmark], patterns: list[str]) -> list[Benchmark]:
    """A backend that runs on request is requested by a `-b` that spells out its name."""
    ours = list(filter(is_ours, found))
    listed = {ast.literal_eval(name) for each in ours for name in each["params"][-1]}
    by_default = backend_names()
    added: list[Benchmark] = []
    for backend in backend_names(on_request=True) if ours else ():
        if backend not in listed and (backend in by_default or any(backend in p for p in patterns)):
            modes, suffix = _modes_of(backend), re.sub(r"\W", "_", backend)
            added += [
                {
                    **b,
                    "name": f"{b['name']}_{suffix}",
                    "params": [*b["params"][:-1], [repr(backend)]],
                }
                for b in ours
                if kernel_and_mode(b["name"])[1] in modes
            ]
    return added


def _modes_of(backend: str) -> list[str]:
    """Asked in another process, since a plugin may be broken. The sweep then says how."""
    command = [sys.executable, "-P", "-c", _ASK_MODES, backend]
    with suppress(subprocess.SubprocessError):
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_ASK_TIMEOUT_S,
        )
        words = done.stdout.decode(errors="replace").split()
        return [mode for mode in MODES if mode in words or mode == RESIDENT]
    return [RESIDENT]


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
    """The benchmark of the same kernel and mode that holds the built-in backends."""
    base: Benchmark = benchmarks.get("{}.track_{}".format(*kernel_and_mode(name)), {})
    return base if is_ours(base) else None
