"""Generate small NumPy programs of views, aliases, in-place updates and loops, each from a seed.

Every value is a small whole number, so any library that keeps NumPy's meaning gives equal results.
"""

import random
import re
import runpy
from contextlib import suppress

import numpy as np

FEATURES = frozenset(
    {"views", "reshapes", "reversals", "out", "masks", "fancy", "at", "dtypes", "rebinding"}
    | {"retyping", "loops", "long loops", "ragged", "while", "branches", "helpers"}
)
# Without these, each variable keeps its type, and no result depends on a rule of promotion.
STABLE_TYPES = FEATURES - {"dtypes", "retyping"}
_HEAD = """import numpy as np


def bump(x, y):
    x += y
    x %= 11


def shift(x):
    x[1:] = x[:-1]
    x[0] = 3
    return x


def tail(x):
    return x[1:]


"""
# Marks the right side of an assignment, which NumPy does not always copy if the two sides overlap.
_SOURCE = re.compile("«(.*?)»")


def arguments_for(seed, features=FEATURES):
    """Make a program's arguments by name. `p` is a permutation, and `q` has repeated indices."""
    rng = np.random.default_rng(seed)
    shapes = {"a": 16, "b": 16, "m": (6, 6), "n": (6, 6)}
    made = {name: rng.integers(0, 10, shape).astype(float) for name, shape in shapes.items()}
    if "dtypes" in features:
        made |= {"c": rng.integers(0, 10, 16).astype("f4"), "k": rng.integers(0, 10, 16, "i4")}
    return made | {"p": rng.permutation(6), "q": rng.integers(0, 4, 6)}


def source_for(seed, features=FEATURES):
    """Write a module whose function `program` returns its arguments and its live variables."""
    rng = random.Random(seed)
    while True:
        # A program with few features is more likely to reach the hard cases of each.
        chosen = {each for each in sorted(features) if rng.random() < 0.6}
        marked = _Writer(rng, chosen, arguments_for(seed, features)).module()
        plain, copying = _SOURCE.sub(r"\1", marked), _SOURCE.sub(r"np.copy(\1)", marked)
        with suppress(ValueError, TypeError, IndexError):
            results = [_run(each, arguments_for(seed, features)) for each in (plain, copying)]
            is_small = all(np.abs(each).max(initial=0) < 2**16 for each in results[0])
            if is_small and all(map(np.array_equal, *results)):
                return plain


def program_for(seed, folder, features=FEATURES):
    """Write a program to a file, as translators read source. Return it and its arguments."""
    file = folder / f"program_{seed}.py"
    file.write_text(source_for(seed, features))
    return runpy.run_path(str(file))["program"], tuple(arguments_for(seed, features).values())


def _run(source, arguments):
    exec(source, names := {})
    return names["program"](**arguments)


class _Writer:
    """Writes statements, and runs each simple one to learn its variables' shapes and dtypes."""

    def __init__(self, rng, features, arguments):
        self.rng, self.features, self.parameters = rng, features, list(arguments)
        exec(_HEAD, arguments)
        self.values = arguments
        self.arrays = [name for name in self.parameters if name not in "pq"]
        # The largest value of each enclosing loop's counter.
        self.counters = {}
        self.count = 0

    def module(self):
        self.values["s"] = np.float64(0)
        lines = ["s = a[0] * 0", *self.statements(self.rng.randint(3, 6), 0)]
        lines.append(f"return {', '.join([*self.arrays, 's'])}")
        return f"{_HEAD}def program({', '.join(self.parameters)}):\n" + "".join(
            f"    {line}\n" for line in lines
        )

    def maybe(self, feature, chance):
        return feature in self.features and self.rng.random() < chance

    def pick(self, *options):
        return self.rng.choice(options)

    def value(self, expression):
        return eval(expression, self.values)

    def new_name(self, letter):
        self.count += 1
        return f"{letter}{self.count}"

    def statements(self, count, depth):
        simple = {"views": self.alias, "out": self.out, "masks": self.masked}
        simple |= {"fancy": self.fancy, "at": self.at, "rebinding": self.rebind}
        simple |= {"helpers": self.helper, "ragged": self.ragged}
        # A compiler must refuse a dtype that changes in a block, and then nothing else is tested.
        if not depth or self.maybe("retyping", 0.1):
            simple["retyping"] = self.retype
        blocks = {"loops": self.for_loop, "while": self.while_loop, "branches": self.branch}
        simple = [self.update, self.update, self.element, *self.allowed(simple)]
        blocks = self.allowed(blocks) + ([self.for_loop] if "loops" in self.features else [])
        lines = []
        while count:
            if blocks and self.rng.random() < (0.4, 0.3, 0.15, 0)[depth]:
                lines += self.rng.choice(blocks)(depth + 1)
            else:
                try:
                    new = self.rng.choice(simple)()
                    exec(_SOURCE.sub(r"\1", "\n".join(new)), self.values)
                except (ValueError, TypeError, IndexError):  # a shape or a cast does not fit
                    self.arrays = [name for name in self.arrays if name in self.values]
                    continue
                lines += new
            count -= 1
        return lines

    def allowed(self, writers):
        return [each for name, each in writers.items() if name in self.features]

    def block(self, head, depth, first=()):
        outer = list(self.arrays)
        lines = [*first, *self.statements(self.rng.randint(1, 3), depth)]
        self.arrays = outer
        return [head, *(f"    {line}" for line in lines)]

    def position(self, length):
        """Write an index below `length`, which moves with a loop if there is one."""
        if self.counters and length > 1 and self.rng.random() < 0.7:
            name, largest = self.rng.choice(list(self.counters.items()))
            return name if largest < length else f"{name} % {length}"
        return str(self.rng.randrange(length))

    def span(self, length, count):
        """Write a slice of `count` items out of `length`."""
        if count > length:
            raise IndexError
        step = self.pick(*(s for s in (1, 1, 1, 2, 3) if (count - 1) * s < length))
        width = (count - 1) * step + 1
        start, tail = self.position(length - width + 1), f":{step}" if step > 1 else ""
        if not start.isdigit():
            return f"{start}:{start} + {width}{tail}"
        start, stop = int(start), int(start) + width
        if self.maybe("reversals", 0.2):
            return f"{stop - 1}:{start - 1 if start else ''}:{-step}"
        return f"{start or ''}:{self.pick(stop, stop - length) if stop < length else ''}{tail}"

    def view(self, shape, near=None):
        """Write a view of this shape, often of the same variable as the expression `near`."""
        is_near = near and self.rng.random() < 0.5
        text = re.match(r"\w+", near)[0] if is_near else self.rng.choice(self.arrays)
        if self.value(text).ndim == 2 and self.maybe("views", 0.3):
            text += ".T"
        has = self.value(text).shape
        if len(has) > len(shape):
            ways = [f"[{self.position(has[0])}]", f"[:, {self.position(has[1])}]"]
            is_flat = self.maybe("reshapes", 0.4)
            text += self.pick(".ravel()", ".reshape(-1)") if is_flat else self.pick(*ways)
        elif len(has) < len(shape):
            if "reshapes" not in self.features:
                raise IndexError
            return f"{text}[{self.span(has[0], shape[0] * shape[1])}].reshape{shape}"
        if (has := self.value(text).shape) == shape and self.rng.random() < 0.8:
            return text
        return f"{text}[{', '.join(map(self.span, has, shape))}]"

    def shape(self):
        return self.pick((3,), (4,), (4,), (6,), (6,), (15,), (16,), (2, 3), (4, 4), (6, 6))

    def item(self):
        name = self.rng.choice(self.arrays)
        return f"{name}[{', '.join(map(self.position, self.value(name).shape))}]"

    def operand(self, shape, near=None):
        if self.rng.random() < 0.2:
            return self.pick("2", "3", "s", self.item())
        return self.view(shape[-1:] if self.rng.random() < 0.15 else shape, near)

    def formula(self, shape, near=None):
        first, second = self.view(shape, near), self.operand(shape, near)
        return f"({first} {self.pick('+', '-', '*')} {second}) % {self.pick(7, 11)}"

    def condition(self):
        if self.rng.random() < 0.3:
            return f"{self.rng.choice(self.arrays)}.sum() % 3 != 0"
        return f"{self.item()} {self.pick('<', '>')} {self.pick('4', self.item())}"

    def in_place(self, target, operand):
        operator = self.pick("+=", "+=", "-=", "*=")
        is_bounded = operator != "*=" and not self.counters
        return [f"{target} {operator} {operand}"] + ([] if is_bounded else [f"{target} %= 11"])

    def update(self):
        target = self.view(shape := self.shape())
        if self.rng.random() < 0.5 and not target.endswith((")", ".T")):
            return self.in_place(target, self.operand(shape, target))
        whole = target if target.endswith("]") else f"{target}[{self.pick(':', '...')}]"
        is_copy = self.rng.random() < 0.5
        new = f"«{self.operand(shape, target)}»" if is_copy else self.formula(shape, target)
        return [f"{whole} = {new}"]

    def element(self):
        if self.rng.random() < 0.4:
            return [f"s = (s + {self.pick(self.item(), self.view(self.shape()) + '.sum()')}) % 7"]
        if self.rng.random() < 0.3:
            first, second = self.item(), self.item()
            return [f"{first}, {second} = {second}, {first}"]
        return self.in_place(self.item(), self.pick(self.item(), "s", "1", *self.counters))

    def define(self, expression):
        self.arrays.append(name := self.new_name("v"))
        return [f"{name} = {expression}"]

    def alias(self):
        shape = self.shape()
        others = self.rng.choice(self.arrays), f"{self.view(shape)}.copy()", self.formula(shape)
        return self.define(self.view(shape) if self.rng.random() < 0.7 else self.pick(*others))

    def out(self):
        target = self.view(shape := self.shape())
        operands = f"{self.view(shape, target)}, {self.operand(shape, target)}"
        name = self.pick("add", "subtract", "multiply", "maximum")
        keyword = "" if name != "maximum" and self.rng.random() < 0.3 else "out="
        call = f"np.{name}({operands}, {keyword}{target})"
        return [call, f"np.remainder({target}, 11, out={target})"]

    def masked(self):
        target = self.view(shape := self.shape())
        mask, other = self.new_name("mask"), self.view(shape, target)
        updates = (
            [f"{target}[{mask}] = {self.pick('1', 's')}"],
            [f"{target}[{mask}] = ({target}[{mask}] * 2 + {other}[{mask}]) % 7"],
            self.in_place(f"{target}[{mask}]", self.pick("2", f"{other}[{mask}]")),
        )
        return [f"{mask} = {self.view(shape, target)} > 4", *self.pick(*updates)]

    def fancy(self):
        target = self.view(shape := self.pick((6,), (6,), (6, 6)))
        other = self.view(shape, target)
        return self.pick(
            [f"{target}[p] = «{other}»"],
            [f"{target}[:] = {other}[q]"],
            self.in_place(f"{target}[p]", other),
            [f"{target}[q] += 1"],
        )

    def at(self):
        target = self.view((6,))
        name = self.pick("add", "add", "subtract", "maximum")
        return [f"np.{name}.at({target}, q, {self.operand((6,))})", f"{target}[:] %= 11"]

    def rebind(self):
        name = self.rng.choice(self.arrays)
        like = self.value(name)
        if self.rng.random() < 0.5:
            new = self.formula(like.shape, name) if self.rng.random() < 0.7 else None
            target, new = name, new or self.view(like.shape)
            found = self.value(new)
        else:
            found = self.value(other := self.rng.choice([n for n in self.arrays if n != name]))
            target, new = f"{name}, {other}", f"{other}, {name}"
        if (found.shape, found.dtype) != (like.shape, like.dtype):
            raise TypeError
        return [f"{target} = {new}"]

    def retype(self):
        name = self.rng.choice(self.arrays)
        return [f"{name} = {name}.astype(np.{self.pick('float32', 'float64', 'int64')})"]

    def helper(self):
        target = self.view(shape := self.shape())
        if self.rng.random() < 0.5:
            return [f"bump({target}, {self.operand(shape, target)})"]
        if shape[0] < 4:
            return [f"shift({target})"]
        return self.define(f"{self.pick('shift', 'tail')}({target})")

    def ragged(self):
        target = self.view(shape := self.pick((6,), (16,)))
        other, edge = self.view(shape, target), self.position(shape[0])
        part = self.pick(f"[:{edge}]", f"[{edge}:]", f"[{edge} + 1:]")
        return self.pick(
            self.in_place(target + part, other + part),
            [f"s = (s + ({target}{part} * {other}{part}).sum()) % 7"],
            [f"{target}[{edge}] = np.dot({target}{part}, {other}{part}) % 7"],
        )

    def loop(self, head, counter, largest, depth, first=()):
        self.counters[counter], self.values[counter] = largest, 0
        if self.maybe("branches", 0.3):
            first = [*first, f"if {self.condition()}:", f"    {self.pick('break', 'continue')}"]
        lines = self.block(head, depth, first)
        del self.counters[counter]
        return lines

    def for_loop(self, depth):
        is_long = not self.counters and self.maybe("long loops", 0.25)
        steps, name = 300 if is_long else self.rng.randint(5, 12), self.new_name("i")
        short = [each for each, largest in self.counters.items() if largest < 12]
        ranges = [f"{steps}", f"{steps}", f"1, {steps}", f"{steps - 1}, -1, -1", f"0, {steps}, 2"]
        if short and self.maybe("ragged", 0.5):
            steps, ranges = 12, [short[-1], f"{short[-1]}, 6"]
        return self.loop(f"for {name} in range({self.pick(*ranges)}):", name, steps - 1, depth)

    def while_loop(self, depth):
        name = self.new_name("w")
        head = f"while {name} < 5 and {self.condition()}:"
        return [f"{name} = 0", *self.loop(head, name, 5, depth, [f"{name} += 1"])]

    def branch(self, depth):
        lines = self.block(f"if {self.condition()}:", depth)
        return lines + (self.block("else:", depth) if self.rng.random() < 0.5 else [])
