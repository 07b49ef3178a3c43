"""TensorFlow as an arraybench plugin: NumPy code, traced by `tf.function`."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

from numpy.typing import NDArray

from arraybench import Backend, Description, Unavailable, rebind

_METHODS = ("sum", "mean", "std", "var", "prod", "cumsum", "argmin", "argmax", "copy", "dot")


class TensorFlowCpu(Backend):
    """The adapter for TensorFlow on the CPU."""

    # No kernel can write to a tensor, so the check for that is skipped.
    immutable_arrays = True
    slow_dtypes: ClassVar[tuple[str, ...]] = ("float16",)

    def environment(self, cache: Path) -> dict[str, str]:
        """Hide TensorFlow's information and warning messages."""
        return {"TF_CPP_MIN_LOG_LEVEL": "2"}

    def open(self) -> Description:
        """Import TensorFlow, now that the environment is set, and turn on its NumPy behaviour."""
        try:
            import tensorflow as tf
        except ImportError as error:
            raise Unavailable("TensorFlow is missing; run `pip install tensorflow-cpu`") from error
        self._tf = tf
        name = self._choose_device()
        tf.config.experimental.enable_tensor_float_32_execution(False)
        tf.experimental.numpy.experimental_enable_numpy_behavior(dtype_conversion_mode="legacy")
        # That gives tensors some of an array's methods, but not these.
        for method in _METHODS:
            setattr(tf.Tensor, method, getattr(tf.experimental.numpy, method))
        tf.Tensor.__len__ = lambda tensor: tensor.shape[0]
        linalg = SimpleNamespace(norm=tf.norm, inv=tf.linalg.inv, solve=self._solve)
        self._numpy = SimpleNamespace(**vars(tf.experimental.numpy), linalg=linalg)
        return Description(name, {"tensorflow": tf.__version__}, {"tensor_float_32": "False"})

    def _choose_device(self) -> str:
        self._tf.config.set_visible_devices([], "GPU")
        return "CPU"

    def compile(self, kernel: str, function: Any, dtype: str) -> Any:
        """Rebind the kernel to TensorFlow's NumPy API, and wrap it in `tf.function`."""
        own_version = {"loop": self._loop, "copy": self._copy}.get(kernel)
        function = own_version or rebind(function, self._numpy, upload=self.upload)
        return self._tf.function(function, autograph=False)

    def _loop(self, a: Any, b: Any) -> Any:
        """Compute the dot product with `tf.while_loop`, since a Python `for` would be unrolled."""
        _, total = self._tf.while_loop(
            lambda i, total: i < a.shape[0],
            lambda i, total: (i + 1, total + self._tf.gather(a, i) * self._tf.gather(b, i)),
            (1, a[0] * b[0]),
        )
        return total

    def _solve(self, a: Any, b: Any) -> Any:
        return self._solve(a, b[:, None])[:, 0] if b.ndim == 1 else self._tf.linalg.solve(a, b)

    def _copy(self, a: Any) -> Any:
        """Copy a tensor, for the memory ceiling. `tf.identity` would move nothing."""
        return self._tf.raw_ops.DeepCopy(x=a)

    def upload(self, array: NDArray[Any]) -> Any:
        """Make a constant on the host, and move it to the default device with `tf.identity`."""
        return self._tf.identity(self._tf.constant(array))

    def device_of(self, array: Any) -> str:
        """Return "gpu" for a tensor in a GPU's memory, and "cpu" for anything else."""
        return "gpu" if self._tf.is_tensor(array) and "GPU" in array.backing_device else "cpu"

    def is_out_of_memory(self, error: Exception) -> bool:
        """Tell whether Python or TensorFlow ran out of memory."""
        return isinstance(error, MemoryError | self._tf.errors.ResourceExhaustedError)


class TensorFlowGpu(TensorFlowCpu):
    """The adapter for TensorFlow on a GPU. It has never been run on one."""

    device = "gpu"
    modes = ("resident", "roundtrip")
    asynchronous = True
    slow_dtypes = ()

    def _choose_device(self) -> str:
        gpus = self._tf.config.list_physical_devices("GPU")
        if not gpus:
            raise Unavailable("TensorFlow sees no GPU; run `pip install 'tensorflow[and-cuda]'`")
        return str(self._tf.config.experimental.get_device_details(gpus[0])["device_name"])

    def wait(self, outputs: Any) -> None:
        """Wait until every device has finished its work."""
        self._tf.test.experimental.sync_devices()
