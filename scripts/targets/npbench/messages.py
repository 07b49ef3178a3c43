"""What the parent asks of a child process, and what the child finds."""

from typing import Any

from msgspec import Struct

# Names that a request can have in place of a kernel's.
ONLY_OPEN, TIME_LOOP = "(open)", "(time loop)"
FEW_STEPS, MANY_STEPS = 20, 2000


class Request(Struct):
    """One kernel on one backend."""

    kernel: str
    backend: str
    size: str
    limit_s: float
    # The folder of the locks.
    folder: str
    # What NumPy's child found that the kernel changes and returns.
    trial: dict[str, Any] | None = None
    with_port: bool = True


class Finding(Struct):
    """The result of a request. A child writes it after each step, since it may be stopped."""

    status: str = "failed"
    # The step that is under way, which is empty once the child has finished.
    step: str = "starting"
    note: str = ""
    trial: dict[str, Any] | None = None
    edits: int = 0
    # Compilation and the first call.
    compile_s: float | None = None
    port_compile_s: float | None = None
    seconds: float | None = None
    port_seconds: float | None = None
    # For the time loop alone: the seconds to compile few steps, and many.
    loop_compile_s: tuple[float, float] | None = None
