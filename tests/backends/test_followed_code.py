"""Classes, decorated helpers, installed packages and Array API code, on the real libraries."""

import functools
import sys
from importlib import import_module
from types import SimpleNamespace

import decorated
import numpy as np
import objects
import pytest
from own import measure_own
from same import assert_same

from arraybench import compare, rebind
from arraybench.adapter.base import Unsupported
from arraybench.adapter.rebinding.packages import function_that_failed
from arraybench.results.model import Status


@pytest.fixture(params=["jax-cpu", "torch-cpu"])
def backend(request, opened):
    return opened(request.param)


X = np.linspace(0.1, 0.9, 6)


@pytest.mark.parametrize("function", objects.FUNCTIONS)
def test_the_methods_of_a_users_class_use_the_library(backend, function):
    assert_same(backend, function, X)


def test_a_swapped_class_stands_for_the_original_and_is_not_registered():
    known = dict(objects.Layer.KNOWN)
    counterpart = rebind(lambda: None, SimpleNamespace(hypot=lambda x, y: "swapped")).counterpart
    point, both = counterpart(objects.Point), counterpart(objects.Both)
    assert tuple.__new__(point, (3, 4)).length() == "swapped"
    assert objects.Point(3, 4).length() == 5
    assert isinstance(both(), objects.Layer)
    assert isinstance(objects.Both(), both)
    assert counterpart(objects.Edge) is objects.Edge
    assert known == objects.Layer.KNOWN


@pytest.mark.parametrize("function", decorated.FUNCTIONS)
def test_decorated_helpers_and_array_api_code_use_the_library(backend, function):
    assert_same(backend, function, X)


def test_a_cache_keeps_the_librarys_array_from_one_size_to_the_next(backend):
    computed = []

    @functools.cache
    def ramp(length, note=computed.append):
        note(table := np.arange(length) / 2)
        return table

    compiled = backend.compile(
        "mine", lambda x: x[:2] * ramp(2) * decorated.WINDOW.weight, "float64"
    )
    for size in (3, 4):
        assert list(backend.download(compiled(backend.upload(np.ones(size))))) == pytest.approx(
            [0, 1]
        )
    # To look for lines that need an edit, JAX's adapter also runs a copy on values of its own.
    (table,) = [each for each in computed if not type(each).__module__.startswith("arraybench")]
    assert not isinstance(table, np.ndarray)


@pytest.mark.parametrize("name", ["numba", "jax-cpu"])
def test_a_scalar_function_that_branches_is_vectorized(opened, name):
    assert_same(opened(name), lambda x: decorated.clamp(x) + decorated.softplus(x), X)


@pytest.mark.parametrize("name", ["jax-cpu", "torch-cpu"])
def test_pytorch_and_untranslated_jax_say_that_they_cannot(opened, tmp_path, name):
    backend = opened(name, translates=name != "jax-cpu")
    reply = measure_own(backend, name, tmp_path, lambda x: decorated.clamp(x), "n")
    assert reply.status is Status.UNSUPPORTED
    assert "cannot test" in reply.reason


def test_a_target_with_no_line_of_the_users_is_named_by_its_call(opened, tmp_path):
    reply = measure_own(opened("torch-cpu"), "torch-cpu", tmp_path, decorated.clamp, "n")
    assert reply.reason.startswith("`clamp(v)`: ")


def test_numba_refuses_a_wrapper_that_takes_any_keywords(opened, tmp_path):
    wrapper = functools.wraps(decorated.standardized)(lambda x, **options: x)
    reply = measure_own(opened("numba"), "numba", tmp_path, lambda x: wrapper(x), "n")
    assert reply.status is Status.UNSUPPORTED
    assert "**kwargs, which the decorator of standardized takes" in reply.reason


def test_array_api_code_is_given_tensors_wherever_it_is_called(opened):
    backend, seen = opened("torch-cpu"), []

    def doubled(x, note=seen.append):
        note(type(x))
        return x.__array_namespace__().add(x, x)

    for function in (doubled, lambda x: doubled(np.sin(x)).cumsum()):
        backend.compile("mine", function, "float64")(backend.upload(X))
    assert seen == [type(backend.upload(X))] * 2


PACKAGE = """
import numpy as np
from scipy.spatial import cKDTree

TABLE = np.ones(3)
WIDER = {"f": np.float32, "d": np.float64}

def _checked(x):
    x = np.ascontiguousarray(np.asanyarray(x))
    assert isinstance(x, np.ndarray) and np.issubdtype(x.dtype, np.floating)
    return x.astype(np.promote_types(WIDER[x.dtype.char], np.float16), copy=False)

def brighten(x, use_table=False):
    if x.ndim == 1:
        from numpy import sqrt
    with np.errstate(all="ignore"):
        return sqrt(_checked(x)) + np.finfo(x.dtype).eps + (TABLE if use_table else 0)

def nearest(x):
    return cKDTree(x[:, np.newaxis]).query(x[:, np.newaxis])[0]
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "imaging.py").write_text(PACKAGE)
    monkeypatch.syspath_prepend(folder)
    yield import_module("imaging")
    del sys.modules["imaging"]


def test_an_installed_package_is_followed_as_target_or_as_helper(backend, installed):
    assert_same(backend, installed.brighten, X)
    assert_same(backend, lambda x: installed.brighten(x * 2), X)


def test_a_package_is_followed_only_as_far_as_it_runs(installed):
    uploaded, library = [], SimpleNamespace(**vars(np))
    rebound = rebind(
        lambda *a: installed.brighten(*a), library, upload=lambda a: uploaded.append(a) or a
    )
    rebound(np.ones(3), False)
    assert not uploaded
    rebound(np.ones(3), True)
    assert len(uploaded) == 1


@pytest.mark.parametrize("name", ["jax-cpu-eager", "torch-cpu"])
def test_compiled_code_is_not_passed_off_as_the_librarys(opened, tmp_path, installed, name):
    def distances(x):
        return installed.nearest(x)

    reply = measure_own(opened(name), name, tmp_path, distances, "n")
    assert reply.status is Status.UNSUPPORTED
    assert "installed.nearest(x)" in reply.reason
    assert "runs compiled code, which arraybench cannot convert" in reply.reason


def test_an_error_is_traced_to_the_packages_public_function(installed):
    with pytest.raises(AssertionError) as caught:
        installed.brighten(np.arange(3))
    assert function_that_failed(caught.value) == "brighten of imaging"


def test_array_api_code_cannot_pass_numpys_work_off_as_pytorchs(opened):
    def converts(x):
        return x.__array_namespace__().asarray(x.__array__().cumsum())

    backend = opened("torch-cpu")
    with pytest.raises(Unsupported, match="computes with NumPy"):
        backend.compile("mine", converts, "float64")(backend.upload(X))
    assert list(np.asarray(backend.upload(X))) == list(X)


def test_scipy_without_its_switch_names_the_switch(backend, monkeypatch):
    from scipy.stats import skew

    monkeypatch.setattr("scipy._lib._array_api.SCIPY_ARRAY_API", False)
    with pytest.raises(Unsupported) as caught:
        backend.compile("mine", lambda x: skew(x), "float64")(backend.upload(X))
    assert "SCIPY_ARRAY_API=1" in caught.value.remedy


SCIPY = """
import numpy as np
from arraybench import kernel
from scipy import ndimage, stats

@kernel(args="n")
def part_way(x):
    return stats.zscore(np.sin(x)).max() + stats.skew(x)

@kernel(args="n")
def on_the_host(x):
    return ndimage.uniform_filter(x)
"""


@pytest.mark.slow
def test_workers_switch_on_scipys_array_api(tmp_path, monkeypatch):
    monkeypatch.delenv("SCIPY_ARRAY_API", raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(SCIPY)
    options = {"backend": "jax-cpu,torch-cpu", "dtype": "float64", "sizes": [50], "quick": True}
    points = [p for p in compare("mine.py", **options).points if p["backend"] != "numpy"]
    outcomes = sorted((point["kernel"], point["status"]) for point in points)
    assert outcomes == [("on_the_host", "unsupported")] * 2 + [("part_way", "ok")] * 2


HALF, THREE = np.float64(0.5), np.int64(3)
LIKE_NUMPY = {
    "index pairs": lambda d: (d[np.triu_indices(4, 1)], d[np.tril_indices_from(d)]),
    "tuples": lambda d: np.meshgrid(d[0], d[1]) + np.gradient(d) + np.atleast_3d(d, d),
    "lists": lambda d: np.split(d, 2) + np.array_split(d, 3) + [d],
    "named results": lambda d: (np.linalg.svd(d).S, np.linalg.eigh(d + d.T).eigenvalues),
    "inverse": lambda d: np.unique(d > 0.5, return_inverse=True),
    "histogram": lambda d: np.histogram((d * 9).astype(int), 4, (1, 7)),
    "density": lambda d: np.histogram((d * 9).astype(int), [0.0, 2.5, 8], density=True, weights=d),
    "scalars": lambda d: (HALF * d, d.astype(np.float32) ** HALF, d > HALF, np.tile(d, THREE)),
    "negative steps": lambda d: (d[3:0:-2], d[None, ::-1], d[..., None, -2::-1], d[0:0:-1]),
    "copies": lambda d: (d.astype(float).__iadd__(1), d),
    "layouts": lambda d: (np.asarray(d, order="C"), np.asfortranarray(d), d.copy(order="K")),
    "grids": lambda d: (np.mgrid[0:2, 0:1:3j], np.ogrid[0:2, 1:4], d[np.ix_([0, 2], [1])]),
    "ufuncs": lambda d: (np.subtract.outer(d, d[0]), np.maximum.accumulate(d), np.add.reduce(d)),
    "parts": lambda d: (np.modf(d * 3 - 2), np.linspace(0, 1, 4, endpoint=False)),
    "unsigned indices": lambda d: d[np.arange(2).astype(np.uint32)],
    "new shape": lambda d: setattr(d, "shape", 16) or d,
    "constructor": lambda d: np.ndarray((2, 0), dtype=np.int32),
}


@pytest.mark.parametrize("name", LIKE_NUMPY)
def test_pytorchs_layer_answers_as_numpy_does(opened, name):
    assert_same(opened("torch-cpu"), LIKE_NUMPY[name], np.random.default_rng(0).random((4, 4)))
