"""Measure a request with one commit's code. Run as `sweep REQUEST.json`; it imports no asv."""

import sys
from dataclasses import replace
from pathlib import Path

from arraybench import session
from arraybench.adapter.registry import backend_names
from arraybench.asv.request import Request
from arraybench.errors import InputError, disk_errors_explained
from arraybench.report.terminal.progress import show_progress
from arraybench.selection import RawSelection
from arraybench.signals import exit_on_signals
from arraybench.system.import_check import check_imports
from arraybench.user.source import from_file


def main(path: Path) -> int:
    """Measure the points of the request at `path`, and return the exit code."""
    try:
        check_imports()
        request = Request.read(path)
        backends = backend_names(on_request=True)
        points = tuple(key for name in backends for key in request.keys if key.backend == name)
        options = session.parse_options(
            request.rounds, timeout=request.timeout_s, machine=request.machine
        )
        options = replace(options, run_id=request.run_id, commit=request.commit, supervised=True)
        file, root = request.kernel_file, Path(request.checkout or ".")
        source = from_file(file, root=root) if file else None
        progress, output = show_progress(bar=False), Path(request.output)
        with disk_errors_explained():
            session.run(RawSelection(points=points), options, progress, source, output)
    except (ImportError, InputError) as error:
        print(f"arraybench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    with exit_on_signals():
        sys.exit(main(Path(sys.argv[1])))
