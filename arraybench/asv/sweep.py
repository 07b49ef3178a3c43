"""Carry out a request with one commit's code. Run as `sweep REQUEST.json`; imports no asv."""

import sys
from pathlib import Path

from arraybench.adapter.registry import backend_names
from arraybench.asv.request import Request
from arraybench.errors import InputError
from arraybench.kernels import KERNELS
from arraybench.measure.machine import describe_machine
from arraybench.measure.origin import check_origin
from arraybench.measure.plan import Plan
from arraybench.measure.sweep import run_sweep
from arraybench.report.progress import show_progress


def main(path: Path) -> int:
    try:
        check_origin()
        request = Request.read(path)
        # The suite comes from the working tree, and can name what this commit does not have.
        backends = backend_names()
        keys = [
            key
            for key in request.keys
            if key.backend in backends
            and key.kernel in KERNELS
            and key.dtype in KERNELS[key.kernel].computation.dtypes
        ]
        keys.sort(key=lambda key: backends.index(key.backend))
        with show_progress(bar=False) as show:
            run_sweep(
                Plan(tuple(keys), request.rounds, request.timeout_s),
                Path(request.output),
                run_id=request.run_id,
                machine=describe_machine(request.machine),
                commit=request.commit,
                show=show,
            )
    except (ImportError, InputError) as error:
        print(f"arraybench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
