"""Records of a user's kernels, beside those of the built-in ones."""

import shlex

from records import add_ceilings, as_users, flat, linear, make_run

from arraybench.analysis.verdicts import analyse
from arraybench.report.narrowing import narrowing_command
from arraybench.results.model import FROM_PYTHON, Origin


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
