import ml_dtypes
import numpy as np
import pytest
from fakes import Gpu, Plain

from arraybench.kernels import GROUPS
from arraybench.kernels.registry import KERNELS
from arraybench.protocol import Failure, MeasureTime
from arraybench.results.model import Key, Status
from arraybench.user.nested import as_tuple
from arraybench.worker.measure_point import PointMeasurer
from arraybench.worker.validation import reference
from arraybench.worker.validation.reference import References, make_inputs


@pytest.fixture
def judge(tmp_path):
    def run(call, kernel="dot", dtype="float32", size=1000, backend=None):
        bench = PointMeasurer(backend or Plain(call), References(tmp_path), lambda *phase: None)
        return bench.measure_time(
            MeasureTime(Key("fake", kernel, dtype, size, "resident"), validate=True)
        )

    return run


@pytest.mark.parametrize(
    ("kernel", "dtype"),
    [(name, dtype) for name in GROUPS["core"] for dtype in KERNELS[name].computation.dtypes],
)
def test_numpy_passes(judge, kernel, dtype):
    reply = judge(None, kernel, dtype, size=100)
    assert (reply.status, reply.reason) == (Status.OK, None)
    assert reply.error < 20 * np.finfo(dtype).eps


class Spoils(Plain):
    """Any kernel, with its last output put through `self.call`."""

    def compile(self, kernel, function, dtype):
        def spoilt(*arguments):
            *others, last = as_tuple(function(*arguments))
            return *others, self.call(last)

        return spoilt


def one_value_off(output):
    largest = np.unravel_index(np.abs(output).argmax(), output.shape)
    output[largest] += 1 if output.dtype.kind == "i" else output[largest] / 1000
    return output


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("kernel", GROUPS["workloads"])
def test_one_bad_value_in_a_workload_is_wrong(judge, kernel, dtype):
    replies = [judge(None, kernel, dtype, 50, Spoils(each)) for each in (np.copy, one_value_off)]
    assert [reply.status for reply in replies] == [Status.OK, Status.WRONG]


def cut_to_ten_bits(array):
    return (array.view(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32)


@pytest.mark.parametrize(
    ("kernel", "product", "status", "reason"),
    [
        ("matmul_tf32", lambda a, b: cut_to_ten_bits(a) @ cut_to_ten_bits(b), "ok", ""),
        ("matmul_tf32", lambda a, b: a @ b, "inaccurate", "chose true float32"),
        (
            "matmul_tf32",
            lambda a, b: (a @ b).astype(ml_dtypes.bfloat16).astype("f"),
            "wrong",
            "off",
        ),
        ("matmul_bf16", lambda a, b: (a.astype("f") @ b.astype("f")).astype(a.dtype), "ok", ""),
        (
            "matmul_bf16",
            lambda a, b: a.astype("f") @ b.astype("f"),
            "inaccurate",
            "returned float32",
        ),
        (
            "matmul_bf16",
            lambda a, b: (b.astype("f") @ a.astype("f")).astype(a.dtype),
            "wrong",
            "off",
        ),
    ],
)
def test_reduced_precision_must_be_what_its_name_says(judge, kernel, product, status, reason):
    (dtype,) = KERNELS[kernel].computation.dtypes
    backend = Plain(lambda function, a, b: product(a, b))
    assert judge(None, kernel, dtype, 100, backend).status == "unsupported"
    backend.offers = lambda precision: True
    reply = judge(None, kernel, dtype, 100, backend)
    assert (reply.status, reason in (reply.reason or "")) == (status, True)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda f, a, b: None, "returned None"),
        (lambda f, a, b: f(a, b) * 0, "off by 100 %"),
        (lambda f, a, b: a * b, "shape (1000,)"),
        (lambda f, a, b: f(a, b) * np.float32("nan"), "not finite"),
        (lambda f, a, b: (f(a, b), f(a, b)), "2 values for 1"),
        (lambda f, a, b: f(a, b) * (len(a) < 1000), "off by 100 %"),
        (lambda f, a, b: f(a[: len(a) // 4 * 4], b[: len(a) // 4 * 4]), "at size 67"),
    ],
    ids=["none", "zeros", "shape", "nan", "count", "only when large", "drops the tail"],
)
def test_a_wrong_result_is_named_and_has_no_time(judge, call, named):
    reply = judge(call)
    assert reply.status is Status.WRONG
    assert named in reply.reason
    assert isinstance(reply, Failure)


def test_a_result_remembered_by_shape_is_wrong(judge):
    seen = {}
    assert judge(lambda f, a, b: seen.setdefault(a.shape, f(a, b))).status is Status.WRONG


def test_one_bad_element_in_a_large_output_is_wrong(judge):
    def call(function, a, b):
        product = function(a, b)
        product[-1, -2] *= 1 + 1e-8 * (len(a) == 300)
        return product

    assert judge(call, "matmul", "float64", size=300).status is Status.WRONG


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, -1.0])
def test_one_wild_element_in_a_large_float32_output_is_wrong(judge, value):
    def call(function, a, b):
        product = function(a, b)
        if len(a) == 300 and a[0, 1]:
            product[150, 7] = value
        return product

    assert judge(call, "matmul", size=300).status is Status.WRONG


def test_float64_computed_in_float32_is_never_ranked(judge):
    def single(function, a, b):
        return function(a.astype("float32"), b.astype("float32"))

    openly = judge(single, dtype="float64")
    assert openly.status is Status.INACCURATE
    assert "returned float32 for float64" in openly.reason
    assert judge(lambda *call: np.float64(single(*call)), dtype="float64").status is Status.WRONG


@pytest.mark.parametrize("from_size", [1, 256])
def test_tf32_is_named_even_where_only_large_shapes_use_it(judge, from_size):
    def tf32(function, a, b):
        if len(a) < from_size:
            return function(a, b)
        return function(*((x.view("u4") + 0x1000 & 0xFFFFE000).view("f4") for x in (a, b)))

    reply = judge(tf32, "matmul", size=256)
    assert reply.status is Status.INACCURATE
    assert "TF32" in reply.reason


def test_a_host_result_under_a_gpu_name_is_wrong(judge):
    class OnHost(Gpu):
        def call(self, function, a, b):
            return function(a.values, b.values)

        def download(self, array):
            return array

    reply = judge(None, backend=OnHost())
    assert reply.status is Status.WRONG
    assert "on the cpu" in reply.reason


def test_a_reference_is_computed_once_for_all_backends_and_kernels(judge, monkeypatch):
    computed, real = [], reference.in_float64
    monkeypatch.setattr(
        reference, "in_float64", lambda *a: computed.append(len(a[1][0])) or real(*a)
    )
    assert [judge(None, kernel).status for kernel in ("dot", "loop")] == [Status.OK] * 2
    assert computed.count(1000) == 1


def test_inputs_are_repeatable_and_live_ones_never_share_memory():
    def make(seed):
        return make_inputs(KERNELS["matmul"].computation, "float32", 1024, seed)

    corner = make(0)[0][:2, :2]
    before, others = corner.copy(), make(1)
    assert not any(np.shares_memory(corner, other) for other in others)
    assert (corner == before).all()
    assert (make(0)[0][:2, :2] == before).all()
    assert [array.ctypes.data % 64 for array in others] == [0, 0]
