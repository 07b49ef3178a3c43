"""What Numba's adapter lists as edits, and what it leaves as it is."""
# ruff: noqa: NPY002

import inspect
import linecache
import textwrap

import numba
import numpy as np
import pytest

from arraybench.adapter.base import Unsupported

M = np.arange(6.0).reshape(2, 3)
RNG = np.random.default_rng(0)
ramp = np.vectorize(lambda value: max(value, 1.0))


def run(backend, function, *arguments, draws=False):
    """Return a call's result, and each edit by the text of its line."""
    how = (backend.compile_with_draws, [()]) if draws else (backend.compile, [])
    compiled = how[0]("mine", function, "float64", *how[1])
    result = compiled(*arguments)
    edits = backend.edits(compiled, arguments)
    return result, {linecache.getline(*edit.place).strip(): edit for edit in edits}


def refusal(backend, function, *arguments):
    with pytest.raises((Unsupported, numba.TypingError)) as raised:
        run(backend, function, *arguments)
    error = raised.value
    told = error if isinstance(error, Unsupported) else backend.explain(error)
    return str(told), linecache.getline(*told.place).strip()


def peaks(table):
    highest = table.max(axis=1)
    return highest[-1]


def calls_peaks(table):
    return peaks(table) + table[0, 1]


def test_a_helpers_edit_is_listed_and_comes_back_from_the_disk_cache(opened):
    backend = opened("numba")
    first, second = (backend.compile("mine", calls_peaks, "float64") for _ in range(2))
    assert (first(M), second(M)) == (6, 6)
    assert second.stats.cache_hits
    (edit,) = backend.edits(first, (M,))
    assert backend.edits(second, (M,)) == [edit]
    assert edit.cause == "Numba's max does not take axis"
    assert edit.replacement.startswith("highest = max_axis_1(table)\n\n@numba.njit\ndef max_axis_1")


def test_plain_numba_refuses_the_line_and_runs_its_replacement(opened):
    ((line, edit),) = run(opened("numba"), peaks, M)[1].items()
    with pytest.raises(numba.TypingError):
        numba.njit(peaks)(M)
    new_line, _, loops = edit.replacement.partition("\n\n")
    source = textwrap.dedent(inspect.getsource(peaks)).replace(line, new_line)
    exec(f"{loops}\n{source}", names := {"np": np, "numba": numba})
    assert numba.njit(names["peaks"])(M) == peaks(M)


def needs_nothing(table):
    flat = table.reshape(-1)
    table[0, 0] += flat[4]
    return flat[0]


def test_a_function_that_numba_takes_is_compiled_from_its_own_code(opened):
    backend, table = opened("numba"), M.copy()
    compiled = backend.compile("mine", needs_nothing, "float64")
    assert compiled(table) == 4
    assert backend.edits(compiled, (table,)) == []
    (result,) = compiled.overloads.values()
    assert result.type_annotation.func_id.code is needs_nothing.__code__


def imports(table):
    from math import sqrt

    return sqrt(table[1, 1])


def test_without_translation_a_line_that_needs_an_edit_is_refused(opened):
    backend = opened("numba")
    assert run(backend, peaks, M)[0] == 5
    result, edits = run(backend, imports, M)
    assert (result, list(edits)) == (2, ["from math import sqrt"])
    backend.translates = False
    assert refusal(backend, peaks, M)[1] == "highest = table.max(axis=1)"
    assert refusal(backend, imports, M) == ("Numba cannot compile an import", *edits)


def transforms(table):
    highest = table.max(axis=1)
    return np.fft.fft(highest)


def reshapes_an_argument(table):
    table.shape = 6
    return table.max(axis=1)


def test_the_refused_line_is_the_one_that_cannot_be_translated(opened):
    cause, line = refusal(opened("numba"), transforms, M)
    assert (line, "fft" in cause) == ("return np.fft.fft(highest)", True)


def test_a_change_of_shape_that_the_caller_would_see_is_refused(opened):
    backend = opened("numba")
    with pytest.raises((NotImplementedError, numba.NumbaError)) as raised:
        run(backend, reshapes_an_argument, M.copy())
    assert str(backend.explain(raised.value)) == "Numba cannot assign to an array's shape"


def test_one_of_two_lambdas_on_a_line_is_translated(opened):
    _, highest = lambda table: table.min(axis=1), lambda table: table.max(axis=1)
    result, edits = run(opened("numba"), highest, M)
    assert (list(result), len(edits)) == ([2, 5], 1)


def even(table, depth):
    return table.reshape(-1)[0] if depth == 0 else odd(table, depth - 1)


def odd(table, depth):
    return table[1, 1] if depth == 0 else even(table, depth - 1)


@pytest.mark.slow
def test_functions_that_call_each_other_still_compile(opened):
    assert run(opened("numba"), even, M, 3) == (4, {})


def counted(calls, table):
    calls[0] += 1
    return table


def updates_once(calls, table):
    counted(calls, table)[counted(calls, table) > 2] += counted(calls, table)[0, 1]


@pytest.mark.slow
def test_each_side_effect_happens_once(opened):
    calls, table = np.zeros(1), M.copy()
    assert len(run(opened("numba"), updates_once, calls, table)[1]) == 1
    assert (calls[0], table.tolist()) == (3, [[0, 1, 2], [4, 5, 6]])


def add_to(target, source):
    target += source


def running_pairs(row):
    add_to(row[1:], row[:-1])


@pytest.mark.slow
def test_an_overlap_is_followed_into_a_helper(opened):
    row = np.ones(4)
    (edit,) = run(opened("numba"), running_pairs, row)[1].values()
    assert (list(row), edit.replacement) == ([1, 2, 2, 2], "target += source.copy()")


def draws(level):
    plain = np.random.normal(0.0, 1.0)
    by_name = np.random.normal(scale=0.0)
    made = np.random.default_rng(1).random()
    held = RNG.random()
    return ramp(level) + by_name + 0 * (plain + made + held)


@pytest.mark.slow
def test_what_the_adapter_supplies_for_draws_and_vectorize_is_listed(opened):
    result, edits = run(opened("numba"), draws, 0.5, draws=True)
    assert result == 1
    assert [line.split()[0] for line in edits] == ["by_name", "made", "held", "return"]
    by_name, made, held, vectorized = (edit.replacement for edit in edits.values())
    assert by_name == "by_name = np.random.normal(0.0, 0.0)"
    assert made.startswith("made = rng.random()")
    assert "make RNG a parameter" in held
    assert "numba.vectorize" in vectorized
