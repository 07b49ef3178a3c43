"""Measure a request with one commit's code. Run as `sweep REQUEST.json`; it imports no asv."""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from arraybench import session
from arraybench.adapter.registry import backend_names
from arraybench.asv.request import FIXED_SIZES, NOT_RESUMED, Request
from arraybench.errors import InputError, disk_errors_explained
from arraybench.kernels.registry import COMPUTATIONS
from arraybench.report.terminal.progress import show_progress
from arraybench.results.model import Key, Series
from arraybench.runner.plan import DEFAULT_ROUNDS
from arraybench.runner.resume_checks import CannotResume
from arraybench.selection import RawSelection
from arraybench.signals import exit_on_signals
from arraybench.system.import_check import check_imports
from arraybench.user.source import from_file


def main(path: Path, narrows: bool = True) -> int:
    """Measure the points of the request at `path`, and return the exit code."""
    try:
        check_imports()
        request = Request.read(path)
        backends = backend_names(on_request=True)
        points = tuple(key for name in backends for key in request.keys if key.backend == name)
        rounds = None if request.rounds == DEFAULT_ROUNDS else request.rounds
        options = session.parse_options(rounds, timeout=request.timeout_s, machine=request.machine)
        options = replace(options, narrows=narrows and _has_all_sizes(points))
        options = replace(options, run_id=request.run_id, commit=request.commit, supervised=True)
        file, root = request.kernel_file, Path(request.checkout or ".")
        source = from_file(file, root=root) if file else None
        progress, output = show_progress(bar=False), Path(request.output)
        resume = output if output.exists() else None
        with disk_errors_explained():
            session.run(RawSelection(points=points), options, progress, source, output, resume)
    except CannotResume as error:
        print(f"{request.output} is not resumed, since {error.cause}.", file=sys.stderr)
        return NOT_RESUMED
    except (ImportError, InputError) as error:
        print(f"arraybench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _has_all_sizes(points: tuple[Key, ...]) -> bool:
    """Tell whether whole series of built-in kernels were selected, and not sizes by name."""
    return all(
        series.kernel in COMPUTATIONS and count == len(COMPUTATIONS[series.kernel].asv_sizes)
        for series, count in Counter(map(Series.of, points)).items()
    )


if __name__ == "__main__":
    with exit_on_signals():
        sys.exit(main(Path(sys.argv[1]), FIXED_SIZES not in sys.argv[2:]))
