"""Numba with `parallel=True`: which loops get threads, and what is refused."""
# ruff: noqa: NPY002

import ast
import itertools
import linecache
import math
import os
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import numba
import numpy as np
import own
import pytest
from numba import prange

from arraybench.adapter.base import Unsupported
from arraybench.adapter.rebind import rebind
from arraybench.backends.numba.thread_plan import ThreadPlan
from arraybench.protocol import MeasureTime
from arraybench.results.model import Key
from arraybench.user.nested import as_tuple
from arraybench.worker.measure_point import PointMeasurer
from arraybench.worker.validation.reference import References

N = 1001
X = np.random.default_rng(0).random(N)
Pair = namedtuple("Pair", "x v")
HELPERS = """
def square(t): return t * t
def fill(row, t): row[:] = t
def bump(a): a[0] += 1
def same(a): return a
def twice(a): return Pair(a, a)
def checked(t):
    if t < 0: raise ValueError
    return t
def noisy(t): return t + np.random.random()
@numba.njit(parallel=True)
def threaded(a): return a.sum()
"""
# Statements for a function of these arguments. The loops that must get threads are over `p`.
ARGUMENTS = {"a": X, "b": X, "m": np.eye(3), "at": np.arange(3), "n": 3, "pair": Pair(X, X)}
ARGUMENTS |= {"both": (X, X), "table": numba.typed.Dict.empty, "rng": np.random.default_rng(0)}
LOOPS = """
for p in range(n): a[p] = b[p - 1] + b[p + 1] + b[at[p]]
for p in range(1, n): a[p - 1] += math.sin(b[p])
for p in range(n): t = b[p]; t += 1; a[p] = square(t)
for p in range(n): row = m[p]; row *= 2
for p in range(n): fill(m[p], b[0])
for p in range(n): pair.x[p] += pair.v[p - 1]
for p in range(n): m[:, p] = np.sqrt(b[: m.shape[0]])
s = 0.0 | for p in range(n): s += a[p] | return s
s = 1.0 | for p in range(n): s = s * a[p] | return s
s = 0.0 | for p in range(n): s = max(s, a[p]) | return s
c = a.copy() | for p in range(1, n): c[p] = a[p - 1]
for p in range(n): |  for j in range(n): m[p, j] = a[j]
c = rng.random(n); d = rng.random(n) | for p in range(n): c[p] += d[p + 1]
c = np.random.rand(n) | for p in range(n): a[p] += c[p + 1]
for p in range(n): |  for j in range(n): |   if a[j] > 0: break |   m[p, j] = 1
for i in range(1, n): |  for p in range(n): m[i, p] += m[i - 1, p]
for i in range(n): |  for p in range(i + 1, n): a[p] -= b[i]
for t in range(n): |  for p in range(1, n): a[p] = b[p - 1] |  a, b = b, a
for i in range(1, n): a[i] = a[i - 1]
for i in range(n): a[i] = a[i + 1]
for i in range(n): a[i] /= a.sum()
for i in range(n): a[i] -= a[0]
for i in range(n): a[0] += b[i]
for i in range(n): a[at[i]] += 1
for i in range(n): a[i // 2] += 1
for i in range(n): a[i : i + 2] = 1
for i in range(n): m[i, 0] = m[0, i]
for i in range(n): m[i] = m.T[i]
for i in range(-2, n): a[i] += 1
for i in range(n): a[i - 1] += 1
for i in range(n, 9): a[i] += 1
for i in range(0, n, 2): a[i] = 1
for i in range(n): i = 0; a[i] += 1
for i in range(n): a[i] = 1 | return i
for i in range(n): t = b[i]; a[i] = t | return t
for i in range(n): |  if b[i] > 0: t = b[i] |  a[i] = t
s = 0.0 | for i in range(n): s += b[i]; a[i] = s
s = 0.0 | for i in range(n): s = b[i] - s | return s
s = 0.0 | for i in range(n): s += b[i]; s *= 2 | return s
s = 0.0 | for i in range(n): |  if b[i] > s: s = b[i] | return s
for i in range(n): a += b[i]
for i in range(n): row = m[0]; row += b[i]
for i in range(n): |  if b[i] > 0: break |  a[i] = 1
for i in range(n): |  if b[i] > 0: return |  a[i] = 1
for i in range(n): assert b[i] > 0; a[i] = 1
for i in range(n): a[i] = checked(b[i])
for i in range(n): print(i); a[i] = 1
c = [0.0] | for i in range(n): c.append(b[i])
for i in range(n): table[i] = 1.0
for i in range(n): a[i] = np.random.random()
for i in range(n): a[i] = rng.random()
for i in range(n): a[i] = noisy(b[i])
for i in range(n): a[i] = threaded(b)
for i in range(n): bump(a)
for i in range(n): np.add(a, 1, a); b[i] = 1
for i in range(n): np.dot(m, m[0], a); b[i] = 1
for i in range(n): a.sort(); b[i] = 1
c = a[1:] | for i in range(n): c[i] = a[i]
c = a[::-1].reshape(-1) | for i in range(n): c[i] = a[i]
c = same(a) | for i in range(n): c[i] = a[i + 1]
c = a if n else b | for i in range(n): c[i] = a[i + 1]
c = [a][0] | for i in range(n): c[i] = a[i + 1]
c = d = np.zeros(n) | for i in range(n): c[i] = d[i + 1]
c = pair.x | for i in range(n): c[i] = pair.x[i + 1]
c = Pair(a, a).x; d = Pair(a, a).v | for i in range(n): c[i] = d[i + 1]
c, d = twice(a.copy()) | for i in range(n): c[i] = d[i + 1]
c = np.lib.stride_tricks.as_strided(a) | for i in range(n): c[i] = a[i + 1]
c, d = both | for i in range(n): c[i] = d[i + 1]
for i in range(n): both[i][0] += 1
c = a | a, b = b, a | a = c | for i in range(n): a[i] = b[i + 1]
for i in prange(n): |  for j in range(n): m[i, j] = 1
for i in range(n): |  for j in prange(n): m[i, j] = 1
for i in range(3): a[i] = 1
""".strip().splitlines()
_files = itertools.count()


def defined(text):
    """Run some source under a file name from which it can be read, and return its names."""
    file = f"<case {next(_files)}>"
    linecache.cache[file] = len(text), None, text.splitlines(True), file
    names = {"np": np, "numba": numba, "prange": prange, "math": math, "__name__": "case"}
    names["Pair"] = Pair
    exec(compile(text, file, "exec"), names)
    return names


def function_of(parameters, statements):
    body = "".join(f"\n {each}" for each in statements.split(" | "))
    return defined(f"{HELPERS}\ndef f({parameters}):{body}\n")["f"]


@pytest.mark.parametrize("statements", LOOPS)
def test_only_a_loop_whose_iterations_are_independent_gets_prange(statements):
    function = rebind(function_of(", ".join(ARGUMENTS), statements), np, numba.njit).py_func
    plan = ThreadPlan(function, edits=True, arguments_overlap=False)
    assert plan.is_parallel(function)
    number, vector = numba.float64, numba.typeof(X)
    kinds = {name: numba.typeof(value) for name, value in ARGUMENTS.items() if name != "table"}
    kinds |= dict.fromkeys("st", number) | dict.fromkeys("ijp", numba.int64)
    kinds |= dict.fromkeys(("row", "c", "d"), vector)
    kinds["table"] = numba.types.DictType(numba.int64, number)
    found = plan.pranges(plan.graph.source(function), {n: {kind} for n, kind in kinds.items()})
    assert [ast.unparse(loop.target) for loop, _, _ in found] == ["p"] * ("for p " in statements)


@pytest.fixture
def backend(opened):
    return opened("numba-parallel")


def edits_when_right(backend, function, *arguments):
    """Check a call against NumPy's, and return the code of its edits."""
    expected = function(*(np.copy(a) if isinstance(a, np.ndarray) else a for a in arguments))
    compiled = backend.compile("mine", function, "float64")
    for ours, right in zip(as_tuple(compiled(*arguments)), as_tuple(expected), strict=True):
        np.testing.assert_allclose(ours, right, 1e-12)
    return [edit.replacement for edit in backend.edits(compiled, arguments)]


def test_a_loops_variable_stays_signed_and_its_edit_comes_back_from_the_disk_cache(backend):
    function = function_of("a", "for i in range(len(a)): a[i] = -i | return a")
    expected = ["for i in numba.prange(0, len(a)):"]
    assert edits_when_right(backend, function, X.copy()) == expected
    assert edits_when_right(backend, function, X.copy()) == expected
    again = backend.compile("mine", function, "float64")
    again(X.copy())
    assert again.dispatcher.stats.cache_hits


def test_a_switch_that_does_nothing_is_refused_at_each_call_and_from_the_cache(backend):
    function = function_of("a", "for i in range(1, len(a)): a[i] += a[i - 1]")
    first, second = (backend.compile("mine", function, "float64") for _ in range(2))
    for compiled in (first, first, second):
        with pytest.raises(Unsupported, match="does nothing here") as raised:
            compiled(X.copy())
        assert "prange" in raised.value.remedy
    assert second.dispatcher.stats.cache_hits


@pytest.mark.slow
def test_it_shares_no_cached_code_with_plain_numba(opened, backend, tmp_path):
    plain = opened("numba")
    for each in (plain, backend):
        each.environment(tmp_path)
        assert each.compile("mine", defined_once, "float64")(X)[0] == 2 * X[0]
    assert len(list(tmp_path.glob("*.compiled"))) == 2


def defined_once(a):
    return 2 * a


@pytest.mark.slow
def test_without_translation_no_loop_is_edited_but_a_users_prange_stays(opened):
    backend, loop = opened("numba-parallel", False), "for i in {}(len(a)): a[i] *= 2 | return a"
    with pytest.raises(Unsupported, match="does nothing here"):
        edits_when_right(backend, function_of("a", loop.format("range")), X.copy())
    assert edits_when_right(backend, function_of("a", loop.format("prange")), X.copy()) == []


def shift(a, b):
    for i in range(len(a)):
        a[i] = b[i] + 1
    return a


def calls_shift(a):
    return shift(a[1:], a[:-1])


@pytest.mark.slow
def test_arguments_that_overlap_keep_their_loop_on_one_thread(backend):
    assert edits_when_right(backend, shift, X.copy(), X) == ["for i in numba.prange(len(a)):"]
    x = X.copy()
    for function, arguments in ((shift, (x[1:], x[:-1])), (calls_shift, (x,))):
        with pytest.raises(Unsupported, match="does nothing here"):
            backend.compile("mine", function, "float64")(*arguments)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statements", "option"),
    [
        ("a[1:] = a[:-1] | return a * 2", "setitem"),
        ("a[1:-1] += 0.5 * (a[:-2] + a[2:]) | return a", "fusion"),
        ("b = a[::-1] | t = 2 * b | a[:] = t | return a", "fusion"),
        ("return np.array([(bump(a), a[0])[1] for i in range(len(a))]) * 2", "comprehension"),
    ],
)
def test_a_step_that_numba_would_give_a_race_is_turned_off(backend, statements, option):
    edits = edits_when_right(backend, function_of("a", statements), X.copy())
    assert edits == [f"@numba.njit(parallel={{'{option}': False}})  # on f"]


@pytest.mark.slow
def test_a_loop_that_numba_cannot_compile_with_prange_keeps_its_range(backend):
    statements = "s = 1.0 | for i in range(len(a)): s += a[i]; s = s + a[i] | return s * a"
    assert edits_when_right(backend, function_of("a", statements), X) == []


def peaks(table):
    highest = table.max(axis=1)
    for i in range(len(table)):
        highest[i] -= norm(table[i])
    return highest


def norm(row):
    return np.sqrt((row * row).sum())


@pytest.mark.slow
def test_a_translated_function_gets_threads_and_a_helper_on_them_starts_none(tmp_path):
    """Numba's workqueue ends the process if it is entered again."""
    code = (
        "import numba, test_numba_parallel as t\n"
        "from arraybench.adapter.registry import load_backend\n"
        "backend = load_backend('numba-parallel')\n"
        "print(backend.open().versions['threading'])\n"
        "print(*t.edits_when_right(backend, t.peaks, t.X.reshape(77, 13)))\n"
        "nested = t.function_of('a', 'for i in prange(9): a[i] = threaded(a[9:])')\n"
        "backend.compile('mine', nested, 'float64')(t.X)"
    )
    variables = {"NUMBA_THREADING_LAYER": "workqueue", "NUMBA_NUM_THREADS": "3"}
    variables["PYTHONPATH"] = os.pathsep.join(
        [str(Path(__file__).parent), str(Path(own.__file__).parent)]
    )
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.stdout.startswith("workqueue (3 threads)\nhighest = max_axis_1(table)")
    assert "in numba.prange(len(table)):  # with no parallel=True on norm" in done.stdout
    assert "Unsupported: Numba's workqueue threads end the process" in done.stderr


def darts(n):
    x, y = np.random.rand(n), np.random.random(n)
    return (x * y + np.random.rand()).sum()


@pytest.mark.slow
def test_draws_stay_in_numpys_order_and_are_listed(backend):
    compiled = backend.compile_with_draws("mine", darts, "float64", (0,))
    np.random.seed(1)
    with backend.same_draws():
        assert compiled(N) == pytest.approx(darts(N), 1e-12)
    assert backend.shares_draws()
    (edit,) = backend.edits(compiled, (N,))
    assert "move np.random.rand(n) into a function without parallel=True" in edit.replacement


@pytest.mark.slow
def test_a_broadcast_that_numba_cannot_share_out_is_unsupported(backend):
    function = function_of("a", "return a[:, None] - a[None, :]")
    with pytest.raises(Unsupported, match="cannot broadcast an axis of length 1") as raised:
        backend.compile("mine", function, "float64")(X)
    assert "a[None, :]" in linecache.getline(*raised.value.place)


@pytest.mark.slow
def test_only_an_error_that_plain_numba_lacks_is_put_down_to_the_switch(backend):
    stepped = function_of("a", "for i in prange(0, len(a), 2): a[i] = 0")
    with pytest.raises(Unsupported, match="runs it only without parallel=True"):
        backend.compile("mine", stepped, "float64")(X.copy())
    with pytest.raises(ValueError, match="mine"):
        backend.compile("mine", function_of("a", "raise ValueError('mine')"), "float64")(X)


@pytest.mark.slow
def test_a_built_in_loop_becomes_a_reduction_and_its_point_lists_that_edit(backend, tmp_path):
    measurer = PointMeasurer(backend, References(tmp_path), lambda *phase: None)
    key = Key("numba-parallel", "loop", "float32", N, "resident")
    timing = measurer.measure_time(MeasureTime(key, validate=True))
    assert timing.status == "ok"
    assert [edit.replacement for edit in timing.edits] == ["for i in numba.prange(1, len(a)):"]


@pytest.mark.parametrize(
    ("body", "race"),
    [
        ("a[i] = b[i]", None),
        ("a[(7 * i) % 9] = np.nan", None),
        ("m[i, :i] = m[:i, i] = b[:i]", None),
        ("n += b[i]; a += b", None),
        ("a[int(4 * b[i])] += 1", "change the same value"),
        ("bump(a)", "change the same value"),
        ("found.append(i)", "change the same value"),
        ("a[i] = rng.random()", "change the same value"),
        ("a[i] = a[i - 1] + 1", "depends on the order"),
        ("n += 1; a[i] = n", "depends on the order"),
    ],
)
def test_a_race_in_a_users_own_prange_is_found_without_threads(backend, body, race):
    function = function_of("a, b, m, n, found, rng", f"for i in prange(9): {body}")
    arguments = np.zeros(9), X[:9], np.zeros((9, 9)), 0, [], np.random.default_rng(0)
    found = backend.race_in(function, arguments)
    assert found is None if race is None else race in found
    assert prange(2) == range(2)


def test_a_race_is_found_in_a_helper_that_the_user_has_compiled(backend):
    text = "@numba.njit(parallel=True)\ndef add(a):\n for i in prange(9): a[0] += i\n"
    function = defined(f"{text}def f(a): add(a)\n")["f"]
    assert "line 3" in backend.race_in(function, (np.zeros(9),))


def counts_in_one_place(a):
    count = np.zeros(1)
    for i in prange(len(a)):
        count[0] += a[i]
    return count


@pytest.mark.slow
def test_a_racy_loop_is_not_ranked_even_if_its_result_is_right(backend, tmp_path):
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        timing = own.measure_own(backend, "numba-parallel", tmp_path, counts_in_one_place, "n")
    finally:
        numba.set_num_threads(threads)
    assert timing.status == "inaccurate"
    assert "change the same value" in timing.reason
