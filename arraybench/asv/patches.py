"""List, check and apply every change that the plugin makes to asv's own code.

asv has no interface for any of this, so the plugin refuses a version in which a target differs.
"""

import inspect
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pkgutil import resolve_name
from typing import Any

from asv import util

_RUN_BENCHMARKS = (
    "benchmarks env results show_stderr quick profile extra_params record_samples append_samples "
    "run_rounds launch_method"
)
# What is replaced, with its parameters. After "...", the others are passed on unread.
TARGETS = {
    # plugin: measure all points in one sweep, under the machine's lock.
    "commands.run.Run.run": "conf attribute quick set_commit_hash dry_run ...",
    "commands.find.Find.run": "conf skip_save ...",
    "commands.run.run_benchmarks": _RUN_BENCHMARKS,
    "commands.find.run_benchmarks": _RUN_BENCHMARKS,
    "commands.run.skip_benchmarks": "benchmarks env results",
    # plugin and commands: explain errors, and refuse what cannot work.
    "commands.check.Check.run": "conf ...",
    "commands.continuous.Continuous.run": "conf ...",
    "commands.show.Show.run": "conf ...",
    "plugins.github.GithubPages.run": "conf ...",
    "commands.setup.Setup.run_from_conf_args": "conf args",
    "commands.machine.Machine.run": "kwargs",
    "commands.asv_profiling.Profile.run": "conf benchmark ...",
    "machine.Machine.get_unique_machine_name": "",
    "commands.rm.Rm.run": "conf patterns ...",
    "commands.rm.iter_results": "results",
    # parallel_builds: keep --parallel from hanging.
    "util.get_multiprocessing_pool": "parallel",
    # unfinished: measure a commit again if its sweep did not finish.
    "commands.run.iter_results_for_machine_and_hash": "results machine_name commit",
    "repo.Repo.get_new_branch_commits": "self branches existing",
    # durations: account for all of a sweep's seconds.
    "commands.show.Show._get_durations": "result_iter benchmarks commits",
    # machine and environment: name them without the host's name or paths.
    "machine.Machine.load": "machine_name ...",
    "commands.compare.Compare.run": "conf machine ...",
    "environment.ExistingEnvironment.python": "self",
    "environment.ExistingEnvironment.name": "self",
    # listing: take the benchmarks from the registries, and keep those of other machines.
    "benchmarks.Benchmarks.discover": "conf repo environments commit_hash regex check",
    "benchmarks.Benchmarks.save": "self",
    # storage: write files atomically, pass over damaged ones, and invent no failures.
    "util.write_json": "path data api_version compact",
    "util.load_json": "path api_version js_comments",
    "results.Results.load": "path machine_name",
    "results.Results.load_data": "self result_dir",
    "results.Results.get_result_value": "self key params",
    "commands.publish.iter_machine_files": "results_dir",
    # significance: judge changes as `arraybench diff` does.
    "commands.compare.Compare.print_table": "conf hash_1 hash_2 resultset_1 ...",
    "commands.compare._is_result_better": "a b a_ss b_ss factor use_stats",
    "results.Results.get_result_stats": "self key params",
    # publishing: add our page, and publish many commits quickly.
    "commands.publish.Publish.run": "conf range_spec ...",
    "benchmarks.Benchmarks.load": "conf regex",
    "commands.publish.iter_results": "results",
    "plugins.regressions.iter_results": "results",
    "commands.publish.get_repo": "conf",
    "graph.Graph": "benchmark_name params",
    "step_detect.solve_potts_autogamma": "y w beta kw",
    # publishing: list only the changes that `arraybench diff` confirms, with links that open.
    "plugins.summarylist.SummaryList.publish": "conf repo benchmarks graphs revisions",
    "plugins.regressions._GraphDataFilter.get_graph_data": "self graph benchmark",
    "plugins.regressions.Regressions._process_regression": (
        "regressions revision_to_hash repo all_params graph_data graph"
    ),
    "plugins.regressions.Regressions._save_feed": "conf benchmarks data revisions revision_to_hash",
    "feed.write_atom": "dest entries author title address updated link language",
}
# The private attributes that the plugin uses, by the constructor or function that names them.
ATTRIBUTES = {
    "benchmarks.Benchmarks": "_conf _all_benchmarks",
    "environment.Environment": "_path _build_root _repo_subdir _global_env_vars _tagged_env_vars",
    "environment.ExistingEnvironment": "_executable",
    "plugins.git.Git": "_path",
    "plugins.regressions._GraphDataFilter.get_graph_data": "_get_start_revision",
    "results.Results": "_results _stats _filename",
    "util.get_multiprocessing_pool": "_global_locks _init_global_locks",
}


def check() -> None:
    """Refuse an asv in which any target or attribute differs from the tables."""
    if changed := [name for name in (*TARGETS, *ATTRIBUTES) if not _is_as_listed(name)]:
        raise util.UserError(
            f"arraybench does not know this version of asv, which has changed {changed[0]}; "
            "run `pip install asv==0.6.6`"
        )


def apply(replacements: Mapping[str, Callable[..., Any]]) -> ExitStack:
    """Replace listed targets. Each replacement gets asv's own as its first argument.

    Use the result in a `with` statement to restore them afterwards.
    """
    if unlisted := replacements.keys() - TARGETS.keys():
        raise KeyError(f"add {min(unlisted)} to TARGETS")
    restore = ExitStack()
    for name, replacement in replacements.items():
        path, _, attribute = name.rpartition(".")
        owner = resolve_name(f"asv.{path}")
        original = inspect.getattr_static(owner, attribute)
        setattr(owner, attribute, _in_place_of(original, getattr(owner, attribute), replacement))
        restore.callback(setattr, owner, attribute, original)
    return restore


def _in_place_of(original: Any, stock: Any, replacement: Callable[..., Any]) -> Any:
    def function(*arguments: Any, **keywords: Any) -> Any:
        return replacement(stock, *arguments, **keywords)

    if isinstance(original, property):
        return property(function)
    return staticmethod(function) if isinstance(original, classmethod | staticmethod) else function


def _is_as_listed(name: str) -> bool:
    try:
        target = resolve_name(f"asv.{name}")
    except (ImportError, AttributeError):
        return False
    if name in ATTRIBUTES:
        function = target if inspect.isfunction(target) else target.__init__
        if not set(ATTRIBUTES[name].split()) <= set(function.__code__.co_names):
            return False
    if name not in TARGETS:
        return True
    found, listed = (
        [*inspect.signature(getattr(target, "fget", target)).parameters],
        TARGETS[name].split(),
    )
    return set(listed[:-1]) <= set(found) if listed[-1:] == ["..."] else listed == found
