"""State the advice on a script in one line, and give its grounds in numbers."""

from arraybench import units
from arraybench.analysis.advice import Advice, Outcome
from arraybench.analysis.program_time import LEAST_SPEEDUP, Prediction
from arraybench.modes import GPU
from arraybench.report.script.check_words import ending_clause
from arraybench.report.script.function_words import (
    NOT_REACHED,
    name_of,
    reason_of,
    recompilation,
    why_not_repaid,
)
from arraybench.report.script.parts import parts_of
from arraybench.report.script.rest_words import activity_name
from arraybench.report.script.words import is_material, listed, share_of
from arraybench.results.script import Ending

# Spared transfers are mentioned from this share of the predicted time.
_LEAST_SPARED = 0.01


def ending_sentence(advice: Advice) -> str | None:
    """Say that the script did not finish, if it did not."""
    script = advice.script
    if script.ending is Ending.FINISHED:
        return None
    return f"{script.label} {ending_clause(script)}, so the figures cover only the part that ran."


def headline(advice: Advice) -> str:
    """Return the advice as one sentence without its full stop."""
    label, before = advice.script.label, units.seconds(advice.script.seconds)
    if not (chosen := advice.chosen):
        if _is_open(advice):
            return f"There is no advice on {label}: the run ended before a library was measured"
        return f"Do not port {label}{' as it is' * (not advice.predictions)}: {_cause(advice)}"
    check, measured, library = advice.check, advice.measured_speedup, chosen.library
    if check and measured:
        times = f"from {before} to {units.seconds(check.seconds)}"
        if measured <= 1:
            return f"Do not port {label}: the check on {library} was no faster, {times}"
        return f"Port {label} to {library}: measured {units.factor(measured)} faster, {times}"
    gain = f"predicted {units.factor(chosen.speedup)} faster, "
    gain += f"from {before} to {units.seconds(chosen.seconds)}"
    if check and (advice.results_agree is False or check.ending is Ending.FAILED):
        return f"Do not port {label} yet: the check failed on {library} ({gain})"
    return f"Port {label} to {library}: {gain}"


def bound_sentence(advice: Advice) -> str | None:
    """Give the upper bound on the speed-up, if any function was measured."""
    if not advice.measured_s:
        return None
    share = share_of(advice.measured_s, advice)
    return (
        f"The upper bound is {units.factor(advice.upper_bound)}, if the measured functions "
        f"({share}) took no time."
    )


def costs_sentence(advice: Advice) -> str | None:
    """Say what the recommended prediction counts, or what keeps the nearest one from paying."""
    if not (chosen := advice.chosen):
        nearest = nearest_to_paying(advice)
        return f"At best, {why_not_repaid(nearest, advice)}." if nearest else None
    _, compile_s, transfer_s, spared_s = parts_of(chosen).values()
    costs = {
        "start-up": chosen.startup_s,
        "compilation with empty caches": compile_s,
        "transfers": transfer_s,
    }
    parts = listed(f"{name} ({units.seconds(s)})" for name, s in costs.items() if s >= 1e-3)
    text = f"The prediction counts {parts or 'start-up and compilation, which take no time'}."
    if spared_s >= _LEAST_SPARED * chosen.seconds:
        on_gpu = advice.run.backends[chosen.moves[0].port.backend].device == GPU
        where = "on the GPU" if on_gpu else f"in {chosen.library}'s own type"
        text += f" Keep the arrays {where} between calls, or add {units.seconds(spared_s)}."
    return text


def nearest_to_paying(advice: Advice) -> Prediction | None:
    """Return the prediction whose faster calls come nearest to repaying its one-time costs."""
    alone = (each for function in advice.functions for each in function.alone.values())
    faster = [
        each
        for each in (*advice.predictions, *alone)
        if all(move.gain >= LEAST_SPEEDUP for move in each.moves)
    ]
    if gaining := [each for each in faster if each.speedup > 1]:
        return min(gaining, key=lambda each: each.seconds)
    return min(faster, key=lambda each: each.runs_to_repay or 0.0, default=None)


def _is_open(advice: Advice) -> bool:
    """Tell whether no library has a prediction only because the run ended early."""
    material = (f for f in advice.functions if is_material(f.profile.seconds, advice))
    return not advice.predictions and any(reason_of(f, advice) == NOT_REACHED for f in material)


def _cause(advice: Advice) -> str:
    """Return the main reason to change nothing, as a short clause."""
    total, nearest = units.seconds(advice.script.seconds), nearest_to_paying(advice)
    if advice.rest and (most := advice.rest[0]).seconds > advice.measured_s:
        return f"{share_of(most.seconds, advice)} of its {total} is in {activity_name(most)}"
    if nearest and nearest.speedup > 1:
        after = units.seconds(nearest.seconds)
        return f"{nearest.library} would only take it from {total} to {after}"
    if nearest and recompilation(nearest, advice):
        times = units.count(sum(move.port.compilations for move in nearest.moves))
        return f"{name_of(nearest, advice)} would compile {times} times in its {total}"
    if nearest:
        return f"at {total} it is too short to repay start-up and compilation"
    if advice.predictions:
        return f"no library shortens its {total}"
    if any(function.outcome is Outcome.NO_LIBRARY for function in advice.functions):
        return "no other library has a valid time for its functions"
    return f"none of its {total} is in a function that could be measured"
