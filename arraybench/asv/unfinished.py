"""Find the commits whose sweep did not finish, so that `asv run` takes them up again."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from asv.results import iter_results_for_machine

from arraybench.asv.record_links import RECORDS, linked_records
from arraybench.asv.request import Request
from arraybench.errors import InputError
from arraybench.results.model import Run
from arraybench.results.reader import read_run
from arraybench.runner.schedule import planned_points

# asv keeps durations whose names are in angle brackets, and no other data of a plugin's.
_KILLED = "<killed>"


def note_killed(results: Any) -> None:
    """Note in asv's file that a sweep of its commit was killed, unless another has finished."""
    if not linked_records(results):
        results.duration[_KILLED] = 0.0


def retrying(folder: Path, machine: str) -> dict[str, Callable[..., Any]]:
    """Return the patches with which `asv run` does not skip an unfinished commit."""

    def new_commits(stock: Any, repo: Any, branches: Any, existing: list[str]) -> list[str]:
        unfinished, killed = _unfinished_commits(folder, machine)
        # asv looks no further back than the newest commit that has a file.
        new = {*stock(repo, branches, set(existing) - unfinished), *killed}
        return [commit for commit in stock(repo, branches, []) if commit in new]

    return {
        "repo.Repo.get_new_branch_commits": new_commits,
        "commands.run.iter_results_for_machine_and_hash": lambda stock, *arguments: filter(
            _is_finished, stock(*arguments)
        ),
    }


def record_to_resume(folder: Path, request: Request, own: Any) -> Path | None:
    """Return the commit's newest record of these points and rounds, if asv has yet to store it.

    `own` is asv's file for this commit and environment.
    """
    files = iter_results_for_machine(folder, request.machine)
    linked = {name for results in files for name in linked_records(results)}
    for record in sorted((folder / request.machine / RECORDS).glob("*.jsonl"), reverse=True):
        if record.name in linked_records(own):
            break
        with suppress(InputError):
            run = None if record.name in linked else read_run(record)
            if run and _is_of(request, run):
                # `arraybench run --resume` may have finished it meanwhile.
                return record if run.seconds is None or run.resumed else None
    return None


def _is_of(request: Request, run: Run) -> bool:
    header, asked = run.header, (request.commit, request.rounds, request.timeout_s)
    is_alike = (header.commit, header.rounds, header.timeout_s) == asked
    # Only the commit's own sweep knows which of the request's backends it has.
    return bool(
        is_alike and run.schedule and set(planned_points(run.schedule)) <= set(request.keys)
    )


def _is_finished(results: Any) -> bool:
    has_ordinary_results = results.get_all_result_keys() and _KILLED not in results.duration
    return bool(linked_records(results) or has_ordinary_results)


def _unfinished_commits(folder: Path, machine: str) -> tuple[set[str], set[str]]:
    """Return the commits with an unfinished file, and those that were killed and not finished."""
    finished, unfinished, killed = set(), set(), set()
    linked: set[str] = set()
    for results in iter_results_for_machine(folder, machine):
        linked.update(linked_records(results))
        if _is_finished(results):
            finished.add(results.commit_hash)
            continue
        unfinished.add(results.commit_hash)
        if _KILLED in results.duration:
            killed.add(results.commit_hash)
    # If asv itself was stopped, it wrote no file, and only the partial record is left.
    for record in (folder / machine / RECORDS).glob("*.jsonl"):
        with suppress(InputError):
            run = None if record.name in linked else read_run(record)
            if run and run.seconds is None and run.header.commit not in finished:
                killed.add(run.header.commit)
    return unfinished, killed
