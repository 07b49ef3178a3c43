"""Leave a time unranked if the user's own parallel loop has a race, which validation can miss."""

from arraybench.adapter.base import Backend
from arraybench.adapter.user_code import without_compiler
from arraybench.kernels.model import Kernel
from arraybench.privacy import one_line
from arraybench.protocol import Timing
from arraybench.user.flattening import unflatten
from arraybench.worker.error_messages import first_sentence
from arraybench.worker.validation.reference import make_inputs


def unrank_if_racy(timing: Timing, backend: Backend, kernel: Kernel, dtype: str) -> None:
    """Ask the adapter for a race in a user's function or port, at a small size."""
    if type(backend).race_in is Backend.race_in:  # so no inputs need be made
        return
    computation = kernel.computation
    small = unflatten(make_inputs(computation, dtype, computation.odd_size, seed=1))
    try:
        race = backend.race_in(without_compiler(kernel.port or kernel.function), small)
    except Exception as error:  # the result was right, as far as anything shows
        words = f"it could not be checked for a race: {first_sentence(error)}"
        timing.cautions.append(one_line(words))
        return
    if race:
        remedy = "give each iteration its own values, or run that loop on one thread"
        timing.unrank(one_line(f"it has a race, since {race}; {remedy}"))
