"""Translate the operations that Numba refuses, round by round, and word the edits.

A round costs one type inference. It translates every refused operation whose operands have types.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from numba.core.errors import TypingError

from arraybench.adapter.base import Edit

from .aliases import Callees
from .effects import effects_in
from .hazards import repairs
from .preparation import prepare
from .probe import Findings, probe
from .rules import translations
from .sites import NP, Site
from .source import Source


class Rewriter:
    """The translation of one function for one signature. It changes the source's tree."""

    def __init__(self, source: Source, callees: Callees, written: dict[str, str]) -> None:
        self._source, self._callees, self._written = source, callees, written
        # The statement, and the operation, of the user's that each new node stands for.
        self._statements: dict[ast.AST, ast.stmt] = {}
        self._origins: dict[ast.AST, ast.AST] = {}
        self._causes: defaultdict[ast.stmt, list[str]] = defaultdict(list)
        self._tried: defaultdict[ast.AST, set[str]] = defaultdict(set)
        self._first_refusals: dict[ast.AST, str] = {}

    def translate(self, settings: tuple[Any, ...]) -> list[Edit]:
        """Translate what is needed and return the edits, or raise Numba's error for the rest."""
        users = set(ast.walk(self._source.tree))
        for statement, cause in prepare(self._source):
            self._causes[statement].append(cause)
            for new in set(ast.walk(self._source.tree)) - users:
                self._statements.setdefault(new, statement)
        # These change the types of what follows, so they come before any inference.
        targets = (each for each in ast.walk(self._source.tree) if isinstance(each, ast.Attribute))
        self._round(Findings({}, {n: "" for n in targets if isinstance(n.ctx, ast.Store)}))
        self._first_refusals.clear()
        while findings := probe(self._source, settings):
            if not self._round(findings):
                if findings.refusals:
                    texts = (self._first_refusals[self._origin(n)] for n in findings.refusals)
                    raise TypingError(next(texts), highlighting=False)
                return self._edits()
        return []

    def _round(self, findings: Findings) -> bool:
        """Make every change that is possible now, and tell whether there was one."""
        tree = self._source.tree
        parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
        aliases = self._callees.aliases(self._source, findings.types)
        site_of = partial(
            Site,
            source=self._source,
            types=findings.types,
            parents=parents,
            aliases=aliases,
            written=self._written,
        )
        # A node's types are out of date once anything in it or around it has changed.
        stale: set[ast.AST] = set()
        for node, text in findings.refusals.items():
            self._first_refusals.setdefault(self._origin(node), text)
        for node in list(_innermost_first(tree)):
            refusal = findings.refusals.get(node)
            subject = node if refusal is None else _subject(node, parents)
            # Only complete types tell a view from a copy, so the repairs come last.
            if subject in stale or (refusal is None and findings.refusals):
                continue
            site = site_of(subject)
            options = repairs(site) if refusal is None else translations(site, refusal)
            if any(self._replace(site, *each) for each in options):
                stale.update(ast.walk(subject), _around(subject, parents))
        return bool(stale)

    def _replace(self, site: Site, cause: str, code: str) -> bool:
        """Put code in place of a node, unless it was tried or would change the side effects."""
        node, source = site.node, self._source
        code = code.replace(NP, source.numpy()) if NP in code else code
        is_statement = isinstance(node, ast.stmt)
        new: list[Any] = (
            ast.parse(code).body if is_statement else [ast.parse(code, mode="eval").body]
        )
        tried, text = self._tried[self._origin(node)], "\n".join(map(ast.unparse, new))
        tried.add(ast.unparse(node))
        before = [e for child in _operands(node) for e in effects_in(child, source)]
        after = [e for each in new for e in effects_in(each, source) if e in before]
        if text in tried or before != after:
            return False
        tried.add(text)
        holder = next(n for n in (node, *_around(node, site.parents)) if isinstance(n, ast.stmt))
        statement = self._statements.get(holder, holder)
        self._causes[statement].append(cause)
        for part in (part for each in new for part in ast.walk(each)):
            ast.copy_location(part, node)
            self._origins[part], self._statements[part] = self._origin(node), statement
        _put(new, node, site.parents[node])
        return True

    def _origin(self, node: ast.AST) -> ast.AST:
        return self._origins.get(node, node)

    def _edits(self) -> list[Edit]:
        lines: defaultdict[ast.stmt, list[str]] = defaultdict(list)
        for node in (each for each in ast.walk(self._source.tree) if isinstance(each, ast.stmt)):
            text = ast.unparse(node)
            own = lines[self._statements.get(node, node)]
            indent = "    " * sum(each.endswith(":") for each in own)
            own.append(indent + (text.splitlines()[0] if hasattr(node, "body") else text))
        edits = []
        for statement, causes in self._causes.items():
            code = "\n".join(lines[statement]) or "# remove this line, and unindent its block"
            names = dict.fromkeys(re.findall(r"(?<![\w.])(\w+)\(", code))
            loops = [self._written[name] for name in names if name in self._source.added]
            place = self._source.file, statement.lineno
            edits.append(Edit(place, "; ".join(dict.fromkeys(causes)), "\n\n".join([code, *loops])))
        return edits


def _innermost_first(node: ast.AST) -> Iterator[ast.AST]:
    for child in _operands(node):
        yield from _innermost_first(child)
    yield node


def _subject(node: ast.AST, parents: dict[ast.AST, Any]) -> ast.AST:
    """Return the node to replace if `node` is refused. For a target, that is its statement."""
    if isinstance(node, ast.Slice):
        node = next(each for each in _around(node, parents) if isinstance(each, ast.Subscript))
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return next(each for each in _around(node, parents) if isinstance(each, ast.stmt))
    return node


def _around(node: ast.AST, parents: dict[ast.AST, Any]) -> Iterator[Any]:
    """Yield the nodes around a node, up to its statement."""
    while node in parents and not isinstance(node, ast.stmt):
        yield (node := parents[node])


def _operands(node: ast.AST) -> list[ast.AST]:
    """List a node's children in the order of their evaluation."""
    if isinstance(node, ast.Assign):
        return [node.value, *node.targets]
    return list(ast.iter_child_nodes(node))


def _put(new: list[Any], old: ast.AST, parent: ast.AST) -> None:
    for name, value in ast.iter_fields(parent):
        if value is old:
            setattr(parent, name, new[0])
        elif isinstance(value, list) and old in value:
            value[value.index(old) : value.index(old) + 1] = new
