"""The asv plugin: hooks that put arraybench's engine behind the stock commands."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from asv import util
from asv.commands import compare, find, publish, run
from asv.console import log
from asv.machine import Machine
from asv.runner import run_benchmarks

from arraybench.asv import listing, storage
from arraybench.asv.environment import ENV_DIR_VARIABLE, hide_interpreter_paths
from arraybench.asv.history import History, keep_out_of_history, uncommitted_files
from arraybench.asv.machine import asv_machine
from arraybench.asv.publisher import publishing
from arraybench.asv.runner import Runner
from arraybench.errors import InputError, disk_errors_explained
from arraybench.signals import exit_on_signals
from arraybench.system.lock import machine_lock
from arraybench.system.metadata import describe_machine

_RUN_BENCHMARKS = (
    "benchmarks env results show_stderr quick profile extra_params record_samples append_samples "
    "run_rounds launch_method"
)
_installed = False


def setup() -> None:
    """Called by asv before each command."""
    global _installed
    if _installed:
        return
    if " ".join(inspect.signature(run_benchmarks).parameters) != _RUN_BENCHMARKS:
        raise util.UserError(
            "arraybench does not know this version of asv; run `pip install -e .` in the checkout"
        )
    _installed = True
    # asv's own would prompt, name the machine after its host, and rewrite ~/.asv-machine.json.
    Machine.load = classmethod(lambda cls, machine_name=None, **_: asv_machine(machine_name))
    hide_interpreter_paths()
    storage.install()
    listing.install()
    _wrap(publish.Publish, publishing)
    _wrap(run.Run, _measuring)
    _wrap(find.Find, _measuring)
    _wrap(compare.Compare, _comparing)
    _wrap(compare.Compare, _tabulating, "print_table")


def _wrap(
    command: Any, around: Callable[[Callable[..., Any], dict[str, Any]], Any], method: str = "run"
) -> None:
    stock = getattr(command, method)

    def wrapped(*positional: Any, **named: Any) -> Any:
        bound = inspect.signature(stock).bind(*positional, **named)
        try:
            with disk_errors_explained():
                return around(stock, bound.arguments)
        except InputError as error:
            raise util.UserError(str(error)) from error

    setattr(command, method, staticmethod(wrapped))


def _measuring(stock: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    try:
        # Around all of it: another asv would also replace this one's installed commit.
        with exit_on_signals(), machine_lock():
            run.run_benchmarks = find.run_benchmarks = _runner(arguments).run_benchmarks
            return stock(**arguments)
    finally:
        log.flush()


def _runner(arguments: dict[str, Any]) -> Runner:
    conf = arguments["conf"]
    conf.env_dir = os.environ.get(ENV_DIR_VARIABLE) or conf.env_dir
    dirty = uncommitted_files(Path(conf.repo), Path(conf.results_dir))
    saved = not any(map(arguments.get, ("quick", "dry_run", "skip_save")))
    if not saved:
        conf.results_dir = str(keep_out_of_history(Path(conf.results_dir)))
    history = History(Path(conf.results_dir), saved, bool(arguments.get("set_commit_hash")))
    return Runner(conf, history, arguments.get("attribute") or {}, dirty)


def _comparing(stock: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """A clone holds other machines' results, and asv would then insist on --machine."""
    name = describe_machine(arguments.get("machine")).name
    if (Path(arguments["conf"].results_dir) / name).is_dir():
        arguments["machine"] = name
    return stock(**arguments)


def _tabulating(stock: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    # Here, since SciPy's import would hold up every other command.
    from arraybench.asv.significance import our_significance

    with our_significance(arguments["conf"]):
        return stock(**arguments)
