"""Start real commands, and watch them from outside."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

ARRAYBENCH = [sys.executable, "-c", "from arraybench.cli.app import main; main()"]
PATIENCE_S = 120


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


@contextmanager
def started(command, log, **options):
    """In a group of its own, as a shell would start it, and with all its output in `log`."""
    with log.open("w") as file:
        process = psutil.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            process_group=0,
            # A test run in the background inherits it as ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
