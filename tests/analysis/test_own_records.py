"""Records of a user's kernels, beside those of the built-in ones."""

import shlex
from dataclasses import replace

from records import add_ceilings, as_users, flat, linear, make_run

from arraybench.analysis.verdicts import analyse
from arraybench.report.conditions import cautions
from arraybench.report.narrowing import narrowing_command
from arraybench.report.unranked import unranked_words
from arraybench.results.model import FROM_PYTHON, Origin, Status


def own(curves, name="1", file="my file.py", digest="a", **options):
    return as_users(make_run(curves, name, **options), Origin(file, ["n,3", "k=2"], digest, {}))


def test_a_users_dot_is_not_the_built_in_one():
    mine = add_ceilings(own({"numba dot": lambda n: 1e-9}, "2"), "numba", memory=1e9, matmul=1e9)
    built_in, users = analyse([make_run({"numpy dot": linear}), mine])
    assert (built_in.verdicts, users.verdicts, users.speeds) == ([], [], {})
    assert all(point.is_ranked for point in users.points.values())


def test_times_from_before_an_edit_are_not_set_against_those_after_it():
    before = own({"numpy dot": linear, "numpy matmul": linear})
    (same,) = analyse([before, own({"cupy dot": flat}, "2")])
    (edited,) = analyse([before, own({"cupy dot": flat}, "2", digest="b")])
    assert (len(same.verdicts), len(edited.verdicts)) == (2, 0)
    assert {key[:2] for key in edited.points} == {("cupy", "dot"), ("numpy", "matmul")}


def test_a_wide_bracket_is_narrowed_the_way_it_was_measured():
    def command(file):
        curves = {"numpy dot": linear, "cupy dot": flat}
        (findings,) = analyse([own(curves, file=file, sizes=[16, 256, 2**16, 2**20])])
        return narrowing_command(findings.verdicts[0], findings)

    start = ["arraybench", "compare", "my file.py:dot", "--args", "n,3", "k=2", "--backend"]
    assert shlex.split(command("my file.py"))[:7] == start
    assert command(FROM_PYTHON).startswith("arraybench.compare(dot, args=['n,3', 'k=2'], backend=")


def test_a_caveat_is_shown_for_a_kernel_that_takes_ports_and_has_none():
    def shown(run):
        run.backends["cupy"] = replace(run.backends["cupy"], caveat="is emulated")
        return cautions(*analyse([run]))

    curves = {"cupy dot": flat}
    ported = as_users(make_run(curves), Origin("mine.py", [], "a", {"dot": ["cupy"]}))
    assert shown(make_run(curves)) == []
    assert shown(own(curves)) == ["cupy is emulated"]
    assert shown(ported) == ["cupy ran a hand-written port of dot"]


def test_a_failure_at_every_size_is_put_down_to_a_kernel_that_takes_ports():
    def lines(run):
        (findings,) = analyse([run])
        return unranked_words(findings.points.values(), findings)

    curves = {"numba dot": lambda n: Status.FAILED}
    assert lines(own(curves, sizes=[16])) == ["failed: numba dot: some reason"]
    assert lines(make_run(curves, sizes=[16])) == ["failed: numba dot float32 at 16: some reason"]
