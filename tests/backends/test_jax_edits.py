"""What is offered in place of a line runs under plain `jit`, and gives NumPy's result."""

import runpy

import numpy as np
import pytest

# `i` is traced, `w` is a constant, and `q` holds integers.
_SOURCE = """import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
KNOWN = np.arange(12) % 3 == 0
def f(x, m, q, y=0, w=3):
    i = q[0] % 4
    {}
    return x, m, y
"""
_FIRST_LINE = 6


def arguments():
    rng = np.random.default_rng(0)
    return rng.random(12), rng.random((6, 6)), np.array([2, 5, 1], np.int32)


@pytest.fixture
def edited(opened, tmp_path):
    def replacements(lines):
        backend, file = opened("jax-cpu"), tmp_path / "mine.py"
        file.write_text(_SOURCE.format("\n    ".join(lines)))
        function = runpy.run_path(str(file))["f"]
        jitted, given = backend.compile("mine", function, "float64"), arguments()
        jitted.trace(*(uploaded := tuple(map(backend.upload, given))))
        edits = backend.edits(jitted, uploaded)
        found = {each.place[1] - _FIRST_LINE: each.replacement for each in edits}
        return found, function(*arguments())

    return replacements


@pytest.mark.parametrize(
    "source",
    [
        # Lists and views as targets.
        "m[[0, i]] = m[[i, 0]]",
        "x[[1, 2]] += [5, 6]",
        "m.reshape(-1)[3:30:4] *= 2",
        "m.flat[::7] = x[:6]",
        "m[2:].ravel()[1] = 9",
        "m.T[1] += x[:6]",
        "y = x + 1j; y.real, y.imag = x * 2, x * 3; y.imag[0] += 1",
        "np.put(x, [0, -1], [5, 6])",
        "y = 2 * np.add(x[:6], 1, out=m[:, 0])",
        "both = [x * 2, x * 3]; both[1][:i] = 0; both[0][2] += 1; y = both[0] + both[1]",
        "state = {'u': m * 2}; state['u'][0][1] = 5; y = state['u']",
        # Masks.
        "x[KNOWN] = m[0, :4]",
        "m[2, m[3] < 0.5] = 0",
        "m[m[:, 0] > 0.5] = x[:6]",
        "m[:, m[0] > 0.5] *= 2",
        "x[x > 0.5] = np.exp(x[x > 0.5]) - x[x > 0.5].mean()",
        "y = m[m[:, 0] > 0.5].sum(axis=0)",
        "y = np.exp(x[x > 0.5]).sum() + np.linalg.norm(x[x > 0.5] - 1)",
        "y = x[x > 0.5].argmin() + 10 * len(x[x > 0.5])",
        "y = x[x > 0.7][0] + 10 * x[x < 0.5][-1]",
        "y = np.sort(x[x > 0.5])[1] + np.percentile(x[x > 0.5], [10, 50])",
        "y = np.where(x > 0.7)[0][0]",
        "mask = x > 0.5; chosen = x[mask]; y = np.cos(chosen).sum() + chosen.std()",
        # Slices of fixed length at a traced place.
        "x[i:i + 3] = 0",
        "x[i:i + w] += x[i + 1:i + w + 1]",
        "m[1, i:i + 2] = x[i * 2:(i + 1) * 2]",
        "m[i:i + 2, 1:w] *= 2",
        "y = m[..., i:i + 2]",
        # Slices of traced length.
        "m[i:] = 0",
        "m[..., i:-1] *= 2",
        "x[i::3] = 7",
        "y = x[i::-2].sum() + (x[:i] - 1).prod()",
        "y = i + np.argmax(np.abs(m[i:, i]))",
        "m[i + 1:, i + 1:] -= m[i + 1:, i, None] * m[i, i + 1:]",
        "m[i + 1:, i + 1:] -= np.outer(m[i + 1:, i], m[i, i + 1:])",
        "m[i:i + 2, :i] = 1",
        "m[i:, i] = m[i, i:] = m[0] @ m[:, i:]",
        "x[i:i + 2], m[0, :2], m[m > 0.9] = m[1, :2], 5, 0",
        "m[:i] *= x[:6][:i, np.newaxis]",
        "x[:i] += 2 * np.flip(x[:i])",
        # Expressions within others.
        "x[0] = (q / 3)[0] ** 2 + ((q / 2) ** 2)[1]",
        "x[0] = (x[0] > 0.5 or x[1] > 0.1) * 3 + 1",
        "x[:3] = np.where(q > 1, q, x[:3].astype(np.float32))",
        "x[:10] = sliding_window_view(x, w).sum(1)",
    ],
)
def test_the_replacements_give_numpys_result_under_jit(edited, source):
    lines = source.split("; ")
    replacements, expected = edited(lines)
    assert replacements
    assert not any("#" in each for each in replacements.values())

    import jax

    text = "\n".join(replacements.get(n, line) for n, line in enumerate(lines))
    names = {"jax": jax, "jnp": jax.numpy, "lax": jax.lax}
    exec(_SOURCE.format(text.replace("\n", "\n    ")), names)
    for found, wanted in zip(jax.jit(names["f"])(*arguments()), expected, strict=True):
        np.testing.assert_allclose(found, wanted, 1e-12, err_msg=text)


def test_a_sum_of_the_selected_items_themselves_is_no_further_edit(edited):
    assert list(edited(["a, b = x[x > 0.5], x[:i]", "y = a.sum() + b.sum()"])[0]) == [0]


def test_a_write_to_a_view_says_that_its_base_must_follow(edited):
    found, _ = edited(["row = m[0]", "row[1] = 2", "np.split(x, 2)[1][:] = 0"])
    assert found == {
        1: "row = row.at[1].set(2)  # also update the arrays that share its memory",
        2: "view = jnp.split(x, 2)[1].at[:].set(0)  # also update the arrays that share its memory",
    }


@pytest.mark.parametrize(
    "line", ["y = x[:i] @ x[1:i + 1]", "x[:i] = x[1:i + 1] * 2", "x[:i] += x[i - 1::-1]"]
)
def test_slices_that_start_at_different_places_are_said_to_need_a_shift(edited, line):
    assert edited([line])[0][0].endswith("  # also shift the operands' items into line")


def test_a_slice_that_a_helper_changes_is_set_from_its_result(edited):
    found, _ = edited(["def clear(v):", "  v[0] = 0", "clear(m[1])"])
    assert found[2] == "m = m.at[1].set(clear(m[1]))"


def test_a_while_loop_passes_on_all_that_its_test_reads(edited):
    found, _ = edited(["error = 1.0", "while error > 0.01:", "  x = x / 2", "  error = x.max()"])
    assert found[1].splitlines() == [
        "def goes_on(state):",
        "    error, x = state",
        "    return error > 0.01",
        "error, x = lax.while_loop(goes_on, body, (error, x))",
    ]


def test_only_a_loop_over_an_array_is_worded_as_a_scan(edited):
    found, _ = edited(["for v in x:", "  m[0] += v", "for j, v in enumerate(x):", "  m[0] += j"])
    assert found[0] == "m = lax.scan(body, m, x)[0]"
    assert found[2] == "m = lax.fori_loop(0, count, body, m)"
