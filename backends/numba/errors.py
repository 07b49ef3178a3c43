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
        "Numba takes no argument of the class {0}",
        "pass its data, indices and indptr as arrays, and loop over them",
    ),
    (
        r"argument \d+: Cannot determine Numba type of <class '(?:\S*\.)?(\w+)'>",
        "Numba takes no argument of the class {0}",
        "pass arrays and numbers, singly or in a named tuple",
    ),
    (
        r"unexpected keyword argument '(\w+)'",
        "Numba does not take the keyword {0} here",
        f"do without it, or {_LOOP}",
    ),
    (r"Use of unsupported NumPy function '(.+?)'", "Numba does not support this use of {0}", _LOOP),
    (r"Unknown attribute '(\w+)' of type Function\(<ufunc '(\w+)'", "Numba has no {1}.{0}", _LOOP),
    (r"Unknown attribute '(\w+)' of type Module\(<module '(.+?)'", "Numba has no {1}.{0}", _LOOP),
    (r"Unknown attribute '(\w+)' of type (\w+)", "Numba's {1} has no {0}", _LOOP),
    # Python's iterators are classes too, but people use them as functions.
    (r"Untyped global name '([a-z]\w*)'.* of <class 'type'>", "Numba has no {0}", _LOOP),
    (
        r"Untyped global name '(\w+)'.* of <class '(?:type|abc\.ABCMeta)'>",
        "Numba cannot compile the class {0}",
        "write its methods as functions of arrays",
    ),
    (
        r"Untyped global name '(\w+)'.* of <class 'function'>",
        "Numba cannot call the Python function {0}",
        "write that step with NumPy's functions, or as a loop",
    ),
    (
        r"Untyped global name '(\w+)'",
        "Numba cannot compile the global name {0}",
        "use only numbers, arrays, tuples, NumPy's functions and your own",
    ),
    (
        r"Cannot unify (.+?) and (.+?) for '([A-Za-z_]\w*)",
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
    (
        r"BoundFunction\(array\.astype.*Function\(<class '(int|float|bool|complex)'>",
        "Numba's astype does not take Python's {0}",
        "name a dtype of NumPy, such as np.int64 or np.float64",
    ),
    (
        r"found for signature:\s+>>> (?:static_)?[gs]etitem\((.*)\)",
        "Numba does not support this way of indexing",
        f"index with numbers, slices or one array, or {_LOOP}",
    ),
    (
        r"found for signature:\s+>>> (?:array_)?(\w+)\(",
        "Numba's {0} does not take these arguments",
        _LOOP,
    ),
    (
        r"No definition for lowering array.*\.shape =",
        "Numba cannot assign to an array's shape",
        "use reshape",
    ),
    (r"use of yield in a closure", "Numba cannot compile a generator expression", _LOOP),
    (r"Unsupported context manager", "Numba cannot compile this with statement", "leave it out"),
    (
        r"Invalid use of BoundFunction\(array\.(\w+)",
        "Numba's {0} does not take these arguments",
        _LOOP,
    ),
    (
        r"unsupported opcode",
        "Numba cannot compile this statement",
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
    text = without_colours(error)
    # The first of the user's lines is the innermost: in a helper, if that is where it failed.
    place = next(iter(places_in(text)), None)
    for pattern, cause, remedy in _CASES:
        if found := re.search(pattern, text):
            return Unsupported(cause.format(*map(_in_words, found.groups())), remedy, place)
    return Unsupported("Numba cannot compile this line", _LOOP, place)


def without_colours(error: Exception) -> str:
    """Return an error's message without the codes that colour it in a terminal."""
    return re.sub(r"\x1b\[[\d;]*m", "", str(error))


def places_in(text: str) -> list[tuple[str, int]]:
    """List the files and lines that a message of Numba names, outside installed packages."""
    return [(file, int(line)) for file, line in _PLACE.findall(text) if not is_installed(file)]


def _in_words(name: str) -> str:
    """Reword the name of a Numba type, as in "a 2-d array of float64". Other names stay."""
    if array := re.match(r"(?:readonly |unaligned )*array\((\w+), (\d+)d", name):
        return f"a {array[2]}-d array of {array[1]}"
    if re.match(r"(?:Uni|Named|NamedUni)?Tuple\b", name):
        return "tuple"
    return re.sub(r"^Literal\[(\w+)\].*|^(?:reflected )?(\w+)[(\[].*", r"\1\2", name)
