"""Say why a time is not of the user's work, or not of their inputs as they are."""

from arraybench.adapter.base import Backend, Function
from arraybench.adapter.user_code import Place, without_compiler
from arraybench.kernels.model import Kernel
from arraybench.modes import RESIDENT
from arraybench.privacy import one_line
from arraybench.protocol import Timing
from arraybench.results.model import Key
from arraybench.user.flattening import unflatten
from arraybench.worker.calls import Operands
from arraybench.worker.error_messages import first_sentence
from arraybench.worker.validation.reference import make_inputs

_CAUSES = {
    "unused": "the compiler can remove work that does not reach the result{where}; "
    "use that value, or delete the line",
    "constant": "the compiler does the work on constants once, and not in each call{where}; "
    "pass the constants in as array arguments, or move that work out of the function",
    "repeated": "the compiler can do once what a loop repeats unchanged{where}; "
    "move that work out of the loop",
}
_PACKED = (
    "the library cannot keep the strides of its inputs, so they were packed before the timing; "
    "the time leaves out that copy"
)


def add_cautions(
    timing: Timing, backend: Backend, kernel: Kernel, function: Function, key: Key, given: Operands
) -> None:
    """Add the cautions about a point of a user's function, and unrank it if work is missing."""
    arguments, computation = given.resident(), kernel.computation
    # A script's transfers are timed apart, with that copy.
    if given.was_packed and key.mode == RESIDENT and not computation.is_captured:
        timing.cautions.append(_PACKED)
    small = unflatten(make_inputs(computation, key.dtype, computation.odd_size, seed=1))
    written = without_compiler(kernel.port or kernel.function)
    try:
        removed = backend.removed_work(function, arguments, written, small)
    except Exception as error:  # the time itself is sound, as far as anything shows
        words = f"it could not be checked for work that a compiler removes: {first_sentence(error)}"
        timing.cautions.append(one_line(words))
        return
    if removed:
        where = f", as in {Place(*removed.place)}" if removed.place else ""
        timing.unrank(one_line(_CAUSES[removed.cause].format(where=where)))
