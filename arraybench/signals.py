"""End as tidily on SIGTERM, or on a closed terminal, as on Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Make each signal raise KeyboardInterrupt, and then exit with 128 plus its number."""
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        # A scheduler and a parent may both send one. Only a person may cut the tidying short.
        if len(received) == 1 or number == signal.SIGINT:
            raise KeyboardInterrupt

    earlier = {number: signal.signal(number, interrupt) for number in _to_handle()}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        if received:
            raise SystemExit(128 + received[0])


def _to_handle() -> list[int]:
    if threading.current_thread() is not threading.main_thread():
        return []
    known = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
    # One that is ignored, as under nohup, stays so.
    return [number for number in known if signal.getsignal(number) not in (signal.SIG_IGN, None)]
