"""Finds the user's own modules that a Python script imports, without running it."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from glob import escape
from pathlib import Path

from aerogen.evaluators.external.script_braces import parse_python

_LARGEST_SCRIPT = 2**22  # bytes
_INSTALLED = {"site-packages", "dist-packages"}


def imported_files(scripts: Iterable[Path], study_folder: Path) -> set[Path]:
    """Returns every local module that `scripts` import, directly or not. Installed libraries are left out."""
    found: set[Path] = set()
    for script in scripts:
        roots, waiting, seen = [script.parent, *import_roots(study_folder)], [script], {script}
        while waiting:
            path = waiting.pop()
            is_small = path.is_file() and path.stat().st_size <= _LARGEST_SCRIPT
            if tree := parse_python(path.read_bytes()) if is_small else None:
                roots += _added_to_path(tree, path)
                waiting += (new := set(_imported_by(tree, path, roots)) - seen)
                seen |= new
        found |= seen - {script}
    return found


def import_roots(study_folder: Path) -> list[Path]:
    """Returns the folders beside a study in which its packages usually lie."""
    return [study_folder, study_folder / "src"]


def module_files(name: str, roots: Sequence[Path]) -> Iterator[Path]:
    """Yields the files that importing `name` runs: the module's own, and those of its packages."""
    parts = name.split(".")
    if parts[0] == "aerogen" or not all(part.isidentifier() for part in parts):
        return
    for root in dict.fromkeys(roots):
        for depth in range(1, len(parts) + 1):
            stem = root.joinpath(*parts[:depth])
            compiled = stem.parent.glob(f"{escape(stem.name)}.*so")
            files = (stem.with_suffix(".py"), stem / "__init__.py", *compiled)
            yield from (file for file in files if file.is_file() and not _INSTALLED & set(file.parts))


def _imported_by(tree: ast.Module, path: Path, roots: Sequence[Path]) -> Iterator[Path]:
    for node in ast.walk(tree):
        names, places = [], roots
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = [node.module] if node.module else []
            names = [*package, *(".".join([*package, alias.name]) for alias in node.names)]
            places = path.parents[node.level - 1 : node.level] if node.level else roots
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            names = _strings(node)[:1]
        elif (
            isinstance(node, ast.Constant) and str(node.value).endswith(".py") and len(str(node.value)) < 200
        ):
            named = (root / str(node.value) for root in roots)  # for runpy, exec or a subprocess
            yield from (
                file.resolve() for file in named if file.is_file() and not _INSTALLED & set(file.parts)
            )
        for name in names:
            yield from module_files(name, places)


def _added_to_path(tree: ast.Module, path: Path) -> Iterator[Path]:
    """Yields the folders that a call such as sys.path.insert(0, str(HERE / "lib")) may mean."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("sys.path."):
            strings = [part for argument in node.args[-1:] for part in _strings(argument)]
            if not strings:  # the folder is in a variable, so try each short string in the script
                strings = [text for text in _strings(tree) if len(text) < 100 and text.isprintable()]
                folders = [base / text.lstrip("/") for base in path.parents[:2] for text in ("", *strings)]
            else:
                folders = [base.joinpath(*strings) for base in path.parents[:2]]
            yield from (folder.resolve() for folder in folders if folder.is_dir())


def _strings(node: ast.AST) -> list[str]:
    """Returns the string constants under a node, in the order in which they are written."""
    constants = [each for each in ast.walk(node) if isinstance(each, ast.Constant)]
    constants.sort(key=lambda each: (each.lineno, each.col_offset))
    return [each.value for each in constants if isinstance(each.value, str)]
