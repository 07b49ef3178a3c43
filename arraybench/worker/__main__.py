"""Start a worker: `python -m arraybench.worker PURPOSE BACKEND REFERENCES CACHE [SOURCE]`."""

import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from time import perf_counter

if __name__ == "__main__":
    # When memory runs out, Linux then ends this process and not its parent or another program.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    # NumPy's import is part of every backend's start-up, and the worker's own modules are not.
    began = perf_counter()
    import_module("numpy")
    numpy_import_s = perf_counter() - began

    from arraybench.worker.server import main

    main(numpy_import_s, *sys.argv[1:])
