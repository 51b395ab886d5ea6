"""Keeping a command from overwriting what another run made."""

from pathlib import Path

from aerogen.errors import InputError
from aerogen.files import PathLike


def new_file(path: PathLike) -> Path:
    file = Path(path)
    if file.exists():
        raise InputError(f"{file} already exists. Choose another name with -o, or delete it.")
    _make(file.parent)
    return file


def new_folder(path: PathLike) -> Path:
    """The folder is not made here, so that a command that fails leaves nothing behind."""
    folder = Path(path)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder. Choose another with -o.")
    _make(folder.parent)
    return folder


def _make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
