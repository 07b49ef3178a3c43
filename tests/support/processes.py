"""Start real commands, and watch them from outside."""

import io
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager, suppress
from multiprocessing import get_context
from unittest.mock import patch

import psutil
import pytest

from arraybench.adapter.registry import load_backend
from arraybench.cli.app import main

PATIENCE_S = 120


def in_this_process(words, folder):
    """For a command that starts no worker, whose imports would take most of its time."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        chdir(folder),
        patch.multiple(sys, argv=["arraybench", *words], stdout=out, stderr=err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    printed = (each.buffer.getvalue().decode() for each in (out, err))
    return subprocess.CompletedProcess(words, ended.value.code, *printed)


def wait_until(condition, explain=lambda: "it never came true"):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)
    return found


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def after(setup, command):
    """In place of preexec_fn, which can deadlock once JAX has threads in this process."""
    code = f"{setup}; import os, sys; os.execv(sys.argv[1], sys.argv[1:])"
    return [sys.executable, "-S", "-c", code, *command]


@contextmanager
def started(command, log, **options):
    """In a group of its own, as a shell would start it, and with all its output in `log`."""
    with log.open("w") as file:
        process = psutil.Popen(
            # A test run in the background inherits it as ignored.
            after("import signal; signal.signal(signal.SIGINT, signal.SIG_DFL)", command),
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            process_group=0,
            **options,
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def with_backend_apart(name, function, *arguments):
    """Call `function(backend, *arguments)` in a new process, as JAX keeps to its first device."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_backend, name, function, *arguments).result()


def _with_backend(name, function, *arguments):
    (backend := load_backend(name)).open()
    return function(backend, *arguments)
