"""Split the assignments that Numba refuses into simpler statements, as Python evaluates them."""

import ast
from typing import Any

from arraybench.adapter.syntax import comma_separated

from .effects import effects_in
from .indices import picks_items
from .sites import Site, translates
from .values import require

_CAUSE = "Numba does not support this way of indexing"


@translates(ast.AugAssign, cause=_CAUSE)
def _read_update_write(site: Site) -> str:
    node, lines = site.node, list[str]()
    require(isinstance(node.target, ast.Subscript))
    require(
        site.value(node.target.value).is_array and picks_items(site.types.get(node.target.slice))
    )

    def once(part: Any, name: str) -> str:
        if isinstance(part, ast.Slice):
            require(not any(effects_in(part, site.source)))
        if isinstance(part, ast.Name | ast.Constant | ast.Slice):
            return ast.unparse(part)
        lines.append(f"{(name := site.source.new_variable(name))} = {ast.unparse(part)}")
        return name

    array = once(node.target.value, "array")
    target = (
        f"{array}[{', '.join(once(each, 'index') for each in comma_separated(node.target.slice))}]"
    )
    part = site.source.new_variable("part")
    update = ast.unparse(ast.AugAssign(ast.Name(part), node.op, node.value))
    return "\n".join([*lines, f"{part} = {target}", update, f"{target} = {part}"])


@translates(ast.Assign, cause="Numba cannot assign to an array's shape")
def _new_shape(site: Site) -> str:
    targets = site.node.targets
    require(all(isinstance(each, ast.Attribute) and each.attr == "shape" for each in targets))
    names = [ast.unparse(each.value) for each in targets]
    require(all(_is_the_only_name(site, name) for name in names))
    if len(names) == 1:
        return f"{names[0]} = {names[0]}.reshape({site.value(site.node.value)})"
    shape = site.source.new_variable("shape")
    lines = (f"{name} = {name}.reshape({shape})" for name in names)
    return "\n".join([f"{shape} = {site.value(site.node.value)}", *lines])


@translates(ast.Assign, cause=_CAUSE)
def _one_target_each(site: Site) -> str:
    targets, value = site.node.targets, site.value(site.node.value)
    require(
        any(isinstance(part, ast.Subscript) for each in targets for part in comma_separated(each))
    )
    if len(targets) > 1:
        names = [site.source.new_variable("value")] * len(targets)
        first = f"{names[0]} = {value}"
    else:
        require(isinstance(targets[0], ast.Tuple))
        targets = targets[0].elts
        names = [site.source.new_variable("value") for _ in targets]
        first = f"{', '.join(names)}, = {value}"
    lines = (f"{ast.unparse(each)} = {name}" for each, name in zip(targets, names, strict=True))
    return "\n".join([first, *lines])


def _is_the_only_name(site: Site, name: str) -> bool:
    """Tell whether nothing else can refer to a variable's array object, and so see it change."""
    if name in site.source.parameters or name not in site.source.bindings:
        return False
    for node in ast.walk(site.source.tree):
        if isinstance(node, ast.Name) and node.id == name:
            parent = site.parents[node]
            while isinstance(parent, ast.Tuple | ast.List):
                parent = site.parents[parent]
            is_new = _gives_new_objects(site, parent)
            if not (is_new if isinstance(node.ctx, ast.Store) else _only_reads(site, parent)):
                return False
    return True


def _gives_new_objects(site: Site, statement: Any) -> bool:
    if not isinstance(statement, ast.Assign):
        return isinstance(statement, ast.AugAssign)
    values = comma_separated(statement.value)
    is_new = (
        isinstance(each, ast.BinOp | ast.Subscript) or _only_reads(site, each) for each in values
    )
    return len(statement.targets) == 1 and all(is_new)


def _only_reads(site: Site, node: Any) -> bool:
    if isinstance(node, ast.Call):
        name = site.source.numpy_name(node.func) or getattr(node.func, "attr", "")
        return not name.startswith(("as", "atleast", "append")) and bool(
            name or ast.unparse(node.func) in ("len", "abs")
        )
    kinds = ast.Attribute, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Return
    return isinstance(node, (*kinds, ast.AugAssign))
