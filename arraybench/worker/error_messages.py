"""Say where and why a function failed on a backend, and what to do about it."""

import re
from dataclasses import dataclass

from arraybench.adapter.base import Backend, Function, Unsupported
from arraybench.adapter.rebinding.packages import function_that_failed
from arraybench.adapter.user_code import Place, UserCode, definition_of, without_compiler
from arraybench.errors import first_line
from arraybench.kernels import WORKLOADS
from arraybench.kernels.model import Kernel
from arraybench.privacy import one_line
from arraybench.protocol import Failure
from arraybench.results.model import Key, Status
from arraybench.results.quoted_lines import BlockingLine
from arraybench.worker.edits import can_translate
from arraybench.worker.source_lines import quote

_LONGEST_CAUSE = 200
_FLAG_ADVICE = " Translation is off, so dropping --no-translate may help."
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


@dataclass(frozen=True)
class Diagnosis:
    """Where and why a user's function failed, and how else to write it."""

    place: Place | None
    # The first sentence of the error, or of the adapter's explanation.
    message: str
    cause: str
    remedy: str
    # NumPy has run the function, so an error at one of its lines is a limit of the library.
    is_limit: bool

    def blocking_line(self) -> BlockingLine:
        """Return it in the form that a record keeps. It must have a place."""
        assert self.place is not None
        return BlockingLine(*quote(self.place), one_line(self.cause), one_line(self.remedy))


def diagnose(error: Exception, written: Function, backend: Backend) -> Diagnosis:
    """Find the line of a user's function that an error came from, and put the error in words."""
    told = error if isinstance(error, Unsupported) else backend.explain(error)
    place = UserCode(written).last_place(error, type(backend).__module__)
    if told and told.place:
        place = Place(*told.place)
    cause = message = first_sentence(told or error)
    remedy = (told and told.remedy) or "write that line another way"
    if not told:
        cause = "it does not run here as written" + (f" ({cause})" if str(error) else "")
    if inside := function_that_failed(error):
        cause, remedy = f"in {inside}, {cause}", "write that step in a function of your own"
    is_limit = bool(told or place) and not is_device_fault(error)
    return Diagnosis(place, message, cause, remedy, is_limit)


def port_advice(kernel: Kernel, backend: str) -> str:
    """Say how to add a port of a user's function for a backend."""
    if kernel.computation.is_captured:
        return "port it by hand, and time that with `arraybench compare`"
    return f'put it under @kernel, and add a port with @{kernel.function.__name__}.on("{backend}")'


def _with_line_and_port(error: Exception, kernel: Kernel, backend: Backend, name: str) -> Failure:
    """Name the line, and suggest a port where the library is the limit."""
    written = without_compiler(kernel.port or kernel.function)
    found = diagnose(error, written, backend)
    if kernel.port or name == "numpy" or not found.is_limit:
        whose = f"the port for {name}: " if kernel.port else ""
        where = f"{found.place}: " if found.place else ""
        return Failure(
            Status.FAILED, one_line(f"{whose}{where}{named_cause(error, found.message)}")
        )
    where = f"{place}: " if (place := found.place or definition_of(written)) else ""
    # Before the port, since a long reason loses its end.
    flag = _FLAG_ADVICE if can_translate(backend) and not backend.translates else ""
    reason = f"{where}{found.cause}; {found.remedy}.{flag} Or {port_advice(kernel, name)}"
    blocker = found.blocking_line() if found.place else None
    return Failure(Status.UNSUPPORTED, one_line(reason), blocker=blocker)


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
