"""Build every table of the advice on a script, for the terminal, Markdown and the page."""

from collections.abc import Iterator

from arraybench import units
from arraybench.analysis.advice import Advice, FunctionAdvice
from arraybench.analysis.baselines import NUMPY
from arraybench.analysis.program_time import Prediction
from arraybench.report import labels
from arraybench.report.code_listings import CodeListing, code_listings
from arraybench.report.conditions import library_words
from arraybench.report.script.answer import action_of, findings_of
from arraybench.report.script.function_words import backend_reason, reason_of, share_words
from arraybench.report.script.parts import parts_of
from arraybench.report.script.rest_words import activity_name, remedy_of
from arraybench.report.script.words import backend_name, place, share_of, time_cell
from arraybench.report.tables import Table
from arraybench.results.script import CheckedFunction


def all_tables(advice: Advice) -> list[Table]:
    """Return the tables that have rows, from the whole script down to single functions."""
    tables = [_libraries(advice), _check(advice), _functions(advice), _shapes(advice)]
    tables += [_rest(advice)]
    tables += [_backends(each, advice) for each in advice.functions if each.profile.sizes]
    return [table for table in (*tables, _obstacles(advice)) if table.rows]


def listings(advice: Advice) -> list[CodeListing]:
    """Return every library's edits, and the lines that block it."""
    return code_listings(findings_of(advice))


def run_facts(advice: Advice) -> list[str]:
    """Return a line each for the machine, the run, the script's times and the libraries."""
    script, machine = advice.script, advice.run.header.machine
    times = (
        f"{script.label} took {units.seconds(script.seconds)}, or "
        f"{units.seconds(script.wall_seconds)} with the profiler and any waits for input"
    )
    return [
        f"{machine.name}: {labels.hardware_words(machine)}",
        labels.run_words(advice.run),
        times,
        *library_words(findings_of(advice)),
    ]


def by_backend(function: FunctionAdvice, advice: Advice) -> Iterator[tuple[str, Prediction | str]]:
    """Yield each other backend, with the function's prediction there or the reason for none."""
    for name in advice.run.backends if function.profile.sizes else ():
        if name != NUMPY:
            yield (
                name,
                function.alone.get(name) or backend_reason(advice.run, function.profile, name),
            )


def _libraries(advice: Advice) -> Table:
    rows = []
    for each in advice.predictions:
        compute_s, *costs = parts_of(each).values()
        times = each.seconds, each.unchanged_s, compute_s, each.startup_s, *costs
        ported = ", ".join(
            _with_switch(m.port.function, m.port.backend, advice) for m in each.moves
        )
        rows.append([each.library, ported, units.factor(each.speedup), *map(time_cell, times)])
    heads = ["library", "ported", "speed-up", "total", "unchanged", "ported calls", "start-up"]
    heads += ["compilation", "transfers", "spared"]
    note = (
        "Each library has its best choice of functions. Compilation starts with empty caches. "
        "Spared transfers are not in the total, since the arrays stay with the library between "
        "calls; a port must keep them there."
    )
    return Table("The whole script on each library, predicted", heads, rows, note=note)


def _with_switch(function: str, backend: str, advice: Advice) -> str:
    info = advice.run.backends[backend]
    return f"{function} with {info.switch or backend}" if info.switch_of else function


def _check(advice: Advice) -> Table:
    moves = advice.chosen.moves if advice.chosen else ()
    predicted = {move.port.function: move.call_s + move.compile_s for move in moves}
    rows = [
        [
            each.name,
            backend_name(each.backend, advice),
            units.count(each.calls),
            time_cell(predicted[each.name]) if each.name in predicted else "",
            time_cell(each.seconds),
            units.count(each.compared),
            _result(each),
        ]
        for each in (advice.check.functions if advice.check else ())
    ]
    heads = ["function", "library", "calls", "predicted", "measured", "compared", "result"]
    note = "The predicted times include compilation and transfers."
    return Table("The check, by function", heads, rows, note=note)


def _result(function: CheckedFunction) -> str:
    if function.problem or not function.compared:
        return function.problem or "not compared"
    if function.draws:
        return "the shapes agree; it draws random numbers"
    return f"agrees, with a relative error of {function.error:.2g}"


def _functions(advice: Advice) -> Table:
    rows = []
    for each in advice.functions:
        on = each.move and backend_name(each.move.port.backend, advice)
        rows.append(
            [
                each.profile.name,
                time_cell(each.profile.seconds),
                share_words(each, advice.functions, advice),
                f"{action_of(each, advice)}: {reason_of(each, advice) or on}",
            ]
        )
    note = "A function's time includes that of the functions it calls, so shares do not add up."
    return Table("All functions", ["function", "time", "share", "advice"], rows, note=note)


def _shapes(advice: Advice) -> Table:
    rows = [
        [
            each.name,
            place(each.file, each.line),
            units.count(each.calls),
            units.count(each.shape_count) * bool(each.shape_count),
            "; ".join(each.shapes),
            ", ".join(each.varying),
        ]
        for each in advice.script.functions
    ]
    heads = ["function", "where", "calls", "shapes", "commonest shapes", "values that vary"]
    width = len(heads) - (not any(row[-1] for row in rows))
    return Table("Calls and arguments", heads[:width], [row[:width] for row in rows])


def _rest(advice: Advice) -> Table:
    rows = [
        [
            activity_name(each),
            time_cell(each.seconds),
            share_of(each.seconds, advice),
            place(each.file, each.line),
            remedy_of(each, advice),
        ]
        for each in advice.rest
    ]
    heads = ["activity", "time", "share", "busiest line", "what you can do"]
    return Table("Time outside the measured functions", heads, rows)


def _backends(function: FunctionAdvice, advice: Advice) -> Table:
    rows = []
    for name, found in by_backend(function, advice):
        if not isinstance(found, str):
            (move,) = found.moves
            times = f" ({units.count(move.port.compilations)} times)" * (move.port.compilations > 1)
            cells = [time_cell(move.compute_s), time_cell(move.transfer_s), units.factor(move.gain)]
            cells += [time_cell(move.compile_s) + times, str(move.port.effort.edit_count)]
            rows.append([backend_name(name, advice), *cells, units.factor(found.speedup)])
    heads = ["backend", "calls", "transfers", "gain", "compilation", "edits", "script"]
    profile = function.profile
    title = (
        f"{profile.name} on each backend, predicted against {time_cell(profile.seconds)} on NumPy"
    )
    note = "script: the whole script's speed-up if only this function were ported."
    return Table(title, heads, rows, note=note)


def _obstacles(advice: Advice) -> Table:
    """List why a backend has no prediction. The short answer names those that are absent."""
    rows = [
        [each.profile.name, backend_name(name, advice), found]
        for each in advice.functions
        for name, found in by_backend(each, advice)
        if isinstance(found, str) and advice.run.backends[name].device_name
    ]
    return Table("Backends without a prediction", ["function", "backend", "reason"], rows)
