"""Divide a script's time into parts that add up, as it is and as it is predicted."""

from collections import defaultdict

from arraybench.analysis.advice import Advice
from arraybench.analysis.program_time import Prediction


def parts_of(prediction: Prediction) -> dict[str, float]:
    """Add up the ported functions' seconds of "compute", "compile", "transfer" and "spared"."""
    return {
        part: sum(getattr(move, f"{part}_s") for move in prediction.moves)
        for part in ("compute", "compile", "transfer", "spared")
    }


def function_seconds(advice: Advice, prediction: Prediction | None = None) -> dict[str, float]:
    """Return each measured function's time without the measured functions that it calls.

    A function that a prediction ports has its new time, which includes all that it calls.
    """
    measured = [function.name for function in advice.script.functions if function.sizes]
    ported = {m.port.function: m.compute_s for m in prediction.moves} if prediction else {}
    seconds: dict[str, float] = defaultdict(float)
    for path in advice.script.paths:
        *callers, last = path.functions
        if last in measured and ported.keys().isdisjoint(callers):
            seconds[last] += path.seconds
            if caller := next((name for name in reversed(callers) if name in measured), None):
                seconds[caller] -= path.seconds
    return {name: ported.get(name, max(0.0, seconds[name])) for name in measured}
