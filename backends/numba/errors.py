"""Reduce Numba's long typing errors to a line of code and a sentence."""

import re
from traceback import walk_tb

from arraybench.adapter.base import Unsupported
from arraybench.adapter.user_code import is_installed

_PLACE = re.compile(r'File "(.+?)", line (\d+):')
_LOOP = "write it as a loop, which Numba makes fast"
# A pattern, the cause that its groups fill in, and the remedy. The first that matches counts.
_CASES = (
    (
        r"argument \d+: Cannot determine Numba type of <class 'scipy\.sparse[\w.]*\.(\w+)'>",
        "Numba cannot take a {0} as an argument",
        "pass its data, indices and indptr as arrays, and loop over them",
    ),
    (
        r"argument \d+: Cannot determine Numba type of <class '(?:\S*\.)?(\w+)'>",
        "Numba cannot take a {0} as an argument",
        "pass arrays and numbers, singly or in a named tuple",
    ),
    (
        r"unexpected keyword argument '(\w+)'",
        "Numba does not take the keyword {0} here",
        f"do without it, or {_LOOP}",
    ),
    (r"Use of unsupported NumPy function '(.+?)'", "Numba has no {0} with these arguments", _LOOP),
    (r"Unknown attribute '(\w+)' of type Module\(<module '(.+?)'", "Numba has no {1}.{0}", _LOOP),
    (r"Unknown attribute '(\w+)' of type (\w+)", "Numba's {1} has no {0}", _LOOP),
    (
        r"Untyped global name '(\w+)'",
        "Numba cannot compile the global name {0}",
        "use only numbers, arrays, tuples, NumPy's functions and your own",
    ),
    (
        r"Cannot unify (.+?) and (.+?) for '([^'.]+)",
        "Numba needs one type for {2}, which is {0} and then {1}",
        "give each value a name of its own, or one dtype",
    ),
    (
        r"Can't unify return type",
        "Numba needs every return statement to give the same type",
        "return one type",
    ),
    (
        r"(?:np\.dot\(\)|'@') arguments must all have the same dtype",
        "Numba's matrix product needs both arrays in one dtype",
        "give arrays that the function makes the dtype of its inputs",
    ),
    (r"found for signature:\s+>>> (\w+)\((.*)\)", "Numba has no {0} for ({1})", _LOOP),
    (
        r"ResolutionFailure|Invalid use of BoundFunction\(array\.(\w+)",
        "Numba's {0} does not take these arguments",
        _LOOP,
    ),
    (
        r"unsupported opcode \((\w+)\)",
        "Numba cannot compile this statement ({0})",
        "move it out of the function",
    ),
)


def explain(error: Exception) -> Unsupported | None:
    """Return the cause, remedy and line of a Numba error, or None if it did not come from Numba."""
    if "cannot convert native" in str(error):
        return Unsupported("Numba cannot return a value of this kind", "return a tuple of arrays")
    # Numba's compiler also raises Python's built-in errors, so check the traceback too.
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__))
    if not type(error).__module__.startswith("numba") and "numba.core.compiler" not in modules:
        return None
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    # The first of the user's lines is the innermost: in a helper, if that is where it failed.
    places = [(file, int(line)) for file, line in _PLACE.findall(text) if not is_installed(file)]
    place = places[0] if places else None
    for pattern, cause, remedy in _CASES:
        if found := re.search(pattern, text):
            groups = (re.sub(r"readonly |, [CFA](?=\))", "", each or "") for each in found.groups())
            return Unsupported(cause.format(*groups), remedy, place)
    lines = (line for line in text.splitlines() if line.strip() and "mode pipeline" not in line)
    return Unsupported(f"Numba cannot compile it: {next(lines, '').strip()}", _LOOP, place)
