"""Say where and why a function failed on a backend, and what to do about it."""

import re

from arraybench.adapter.base import Backend, Unsupported
from arraybench.adapter.user_code import Place, UserCode, definition_of, without_compiler
from arraybench.kernels import GROUPS
from arraybench.kernels.model import Kernel
from arraybench.printable import shortened
from arraybench.protocol import Reply, one_line
from arraybench.results.model import Status

_LONGEST_CAUSE = 150
# The device is lost, whatever the function was.
_DEVICE_FAULT = re.compile("CUDA error|cudaError|CUDA_ERROR|CUBLAS_STATUS|INTERNAL:")


def describe_error(error: Exception, kernel: Kernel, backend: Backend, name: str) -> Reply:
    """NumPy has run the function, so on any other backend an error is the library's limit."""
    told = error if isinstance(error, Unsupported) else backend.explain(error)
    written = without_compiler(kernel.port or kernel.function)
    place = UserCode(written).last_place(error, type(backend).__module__)
    if told and told.place:
        place = Place(*told.place)
    cause = first_sentence(told or error)
    is_limit = bool(told or place) and not _DEVICE_FAULT.search(str(error))
    if kernel.port or name == "numpy" or not is_limit:
        whose = f"the port for {name}: " if kernel.port else ""
        where = f"{place}: " if place else ""
        return Reply(Status.FAILED, one_line(f"{whose}{where}{type(error).__name__}: {cause}"))
    remedy = (told and told.remedy) or "write that line another way"
    port = f'@{kernel.name}.on("{name}")'
    where = f"{place or definition_of(written)}"
    return Reply(
        Status.UNSUPPORTED, one_line(f"{where}: {cause}; {remedy}. Or add a port with {port}")
    )


def plugin_limit(error: Exception, kernel: Kernel, backend: Backend) -> Reply | None:
    """A plugin need not have a spelling of every workload, and may be older than it."""
    is_plugin = not type(backend).__module__.startswith("arraybench.")
    if not is_plugin or kernel.name not in GROUPS["workloads"] or _DEVICE_FAULT.search(str(error)):
        return None
    reason = f"it does not run as written ({first_sentence(error)}); the adapter needs a spelling"
    return Reply(Status.UNSUPPORTED, one_line(reason))


def first_sentence(error: BaseException) -> str:
    lines = (line.strip() for line in re.sub(r"\x1b\[[\d;]*m", "", str(error)).splitlines())
    line = next((each for each in lines if any(map(str.isalpha, each))), type(error).__name__)
    sentence = re.split(r"(?<=[a-z)'`\"\]])\.\s+(?=[A-Z])", line)[0].rstrip(".: ")
    return shortened(sentence, _LONGEST_CAUSE)
