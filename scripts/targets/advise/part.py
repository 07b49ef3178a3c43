"""Run each program plainly and under `arraybench advise --check`. Prints a table to stderr."""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from arraybench.adapter.base import Unavailable

from ..common import ARRAYBENCH, Row
from ..npbench.checkout import find_checkout

EXAMPLE = "smoke_plume"
PROGRAMS = {EXAMPLE: Path(__file__).parents[3] / "examples" / f"{EXAMPLE}.py"} | {
    file.stem: file for file in sorted(Path(__file__).with_name("programs").glob("*.py"))
}
# It is not one of the ten, and tests only the time to a first answer.
_LONG_CALLS = {"long_calls": Path(__file__).with_name("long_calls.py")}
_NEED_NPBENCH = {"cavity", "checksums", "classifier", "weather", "zoom"}
# One spends its time on files, and the other is so short that start-up is much of it.
_NOT_ARRAY_BOUND = {"sensor_logs", "clusters"}
_MOST_ERROR, _LEAST_CLOSE = 0.25, 8
_MOST_SLOWDOWN = 1.05
_MOST_CAPTURE_COST = 1.3
_MOST_FIRST_ANSWER_S = 180
_HEADINGS = (
    *("program", "plain, s", "library", "predicted", "measured", "against plain"),
    *("capture's cost", "first answer, s", "total, s", "note"),
)


class Script(msgspec.Struct, frozen=True):
    """What the JSON of `advise --check` says about the whole program."""

    wall_seconds: float
    library: str | None
    predicted_speedup: float
    measured_speedup: float | None = None
    measured_seconds: float | None = None
    results_agree: bool | None = None


class _Answer(msgspec.Struct):
    script: Script


@dataclass(frozen=True)
class Outcome:
    """One program's advice, beside the times that this part took by its own clock."""

    script: Script
    # 0 if there was no plain run.
    plain_s: float
    first_answer_s: float
    total_s: float

    @property
    def is_ported(self) -> bool:
        """Tell whether the advice is to change something."""
        return self.script.library is not None

    @property
    def against_plain(self) -> float | None:
        """Return the checked run's speed-up over the plain run, which `advise` did not time."""
        seconds = self.script.measured_seconds
        return self.plain_s / seconds if self.is_ported and seconds else None

    @property
    def capture_cost(self) -> float:
        """Return the profiled run's time as a multiple of the plain run's."""
        return self.plain_s and self.script.wall_seconds / self.plain_s

    @property
    def is_close(self) -> bool:
        """Tell whether the predicted speed-up is near enough to the measured one."""
        measured = self.script.measured_speedup
        if not measured:
            return False
        return abs(self.script.predicted_speedup - measured) <= _MOST_ERROR * measured

    @property
    def is_slower(self) -> bool:
        """Tell whether the advice slows the program, by its own check or against the plain run."""
        speedups = (self.script.measured_speedup, self.against_plain)
        return any(each * _MOST_SLOWDOWN < 1 for each in speedups if each)

    @property
    def fault(self) -> str:
        """Say what went wrong in the check, if anything did."""
        if self.script.results_agree is False:
            return "the results differ"
        return "" if self.script.measured_speedup else "the check gave no time"


class _RunError(Exception):
    """A program, or `advise` on it, ended without an answer."""


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of this part. It also reads `--keep`, which `narrowing` adds."""
    group = parser.add_argument_group(
        "advise, five of whose programs read the checkout that NPBENCH names",
        "With --keep, it leaves each program's JSON, stderr and record there, and reuses none.",
    )
    group.add_argument(
        "--programs", default=",".join(PROGRAMS | _LONG_CALLS), help="default: %(default)s"
    )
    group.add_argument(
        "--no-plain-run", action="store_true", help="leave out capture's cost, to save time"
    )


def measure(options: argparse.Namespace) -> Iterator[Row]:
    """Yield how well `advise` predicts, whether it does harm, and how long it takes."""
    names = options.programs.split(",")
    if unknown := sorted(set(names) - {*PROGRAMS, *_LONG_CALLS}):
        known = ", ".join(PROGRAMS | _LONG_CALLS)
        raise Unavailable(f"there is no program {', '.join(unknown)}; choose from {known}")
    # The programs run in another folder, where a relative path would not lead to the checkout.
    variables = {"NPBENCH": str(find_checkout())} if _NEED_NPBENCH.intersection(names) else {}
    _print_cells(*_HEADINGS)
    _print_cells(*["---"] * len(_HEADINGS))
    outcomes: dict[str, Outcome | None] = dict.fromkeys(names)
    with tempfile.TemporaryDirectory() as unkept:
        keep = (options.keep or Path(unkept)).resolve()
        keep.mkdir(parents=True, exist_ok=True)
        for name in outcomes:
            try:
                outcome = outcomes[name] = _run(
                    name, keep, os.environ | variables, not options.no_plain_run
                )
            except _RunError as error:
                _print_cells(name, *[""] * (len(_HEADINGS) - 2), str(error)[:200])
            else:
                _print_outcome(name, outcome)
    yield from rows(outcomes)


def _run(name: str, keep: Path, variables: Mapping[str, str], runs_plainly: bool) -> Outcome:
    answer, log, record = (keep / f"{name}.{suffix}" for suffix in ("json", "stderr", "jsonl"))
    for earlier in (answer, log, record):
        earlier.unlink(missing_ok=True)
    program = str((PROGRAMS | _LONG_CALLS)[name])
    plain_s = 0.0
    if runs_plainly:
        _, plain_s, code = _time([sys.executable, program], Path(os.devnull), log, variables)
        if code:
            raise _RunError(f"the plain run ended with code {code}: {_last_line(log)}")
    words = "advise", "--check", "--format", "json", "--output", str(record), program
    first_answer_s, total_s, code = _time([*ARRAYBENCH, *words], answer, log, variables)
    try:
        script = msgspec.json.decode(answer.read_bytes(), type=_Answer).script
    except msgspec.DecodeError as error:
        cause = _last_line(log) if code else f"its JSON is not as expected: {error}"
        raise _RunError(f"advise ended with code {code}: {cause}") from error
    return Outcome(script, plain_s, first_answer_s, total_s)


def _time(
    command: list[str], output: Path, log: Path, variables: Mapping[str, str]
) -> tuple[float, float, int]:
    """Run in an empty folder. Return the seconds to a first answer and to the end, and the code."""
    first_answer_s = math.inf
    with tempfile.TemporaryDirectory() as cwd, output.open("wb") as out, log.open("wb", 0) as err:
        start = time.perf_counter()
        with subprocess.Popen(
            command,
            cwd=cwd,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=subprocess.PIPE,
        ) as process:
            for line in process.stderr or ():
                err.write(line)
                if line.startswith(b"Provisional"):
                    first_answer_s = min(first_answer_s, time.perf_counter() - start)
        total_s = time.perf_counter() - start
    return min(first_answer_s, total_s), total_s, process.returncode


def _last_line(log: Path) -> str:
    return (log.read_text("utf-8", "replace").strip().splitlines() or ["no message"])[-1]


def _print_outcome(name: str, outcome: Outcome) -> None:
    script = outcome.script
    speedups = (script.predicted_speedup, script.measured_speedup, outcome.against_plain)
    _print_cells(
        *(
            name,
            f"{outcome.plain_s:.2f}" * bool(outcome.plain_s),
            script.library or "change nothing",
        ),
        *(f"{each:.2f}×" if each else "" for each in (*speedups, outcome.capture_cost)),
        *(f"{outcome.first_answer_s:.0f}", f"{outcome.total_s:.0f}", outcome.fault),
    )


def _print_cells(*cells: str) -> None:
    print("|", " | ".join(cells), "|", file=sys.stderr, flush=True)


def rows(outcomes: Mapping[str, Outcome | None]) -> Iterator[Row]:
    """Judge the programs' outcomes. One that gave no answer is None, and counts as a miss."""
    timed = {name: each for name in (EXAMPLE, *_LONG_CALLS) if (each := outcomes.get(name))}
    outcomes = {name: each for name, each in outcomes.items() if name not in _LONG_CALLS}
    answered = {name: each for name, each in outcomes.items() if each}
    ported = [name for name, each in answered.items() if each.is_ported]
    close = {name for name, each in answered.items() if each.is_close}
    # "Change nothing" always agrees with itself, so those advised to port also have a row.
    for which, names, least in (
        ("all", list(outcomes), _LEAST_CLOSE if outcomes.keys() == PROGRAMS.keys() else -math.inf),
        ("those advised to port", ported, -math.inf),
    ):
        what = f"advise: predicted within {100 * _MOST_ERROR:g} % of measured, {which}"
        count = len(close.intersection(names))
        yield Row(what, f"{count} of {len(names)}", "--check", count, least, unit="")

    slower = [name for name, each in answered.items() if each.is_slower]
    faulty = [name for name, each in outcomes.items() if not each or each.fault]
    for what, names in (
        (f"advise: made over {100 * (_MOST_SLOWDOWN - 1):g} % slower", slower),
        ("advise: no answer, or a failed check", faulty),
    ):
        yield Row(what, ", ".join(names) or "none", "", len(names), most=0, unit="")

    if array_bound := {n for n, each in answered.items() if each.plain_s} - _NOT_ARRAY_BOUND:
        name = max(array_bound, key=lambda name: answered[name].capture_cost)
        worst = answered[name]
        what = f"advise: capture's cost, the highest of {len(array_bound)} ({name})"
        times = f"{worst.script.wall_seconds:.1f} s", f"{worst.plain_s:.1f} s"
        yield Row(what, *times, worst.capture_cost, most=_MOST_CAPTURE_COST)
    for name, example in timed.items():
        what, seconds = f"advise: first answer for {name}", example.first_answer_s
        times = f"{seconds:.0f} s of {example.total_s:.0f} s", f"{example.plain_s:.1f} s"
        yield Row(what, *times, seconds, most=_MOST_FIRST_ANSWER_S, unit=" s")
