"""Run a user's script: `python -m arraybench.worker.script FOLDER`."""

import sys
from pathlib import Path

from arraybench.script_protocol import REQUEST_FILE, RunScript, read
from arraybench.worker.script.checking import Checker
from arraybench.worker.script.profiling import Profiler
from arraybench.worker.script.running import run_script

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    request = read(folder / REQUEST_FILE, RunScript)
    run_script(request, folder, (Checker if request.swaps else Profiler)(request, folder))
