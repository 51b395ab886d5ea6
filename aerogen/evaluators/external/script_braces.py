"""Tells aerogen's {placeholders} from the braces that belong to a script, such as Python's f"{area}"."""

import ast
import re
import warnings
from codecs import BOM_UTF8
from collections.abc import Callable
from itertools import accumulate
from pathlib import PurePath
from typing import Literal

Owner = Literal["aerogen", "script", "unclear"]
OwnerOf = Callable[[re.Match[bytes]], Owner]  # of a {name}, which is the match's first group

_SHELLS = (".sh", ".bash", ".zsh", ".csh", ".slurm", ".sbatch", ".pbs", ".bat", ".cmd")
_PROGRAMS = re.compile(
    r"\.(py|ipynb|awk|c|cc|cpp|cxx|h|hpp|cs|java|groovy|js|jl|m|r|rs|rb|lua|pl|pm|ps1|tcl|glf|vspscript)",
    re.I,
)
_OTHER_INTERPRETER = re.compile(rb"#!.*\b(g?awk|perl|tclsh|wish|ruby|julia|node|Rscript|octave|python)")
# ${area} is a shell's, \label{area} is LaTeX's, and $h{area}, @{area} and #{area} are Perl's or Ruby's.
_ALWAYS_OWN = re.compile(rb"(?:\$|\\(?:label|ref|eqref|cite|text\w*|math\w*|emph|(?:sub)*section))$")
_OWN_IN_PROGRAMS = re.compile(rb"(?:[#@%]|->|\$[\w:]+(?:\{\w+\})*)$")
# What starts a string, or a list of names, that the script fills for itself.
_FORMATS = re.compile(rb"""(?<![\w-])(?:[fF][rR]?|[rR][fF])["']|\.format(?:_map)?\(|\bglue\(""")
_LISTS_NAMES = re.compile(rb"\b(?:proc\s+\S+|foreach|lassign\s+\S+)\s*$")  # in Tcl


def owners_in(content: bytes, path: PurePath | None) -> OwnerOf:
    """Returns the rule for a file's braces. With no `path`, `content` is a word of a command."""
    suffix, interpreter = path.suffix.lower() if path else "", _OTHER_INTERPRETER.match(content)
    is_python = suffix == ".py" or (interpreter is not None and interpreter[1] == b"python")
    if is_python and (tree := parse_python(content)):
        return _PythonScript(content, tree).owner
    is_program = interpreter is not None or _PROGRAMS.fullmatch(suffix) is not None
    is_shell = path is None or suffix in _SHELLS or content[:2] == b"#!" or path.name.startswith("Allrun")
    formats = (is_program or is_shell or suffix == ".jou") and _FORMATS.search(content) is not None

    def owner(match: re.Match[bytes]) -> Owner:
        before, after = _rest_of_line(match)
        if _ALWAYS_OWN.search(before) or (is_program and _OWN_IN_PROGRAMS.search(before)):
            return "script"
        if before.endswith(b"{") and after.startswith(b"}"):  # as in a Jinja template
            return "unclear"
        if formats and (_FORMATS.search(before + after) or _has_variable(content, match[1])):
            return "unclear"
        if is_program and (_LISTS_NAMES.search(before) or _has_variable(content, match[1])):
            return "unclear"
        return "aerogen"

    return owner


def parse_python(content: bytes) -> ast.Module | None:
    """Returns None for what is not Python."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(content)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def _rest_of_line(match: re.Match[bytes]) -> tuple[bytes, bytes]:
    before = match.string[max(match.start() - 400, 0) : match.start()]
    after = match.string[match.end() : match.end() + 400]
    return before.rpartition(b"\n")[2], after.partition(b"\n")[0]


def _has_variable(content: bytes, name: bytes) -> bool:
    """Whether a script gives `name` a value of its own. `mach = {mach}` only keeps the placeholder's."""
    word = re.escape(name)
    declared = rb"(?:^\s*(?:set|for|foreach)|\b(?:double|float|int|long|auto|var|let|String))[ \t]+%b\b"
    binding = re.compile(rb"(?<![\w.{-])%b[ \t]*(?:=(?!=)|<-)|" % word + declared % word)
    lines = (line for line in content.splitlines() if not line.lstrip().startswith((b"#", b"//", b"%", b"*")))
    statements = (part for line in lines if name in line for part in line.split(b";"))
    return any(binding.search(part) and b"{%b}" % name not in part for part in statements)


class _PythonScript:
    """Python's own parser says exactly where its format strings lie."""

    def __init__(self, content: bytes, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        lengths = map(len, content.removeprefix(BOM_UTF8).splitlines(keepends=True))
        self.line_starts = list(accumulate(lengths, initial=len(BOM_UTF8) * content.startswith(BOM_UTF8)))
        self.formatting = [
            (node.func.value, node)
            for node in self.nodes
            if isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and node.func.attr in ("format", "format_map")
        ]

    def owner(self, match: re.Match[bytes]) -> Owner:
        name, at = match[1].decode(), match.start()
        if match.string[at - 1 : at] == b"$":
            return "script"
        around = [
            node for node in self.nodes if isinstance(node, ast.expr | ast.stmt) and self._spans(node, at)
        ]
        if any(isinstance(node, ast.JoinedStr) for node in around):
            # With no such variable the script would fail, so its author meant the placeholder.
            return "script" if self._bindings(name.partition(".")[0]) else "unclear"
        if text := next((node for node in around if isinstance(node, ast.Constant)), None):
            return self._owner_in_string(name, text, around)
        if any(isinstance(node, ast.Set) for node in around):
            statement = [node for node in around if isinstance(node, ast.stmt)][-1]
            bindings = self._bindings(name)
            is_kept = any(node in bindings for node in ast.walk(statement))  # as in mach = {mach}
            return "unclear" if bindings and not is_kept else "aerogen"
        return "aerogen"  # in a comment

    def _owner_in_string(self, name: str, text: ast.Constant, around: list[ast.expr | ast.stmt]) -> Owner:
        supplied = [
            template for template, call in self.formatting if _may_supply(call, name.partition(".")[0])
        ]
        if text in supplied or any(_replaces(node, text) for node in around):
            return "script"
        is_formatted_later = any(not isinstance(template, ast.Constant) for template in supplied)
        is_replaced_later = any(_replaces(node, f"{{{name}}}") for node in self.nodes)
        return "unclear" if is_formatted_later or is_replaced_later else "aerogen"

    def _spans(self, node: ast.expr | ast.stmt, at: int) -> bool:
        end = self.line_starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)
        return self.line_starts[node.lineno - 1] + node.col_offset <= at < end

    def _bindings(self, name: str) -> list[ast.AST]:
        """Returns each place where the script may give a variable of this name a value."""
        return [
            node
            for node in self.nodes
            if (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id == name)
            or (isinstance(node, ast.arg) and node.arg == name)
            or (isinstance(node, ast.alias) and (node.asname or node.name) == name)
            or (isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler) and node.name == name)
        ]


def _may_supply(call: ast.Call, name: str) -> bool:
    """Whether a call of `format` or `format_map` may give a value for `name`."""
    is_map = isinstance(call.func, ast.Attribute) and call.func.attr == "format_map"
    return is_map or any(keyword.arg in (name, None) for keyword in call.keywords)


def _replaces(node: ast.AST, old: ast.Constant | str) -> bool:
    """Whether `node` is a call such as text.replace("{area}", ...), whose first argument is `old`."""
    if not (
        isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "replace"
    ):
        return False
    return any(isinstance(first, ast.Constant) and old in (first, first.value) for first in node.args[:1])
