"""Functions with one size, with data files, with random draws and in any dtype."""

import re

import pytest
from records import own_run

from arraybench.analysis.cost import Prices
from arraybench.analysis.explain.causes import Cause
from arraybench.analysis.explain.explanation import explain
from arraybench.analysis.verdicts import analyse
from arraybench.report.conditions import cautions, run_lines
from arraybench.report.extras import Extras
from arraybench.report.reasons import cause_words, remedy_words
from arraybench.report.tables import verdict_tables
from arraybench.report.terminal.screen import to_text
from arraybench.results.gpu import Parts
from arraybench.results.model import Status

CURVES = {
    "numpy lut": lambda n: 3.2e-3,
    "numba lut": lambda n: 1e-3,
    "torch-cpu lut": lambda n: 3.21e-3,
    "jax-cpu lut": lambda n: Status.INACCURATE,
    "cupy lut": lambda n: 2e-3,
    "cupy lut roundtrip": lambda n: 8e-3,
}


def one_size(name="1", **options):
    return own_run(CURVES, name, sizes=[4321], traits={"has_one_size": True}, **options)


def test_a_verdict_at_the_only_size_is_a_factor():
    (table,) = verdict_tables(*analyse([one_size()]))
    assert table.rows == [
        ["numba", "3.2× faster", "3.2× faster"],
        ["torch-cpu", "level with it", "3.2× slower"],
        ["cupy resident", "1.6× faster", "2× slower"],
        ["cupy roundtrip", "2.5× slower", "8× slower"],
    ]


@pytest.mark.parametrize("dtype", ["uint8", "bool", "complex128"])
def test_a_report_of_one_size_speaks_of_no_sizes_and_no_other_dtype(dtype):
    text = to_text(analyse([one_size(dtype=dtype, rounds=1)]), Extras(True, Prices(1, 2)))
    assert f"lut, {dtype}: why" in text
    assert re.findall(r"4,?321|[Ss]izes|crossover|interval|float\d+", text) == []


def test_the_only_size_is_not_taken_for_the_launch_cost():
    run = one_size()
    for point in run.points.values():
        point.parts = Parts(small_size=4321, small_s=point.median_s)
    assert Cause.TOO_SMALL not in {each.diagnosis.cause for each in explain(*analyse([run]))}


def test_a_data_file_is_named_with_its_digest_and_a_change_to_it_is_told():
    old = one_size(data={"field.npy": "0123456789abcdef"})
    new = own_run({"numpy lut": lambda n: 1.0}, "2", digest="b", data={"field.npy": "fe" * 8})
    assert "data field.npy (digest 01234567)" in run_lines(*analyse([old]))[0]
    assert "the data in field.npy changed before run 2" in cautions(*analyse([old, new]))[0]


def test_one_note_tells_of_random_draws():
    curves = {f"{name} walk[d={d}]": lambda n: 1.0 for name in ("numpy", "numba") for d in (1, 2)}
    assert cautions(*analyse([own_run(curves)])) == []
    (note,) = cautions(*analyse([own_run(curves, traits={"draws": True})]))
    assert note.startswith("the times of walk include each library's own random generator")


@pytest.mark.parametrize(
    ("dtype", "other", "is_suggested"),
    [("complex128", "complex64", True), ("float64", "float32", True), ("int64", "float32", False)],
)
def test_only_single_precision_of_the_same_kind_is_suggested(dtype, other, is_suggested):
    slow = own_run({"cupy f": lambda n: 1e-8 * n}, dtype=dtype)
    fast = own_run({"cupy f": lambda n: 1e-9 * n}, "2", dtype=other)
    found = [each for each in explain(*analyse([slow, fast])) if each.point.key.dtype == dtype][-1]
    assert (f"10× the time of {other}" in cause_words(found)) == is_suggested
    assert any(f"Use {other}" in line for line in remedy_words(found)) == is_suggested
