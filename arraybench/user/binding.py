"""Match the given values with a function's parameters, and write a wrapper where one is needed.

Backends call a Python function with arguments by position, and nothing else.
"""

import inspect
import keyword
import linecache
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from types import FunctionType, ModuleType
from typing import Any

from arraybench.errors import InputError
from arraybench.user.callables import Bound, Callee
from arraybench.user.declare import is_a_librarys
from arraybench.user.flattening import is_plain
from arraybench.user.formulas import Values

_Parameter = inspect.Parameter
_BY_POSITION = (_Parameter.POSITIONAL_ONLY, _Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (_Parameter.VAR_POSITIONAL, _Parameter.VAR_KEYWORD)


@dataclass(frozen=True, eq=False)
class Slot:
    """One value that a function is called with."""

    # Its position among the given values. If that is None, it is `value`.
    index: int | None = None
    value: Any = None
    is_bound: bool = False
    is_default: bool = False
    # It is written into a wrapper, and so is no argument of the kernel.
    is_code: bool = False
    # Its parameter, if that is known, and whether it is passed under that name.
    name: str | None = None
    by_name: bool = False

    def holds_the_same(self, other: "Slot") -> bool:
        """Tell whether two slots are filled with the same value."""
        return self.index == other.index and self.value is other.value


def free_parameters(callee: Callee) -> list[_Parameter]:
    """List the parameters that are left when the leading values have been bound."""
    parameters = callee.parameters()
    taken = [each for each in parameters if each.kind in _BY_POSITION][: len(callee.leading)]
    return parameters[len(taken) :]


def takes(callee: Callee, name: str) -> bool:
    """Tell whether a function has a parameter of this name, or takes any by name."""
    return any(
        each.kind is each.VAR_KEYWORD or (each.name == name and each.kind not in _VARIADIC)
        for each in free_parameters(callee)
    )


def slots_of(callee: Callee, names: Sequence[str | None], optional: Values) -> list[Slot]:
    """Lay out a call of the given values, each with a parameter's name or None.

    An `optional` value is passed if the function has a parameter for it that nothing else fills.
    """
    unnamed = [Slot(index) for index, name in enumerate(names) if name is None]
    named = {name: _bound(each) for name, each in callee.keywords.items()}
    named |= {name: Slot(index) for index, name in enumerate(names) if name}
    parameters = free_parameters(callee)
    for name, value in optional.items():
        if name not in names and _is_unfilled(name, parameters, named, len(unnamed)):
            named[name] = Slot(value=value)

    own_names = (each.name for each in callee.parameters() if each.kind in _BY_POSITION)
    slots = [replace(_bound(each), name=next(own_names, None)) for each in callee.leading]
    by_position = [each for each in parameters if each.kind in _BY_POSITION]
    for position, each in enumerate(by_position):
        # A library's counterpart may order its options in another way.
        rest = by_position[position:]
        is_needed = any(p.name in named and (callee.is_own or _is_required(p)) for p in rest)
        if not (unnamed or is_needed):
            break
        if each.name in named or unnamed:
            slot = named.pop(each.name) if each.name in named else unnamed.pop(0)
        elif each.default is not each.empty:
            slot = Slot(value=each.default, is_default=True)
        else:
            break
        slots.append(replace(slot, name=each.name))
    return [*slots, *unnamed, *(replace(s, name=n, by_name=True) for n, s in named.items())]


def check_slots(name: str, callee: Callee, slots: list[Slot]) -> None:
    """Refuse `--args` that do not fit a function's parameters."""
    parameters = free_parameters(callee)
    plain = [each for each in parameters if each.kind not in _VARIADIC]
    signature = f"{name}({', '.join(each.name for each in plain or parameters)})"
    for slot in slots:
        if slot.by_name and not takes(callee, slot.name or ""):
            raise InputError(
                f"--args gives {slot.name}, but {signature} takes no such value; check its name"
            )
    filled, given = {slot.name for slot in slots}, sum(slot.index is not None for slot in slots)
    missing = [p.name for p in plain if p.name not in filled and p.default is p.empty]
    if not given and (missing or (not plain and _has_args(parameters) and not slots)):
        raise InputError(
            f"nothing says what to pass to {name}({', '.join(missing)}); give a shape "
            f"for each array, as in --args {' '.join('n' * max(len(missing), 1))}, "
            "and a value for each scalar, as in steps=10"
        )
    if missing:
        raise InputError(
            f"--args gives nothing for {missing[0]} of {signature}; add its shape, "
            f"or a value as in {missing[0]}=10"
        )
    if None in filled and not _has_args(callee.parameters()):
        raise InputError(
            f"--args gives {given} argument{'s' * (given != 1)}, but {signature} takes "
            f"{sum(p.kind in _BY_POSITION for p in plain)}; "
            "spaces separate arguments, and commas the sides of one shape"
        )


def needs_a_wrapper(callee: Callee, slots: list[Slot]) -> bool:
    """Tell whether the function cannot simply be called with the slots' values in order."""
    return not callee.is_own or any(slot.by_name or slot.is_code for slot in slots)


def with_defaults(callee: Callee, slots: list[Slot]) -> list[Slot]:
    """Add a function's plain defaults to its slots, since Numba is far slower without them."""
    # A decorator may pass them itself, and Numba could not compile it.
    if callee.function.__code__.co_flags & inspect.CO_VARKEYWORDS:
        return slots
    slots = list(slots)
    for each in callee.parameters()[len(slots) :]:
        if each.kind not in _BY_POSITION or not is_plain(each.default):
            break
        slots.append(Slot(value=each.default, is_default=True, name=each.name))
    return slots


def wrapper(name: str, function: Any, slots: list[Slot], passed: Collection[Slot]) -> FunctionType:
    """Write a function of the slots that are data, which calls `function` with those `passed`."""
    taken: set[str] = set()

    def unused(word: str | None) -> str:
        word = re.sub(r"\W|^(?=\d)", "_", word or "x", flags=re.ASCII)
        while word in taken or keyword.iskeyword(word):
            word += "_"
        taken.add(word)
        return word

    names = {slot: unused(slot.name) for slot in slots}
    # A method of a ufunc or of a distribution has a counterpart only through its owner.
    owner = getattr(function, "__self__", None)
    is_method = owner is not None and not isinstance(owner, ModuleType)
    is_method = is_method and getattr(owner, function.__name__, None) == function
    called = owner if is_method else function
    typed = name.split(".")[-2:-1] if is_method else []
    called_name = unused(getattr(called, "__name__", (*typed, "function")[0]).strip("<>"))
    parameters = ", ".join(names[slot] for slot in slots if not slot.is_code)
    arguments = ", ".join(f"{s.name}=" * s.by_name + names[s] for s in slots if s in passed)
    call = f"{called_name}{f'.{function.__name__}' if is_method else ''}({arguments})"
    text, file = f"lambda {parameters}: {call}", f"<wrapper {call}>"
    # Messages quote this line.
    linecache.cache[file] = (len(call), None, [f"{call}\n"], file)
    namespace = {names[slot]: slot.value for slot in slots if slot.is_code}
    # Its module's name tells `rebind` whose code to follow, even if that package is installed.
    is_own = isinstance(function, FunctionType) and not is_a_librarys(function)
    module = function.__globals__.get("__name__") if is_own else "__main__"
    namespace |= {called_name: called, "__name__": module}
    written: FunctionType = eval(compile(text, file, "eval"), namespace)
    written.__name__ = written.__qualname__ = called_name
    return written


def _bound(bound: Bound) -> Slot:
    return Slot(value=bound.value, is_bound=True, is_code=bound.is_code)


def _is_required(parameter: _Parameter) -> bool:
    return parameter.kind is parameter.POSITIONAL_ONLY or parameter.default is parameter.empty


def _has_args(parameters: list[_Parameter]) -> bool:
    return any(each.kind is each.VAR_POSITIONAL for each in parameters)


def _is_unfilled(
    name: str, parameters: list[_Parameter], named: Collection[str], unnamed: int
) -> bool:
    """Tell whether a parameter exists, and is not one that the unnamed values are meant for."""
    left = [p for p in parameters if p.kind in _BY_POSITION and p.name not in named]
    if name not in [each.name for each in left[:unnamed]]:
        return any(each.name == name and each.kind not in _VARIADIC for each in parameters)
    return unnamed < sum(each.default is each.empty for each in left)
