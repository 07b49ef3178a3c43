"""Write small scripts, and run them under the profiler or under plain Python."""

import pickle
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from textwrap import dedent

from arraybench.cli.advise import script_of
from arraybench.runner.script_process import Input, ScriptRunner
from arraybench.system.cpu import limit_threads

# `work` takes some milliseconds, so that a function that calls it is in the profile.
PRELUDE = """\
import numpy as np
X = np.linspace(0, 1, 20_000)
work = lambda x: [np.sin(x) for _ in range(40)][-1]
"""


def write(folder, files):
    """Write files by name. A text is dedented, and bytes are written as they are."""
    for name, text in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())


def with_prelude(text):
    return PRELUDE + dedent(text)


def profile(folder, *words, limit="2GB"):
    """Profile a script in a folder. Its output goes to this process's own descriptors."""
    with chdir(folder):
        request = script_of(list(words or ["main.py"]), limit)
        return ScriptRunner(limit_threads(1), Input(None)).profile(request, folder / "captures")


def profile_of(folder, text, **options):
    """Profile a script that starts with the prelude, and which must finish."""
    write(folder, {"main.py": with_prelude(text)})
    observed = profile(folder, **options)
    assert observed.profile.cause is None, observed.profile.cause
    return observed


def plainly(folder, *words):
    command = [sys.executable, *(words or ["main.py"])]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def functions_of(observed):
    return {each.name: each for each in observed.profile.functions}


def reasons_of(observed):
    return {each.name: each.reason for each in observed.profile.functions}


def captured(observed, name):
    """Return the function and the arguments of a function's first capture."""
    return pickle.loads(Path(observed.definitions[name].captures[0].path).read_bytes())


def seconds_in(observed, activity, package=None):
    spent = observed.profile.activities
    return sum(
        each.seconds for each in spent if (each.activity, each.package) == (activity, package)
    )
