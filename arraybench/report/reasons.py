"""Put an explanation into sentences: how a point compares, why, and what would change it."""

import math
from collections.abc import Iterator

from arraybench import units
from arraybench.analysis.baselines import NUMPY, Verdict
from arraybench.analysis.effort import Effort, effort_of, level_of, library_of
from arraybench.analysis.explain.causes import Cause
from arraybench.analysis.explain.explanation import Explanation
from arraybench.analysis.explain.remedies import Remedy, RemedyKind, unbeaten
from arraybench.analysis.explain.run_index import single_precision
from arraybench.analysis.payback import calls_to_repay
from arraybench.report import labels
from arraybench.results.model import Key

_FAR_BELOW = 0.25


def comparison_words(found: Explanation) -> str:
    """Describe how a point compares with each baseline at its size."""
    size = found.point.key.size
    text = "; ".join(
        _against_baseline(each, size) for each in found.verdicts.values() if size in each.theirs
    )
    return text and labels.with_effort(text, effort_of([found.point]))


def _against_baseline(verdict: Verdict, size: int) -> str:
    theirs, sign = verdict.theirs[size], verdict.comparison.signs.get(size, 0)
    way = labels.backend_name(theirs.key.backend, verdict.backends)
    # best-cpu may have run another of a user's variants than this point did, or a tuned form.
    is_other = theirs.work is None or level_of(theirs, verdict.backends, verdict.kernels)
    if is_other and theirs.key.kernel != verdict.series.kernel:
        way = f"{theirs.key.kernel} on {way}"
    way = labels.with_effort(way, effort_of([theirs]))
    name = verdict.baseline + f" ({way})" * (verdict.baseline != NUMPY)
    if not sign:
        return f"no clear difference from {name}"
    ratio = (theirs.median_s or 0.0) / (verdict.ours[size].median_s or math.inf)
    return f"{labels.factor_words(ratio, sign)} than {name}"


def cause_words(found: Explanation) -> str:
    """Describe a point's dominant cause and the evidence for it."""
    text = f"{found.diagnosis.cause.capitalize()}: {_evidence(found)}."
    throttle = found.point.throttle
    return f"{text} The card was throttled ({', '.join(throttle)})." if throttle else text


def _evidence(found: Explanation) -> str:
    cause, figure, key = found.diagnosis.cause, found.diagnosis.figure, found.point.key
    share = units.percent(figure or 0.0)
    match cause:
        case Cause.TOO_SMALL if figure:
            return f"{share} of the call is a fixed cost, whatever the size"
        case Cause.TOO_SMALL:
            return "its work at the device's peak would be far less than an empty call"
        case Cause.TRANSFER:
            return f"moving the data takes {share} of the call"
        case Cause.SEQUENTIAL:
            steps = f"{found.steps:,} steps" if found.steps > 1 else "the steps of its loop"
            starting = f", and starting them takes {share} of the call" if figure else ""
            return f"{steps} run one after another{starting}"
        case Cause.BUSY:
            return f"other programs kept the card busy for {share} of the time"
        case Cause.SLOW_DTYPE if figure:
            factor, usual = units.significant(figure, 2), single_precision(key.dtype)
            return f"{key.dtype} takes {factor}× the time of {usual} here"
        case Cause.SLOW_DTYPE:
            return f"{key.backend} emulates {key.dtype}"
        case Cause.MEMORY | Cause.COMPUTE if figure:
            ceiling = "memory bandwidth" if cause is Cause.MEMORY else "matmul rate"
            text = f"the work that it must do runs at {share} of the {ceiling}"
            if figure > 1:
                return text + ", which a cache can pass" * (cause is Cause.MEMORY)
            return text + ", so it does more than that or leaves cores idle" * (figure < _FAR_BELOW)
        case Cause.MEMORY | Cause.COMPUTE if found.point.window:
            busy = units.percent(found.point.window.memory_utilisation or 0.0)
            return f"the card's memory was in use for {busy} of the time"
        case Cause.COMPUTE:
            return "its time grows faster with the size than its memory"
    if found.parts.compute is None:
        return "measure the mode resident too, to tell the work from the transfers"
    text = "the time is in the work itself, and the run cannot tell arithmetic from memory traffic"
    if figure:
        text = (
            f"its least traffic needs only {share} of the bandwidth, so the time is in "
            "temporaries, in functions such as exp, or in idle cores"
        )
    return text + "; --telemetry full tells more" * found.on_gpu


def remedy_words(found: Explanation) -> list[str]:
    """Return a sentence for each remedy, for any baseline left unbeaten, and for the payback."""
    key, lines = found.point.key, []
    if found.diagnosis.cause is Cause.BUSY:
        lines.append("Free the card and measure again; `arraybench doctor` shows what is on it.")
    lines += [_remedy(remedy, found) for remedy in found.remedies]
    passed = {name for remedy in found.remedies for name in remedy.passes}
    last_sizes = {
        name: verdict.by_size[-1].size
        for name, verdict in unbeaten(found.verdicts, key.size).items()
        if name not in passed
    }
    if last_sizes and found.on_gpu:
        names, last = " or ".join(last_sizes), max(last_sizes.values())
        has_one_size = any(each.has_one_size for each in found.verdicts.values())
        sizes = "" if has_one_size else f" from here; its sizes end at {last:,}"
        lines.append(f"Nothing in this run passes {names}{sizes}.")
    return [*lines, *_repaying(found)]


def _other_way(other: Key, found: Explanation) -> str:
    """Say how to get from a point to another of the same result: by a switch, if that is all."""
    ours, theirs = (found.backends[key.backend] for key in (found.point.key, other))
    if other.kernel != found.point.key.kernel or library_of(ours) != library_of(theirs):
        return f"Use {other.kernel} on {labels.backend_name(other.backend, found.backends)}"
    if ours.switch and theirs.switch:
        return f"Use {theirs.switch} in place of {ours.switch}"
    return f"Add {theirs.switch}" if theirs.switch else f"Leave out {ours.switch}"


def _remedy(remedy: Remedy, found: Explanation) -> str:
    key, other = found.point.key, remedy.key
    match remedy.change:
        case RemedyKind.PIN:
            action = "Pin the host's memory"
        case RemedyKind.KEEP:
            how_long = f" for {remedy.calls:,} calls" if remedy.calls else ""
            action = f"Keep the data on the device{how_long}"
        case RemedyKind.BATCH:
            where = "" if other.mode == key.mode else ", with the data on the device"
            action = f"Batch to size {other.size:,}{where}"
        case RemedyKind.OTHER_WAY:
            action = _other_way(other, found)
        case RemedyKind.OTHER_DTYPE:
            name = "TF32" if other.dtype == key.dtype else other.dtype
            action = f"Use {name}, if it is precise enough"
    action = labels.with_effort(action, found.efforts.get(other, Effort()))
    passing = f", which passes {' and '.join(remedy.passes)}" if remedy.passes else ""
    about = "about " if remedy.estimated else ""
    return f"{action}: {about}{units.seconds(remedy.seconds)} a call{passing}."


def _repaying(found: Explanation) -> Iterator[str]:
    size, verdict = found.point.key.size, found.verdicts.get(NUMPY)
    calls = verdict and found.compile_s and calls_to_repay(found.compile_s, verdict, size)
    if calls and calls > 1:
        count = units.significant(calls, 2)
        yield f"It takes {count} awaited calls to repay the compilation, against numpy."
