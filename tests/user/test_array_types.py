"""A type after a shape, and the dtypes that a kernel then runs in."""

import numpy as np
import pytest

from arraybench import kernel
from arraybench.dtypes import dtypes_meant
from arraybench.errors import InputError
from arraybench.user.building import build_kernel
from arraybench.user.declare import Declaration
from arraybench.user.given import Asked, given_by


def made(words, dtype="float32", size=5000, function=lambda *anything: 0):
    inputs = build_kernel("f", function, [words] if words else [], "numpy").computation.inputs
    return inputs(size, np.random.default_rng(0), dtype)


@pytest.mark.parametrize(
    ("words", "dtype", "low", "high"),
    [
        ("n:uint8", "uint8", 0, 255),
        ("n : UInt8", "uint8", 0, 255),
        ("(n,2):np.uint8", "uint8", 0, 255),
        ("n:int", "int64", 1, 100),
        ("n:i32", "int32", 1, 100),
        ("n:int8", "int8", 1, 100),
        ("n:bool", "bool", 0, 1),
    ],
)
def test_whole_numbers_fill_their_range(words, dtype, low, high):
    (array,) = made(words)
    assert (array.dtype.name, array.min(), array.max()) == (dtype, low, high)


@pytest.mark.parametrize(
    ("precision", "expected"),
    [
        ("float32", ["float32", "float32", "complex64", "float64", "float16", "complex128"]),
        ("float64", ["float64", "float64", "complex128", "float64", "float16", "complex128"]),
    ],
)
def test_float_and_complex_follow_the_precision_and_named_widths_do_not(precision, expected):
    arrays = made("n n:float n:complex n:f64 n:half n:complex128", precision)
    assert [array.dtype.name for array in arrays] == expected
    assert all(0 <= array.real.min() < 0.01 < 0.99 < array.real.max() < 1 for array in arrays)
    assert 0.4 < arrays[2].imag.mean() < 0.6


@pytest.mark.parametrize(
    ("words", "length"),
    [("n,3 99n:index", 20), ("7 n 99n:index", 7), ("n:index, n,99:index", 20), ("n,99:index", 20)],
)
def test_indices_are_valid_for_every_other_array(words, length):
    *_, index = made(words, size=20)
    assert (index.dtype, index.min(), index.max()) == (np.intp, 0, length - 1)


def test_a_shape_with_a_type_can_name_its_parameter():
    x, k, mask = made("mask=n:bool n", function=lambda x, k=2, mask=None: 0)
    assert (x.dtype, k, mask.dtype) == (np.float32, 2, bool)


@pytest.mark.parametrize(
    ("words", "named"), [("n:unit8", "did you mean uint8"), ("n:u8", "uint8 or uint64")]
)
def test_an_unclear_type_is_refused(words, named):
    with pytest.raises(InputError, match=named):
        made(words)


@pytest.mark.parametrize(
    ("words", "expected"), [("n n", ["uint8", "uint8"]), ("n n:uint8", ["float64", "uint8"])]
)
def test_the_dtype_option_is_the_type_of_shapes_unless_one_has_its_own(words, expected):
    *_, inputs = given_by(Declaration(), Asked([words], dtypes=["uint8"])).inputs.values()
    assert [a.dtype.name for a in inputs(4, np.random.default_rng(0), "float64")] == expected


def test_declared_inputs_are_asked_for_each_declared_dtype():
    declared = kernel(inputs=lambda n, rng, dtype: np.ones(n, dtype), dtypes=["i32", np.uint8])(abs)
    dtypes = build_kernel("f", declared, (), "numpy").computation.dtypes
    assert [made("", each, function=declared)[0].dtype.name for each in dtypes] == [
        "int32",
        "uint8",
    ]


@pytest.mark.parametrize(
    ("asked", "offered", "meant"),
    [
        (["float32"], ["complex64", "complex128"], ["complex64"]),
        (["float64"], ["uint8"], ["uint8"]),
        (["float64"], ["float64", "uint8", "complex128"], ["float64"]),
        (["float64"], ["float32"], []),
        (["int32"], ["uint8"], []),
    ],
)
def test_a_precision_selects_the_dtypes_that_run_in_it(asked, offered, meant):
    assert dtypes_meant(asked, offered) == meant
