"""Reads a user's files, and writes outputs so that none is left half written or replaces an earlier one."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any

from aerogen.errors import InputError

PathLike = str | os.PathLike[str]
# Sampling one character leaves no guess at the language, which numbers mislead: valid UTF-8 is always UTF-8.
_DECODING: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "cp1252", "latin_1"],
    "steps": 1,
    "chunk_size": 1,
    "threshold": 100,
    "preemptive_behaviour": False,
}


@contextmanager
def publishing(path: Path, *, replace: bool = True, durable: bool = True) -> Iterator[Path]:
    """Write atomically: yield a hidden file with the suffix of `path`, and then give it that name.

    With `replace=False` the first writer wins, and later ones get `FileExistsError`. A file that is not
    `durable` is written sooner, and may be empty after a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path)
    try:
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        (os.replace if replace else os.link)(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    """A hidden name beside `path`, under which to write it before it is published."""
    return path.with_name(f".{os.urandom(16).hex()}{path.suffix}")


def check_ordinary(path: Path) -> None:
    """Refuse anything that is there but is not a file. Opening a named pipe or a device can wait for ever."""
    if os.path.lexists(path) and not path.is_file():
        if not path.exists():
            raise InputError(f"{path} is a link to a file that is not there.")
        what = "a folder" if path.is_dir() else "a named pipe, socket or device"
        raise InputError(f"{path} is {what}. Give an ordinary file.")


def read_text(path: Path, *, most_bytes: int) -> str:
    """Reads text in any encoding that editors and spreadsheets save. Every line ends with a line feed."""
    from charset_normalizer import from_bytes

    try:
        check_ordinary(path)
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > most_bytes:
        raise InputError(f"{path} is larger than {most_bytes >> 20} MiB, the limit for such a file.")
    text = str(from_bytes(data, **_DECODING).best())
    if "\0" in text:
        raise InputError(f"{path} is not text. If it is a workbook, save its sheet as 'CSV UTF-8'.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def digest(path: Path) -> str:
    check_ordinary(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def last_lines(log: Path, count: int) -> list[str]:
    """A log's last lines that are not blank, without the control characters that would drive a terminal."""
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 2**13, 0))
        text = re.sub(r"\x1b\[[\d;]*\w|[\0-\x08\x0e-\x1f\x7f-\x9f]", "", file.read().decode(errors="replace"))
    return [line.rstrip() for line in text.splitlines() if line.strip()][-count:]


def new_file(path: PathLike) -> Path:
    """Check that an output file is not there yet and can be written, and make its folder."""
    file = Path(path)
    if _exists(file):
        raise InputError(f"{file} already exists. Choose another name with -o, or delete it.")
    _make(file.parent)
    return file


def free_name(path: Path) -> Path:
    """`path` or, if that is taken, the first of name-2, name-3, ... that is not."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in chain([path], numbered) if not name.exists())


def new_folder(path: PathLike) -> Path:
    """Check that an output folder is empty or absent. It is not made, so a failed command leaves nothing."""
    folder = Path(path)
    if _exists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder. Choose another with -o.")
    _make(folder if folder.exists() else folder.parent)
    return folder


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write in {folder}. Choose another place with -o.")
