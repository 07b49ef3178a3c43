"""The asv plugin: hooks that put arraybench's engine behind the stock commands."""

import inspect
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from asv import util
from asv.console import log

from arraybench.asv import environment, listing, patches, storage
from arraybench.asv.environment import ENV_DIR_VARIABLE
from arraybench.asv.history import History, keep_out_of_history, uncommitted_files
from arraybench.asv.machine import asv_machine
from arraybench.asv.publisher import publish
from arraybench.asv.runner import Runner
from arraybench.errors import InputError, disk_errors_explained
from arraybench.signals import exit_on_signals
from arraybench.system.lock import machine_lock
from arraybench.system.metadata import describe_machine

_Stock = Callable[..., Any]


@cache
def setup() -> None:
    """Check asv and install the patches, once. asv calls this before each command."""
    patches.check()
    patches.apply(
        {
            # asv's own would prompt, name the machine after its host, and rewrite a file at home.
            "machine.Machine.load": lambda _, machine_name=None, **__: asv_machine(machine_name),
            "commands.run.Run.run": _command(_measure),
            "commands.find.Find.run": _command(_measure),
            "commands.publish.Publish.run": _command(publish),
            "commands.compare.Compare.run": _command(_compare),
            "commands.compare.Compare.print_table": _command(_print_table),
            **environment.PATCHES,
            **listing.PATCHES,
            **storage.PATCHES,
        }
    )


def _command(replacement: Callable[[_Stock, dict[str, Any]], Any]) -> _Stock:
    """Give a command's replacement its arguments by name, and show its errors as asv does."""

    def command(stock: _Stock, *positional: Any, **named: Any) -> Any:
        bound = inspect.signature(stock).bind(*positional, **named)
        try:
            with disk_errors_explained():
                return replacement(stock, bound.arguments)
        except InputError as error:
            raise util.UserError(str(error)) from error

    return command


def _measure(stock: _Stock, arguments: dict[str, Any]) -> Any:
    try:
        # The lock covers all of it: another asv would also replace this one's installed commit.
        with exit_on_signals(), machine_lock():
            targets = "commands.run.run_benchmarks", "commands.find.run_benchmarks"
            with patches.apply(dict.fromkeys(targets, _runner(arguments).run_benchmarks)):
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


def _compare(stock: _Stock, arguments: dict[str, Any]) -> Any:
    """Default to this machine, since a clone holds others' and asv would insist on --machine."""
    name = describe_machine(arguments.get("machine")).name
    if (Path(arguments["conf"].results_dir) / name).is_dir():
        arguments["machine"] = name
    return stock(**arguments)


def _print_table(stock: _Stock, arguments: dict[str, Any]) -> Any:
    # Here, since SciPy's import would hold up every other command.
    from arraybench.asv.significance import our_significance

    with our_significance(arguments["conf"]):
        return stock(**arguments)
