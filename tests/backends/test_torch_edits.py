"""The lines that a user must edit for PyTorch, and what is offered in their place."""

import runpy

import numpy as np
import pytest

from arraybench.adapter.base import Unsupported

ARGUMENTS = np.array([3.0, 1, 4, 1, 5, 9]), np.arange(9.0).reshape(3, 3), np.array([0, 2, 0])
# The third line of a file is the first of these.
_SOURCE = "import numpy as np\ndef f(x, m, q, y=0):\n    {}\n    return x, m, y\n"


@pytest.fixture
def compiled(opened, tmp_path):
    def compile_lines(lines, translates=True):
        backend, file = opened("torch-cpu"), tmp_path / "mine.py"
        backend.translates = translates
        file.write_text(_SOURCE.format("\n    ".join(lines)))
        function = runpy.run_path(str(file))["f"]
        arguments = tuple(backend.upload(each.copy()) for each in ARGUMENTS)
        return backend, backend.compile("mine", function, "float64"), arguments

    return compile_lines


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        (["y = x[::-1] + 1"], 0, "negative steps"),
        (["y = x[4:0:-2]"], 0, "negative steps"),
        (["y = m[q, ::-1]"], 0, "negative steps"),
        (["k = 2", "y = m[1, k - 1::-1]"], 1, "negative steps"),
        (["x[3::-1] = x[2:] * 2"], 0, "negative steps"),
        (["x[::-2] += m[0]"], 0, "negative steps"),
        (["x[1:] = x[:-1]"], 0, "overlaps"),
        (["m += m.T"], 0, "overlaps"),
        (["np.add(x[:-1], 1, out=x[1:])"], 0, "overlaps"),
        (["y = x[0]", "x[0] = 7", "y = y + 1"], 0, "element is a view"),
        (["y = x[0]", "y += 1"], 1, "single value in place"),
        (["y = s = x.sum()", "s += 1"], 1, "single value in place"),
        (["np.add.at(x, q, 1)"], 0, "`at`"),
        (["np.subtract.at(m, (q, q), x[:3])"], 0, "`at`"),
        (["np.maximum.at(x, q, m[2])"], 0, "`at`"),
        (["y = np.subtract.outer(x + 1, m)"], 0, "`outer`"),
        (["y = np.maximum.reduce(m, axis=1)"], 0, "`reduce`"),
        (["y = np.minimum.accumulate(x)"], 0, "`accumulate`"),
        (["np.sqrt(x, out=x, where=x > 3)"], 0, "`where`"),
        (["y = np.ndarray((2, 3), dtype=np.float32)", "y[:] = 1"], 0, "np.ndarray"),
        (["m.shape = 9"], 0, "shape"),
        (["y = np.mgrid[0:2, 1:7:2]"], 0, "mgrid"),
        (["y = m[np.ix_(q, q)]"], 0, "np.ix_"),
        (["y = np.partition(x, 2)[2]"], 0, "partition"),
        (["y = np.vectorize(lambda v: v * 2)(m)"], 0, "vectorize"),
        (["y = np.histogram(q, 2)[0]"], 0, "histogram"),
    ],
)
@pytest.mark.filterwarnings("ignore:index_reduce")
def test_the_replacement_of_a_line_gives_numpys_result_on_tensors(compiled, lines, line, cause):
    backend, function, arguments = compiled(lines)
    (edit,) = backend.edits(function, arguments)
    assert edit.place[0].endswith("mine.py")
    assert (edit.place[1], cause in edit.cause) == (3 + line, True)
    expected = runpy.run_path(edit.place[0])["f"](*map(np.copy, ARGUMENTS))

    import torch

    edited = [edit.replacement if i == line else each for i, each in enumerate(lines)]
    exec(_SOURCE.format("\n    ".join(edited)), names := {"torch": torch})
    found = names["f"](*(torch.tensor(each) for each in ARGUMENTS))
    for tensor, array in zip(found, expected, strict=True):
        np.testing.assert_allclose(np.array(torch.as_tensor(tensor).tolist()), array)


def test_code_that_pytorch_runs_as_it_is_has_no_edits(compiled):
    lines = [
        *("x[1:] += x[:-1] * np.float64(2)", "x[::2] = x[1::2]", "m[:, 0] += m[:, 1]", "x *= x"),
        *("x[0] += x[1]", "y = x.sum()", "y += m[np.triu_indices(3, 1)][0]", "x[:] = np.flip(x)"),
    ]
    backend, function, arguments = compiled(lines, translates=False)
    function(*arguments)
    assert backend.edits(function, arguments) == []


def test_every_line_is_listed_once_in_one_call(compiled):
    lines = ["for i in range(3):", "    y = x[::-1] + x[::-1]", "    np.add.at(x, q, 1)"]
    backend, function, arguments = compiled(lines)
    edits = backend.edits(function, arguments)
    assert [each.place[1] for each in edits] == [4, 5]
    assert edits[0].replacement == "y = x.flip(0) + x.flip(0)"


def test_without_translation_a_line_is_refused_with_its_replacement(compiled):
    _, function, arguments = compiled(["y = 1", "x[1:] = x[:-1]"], translates=False)
    for _ in range(2):
        with pytest.raises(Unsupported, match="overlaps") as refusal:
            function(*arguments)
    assert refusal.value.place[1] == 4
    assert "x[1:] = x[:-1].clone()" in refusal.value.remedy
