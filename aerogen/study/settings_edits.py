"""Keeps the edits that a user makes to a study's own study.toml, when the original file is run again.

The folder remembers the settings that the original last gave it. Against those, each setting is seen to have
changed in the copy, in the original, or in both.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from aerogen.console import Reporter
from aerogen.errors import InputError
from aerogen.study.layout import APPLIED, SETTINGS, read_json
from aerogen.study.manifest import Manifest
from aerogen.study.settings import Settings

_FILES = ("model", "baseline", "earlier", "data", "kind", "method", "latent", "epochs")  # keys of [space]
_GOALS = ("outputs", "objectives", "constraints")
Tables = dict[str, Any]


def changeable(settings: Settings) -> Tables:
    """The tables, without the keys of [space] that say what the study was made from."""
    tables = settings.model_dump(exclude_none=True)
    return tables | {"space": {key: value for key, value in tables["space"].items() if key not in _FILES}}


def is_own_copy(source: str, folder: Path) -> bool:
    return (folder / SETTINGS).exists() and Path(source).is_file() and (folder / SETTINGS).samefile(source)


def with_edits(settings: Settings, source: str, folder: Path) -> Settings:
    """`settings`, from `source`, with whatever has been changed by hand in the folder's copy of them."""
    path = folder / SETTINGS
    if not path.exists() or is_own_copy(source, folder):
        return settings
    copy = Settings.read(path)
    Manifest.read(folder).confirm_files(folder, copy.space.model_dump())
    edited, given = changeable(copy), changeable(settings)
    if (folder / APPLIED).exists():
        applied = read_json(folder / APPLIED)
    else:
        applied = _presumed_applied(copy, path, given, source)
    conflicts: list[str] = []
    merged = _merged(applied, edited, given, (), conflicts)
    if conflicts:
        raise InputError(
            f"{path} and {source} have both been changed, and disagree on {', '.join(conflicts)}. "
            "Make them agree there, and run this again."
        )
    if merged == given:
        return settings
    Reporter(shown=True).say(f"Keeping what was edited in {path}: {', '.join(_differences(merged, given))}.")
    files = settings.space.model_dump(include=set(_FILES), exclude_none=True)
    return Settings.parse(merged | {"space": files | merged["space"]}, str(path))


def _presumed_applied(copy: Settings, path: Path, given: Tables, source: str) -> Tables:
    """Guesses the settings that were last applied, for a folder with no record of them.

    If its goals differ from the original's and it may have been edited, the user is asked to settle that.
    """
    edited = changeable(copy)
    is_newer = Path(source).is_file() and path.stat().st_mtime > Path(source).stat().st_mtime
    is_as_written = path.read_bytes().split() == copy.text().encode().split()
    goals = [{name: tables.get(name, {}) for name in _GOALS} for tables in (edited, given)]
    if goals[0] != goals[1] and (is_newer or not is_as_written):
        raise InputError(
            f"{path} and {source} disagree on {', '.join(_differences(*goals))}. Make them agree there, or "
            "delete the first, and run this again."
        )
    return edited


def _merged(applied: Any, edited: Any, given: Any, keys: tuple[str, ...], conflicts: list[str]) -> Any:
    """A three-way merge, in which None is a key that is absent."""
    if edited in (applied, given):
        return given
    if given == applied:
        return edited
    if not (isinstance(edited, Mapping) and isinstance(given, Mapping)):
        conflicts.append(_named(keys))
        return given
    applied = applied if isinstance(applied, Mapping) else {}
    merged = {
        key: _merged(applied.get(key), edited.get(key), given.get(key), (*keys, key), conflicts)
        for key in {**given, **edited}
    }
    return {key: value for key, value in merged.items() if value is not None}


def _differences(first: Tables, second: Tables) -> Iterator[str]:
    for table in first | second:
        one, other = first.get(table, {}), second.get(table, {})
        yield from (_named((table, key)) for key in one | other if one.get(key) != other.get(key))


def _named(keys: tuple[str, ...]) -> str:
    return f"[{keys[0]}] {'.'.join(keys[1:])}".rstrip()
