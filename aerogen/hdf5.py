"""Opens aerogen's HDF5 files, each of which records what it holds and the version of its format.

HDF5 can point at other files, and name plugins to load. No file that does either is read.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5l, h5o, h5p, h5s, h5t, h5z

from aerogen.errors import InputError
from aerogen.files import check_ordinary, publishing

MODEL = ("model", 1)  # its content and version, for readers that must not load torch

# What HDF5, NumPy, JSON and torch raise on finding something other than what was written.
DAMAGE = (
    OSError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
    MemoryError,
)

_OWN_FILTERS = {
    h5z.FILTER_DEFLATE,
    h5z.FILTER_SHUFFLE,
    h5z.FILTER_FLETCHER32,
    h5z.FILTER_SZIP,
    h5z.FILTER_NBIT,
    h5z.FILTER_SCALEOFFSET,
    h5z.FILTER_LZF,
}
_MOST_COMPRESSION = 1100  # deflate's greatest ratio is 1032
_SLACK_BYTES = 2**24


@contextmanager
def writing(path: Path, content: str, version: int) -> Iterator[h5py.File]:
    """Creates a file in HDF5 1.10 format, the first in which headers and indices all have checksums."""
    with publishing(path) as draft, h5py.File(draft, "w", locking=False, libver=("v110", "v110")) as file:
        file.attrs.update({"aerogen": content, "version": version})
        yield file


def store(group: h5py.Group, arrays: Mapping[str, Any]) -> None:
    """Writes arrays into a group, with checksums on their numbers."""
    for name, array in arrays.items():
        values = np.asarray(array)
        if values.dtype.kind == "U":
            group[name] = values.astype(h5py.string_dtype())
        elif values.ndim:
            group.create_dataset(name, data=values, fletcher32=values.size > 0)
        else:  # a lone number can have no filter, so it goes inside its header
            layout = h5p.create(h5p.DATASET_CREATE)
            layout.set_layout(h5d.COMPACT)
            lone = h5d.create(
                group.id, None, h5t.py_create(values.dtype), h5s.create(h5s.SCALAR), dcpl=layout
            )
            lone.write(h5s.ALL, h5s.ALL, values)
            group[name] = h5py.Dataset(lone)


def shared_in(file: h5py.File) -> dict[str, Any]:
    """Reads the arrays that all the shapes of a model or a data set share, such as a surface's faces."""
    return {name: values[()] for name, values in file.get("shared", {}).items()}


def attribute(file: h5py.File, name: str) -> Any:
    """Returns an attribute, or None. Other programs write text as bytes, and a lone value as an array."""
    value = np.asarray(file.attrs.get(name)).item()
    return value.decode() if isinstance(value, bytes) else value


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    """Opens HDF5 through a Python file object, which avoids the locks that fail on shared disks."""
    check_ordinary(path)
    with path.open("rb", buffering=0) as stream, h5py.File(stream, "r") as file:
        yield file


@contextmanager
def reading(path: Path, content: str, version: int) -> Iterator[h5py.File]:
    check_ordinary(path)
    if not path.is_file():
        raise InputError(f"{path}: no such {content} file.")
    try:
        with opened(path) as file:
            found = attribute(file, "aerogen")
            if found != content:
                holds = f"an aerogen {found}" if found else "another program's data"
                raise InputError(f"{path} holds {holds}, not an aerogen {content}.")
            if attribute(file, "version") > version:
                raise InputError(f"{path} was written by a newer aerogen. Upgrade to open it.")
            _check_contained(path, file)
            yield file
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(
            f"{path} is damaged, cut short or not an aerogen {content} ({_brief(error)}). Copy it again."
        ) from error


def holds_model(path: Path) -> bool:
    if not (path.is_file() and h5py.is_hdf5(path)):
        return False
    with opened(path) as file:
        return attribute(file, "aerogen") == MODEL[0]


def fault_of(stored: h5py.Dataset, file_bytes: int) -> str | None:
    """Returns the reason why a stored array must not be read, or None if it is safe."""
    layout = stored.id.get_create_plist()
    if layout.get_layout() == h5d.VIRTUAL or layout.get_external_count():
        return "is kept in another file"
    if not {layout.get_filter(index)[0] for index in range(layout.get_nfilters())} <= _OWN_FILTERS:
        return "is compressed by a plugin"
    values = max(math.prod(stored.shape or ()), math.prod(stored.chunks or ()))
    if values * stored.dtype.itemsize > _MOST_COMPRESSION * file_bytes + _SLACK_BYTES:
        return f"is of shape {stored.shape}, far more than the file holds"
    return None


def _check_contained(path: Path, file: h5py.File) -> None:
    names: list[bytes] = []
    file.id.links.visit(names.append)
    for name in names:
        if file.id.links.get_info(name).type != h5l.TYPE_HARD:
            fault: str | None = "is a link to somewhere else"
        elif h5o.get_info(file.id, name).type == h5o.TYPE_DATASET:
            fault = fault_of(file[name], path.stat().st_size)
        else:
            continue
        if fault:
            raise InputError(
                f"{path} is not opened: its {name.decode(errors='replace')!r} {fault}. "
                "Save it again with plain arrays."
            )


def _brief(error: BaseException) -> str:
    return " ".join(str(error).split())[:200] or type(error).__name__
