"""Arithmetic on measures and outputs, as the [outputs] table of a study file states it.

The text is parsed into a tree of known operations on floats. Nothing in it is ever run as Python.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import NamedTuple

from aerogen.errors import InputError, unknown

MOST_EXPRESSIONS, MOST_CHARACTERS, MOST_DEPTH, MOST_WORST = 100, 500, 50, 4
_OVERFLOW = 1e100
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "abs": abs,
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "radians")},
}
_OVER_POINTS = ("min", "max", "worst")
_OPERATIONS: dict[str, Callable[..., float]] = _FUNCTIONS | {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": math.pow,  # which never gives a complex number
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
}
# Python would take the @ of cl@climb for a product, so such a name is put in quotes first.
_QUOTED_OR_AT_POINT = re.compile(r"""'[^']*'|"[^"]*"|(\w+@[\w.]+)""")


class Operation(NamedTuple):
    name: str
    arguments: tuple["Tree", ...]


Tree = float | str | Operation


@dataclass(frozen=True)
class Expression:
    """A named formula. Each worst() in it is the min or max over the points, whichever makes it worse.

    A greater value is worse if `sign` is 1, and a lesser one if it is -1. With a `target`, a further one is.
    """

    name: str
    text: str
    tree: Tree
    sign: int = 0
    target: float | None = None

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(_names(self.tree))

    @property
    def has_worst(self) -> bool:
        return bool(_worst_parts(self.tree))

    def __call__(self, values: Mapping[str, float]) -> float:
        """Returns its value, or NaN if it is undefined, as the root of a negative number is."""
        try:
            found = [_value(tree, values) for tree in self._alternatives]
        except (ArithmeticError, ValueError):
            return math.nan
        return max(found, key=lambda v: self.sign * v if self.target is None else abs(v - self.target))

    def directed_by(self, sign_of: Callable[[str], int]) -> "Expression":
        """Replaces each worst() of a plain name by min() or max(), where that name's own sign says which."""
        choices = {}
        for part in _worst_parts(self.tree):
            if isinstance(first := part.arguments[0], str) and (sign := sign_of(first.partition("@")[0])):
                choices[part] = "max" if sign > 0 else "min"
        return replace(self, tree=_renamed(self.tree, choices))

    @cached_property
    def _alternatives(self) -> list[Tree]:
        parts = _worst_parts(self.tree)
        ends = product(("min", "max"), repeat=len(parts))
        return [_renamed(self.tree, dict(zip(parts, each, strict=True))) for each in ends]


def names_in(text: str) -> list[str]:
    """The names in one expression, as they are written. Raises `InputError` if it is not valid."""
    return _names(_parsed(text))


def expressions_of(texts: Mapping[str, str], listed: Collection[str]) -> list[Expression]:
    """The expressions, each after those that it uses. `listed` are the known measures and outputs.

    One that does not itself choose among the points is also given at each of them, as `name@point`.
    """
    trees, known, found = {name: _parsed(text) for name, text in texts.items()}, list(listed), []
    uses = {name: [used.partition("@")[0] for used in _names(tree)] for name, tree in trees.items()}
    try:
        order = [name for name in TopologicalSorter(uses).static_order() if name in trees]
    except CycleError as error:
        raise InputError(f"An expression cannot use itself: {' uses '.join(error.args[1][::-1])}.") from None
    for name in order:
        whole = Expression(name, texts[name], _over_points(trees[name], known))
        is_plain = whole.tree == trees[name] and not any("@" in used for used in whole.inputs)
        at_points = [
            Expression(f"{name}@{point}", texts[name], _at(whole.tree, point, known))
            for point in (_points(whole.tree, known) if is_plain else ())
        ]
        found += [whole, *at_points]
        is_listed = all(used in known for used in whole.inputs)
        known += [each.name for each in (whole, *at_points) if is_listed]
    return found


def _parsed(text: str) -> Tree:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"An expression has at most {MOST_CHARACTERS} characters. Split it into several.")
    source = _QUOTED_OR_AT_POINT.sub(lambda found: f"({found[1]!r})" if found[1] else found[0], text)
    try:
        tree = _tree(ast.parse(source.replace("\n", " ").strip(), mode="eval").body, MOST_DEPTH)
    except (SyntaxError, MemoryError, RecursionError, OverflowError):
        raise InputError(f"{text!r} is not arithmetic, such as cl**1.5 / cd.") from None
    if len(_worst_parts(tree)) > MOST_WORST:
        raise InputError(f"An expression uses worst() at most {MOST_WORST} times.")
    return tree


def _tree(node: ast.expr, depth: int) -> Tree:
    def operation(name: str, *arguments: ast.expr) -> Operation:
        return Operation(name, tuple(_tree(argument, depth - 1) for argument in arguments))

    if depth == 0:
        raise InputError("The expression is nested too deeply. Split it into several.")
    match node:
        case ast.Name("pi"):
            return math.pi
        case ast.Name(name) | ast.Constant(str(name)) if name:
            return name
        case ast.Constant(int(number) | float(number)) if not isinstance(number, bool):
            return float(number)
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            return operation("-" if isinstance(sign, ast.USub) else "+", ast.Constant(0), operand)
        case ast.BinOp(left, symbol, right) if type(symbol) in _OPERATORS:
            return operation(_OPERATORS[type(symbol)], left, right)
        case ast.BinOp(_, ast.BitXor(), _):
            raise InputError("Write a power with **, as in cl**1.5.")
        case ast.Call(ast.Name(name), arguments, []):
            if name not in (*_FUNCTIONS, *_OVER_POINTS):
                raise unknown("function", name, [*_FUNCTIONS, *_OVER_POINTS])
            if not arguments or (len(arguments) > 1 and name not in ("min", "max")):
                raise InputError(f"{name}() cannot take {len(arguments)} arguments.")
            found = operation(name, *arguments)
            if _is_over_points(found) and any(map(_is_over_points, _parts(found.arguments[0]))):
                raise InputError(f"{name}() is over the points, and cannot hold another function that is.")
            return found
    raise InputError(
        f"{ast.unparse(node)!r} is not allowed. Use names, numbers, + - * / ** and these functions: "
        f"{', '.join([*_FUNCTIONS, *_OVER_POINTS])}."
    )


def _is_over_points(tree: Tree) -> bool:
    return isinstance(tree, Operation) and tree.name in _OVER_POINTS and len(tree.arguments) == 1


def _over_points(tree: Tree, known: Collection[str]) -> Tree:
    """Gives each function over the points an argument for each point."""
    if not isinstance(tree, Operation):
        return tree
    if not _is_over_points(tree):
        return Operation(tree.name, tuple(_over_points(part, known) for part in tree.arguments))
    [argument] = tree.arguments
    for name in [name for name in _names(argument) if name not in known]:
        raise InputError(
            f"{tree.name}() is over the points, and no solver here lists {name!r} or its points. Check the "
            f"name, or name the points yourself, as in max({name}@cruise, {name}@climb)."
        )
    return Operation(
        tree.name, tuple(_at(argument, p, known) for p in _points(argument, known)) or (argument,)
    )


def _points(tree: Tree, known: Collection[str]) -> list[str]:
    used = set(_parts(tree))
    pairs = (name.partition("@") for name in known)
    return list(dict.fromkeys(point for output, _, point in pairs if point and output in used))


def _at(tree: Tree, point: str, known: Collection[str]) -> Tree:
    if isinstance(tree, Operation):
        return Operation(tree.name, tuple(_at(part, point, known) for part in tree.arguments))
    return f"{tree}@{point}" if f"{tree}@{point}" in known else tree


def _parts(tree: Tree) -> Iterator[Tree]:
    yield tree
    for argument in tree.arguments if isinstance(tree, Operation) else ():
        yield from _parts(argument)


def _names(tree: Tree) -> list[str]:
    return list(dict.fromkeys(part for part in _parts(tree) if isinstance(part, str)))


def _worst_parts(tree: Tree) -> list[Operation]:
    return list(dict.fromkeys(p for p in _parts(tree) if isinstance(p, Operation) and p.name == "worst"))


def _renamed(tree: Tree, names: Mapping[Operation, str]) -> Tree:
    if not isinstance(tree, Operation):
        return tree
    return Operation(names.get(tree, tree.name), tuple(_renamed(part, names) for part in tree.arguments))


def _value(tree: Tree, values: Mapping[str, float]) -> float:
    if isinstance(tree, Operation):
        value = _OPERATIONS[tree.name](*(_value(part, values) for part in tree.arguments))
    else:
        value = float(values[tree]) if isinstance(tree, str) else tree
    if not abs(value) < _OVERFLOW:
        raise OverflowError
    return value
