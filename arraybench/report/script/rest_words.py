"""Say where a script's time goes outside its measured functions, and what the user can do."""

from arraybench import units
from arraybench.analysis.advice import Advice
from arraybench.report.script.function_words import NOT_REACHED
from arraybench.report.script.words import is_material, place, share_of
from arraybench.results.script import Activity, ActivityTime

_ONE_WORKER = "functions that run there are not profiled, so run with one worker for advice on them"
_NAMES = {
    Activity.CODE: "top-level code",
    Activity.IMPORTS: "imports",
    Activity.IO: "I/O and sleeping",
    Activity.THREADS: "waiting for threads",
    Activity.PROCESSES: "waiting for child processes",
    Activity.PACKAGE: "a package or compiled extension",
}
_REMEDIES = {
    Activity.CODE: "move it into a function that takes its arrays as arguments",
    Activity.IMPORTS: "import less, or do more work in each run",
    Activity.IO: "no array library shortens this, so read, write or wait less",
    Activity.THREADS: _ONE_WORKER,
    Activity.PROCESSES: _ONE_WORKER,
    Activity.PACKAGE: "this is not your code, so call it less or find a faster equivalent",
}


def activity_name(each: ActivityTime) -> str:
    """Name what some time went on, as in "top-level code" or "the package scipy"."""
    if each.activity is Activity.CODE and each.functions:
        return f"the lines of {each.functions[-1]}"
    if each.activity is Activity.PACKAGE and each.package:
        return f"the package {each.package}"
    return _NAMES[each.activity]


def remedy_of(each: ActivityTime, advice: Advice) -> str:
    """Return a clause that says what the user can do about some time."""
    if not (each.activity is Activity.CODE and each.functions):
        return _REMEDIES[each.activity]
    profile = next((f for f in advice.script.functions if f.name == each.functions[-1]), None)
    return (profile.reason or NOT_REACHED) if profile else "it was not measured"


def rest_sentence(each: ActivityTime, advice: Advice) -> str:
    """Describe one activity with its share, its busiest line and its remedy."""
    where = place(each.file, each.line) * (each.activity is not Activity.IMPORTS)
    subject = f"{share_of(each.seconds, advice)} is in {activity_name(each)}"
    return f"{subject}{f' ({where})' * bool(where)}: {remedy_of(each, advice)}."


def elsewhere(advice: Advice) -> list[tuple[float, str]]:
    """Return the seconds and a sentence for any material work in other threads or processes."""
    waits = {each.activity for each in advice.rest if is_material(each.seconds, advice)}
    kinds = (
        (Activity.THREADS, "Other threads", advice.script.thread_seconds),
        (Activity.PROCESSES, "Child processes", advice.script.child_seconds),
    )
    return [
        (
            seconds,
            f"{name} used {units.seconds(seconds)} of CPU time"
            + ("." if activity in waits else f": {_ONE_WORKER}."),
        )
        for activity, name, seconds in kinds
        if is_material(seconds, advice)
    ]
