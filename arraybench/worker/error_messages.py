"""Say where and why a function failed on a backend, and what to do about it."""

import re

from arraybench.adapter.base import Backend, Unsupported
from arraybench.adapter.rebinding.packages import function_that_failed
from arraybench.adapter.user_code import Place, UserCode, definition_of, without_compiler
from arraybench.errors import first_line
from arraybench.kernels import WORKLOADS
from arraybench.kernels.model import Kernel
from arraybench.privacy import one_line
from arraybench.protocol import Failure
from arraybench.results.model import Key, Status

_LONGEST_CAUSE = 200
# What Python and the libraries print for classes, functions and arrays, and plain words for it.
_INTERNAL = (
    (r"[\w.]+\.<locals>\.", ""),
    (r"Traced<.*?>(with<.*?>)?|\w*Tracer[<(].*?[>)]", "an array"),
    (r"<(?:class|function|built-in \w+) '?([\w.<>]*?)'?(?: (?:at|of) [^>]*)?>", r"\1"),
    (r"<([\w.]+) object at \w+>", r"\1"),
    (r"\b(?:\w+\.)+_\w+\.(?:\w+\.)*(?=\w)", ""),
    # These may be a user's data, and a reason gets published.
    (r"\[+[-\s]*\d+\.\d*[^\]]*\]*", "an array"),
    (r"np\.\w+\([^()]+\)", "a value"),
    (r"\b(?:\w*Tracer|ArrayImpl)\b", "array"),
)
# The libraries have no common type for these errors, but all of them quote CUDA's codes.
_DEVICE_FAULT = re.compile("CUDA error|cudaError|CUDA_ERROR|CUBLAS_STATUS|INTERNAL:")


def failure_of(error: Exception, backend: Backend) -> Failure:
    """Turn an error into a status and a reason, where no kernel is to blame."""
    if backend.is_out_of_memory(error):
        return Failure(Status.SKIPPED, "out of memory")
    if isinstance(error, Unsupported):
        return Failure(Status.UNSUPPORTED, one_line(str(error)))
    return Failure(Status.FAILED, one_line(f"{type(error).__name__}: {error}"))


def failure_of_point(error: Exception, kernel: Kernel, backend: Backend, key: Key) -> Failure:
    """Turn an error in a kernel's call into a status, and a reason with its remedy."""
    if backend.is_out_of_memory(error):
        reason = f"too large: out of memory at size {key.size:,}; choose a smaller size"
        return Failure(Status.SKIPPED, reason)
    if kernel.takes_ports:
        return _with_line_and_port(error, kernel, backend, key.backend)
    failure = failure_of(error, backend)
    # A plugin need not have a spelling of every workload, and may be older than it.
    is_plugin = not type(backend).__module__.startswith("arraybench.")
    may_lack_it = is_plugin and kernel.name in WORKLOADS and not is_device_fault(error)
    if failure.status is Status.FAILED and may_lack_it:
        cause = first_sentence(error)
        reason = f"it does not run as written ({cause}); the adapter needs a spelling"
        return Failure(Status.UNSUPPORTED, one_line(reason))
    return failure


def is_device_fault(error: Exception) -> bool:
    """Tell whether an error has left the device unusable for the rest of this process."""
    return bool(_DEVICE_FAULT.search(str(error)))


def _with_line_and_port(error: Exception, kernel: Kernel, backend: Backend, name: str) -> Failure:
    """Name the line and suggest a port. NumPy has run it, so elsewhere an error is a limit."""
    told = error if isinstance(error, Unsupported) else backend.explain(error)
    written = without_compiler(kernel.port or kernel.function)
    place = UserCode(written).last_place(error, type(backend).__module__)
    if told and told.place:
        place = Place(*told.place)
    cause = first_sentence(told or error)
    is_limit = bool(told or place) and not is_device_fault(error)
    if kernel.port or name == "numpy" or not is_limit:
        whose = f"the port for {name}: " if kernel.port else ""
        where = f"{place}: " if place else ""
        return Failure(Status.FAILED, one_line(f"{whose}{where}{named_cause(error, cause)}"))
    remedy = (told and told.remedy) or "write that line another way"
    if not told:
        cause = "it does not run here as written" + (f" ({cause})" if str(error) else "")
    if inside := function_that_failed(error):
        cause, remedy = f"in {inside}, {cause}", "write that step in a function of your own"
    port = f'add a port with @{kernel.function.__name__}.on("{name}")'
    where = f"{place}: " if (place := place or definition_of(written)) else ""
    reason = f"{where}{cause}; {remedy}. Or put it under @kernel, and {port}"
    return Failure(Status.UNSUPPORTED, one_line(reason))


def named_cause(error: BaseException, cause: str) -> str:
    """Put an error's type before its cause, unless that is all there is to say."""
    return ": ".join(dict.fromkeys((type(error).__name__, cause)))


def first_sentence(error: BaseException) -> str:
    """Return the first sentence of an error's message, without a library's internal names."""
    sentence = re.split(r"(?<=[a-z)'`\"\]])\.\s+(?=[A-Z])", first_line(error))[0]
    for pattern, words in _INTERNAL:
        sentence = re.sub(pattern, words, sentence)
    # A value that is cut off says nothing, so a long sentence ends before its details.
    shorter = (sentence, sentence.partition(": ")[0], type(error).__name__)
    return next(each for each in shorter if len(each) <= _LONGEST_CAUSE).rstrip(".: ")
