"""Write the products that Numba lacks: of stacks, of mixed dtypes, of integers, and `einsum`."""

import ast
from collections import Counter

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .dtypes import converted
from .loops import Lines, accumulator, at, cast, fold, indented, nest, scalar_type, sizes, tuple_of
from .sites import REORDERS, Site, translates
from .values import Value, constant_or, require

_CAUSE = "Numba's matrix product takes only one or two axes, in one floating-point dtype"
# Below this many multiplications, a loop is done before BLAS has started.
_BLAS_FROM = 512
# The labels of an array's axes. A number stands for an axis of a stack, which may be broadcast.
Labels = list[str | int]


def _contraction(arrays: dict[str, Labels], result: Labels, dtype: np.dtype) -> Lines:
    """Write the sum of products over every label that the result lacks, and return it."""
    depth = Counter[str | int]()
    for labels in (*arrays.values(), result):
        depth.update({label: len(labels) - position for position, label in enumerate(labels)})
    # The innermost loop is over the label that is most often last, and so adjacent in memory.
    count = Counter(label for labels in (*arrays.values(), result) for label in set(labels))
    order = sorted(depth, key=lambda label: count[label] - depth[label])
    wide = accumulator(dtype) if order[-1] not in result else dtype
    factors = (f"{scalar_type(wide)}({_item(name, labels)})" for name, labels in arrays.items())
    update = (
        f"{{}} | {' & '.join(factors)}" if dtype.kind == "b" else f"{{}} + {' * '.join(factors)}"
    )
    value = "out" if wide == dtype and result else cast("out", bool(result), dtype)
    return [*fold("out", order, result, wide, "0", update), f"return {value}"]


def _item(name: str, labels: Labels) -> str:
    stacked = {
        e: f"min(i{e}, {name}.shape[{k}] - 1)" for k, e in enumerate(labels) if isinstance(e, int)
    }
    return f"{name}[{at(labels, stacked)}]" if labels else name


def _lengths(arrays: dict[str, Labels]) -> Lines:
    """Write the statements that find each label's length."""
    found: dict[str | int, list[str]] = {}
    for name, labels in arrays.items():
        for position, label in enumerate(labels):
            found.setdefault(label, []).append(f"{name}.shape[{position}]")
    lines = []
    for label, (first, *others) in found.items():
        lines.append(f"n{label} = {first}")
        for each in others:
            if isinstance(label, int):
                lines.append(f"n{label} = {each} if n{label} == 1 else n{label}")
            else:
                lines += [f"if {each} != n{label}:", "    raise ValueError('the shapes differ')"]
    return lines


def _stack(ndim: int, most: int) -> Labels:
    return list(range(most - ndim, most))


def _as(value: Value, code: str, dtype: np.dtype) -> str:
    return code if value.dtype == dtype else cast(code, True, dtype)


@translates(ast.BinOp, cause=_CAUSE)
def _operator(site: Site) -> str:
    require(isinstance(site.node.op, ast.MatMult))
    return _matmul(site, site.value(site.node.left), site.value(site.node.right))


@translates("matmul", cause="Numba has no matmul")
def _as_operator(site: Site, a: Value, b: Value) -> str:
    require(a.is_array and b.is_array)
    return f"{a} @ {b}"


def _matmul(site: Site, a: Value, b: Value) -> str:
    require(a.is_array and b.is_array)
    dtype = np.result_type(a.dtype, b.dtype)
    if dtype.kind in "fc" and max(a.ndim, b.ndim) <= 2:
        return f"{converted(a, dtype)} @ {converted(b, dtype)}"
    if dtype.kind in "fc" and b.ndim <= 2:
        return _by_blas(site, "matmul", a, b, [a.ndim - 1], [0])
    most = max(a.ndim, b.ndim, 2) - 2
    stack = _stack(most, most)
    arrays = {
        "a": [*_stack(max(a.ndim - 2, 0), most), *"ij"[-a.ndim :]],
        "b": [*_stack(max(b.ndim - 2, 0), most), *"jk"[: b.ndim]],
    }
    result = [*stack, *"i" * (a.ndim > 1), *"k" * (b.ndim > 1)]
    body = _lengths(arrays)
    if dtype.kind in "fc" and a.ndim > 1:
        left, right = (_item(f"{name}_c", labels[:-2]) for name, labels in arrays.items())
        body += [
            f"if ni * nj * nk >= {_BLAS_FROM}:",
            f"    a_c = np.ascontiguousarray({_as(a, 'a', dtype)})",
            f"    b_c = np.ascontiguousarray({_as(b, 'b', dtype)})",
            f"    out = np.empty({sizes(result)}, {scalar_type(dtype)})",
            *indented(nest(stack, [f"np.dot({left}, {right}, out[{at(stack)}])"])),
            "    return out",
        ]
    return site.call(
        "matmul", {"a": a, "b": b}, body + _contraction(arrays, result, dtype), REORDERS
    )


def _by_blas(site: Site, name: str, a: Value, b: Value, ours: list[int], theirs: list[int]) -> str:
    """Write a sum over pairs of axes as one product of two matrices."""
    dtype = np.result_type(a.dtype, b.dtype)
    rows = [k for k in range(a.ndim) if k not in ours]
    columns = [k for k in range(b.ndim) if k not in theirs]
    if dtype.kind not in "fc" or not rows + columns:
        shared = {theirs[k]: f"a{axis}" for k, axis in enumerate(ours)}
        left: Labels = [f"a{k}" for k in range(a.ndim)]
        right: Labels = [shared.get(k, f"b{k}") for k in range(b.ndim)]
        arrays, result = (
            {"a": left, "b": right},
            [left[k] for k in rows] + [right[k] for k in columns],
        )
        body = _lengths(arrays) + _contraction(arrays, result, dtype)
        return site.call(name, {"a": a, "b": b}, body, REORDERS)

    def matrix(value: Value, code: str, *groups: list[int]) -> str:
        order = [axis for group in groups for axis in group]
        moved = code if order == sorted(order) else f"{code}.transpose({tuple_of(order)})"
        shape = tuple_of(" * ".join(f"{code}.shape[{k}]" for k in group) or "1" for group in groups)
        return f"np.ascontiguousarray({_as(value, moved, dtype)}).reshape({shape})"

    shape = tuple_of([*(f"a.shape[{k}]" for k in rows), *(f"b.shape[{k}]" for k in columns)])
    body = [
        f"left = {matrix(a, 'a', rows, ours)}",
        f"right = {matrix(b, 'b', theirs, columns)}",
        f"return (left @ right).reshape({shape})",
    ]
    return site.call(name, {"a": a, "b": b}, body)


@translates("dot", cause=_CAUSE)
def _dot(site: Site, a: Value, b: Value) -> str:
    if 0 in (a.ndim, b.ndim):
        return f"{a} * {b}"
    if b.ndim <= 2:
        return _matmul(site, a, b)
    return _by_blas(site, "dot", a, b, [a.ndim - 1], [b.ndim - 2])


@translates("inner")
def _inner(site: Site, a: Value, b: Value) -> str:
    require(a.is_array and b.is_array)
    return _by_blas(site, "inner", a, b, [a.ndim - 1], [b.ndim - 1])


@translates("tensordot")
def _tensordot(site: Site, a: Value, b: Value, axes: Value | None = None) -> str:
    pairs = constant_or(axes, 2)
    if isinstance(pairs, int):
        pairs = range(-pairs, 0), range(pairs)
    ours, theirs = (list(normalize_axis_tuple(pairs[k], v.ndim)) for k, v in enumerate((a, b)))
    return _by_blas(site, "tensordot", a, b, ours, theirs)


@translates("einsum")
def _einsum(site: Site, subscripts: Value, *operands: Value, optimize: Value | None = None) -> str:
    text = subscripts.constant
    require(isinstance(text, str))
    dtype = np.asarray(np.einsum(text, *(np.asarray(each.sample) for each in operands))).dtype
    given, arrow, wanted = text.replace(" ", "").replace("...", ".").partition("->")
    terms = given.split(",")
    spares = [e.ndim - len(t) + 1 if "." in t else 0 for e, t in zip(operands, terms, strict=True)]
    if not arrow:
        wanted = "." + "".join(sorted(e for e in given if e.isalpha() and given.count(e) == 1))

    def labels(term: str, spare: int) -> Labels:
        return [
            e for letter in term for e in (_stack(spare, max(spares)) if letter == "." else letter)
        ]

    arrays = {f"x{k}": labels(*each) for k, each in enumerate(zip(terms, spares, strict=True))}
    result = labels(wanted, max(spares))
    # Of one array and with nothing to sum, NumPy gives a view.
    require(len(operands) > 1 or set(arrays["x0"]) - set(result))
    if constant_or(optimize, False):
        # NumPy then chooses an order of BLAS calls, which one nest of loops could not match.
        left, right = arrays.values()
        shared = [each for each in left if each in right]
        require([each for each in left + right if each not in shared] == result)
        require(len(set(left)) == len(left) and len(set(right)) == len(right))
        ours, theirs = ([each.index(label) for label in shared] for each in (left, right))
        return _by_blas(site, "einsum", operands[0], operands[1], ours, theirs)
    body = _lengths(arrays) + _contraction(arrays, result, dtype)
    return site.call("einsum", dict(zip(arrays, operands, strict=True)), body, REORDERS)


@translates(ast.AugAssign, cause="Numba has no @=")
def _in_place(site: Site) -> str:
    target, other = site.value(site.node.target), site.value(site.node.value)
    require(isinstance(site.node.op, ast.MatMult) and target.is_array)
    return f"{target}[...] = {target} @ {other}"
