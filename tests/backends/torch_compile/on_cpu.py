"""`torch.compile` on the CPU. Only the slow tests run Inductor; the others run Dynamo's graph."""

import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import compiling
import numpy as np
import own
import pytest
import torch

from arraybench import kernel
from arraybench.adapter.base import Unavailable, Unsupported
from arraybench.adapter.registry import load_backend
from arraybench.results.model import Key, Status
from arraybench.worker.measure_point import PointMeasurer
from arraybench.worker.validation.reference import References

NAME = "torch-cpu-compile"
WITH_AN_OBJECT = kernel(inputs=compiling.model_inputs)(compiling.uses_an_object)
X = np.linspace(0.1, 0.9, 6)


def part(name):
    return import_module(f"arraybench.backends.torch.compiling.{name}")


@pytest.fixture
def real(tmp_path, monkeypatch):
    return compiling.open_backend(NAME, tmp_path, monkeypatch)


@pytest.fixture
def graphs(real, monkeypatch):
    """The example inputs of each graph that would have gone to Inductor."""
    seen = []
    monkeypatch.setattr(part("inductor"), "compile_fx", lambda g, e: seen.append(e) or g.forward)
    return seen


@pytest.fixture
def backend(real, graphs):
    return real


def call(backend, function, *arrays):
    compiled = backend.compile("mine", function, "float64")
    return compiled(*(backend.upload(each.copy()) for each in arrays))


def refusal(backend, function, *arrays):
    with pytest.raises(Unsupported) as caught:
        call(backend, function, *arrays)
    return caught.value


@pytest.mark.parametrize(
    "function",
    [
        compiling.makes_an_array,
        compiling.reads_a_table,
        compiling.in_place,
        pytest.param(compiling.draws, marks=pytest.mark.slow),
        pytest.param(WITH_AN_OBJECT, marks=pytest.mark.slow),
    ],
    ids=["new array", "constant", "in place", "draws", "object"],
)
def test_a_function_is_validated_and_needs_no_edit(backend, tmp_path, function):
    reply = own.measure_own(
        backend, NAME, tmp_path, function, "" if hasattr(function, "on") else "n"
    )
    assert (reply.status, reply.reason, reply.edits) == (Status.OK, None, [])


def test_a_quotient_of_integers_is_float64(backend):
    assert call(backend, lambda i: i / 3, np.arange(3)).dtype is torch.float64


def test_timed_draws_are_pytorchs_own_and_differ_between_calls(backend):
    before = np.random.get_state()[1:3]  # noqa: NPY002
    first, second = (call(backend, compiling.draws, X) for _ in range(2))
    assert not torch.equal(first, second)
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_every_shape_gets_one_static_graph_beyond_dynamos_limit_of_eight(backend, graphs):
    for size in [*range(2, 12), 2, 11]:
        assert call(backend, compiling.scaled, np.ones(size)).tolist() == [4] * size
    assert [[each.shape for each in inputs] for inputs in graphs] == [[(n,)] for n in range(2, 12)]


def test_the_set_up_is_what_only_the_first_compilation_takes(backend, graphs, monkeypatch):
    clock = iter([0, 10, 20, 21])
    monkeypatch.setattr("arraybench.backends.torch.compiled.perf_counter", clock.__next__)
    assert (backend.set_up_compiler(), len(graphs)) == (9, 2)


def test_compiling_ahead_makes_no_call_and_spares_the_first_its_compilation(real, monkeypatch):
    events = []

    def compile_fx(graph, examples):
        events.append("compiled")
        return lambda *inputs: events.append("called") or graph(*inputs)

    monkeypatch.setattr(part("inductor"), "compile_fx", compile_fx)
    real.precompile(real.compile("mine", compiling.scaled, "float64"), (np.broadcast_to(0.0, 6),))
    assert events == ["compiled"]
    call(real, compiling.scaled, X)
    assert events == ["compiled", "called"]


def test_compiling_ahead_tries_no_size_above_one_that_was_refused(real, tmp_path, monkeypatch):
    tried = []

    def compile_fx(graph, examples):
        tried.append(len(examples[0]))
        return graph.forward if tried[-1] < 32 else 1 / 0

    monkeypatch.setattr(part("inductor"), "compile_fx", compile_fx)
    keys = [Key(NAME, "dot", "float32", size, "resident") for size in (32, 64, 16)]
    seconds = PointMeasurer(real, References(tmp_path), lambda *phase: None).precompile(keys)
    assert (tried, list(map(bool, seconds))) == ([32, 16], [False, False, True])


def branches(x):
    return x if x.sum() > 0 else -x


def prints(x):
    print(len(x))
    return x * 2


def reads_its_dtype(x):
    return x + np.zeros(3, x.dtype).sum()


def interpolates(x):
    return np.interp(x, x, x)


def has_a_generator(x):
    return x + np.random.default_rng(1).random(len(x))


@pytest.mark.parametrize(
    ("function", "cause", "remedy"),
    [
        (branches, "values steer the code", "np.where"),
        (prints, "cannot trace this call of print", "move that step"),
        (reads_its_dtype, "cannot read an array's dtype", "name the dtype"),
        (interpolates, "no counterpart of interp", "other functions"),
        (has_a_generator, "no NumPy generators", "np.random.normal"),
    ],
)
def test_a_graph_break_is_refused_with_its_line(backend, function, cause, remedy):
    found = refusal(backend, function, X)
    assert (cause in str(found), remedy in found.remedy) == (True, True), (found, found.remedy)
    assert found.place == (__file__, function.__code__.co_firstlineno + 1)


@pytest.mark.parametrize("function", [lambda x: x, lambda x: sum(range(len(x)))])
def test_a_function_with_nothing_to_compile_is_refused_at_every_call(backend, function):
    for _ in range(2):
        assert "no array operation" in str(refusal(backend, function, X))


def test_numpy_never_does_the_work_in_the_compilers_place(backend):
    with torch.compiler.set_stance("force_eager"):
        assert "would do nothing" in str(refusal(backend, compiling.scaled, X))


def test_an_error_of_the_compilers_is_not_suppressed(real, monkeypatch):
    torch._dynamo.config.suppress_errors = True
    real.open()
    monkeypatch.setattr(part("inductor"), "compile_fx", lambda *_: 1 / 0)
    assert "division by zero" in str(refusal(real, compiling.scaled, X))


def test_a_function_that_would_compile_in_every_sample_is_refused(backend):
    calls = []

    def counts(x):
        calls.append(1)
        return x * len(calls)

    call(backend, counts, X)
    assert "compiles it again" in str(refusal(backend, counts, X))


def adds_up(x):
    total = x[0]
    for i in range(1, len(x)):
        total = total + x[i]
    return total


def counts_in_python(x):
    total = 0
    for i in range(1000 * len(x)):
        total += i % 7
    return x * total


@pytest.mark.parametrize(
    ("function", "limit"), [(adds_up, "_MOST_OPERATIONS"), (counts_in_python, "_MOST_INSTRUCTIONS")]
)
def test_a_long_loop_is_refused_before_its_end(backend, graphs, monkeypatch, function, limit):
    monkeypatch.setattr(part("hooks"), limit, 30 if function is adds_up else 2000)
    found = refusal(backend, function, np.ones(1_000_000))
    assert "unrolls a Python loop" in str(found)
    assert found.place[1] - function.__code__.co_firstlineno in (2, 3)
    assert not graphs
    assert "unrolls" in backend.compile_advice("mine", function)
    assert backend.compile_advice("mine", compiling.scaled) is None


def test_a_compilation_without_end_is_stopped_and_cut_shorter_for_other_shapes(real, monkeypatch):
    def spins(*_):
        while True:
            pass

    inductor, limits = part("inductor"), []
    limit = inductor._cpu_time_limit
    monkeypatch.setattr(inductor, "compile_fx", spins)
    monkeypatch.setattr(inductor, "_cpu_time_limit", lambda s: limits.append(s) or limit(0.01))
    for size in (3, 4):
        assert "needs over 40 s" in str(refusal(real, compiling.scaled, np.ones(size)))
    assert limits == [40, 5]


def drops_a_result(x):
    np.exp(x[:, None] - x).sum(axis=1)
    return x * 2


def sums_the_same(x):
    total = 0
    for _ in range(20):
        total = total + np.exp(x[:, None] - x).sum()
    return total


def writes_through_a_view(x):
    out = np.zeros((len(x), len(x)))
    row = out[1:]
    row += np.exp(x[:, None] - x)[1:]
    return out


def changes_what_it_reads(x):
    total, x = 0, x.copy()
    for _ in range(15):
        total = total + np.exp(x[:, None] - x).sum()
        x[0] = total
    return total


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (drops_a_result, ("unused", 1)),
        (sums_the_same, ("repeated", 3)),
        (lambda x: counts_in_python(x[:1]), ("constant", None)),
        (writes_through_a_view, None),
        (changes_what_it_reads, None),
    ],
)
def test_work_that_the_compiler_removes_is_named(backend, function, expected):
    compiled, x = backend.compile("mine", function, "float64"), backend.upload(np.ones(300))
    found = backend.removed_work(compiled, (x,), function, ())
    assert (found and found.cause) == (expected and expected[0])
    if expected and expected[1]:
        assert found.place == (__file__, function.__code__.co_firstlineno + expected[1])


def elsewhere(function, may_edit=True):
    """Compile for PyTorch's device without data, which stands in for a GPU."""
    compiled = part("function").CompiledFunction(function, "meta", off_the_host)
    compiled.may_edit = may_edit
    return compiled


def off_the_host(array):
    return torch.from_numpy(array).to("meta")


@pytest.mark.parametrize(
    ("function", "replacement"),
    [
        (compiling.scaled, None),
        (compiling.makes_an_array, "torch.as_tensor(np.arange(len(x)), device='cuda').numpy()"),
        (compiling.reads_a_table, "as a tensor on the GPU"),
    ],
)
def test_an_array_that_is_put_on_the_device_is_an_edit(backend, function, replacement):
    compiled, x = elsewhere(function), off_the_host(X)
    assert compiled(x).is_meta
    assert [replacement in e.replacement for e in backend.edits(compiled, (x,))] == (
        [True] if replacement else []
    )


def test_an_objects_array_keeps_numpys_meaning_on_the_device(backend):
    compiled = elsewhere(lambda x, model: x * model.weights.astype(np.float32).max(axis=0))
    x, weights = (compiled.counterpart(off_the_host(X)) for _ in range(2))
    assert compiled(x, compiling.Model(weights)).is_meta
    (edit,) = backend.edits(compiled, (x, compiling.Model(weights)))
    assert "read it with .numpy()" in edit.replacement


def test_without_translation_such_an_edit_is_refused(backend):
    with pytest.raises(Unsupported, match="makes a new array on the host"):
        elsewhere(compiling.makes_an_array, may_edit=False)(off_the_host(X))


@pytest.mark.parametrize(
    "function", [compiling.stores_an_array, lambda x: x + torch.ones(4).sum().numpy()]
)
def test_an_array_on_the_host_is_refused_for_another_device(backend, function):
    with pytest.raises(Unsupported, match="an array on the host"):
        elsewhere(function)(off_the_host(X))


@pytest.mark.parametrize("variable", ["TORCHDYNAMO_DISABLE", "TORCH_COMPILE_DISABLE"])
def test_a_variable_that_turns_the_compiler_off_makes_it_unavailable(monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    with pytest.raises(Unavailable, match=f"{variable} turns torch.compile off; unset it"):
        load_backend(NAME).open()


def test_a_missing_compiler_makes_it_unavailable(real, monkeypatch):
    toolchain = part("toolchain")
    with (
        toolchain.config.patch({"cpp.cxx": ("no-such-compiler",)}),
        pytest.raises(Unavailable, match=r"no C\+\+ compiler; install one"),
    ):
        real.open()
    monkeypatch.setattr(toolchain, "has_triton", lambda: False)
    with pytest.raises(Unavailable, match="needs Triton"):
        toolchain.check("gpu")
    monkeypatch.setattr(toolchain, "has_triton", lambda: True)
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(Unavailable, match="no C compiler; install one"):
        toolchain.check("gpu")


_WORKER = """
import json, os, pathlib, sys, tempfile
import compiling, numpy, own, psutil
from arraybench.adapter.registry import load_backend

backend, cache = load_backend("torch-cpu-compile"), pathlib.Path(sys.argv[1])
os.environ.update(backend.environment(cache))
backend.open()
replies = [
    own.measure_own(backend, "torch-cpu-compile", cache, function, "n", 67).status
    for function in (compiling.makes_an_array, compiling.in_place, compiling.draws)
]
from torch._dynamo.utils import counters
print(json.dumps([replies, counters["aot_autograd"], len(psutil.Process().children())]))
"""


@pytest.mark.slow
def test_inductor_is_right_and_a_second_worker_loads_all_from_the_runs_cache(tmp_path, monkeypatch):
    (outside := tmp_path / "outside").mkdir()
    (cache := tmp_path / "cache").mkdir()
    monkeypatch.setenv("TMPDIR", str(outside))
    for module in (compiling, own):
        monkeypatch.setenv("PYTHONPATH", str(Path(module.__file__).parent), prepend=":")
    # The graph that validates the draws is a fourth, which only the first round needs.
    for outcome in ("miss", "hit"):
        done = subprocess.run(
            [sys.executable, "-c", _WORKER, cache], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        statuses, counts, children = json.loads(done.stdout)
        assert (statuses, children) == (["ok"] * 3, 0)
        assert counts[f"autograd_cache_{outcome}"] == 3
    assert [each for each in outside.rglob("*") if each.is_file()] == []


@pytest.mark.parametrize("module", ["__main__", "no_such_module", "math"])
def test_a_function_reads_its_own_globals_whatever_module_it_names(backend, module):
    names = {"__name__": module, "np": np, "pi": 2.0}
    exec("def helper(x): return np.sqrt(x) * pi\ndef f(x): return helper(x) + pi", names)
    np.testing.assert_allclose(call(backend, names["f"], X), 2 * np.sqrt(X) + 2)
    assert names["__name__"] == module
