"""Ports for test_gpu.py. Each imports its library itself, so that a worker starts only its own."""

import numpy as np

from arraybench import kernel

WEIGHTS = np.linspace(1, 2, 3, dtype="float32")
declare = kernel(args="n", sizes=[5000])


def wave(x):
    return np.sin(x)


honest, stays_on_the_host, goes_there_and_back, hides_it_better = map(declare, [wave] * 4)


@kernel(args="n,3 k=2", sizes=[5000])
def mixed_outputs(x, k):
    return {"rows": (x * WEIGHTS).T, "rest": (x[:k].argmax(), x > 0.5, len(x))}


@honest.on("cupy", "torch", "jax")
def checks_one_value(x):
    assert float(x.max()) < 1
    return _library(x).sin(x)


@stays_on_the_host.on("cupy", "torch", "jax")
def _(x):
    return np.sin(_download(x))


@goes_there_and_back.on("cupy", "torch", "jax")
def _(x):
    return _library(x).asarray(np.sin(_download(x)), **_place(x))


@hides_it_better.on("cupy")
def _(x):
    return _library(x).asarray(np.sin((x * 1).tolist()), dtype=x.dtype)


@hides_it_better.on("torch")
def _(x):
    return x.to("cpu").sin().to(x.device)


@hides_it_better.on("jax")
def _(x):
    import jax

    return jax.pure_callback(
        lambda a: np.sin(np.asarray(a)), jax.ShapeDtypeStruct(x.shape, x.dtype), x
    )


@kernel(args="n,n n,n", sizes=[512])
def product(a, b):
    return a @ b


@product.on("cupy")
def _(a, b):
    linalg = _library(a)._core._routines_linalg
    linalg.set_compute_type(a.dtype, linalg.COMPUTE_TYPE_TF32)
    return a @ b


@product.on("torch")
def _(a, b):
    _library(a).set_float32_matmul_precision("high")
    return a @ b


@product.on("jax")
def _(a, b):
    return _library(a).matmul(a, b, precision="tensorfloat32")


def _library(x):
    name = type(x).__module__.partition(".")[0]
    return __import__("jax.numpy").numpy if name == "jaxlib" else __import__(name)


def _download(x):
    return x.get() if hasattr(x, "get") else np.asarray(x.cpu() if hasattr(x, "cpu") else x)


def _place(x):
    return {"device": x.device} if hasattr(x, "cpu") else {}
