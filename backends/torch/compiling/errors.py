"""Say in plain words why `torch.compile` refused a function."""

import re

from arraybench.adapter.base import Unsupported
from arraybench.adapter.user_code import Place

UNROLLS = "torch.compile unrolls a Python loop"
WITHOUT_THE_LOOP = "write it on whole arrays, or compile only the loop's body"
_OUTSIDE = "move that step out of the function"
_CANNOT_CALL = "torch.compile cannot call an object of the class {0}"
_PLAIN = "write it as a plain function of whole arrays"
# A pattern in Dynamo's message, the cause that it stands for, and the remedy.
_KNOWN = (
    (
        r"(?:Could not run \\?'aten::|could not find kernel for aten\.)(\w+)",
        "PyTorch has no {0} on this device",
        None,
    ),
    (
        r"Data-dependent (branching|assertion|jump)|[Cc]ould not (guard on|extract specialized)",
        "torch.compile cannot let an array's values steer the code",
        "use np.where, or a fixed number of steps",
    ),
    (
        r"tracing `ndarray\.dtype`",
        "torch.compile cannot read an array's dtype",
        "name the dtype, or use a function such as np.zeros_like",
    ),
    (
        r"default_rng|RandomState|Generator|mtrand|numpy\.random",
        "torch.compile has no NumPy generators, and only a few functions of np.random",
        "draw with np.random.normal, uniform or randint, or pass the numbers in",
    ),
    (
        r"Can't find numpy (?:numpy )?function <(?:\S+ )*?(?:function|ufunc|class) '?([\w.]+)",
        "torch.compile has no counterpart of {0}",
        "write that step with other functions of NumPy's",
    ),
    (r"tracing `(ndarray\.\w+)`", "torch.compile cannot read {0}", None),
    (r"trace method `__call__` of class `(\w+)`", _CANNOT_CALL, _PLAIN),
    (r"qualname: (vectorize)\.", _CANNOT_CALL, _PLAIN),
    (r"'ndarray' object has no attribute '(\w+)'", "torch.compile has no ndarray.{0}", None),
    (r"step must be greater than zero", "a tensor cannot have a negative step", "use np.flip"),
    (r"builtin operator `(\w+)`", "torch.compile cannot trace this call of {0}", _OUTSIDE),
)


def too_long(limit: str, line: Place | None) -> Unsupported:
    """Return the refusal of a function that would take too long to compile."""
    cause = f"{UNROLLS}, and this comes to over {limit}, which is too slow to compile"
    return Unsupported(cause, WITHOUT_THE_LOOP, line)


def on_the_host(line: Place | None) -> Unsupported:
    """Return the refusal of a function for the GPU that would have an array on the host."""
    cause = "torch.compile would hold an array on the host, and not on the GPU"
    return Unsupported(cause, "pass arrays in as arguments, and return each new one", line)


def too_slow(limit_s: float) -> Unsupported:
    """Return the refusal of a function whose compilation was stopped."""
    cause = f"torch.compile needs over {limit_s:g} s to compile it, with any loop unrolled"
    return Unsupported(cause, "compile a smaller part of it, such as a loop's body")


def explain(error: Exception, line: Place | None, package: str) -> Unsupported:
    """Turn an error of the compiler's into a refusal of a line, which may have called `package`."""
    if line and package not in ("", "arraybench", "numpy", "torch"):
        cause = f"torch.compile cannot trace the code of {package} that this calls"
        return Unsupported(cause, "write that step with NumPy's functions", line)
    # The rest quotes the user's code, which must not be taken for the cause.
    message = str(getattr(error, "inner_exception", error)).partition("from user code:")[0]
    for pattern, cause, remedy in _KNOWN:
        if found := re.search(pattern, message):
            return Unsupported(cause.format(*found.groups()), remedy, line)
    inner = re.search(r": got \w+\(['\"](.+?)(?:\\n|['\"]\))", message)
    detail = inner[1] if inner else message.strip().partition("\n")[0]
    return Unsupported(f"torch.compile cannot compile it ({detail[:120].rstrip('.')})", None, line)
