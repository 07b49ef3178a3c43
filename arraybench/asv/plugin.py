"""The asv plugin: hooks that put arraybench's engine behind the stock commands."""

import inspect
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from asv import util
from asv.console import log
from asv.repo import NoSuchNameError, get_repo

from arraybench.asv import (
    commands,
    durations,
    environment,
    listing,
    parallel_builds,
    patches,
    storage,
)
from arraybench.asv.commands import Stock
from arraybench.asv.environment import ENV_DIR_VARIABLE
from arraybench.asv.final_answer import FinalAnswer
from arraybench.asv.history import History, keep_out_of_history, uncommitted_files
from arraybench.asv.machine import asv_machine
from arraybench.asv.publishing.publisher import publish
from arraybench.asv.runner import Runner
from arraybench.asv.unfinished import retrying
from arraybench.errors import InputError, disk_errors_explained
from arraybench.git import is_plain_folder
from arraybench.signals import exit_on_signals
from arraybench.system.lock import machine_lock
from arraybench.system.metadata import describe_machine

# A command's replacement gets asv's own function, and its arguments by name.
_Replacement = Callable[[Stock, dict[str, Any]], Any]
_ANSWER = "arraybench"


@cache
def setup() -> None:
    """Check asv and install the patches, once. asv calls this before each command."""
    patches.check()
    patches.apply(
        {
            # asv's own would prompt, name the machine after its host, and rewrite a file at home.
            "machine.Machine.load": lambda _, machine_name=None, **__: asv_machine(machine_name),
            "commands.run.Run.run": _command(_installing(_run)),
            "commands.find.Find.run": _command(_installing(_find)),
            "commands.check.Check.run": _command(_installing(_unchanged)),
            "commands.asv_profiling.Profile.run": _command(_installing(commands.profile)),
            "commands.continuous.Continuous.run": _command(_continuous),
            "commands.show.Show.run": _command(_unchanged),
            "plugins.github.GithubPages.run": _command(_unchanged),
            "commands.setup.Setup.run_from_conf_args": _command(_installing(commands.set_up)),
            "commands.machine.Machine.run": _command(commands.machine),
            "commands.rm.Rm.run": _command(commands.remove),
            "commands.publish.Publish.run": _command(publish),
            "commands.compare.Compare.run": _command(commands.compare),
            "commands.compare.Compare.print_table": _command(commands.print_table),
            **durations.PATCHES,
            **environment.PATCHES,
            **listing.PATCHES,
            **storage.PATCHES,
        }
    )


def _command(replacement: _Replacement) -> Stock:
    """Give a command's replacement its arguments by name, and show its errors as asv does."""

    def command(stock: Stock, *positional: Any, **named: Any) -> Any:
        arguments = inspect.signature(stock).bind(*positional, **named).arguments
        try:
            with disk_errors_explained():
                return replacement(stock, arguments)
        except InputError as error:
            raise util.UserError(str(error)) from error
        except re.error as error:
            raise util.UserError(
                f"{error.pattern!r} is no regular expression ({error}); "
                "put a backslash before each bracket that stands for itself"
            ) from error
        except NoSuchNameError as error:
            raise util.UserError(f"git has no commit {error}; check it, or fetch it") from error
        except util.ProcessError as error:
            raise util.UserError(
                f"{error}. Its message is above; check the commits, ranges and paths that it names"
            ) from error
        except util.UserError as error:
            if "kind of DVCS" in str(error) and is_plain_folder(Path(arguments["conf"].repo)):
                raise util.UserError(
                    'this command needs commits, and "repo" in asv.conf.json is not the root of a '
                    "git repository; correct it, or use a clone in place of a source archive"
                ) from error
            raise

    return command


def _unchanged(stock: Stock, arguments: dict[str, Any]) -> Any:
    return stock(**arguments)


def _installing(replacement: _Replacement) -> _Replacement:
    """Run a command under the lock, since it replaces the commit that another asv is measuring."""

    def command(stock: Stock, arguments: dict[str, Any]) -> Any:
        conf = arguments["conf"]
        conf.env_dir = os.environ.get(ENV_DIR_VARIABLE) or conf.env_dir
        pool = {"util.get_multiprocessing_pool": parallel_builds.pool}
        try:
            with exit_on_signals(), machine_lock(), patches.apply(pool):
                return replacement(stock, arguments)
        finally:
            log.flush()

    return command


def _run(stock: Stock, arguments: dict[str, Any]) -> Any:
    # Only `asv continuous` asks `asv run` to return anything, and it has an answer of its own.
    if "_returns" in arguments:
        arguments["_returns"][_ANSWER] = answer = FinalAnswer(arguments["range_spec"])
        return _measure(stock, arguments, answer)
    status = _measure(stock, arguments, answer := FinalAnswer([]))
    answer.print_answers()
    return status


def _continuous(stock: Stock, arguments: dict[str, Any]) -> Any:
    returned: list[dict[str, Any]] = []

    def run(stock: Stock, *positional: Any, **named: Any) -> Any:
        returned.append(named["_returns"])
        return stock(*positional, **named)

    with patches.apply({"commands.run.Run.run": run}):
        status = stock(**arguments)
    returned[0][_ANSWER].print_diffs()
    return status


def _find(stock: Stock, arguments: dict[str, Any]) -> Any:
    return _measure(stock, arguments, FinalAnswer([]))


def _measure(stock: Stock, arguments: dict[str, Any], answer: FinalAnswer) -> Any:
    conf = arguments["conf"]
    if arguments.get("range_spec") == "TAGS":
        # asv would save each result under the tag's name, which the site cannot place.
        arguments["range_spec"] = list(dict.fromkeys(reversed(get_repo(conf).get_tags().values())))
    dirty = uncommitted_files(conf)
    saved = not any(map(arguments.get, ("quick", "dry_run", "skip_save")))
    if not saved:
        conf.results_dir = str(keep_out_of_history(Path(conf.results_dir)))
    history = History(Path(conf.results_dir), saved, bool(arguments.get("set_commit_hash")))
    runner = Runner(conf, history, arguments.get("attribute") or {}, dirty, answer)
    replacements: dict[str, Stock] = {
        "commands.run.run_benchmarks": runner.run_benchmarks,
        "commands.run.skip_benchmarks": runner.skip_benchmarks,
        "commands.find.run_benchmarks": runner.run_for_find,
        **retrying(history.folder, describe_machine(arguments.get("machine")).name),
    }
    with patches.apply(replacements):
        return stock(**arguments)
