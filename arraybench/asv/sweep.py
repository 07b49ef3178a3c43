"""Carry out a request with one commit's code. Run as `sweep REQUEST.json`; imports no asv."""

import sys
from pathlib import Path

from arraybench.adapter.registry import backend_names
from arraybench.asv.request import Request
from arraybench.errors import InputError, disk_errors_explained
from arraybench.report.terminal.progress import show_progress
from arraybench.runner.kernel_info import BUILT_IN
from arraybench.runner.plan import Plan, telemetry_level
from arraybench.runner.sweep import run_sweep
from arraybench.runner.user_kernels import Briefing, brief
from arraybench.signals import exit_on_signals
from arraybench.system.import_check import check_imports
from arraybench.system.metadata import describe_machine
from arraybench.user.source import from_file


def main(path: Path) -> int:
    try:
        check_imports()
        request = Request.read(path)
        # The suite comes from the working tree, and can name what this commit does not have.
        backends, briefing = backend_names(on_request=True), _briefing(request)
        kernel_infos = briefing.kernel_infos if briefing else BUILT_IN
        keys = [
            key
            for key in request.keys
            if key.backend in backends
            and key.kernel in kernel_infos
            and key.dtype in kernel_infos[key.kernel].dtypes
        ]
        keys.sort(key=lambda key: backends.index(key.backend))
        plan = Plan(
            tuple(keys),
            request.rounds,
            request.timeout_s,
            briefing=briefing,
            telemetry=telemetry_level(),
        )
        with disk_errors_explained(), show_progress(bar=False) as show:
            run_sweep(
                plan,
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


def _briefing(request: Request) -> Briefing | None:
    if request.kernel_file is None:
        return None
    wanted = {key.kernel for key in request.keys}
    return brief(
        from_file(request.kernel_file, root=Path(request.checkout or ".")),
        lambda names: filter(wanted.__contains__, names),
        timeout_s=request.timeout_s,
    )


if __name__ == "__main__":
    with exit_on_signals():
        sys.exit(main(Path(sys.argv[1])))
