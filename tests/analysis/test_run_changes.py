"""What counts as a change between runs, and what the history keeps of each."""

from dataclasses import replace

import pytest
from records import flat, linear, make_run

from arraybench.analysis.environment import Difference, changes_for, differences
from arraybench.analysis.history import snapshot
from arraybench.report.html.history_data import history_data
from arraybench.results.model import Status


def run_with(name, backend, versions, code=None, commit="a" * 40):
    run = make_run({"numpy dot": linear, f"{backend} dot": flat}, name)
    run.header = replace(run.header, commit=commit)
    run.backends[backend] = replace(run.backends[backend], versions=versions, code=code)
    return run


def history_of(*runs):
    return history_data([snapshot(run) for run in runs])


@pytest.mark.parametrize(
    ("backend", "codes", "is_change"),
    [
        ("cupy", (None, None), False),
        ("cupy", (None, "1"), False),
        ("cupy", ("1", "1"), True),
        ("jax-gpu", (None, None), True),
    ],
)
def test_a_version_is_compared_only_if_it_was_read_in_one_way(backend, codes, is_change):
    old = run_with("1", backend, {"cuda": "13.2"}, codes[0])
    new = run_with("2", backend, {"cuda": "13.0"}, codes[1])
    expected = [Difference(f"{backend}: cuda", "13.2", "13.0")] * is_change
    assert differences(old, new) == changes_for(backend, old, new) == expected
    assert history_of(old, new)["runs"][0]["uncertain"] == [f"{backend}: cuda"] * (not is_change)


def test_runs_of_one_commit_have_names_of_their_own():
    versions = ["0.8.3", "0.10.2", "0.10.2"]
    runs = [
        run_with(str(n), "jax-cpu", {"jaxlib": version, "jax": version})
        for n, version in enumerate(versions, 1)
    ]
    runs.append(run_with("4", "jax-cpu", {"jax": "0.8.3"}, commit="b" * 40))
    assert [run["name"] for run in history_of(*runs)["runs"]] == [
        "aaaaaaaa, jax 0.8.3",
        "aaaaaaaa, jax 0.10.2, 01-02 00:00",
        "aaaaaaaa, jax 0.10.2, 01-03 00:00",
        "bbbbbbbb",
    ]


def test_a_point_without_a_valid_time_keeps_its_status():
    curves = [{"cupy dot": flat}, {"cupy dot": lambda n: Status.INACCURATE}, {"numpy dot": flat}]
    history = history_of(*(make_run(each, str(n)) for n, each in enumerate(curves, 1)))
    (cupy,) = (series for series in history["series"] if series["backend"] == "cupy")
    assert cupy["times"][16] == [6e-6, "inaccurate", None]
