"""Find the rules that apply to a refused operation."""

import ast
import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from .sites import RULES, Rule, Site
from .values import NoTranslation, require

# Importing these registers their rules, and the first that applies is used.
for _module in (
    *("reductions", "moments", "along_axis", "reshaping", "indexing", "assignments", "products"),
    *("elementwise", "creation", "counting", "stacks", "grids", "builtin_iterators", "spelling"),
):
    import_module(f".{_module}", __package__)

_MISSING = r"Unknown attribute|unsupported NumPy function|Untyped global name"
# The last three arise when the arguments do not fit a rule, or NumPy does not take their samples.
_DOES_NOT_APPLY = NoTranslation, TypeError, ValueError, AttributeError


def translations(site: Site, refusal: str) -> Iterator[tuple[str, str]]:
    """Yield the cause and the code of each rule that applies. `refusal` is Numba's message."""
    head, dot, method = site.name.partition(".")
    of_ufuncs = f"ufunc{dot}{method}" if isinstance(vars(np).get(head), np.ufunc) else None
    for subject in (site.name, of_ufuncs, type(site.node)):
        for rule in RULES.get(subject, ()):
            with suppress(*_DOES_NOT_APPLY):
                yield _apply(rule, site, isinstance(subject, str), refusal)


def _apply(rule: Rule, site: Site, takes_arguments: bool, refusal: str) -> tuple[str, str]:
    positional: list[Any] = []
    keywords: dict[str, Any] = {}
    if isinstance(site.node, ast.Call):
        values, named = site.arguments
        require(all(each.type is not None for each in (*values, *named.values())))
        if takes_arguments:
            positional = [None if each.known is None else each for each in values]
            keywords = {key: None if each.known is None else each for key, each in named.items()}
    signature = inspect.signature(rule.write)
    given = signature.bind(site, *positional, **keywords).arguments
    code = rule.write(site, *positional, **keywords)
    if rule.cause:
        return rule.cause.format(name=site.name), code
    if re.search(_MISSING, refusal):
        return (
            f"Numba's arrays have no {site.name}" if site.owner else f"Numba has no {site.name}",
            code,
        )
    optional = (each for each in signature.parameters.values() if each.default is not each.empty)
    extras = [each.name for each in optional if given.get(each.name)]
    # With several, Numba may take some of them alone.
    listed = (
        f"{', '.join(extras[:-1])} and {extras[-1]} together" if extras[1:] else "".join(extras)
    )
    return f"Numba's {site.name} does not take {listed or 'these arguments'}", code
