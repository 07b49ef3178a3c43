"""Say where a script's time goes outside its measured functions, and what the user can do."""

from arraybench import units
from arraybench.analysis.advice import Advice
from arraybench.report.script.function_words import NOT_REACHED
from arraybench.report.script.words import is_material, place, share_of
from arraybench.results.script import Activity, ActivityTime

# With these, glibc keeps freed temporaries and does not return them to the system.
_KEEP_HEAP = "MALLOC_TRIM_THRESHOLD_=2000000000 MALLOC_MMAP_THRESHOLD_=33554432"
# Page faults are mentioned from this share of the script's time.
_MANY_FAULTS = 0.2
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


def owner_of(each: ActivityTime) -> str | None:
    """Name the function whose own lines took some time, if a function's did."""
    return each.functions[-1] if each.activity is Activity.CODE and each.functions else None


def activity_name(each: ActivityTime) -> str:
    """Name what some time went on, as in "top-level code" or "the package scipy"."""
    if owner := owner_of(each):
        return f"{owner} itself"
    if each.activity is Activity.PACKAGE and each.package:
        return f"the package {each.package}"
    return _NAMES[each.activity]


def remedy_of(each: ActivityTime, advice: Advice) -> str:
    """Return a clause that says what the user can do about some time."""
    if not (owner := owner_of(each)):
        return _REMEDIES[each.activity]
    profile = next((f for f in advice.script.functions if f.name == owner), None)
    return (profile.reason or NOT_REACHED) if profile else "no call of it was captured"


def rest_sentence(each: ActivityTime, advice: Advice) -> str:
    """Describe one activity with its share, its busiest line and its remedy."""
    where = place(each.file, each.line) * (each.activity is not Activity.IMPORTS)
    subject = f"{share_of(each.seconds, advice)} is in {activity_name(each)}"
    subject += f" ({where})" * bool(where) + ", which was not measured" * bool(owner_of(each))
    return f"{subject}: {remedy_of(each, advice)}."


def page_fault_sentence(advice: Advice) -> str | None:
    """Say what page faults cost and how to avoid them, if they take much of the time."""
    header, seconds = advice.run.header, advice.page_fault_s
    is_set = header.conditions and "MALLOC_TRIM_THRESHOLD_" in header.conditions.variables
    if header.machine.os != "Linux" or is_set or seconds < _MANY_FAULTS * advice.script.seconds:
        return None
    return (
        f"Page faults take about {units.seconds(seconds)}. You may save that with no port by "
        f"setting {_KEEP_HEAP}"
    )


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
