"""Which of a script's functions are measured, and on which captures."""

from arraybench.analysis.candidates import (
    MOST_FUNCTIONS,
    callees_first,
    chosen_captures,
    why_not_measured,
)
from arraybench.results.script import (
    Activity,
    ActivityTime,
    CallGroup,
    CallPath,
    FunctionProfile,
    ScriptProfile,
)
from arraybench.script_protocol import Capture


def script(paths, calls=None):
    """A script of 10 s, given the seconds of each path, such as "main step"."""
    profile = ScriptProfile("main.py", 10.0, 10.0)
    for path, seconds in sorted(paths.items(), key=lambda each: -each[1]):
        name = path.split()[-1]
        count = (calls or {}).get(name, 100)
        groups = [CallGroup(count, seconds)]
        profile.paths.append(CallPath(path.split(), seconds))
        profile.functions.append(FunctionProfile(name, "main.py", 1, count, seconds, groups))
    return profile


def measured(profile, failing=()):
    chosen = []
    for function in callees_first(profile):
        function.reason = why_not_measured(profile, function, chosen)
        if not function.reason and function.name in failing:
            function.reason = "it cannot be replayed"
        chosen += [function] * (not function.reason)
    return {each.name for each in chosen}


def test_a_chain_of_callers_does_not_crowd_out_the_leaves():
    names = list("abcdefg")
    chain = {" ".join(names[: i + 1]): 9.9 - 0.05 * i for i in range(len(names))}
    leaves = {f"{' '.join(names)} leaf{i}": 3.0 for i in range(3)}
    found = measured(script(chain | leaves))
    assert {"leaf0", "leaf1", "leaf2"} <= found
    assert len(found) <= MOST_FUNCTIONS


def test_the_largest_are_kept_and_one_that_fails_leaves_its_place():
    paths = {f"f{i}": 1.4 - 0.1 * i for i in range(9)}
    assert measured(script(paths)) == {f"f{i}" for i in range(6)}
    assert measured(script(paths), failing=["f0"]) == {f"f{i}" for i in range(1, 7)}


def test_equal_times_do_not_get_past_the_cap():
    assert len(measured(script({f"f{i}": 1.0 for i in range(9)}))) == MOST_FUNCTIONS


def test_the_caller_of_more_leaves_than_can_be_measured_is_kept():
    paths = {"step": 9.5} | {f"step f{i}": 0.9 - 0.01 * i for i in range(10)}
    assert measured(script(paths)) == {"step", *(f"f{i}" for i in range(5))}


def test_the_loop_around_a_tiny_function_is_kept():
    paths = {"loop": 4.0, "loop tiny": 3.8} | {f"f{i}": 0.9 for i in range(6)}
    assert {"loop", "tiny"} <= measured(script(paths, {"tiny": 10**5}))


def test_wrappers_small_functions_and_waiting_ones_are_left_out():
    profile = script({"wrapper": 5.0, "wrapper f": 4.99, "small": 0.1, "waits": 4.0})
    profile.activities = [ActivityTime(Activity.IO, 3.0, ["waits"])]
    assert measured(profile) == {"f"}


def test_the_chosen_captures_are_a_typical_one_and_the_ends():
    function = script({"f": 1.0}).functions[0]
    sizes = 10, 100, 1000, 1100, 10_000
    captures = [Capture(str(n), n, 0, n, n, seconds=n * 1e-5) for n in sizes]
    assert [each.size for each in chosen_captures(function, captures)] == [10, 1000, 10_000]
