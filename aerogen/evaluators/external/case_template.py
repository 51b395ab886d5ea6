"""Fills the {placeholders} in a solver's command and in the files of its case template."""

import os
import re
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from stat import S_IWUSR
from typing import Any

from aerogen.errors import InputError, unknown
from aerogen.evaluators.external.job import Job
from aerogen.evaluators.external.script_braces import owners_in

LARGEST_FILLED = 2**24  # bytes: a larger file is a mesh or a field, and is copied as it is
EXPLICIT = "aerogen."  # {aerogen.area} is a placeholder wherever it stands
_PLACEHOLDER = re.compile(rb"\{([A-Za-z_][\w.]*)\}")
# What editors, version control and file systems leave in a folder.
_CLUTTER = re.compile(r"\.git|__pycache__|\.DS_Store|\._.*|\..*\.sw.|.*~|\.?#.*|\.nfs.*")


def trial_values(job: Job) -> dict[str, Any]:
    """Returns the values of the placeholders that differ between trials."""
    files = {f"design{design.suffix}": design for design in job.designs}
    return job.measures | files | {"design": job.designs[0], "folder": job.folder, "trial": job.number}


def study_values(study_folder: Path, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the values of the placeholders that are the same for every trial."""
    built_in = {"study": study_folder, "python": sys.executable}
    return built_in | {
        name: value.replace("{study}", str(study_folder)) if isinstance(value, str) else value
        for name, value in parameters.items()
    }


def filled(text: str, values: Mapping[str, Any]) -> str:
    """Returns a word of a command or a setting, with the placeholders in `values` filled."""
    return os.fsdecode(_filled(os.fsencode(text), values, None))


def check_word(word: str, names: list[str]) -> None:
    """Refuses a misspelt placeholder. Other braces may be the program's own, as in awk '{print}'."""
    filled(word, dict.fromkeys(names, ""))
    for name in re.findall(rf"(?<!\$){_PLACEHOLDER.pattern.decode()}", word.replace("{" + EXPLICIT, "{")):
        if name not in names and (name.startswith("design") or get_close_matches(name, names, cutoff=0.8)):
            raise unknown("placeholder", name, names)


def check_case(case: Path, names: Collection[str]) -> None:
    """Refuses braces that may be either a placeholder or a script's own."""
    for source in entries_of(case):
        if (content := template_text(source)) is not None:
            _filled(content, dict.fromkeys(names, ""), source)


def entries_of(folder: Path) -> Iterator[Path]:
    """Yields each folder before what it holds. Links are not followed."""
    paths = sorted(folder.rglob("*"))
    return (path for path in paths if not any(map(_CLUTTER.fullmatch, path.relative_to(folder).parts)))


def template_text(path: Path) -> bytes | None:
    """Returns the content of a file whose placeholders are filled, and None for any other entry of a case."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size > LARGEST_FILLED:
        return None
    content = path.read_bytes()
    return None if b"\0" in content else content


def copy_case(case: Path, folder: Path, values: Mapping[str, Any]) -> None:
    """Copies a case into a trial's folder. A link stays a link, so that trials can share a large mesh."""
    for source in entries_of(case):
        target = folder / source.relative_to(case)
        if source.is_dir() and not source.is_symlink():
            target.mkdir(exist_ok=True)
            continue
        target.unlink(missing_ok=True)
        if source.is_symlink():
            place = source.resolve()
            target.symlink_to(folder / place.relative_to(case) if place.is_relative_to(case) else place)
            continue
        if (content := template_text(source)) is None:
            shutil.copyfile(source, target)
        else:
            target.write_bytes(_filled(content, values, source))
        target.chmod(source.stat().st_mode | S_IWUSR)


def _filled(content: bytes, values: Mapping[str, Any], path: Path | None) -> bytes:
    if not any(name.decode().removeprefix(EXPLICIT) in values for name in _PLACEHOLDER.findall(content)):
        return content
    owner_of = owners_in(content, path)

    def fill(match: re.Match[bytes]) -> bytes:
        written = match[1].decode()
        if (name := written.removeprefix(EXPLICIT)) not in values:
            return match[0]
        owner = owner_of(match) if name == written else "aerogen"
        if owner == "unclear":
            line = content.count(b"\n", 0, match.start()) + 1
            raise InputError(
                f"{f'{path}, line {line}' if path else 'command'}: {{{name}}} may be aerogen's placeholder "
                f"or the script's own. Write {{{EXPLICIT}{name}}} to have it filled. If it is the script's, "
                "give it another name, or keep the script beside the study file and call it through {study}."
            )
        return os.fsencode(str(values[name])) if owner == "aerogen" else match[0]

    return _PLACEHOLDER.sub(fill, content)
