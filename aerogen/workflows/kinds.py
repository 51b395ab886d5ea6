"""Finding a kind of shape by its name, or from the data."""

from collections.abc import Callable
from pathlib import Path

from aerogen.errors import InputError, unknown
from aerogen.files import PathLike
from aerogen.shapes.aircraft import mesh, picture
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.kind import Kind

KINDS: dict[str, Callable[[], Kind]] = {"aircraft": AircraftKind}
BUILT_IN = {"aircraft": "aircraft"}  # each built-in set, and its kind


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise unknown("kind", name, KINDS)
    return KINDS[name]()


def is_built_in(data: PathLike) -> bool:
    """A bare name means the built-in set, even beside a folder of that name."""
    return isinstance(data, str) and data in BUILT_IN


def kind_for(data: PathLike, kind: str | None = None) -> Kind:
    """The kind of a built-in set, a prepared one or a folder. Only a folder's can be chosen."""
    from aerogen.datasets import collection, folder

    path = Path(data)
    if is_built_in(data):
        found = BUILT_IN[str(data)]
    elif path.suffix.lower() in collection.SUFFIXES:
        found = collection.kind_in(path)
    else:
        suffixes = {file.suffix.lower() for file in folder.files_in(path)}
        if kind is None and suffixes & set(picture.SUFFIXES) and not suffixes & set(mesh.SUFFIXES):
            raise InputError(
                f"{data} holds pictures. If they are top views of aircraft, add --kind aircraft."
            )
        found = kind or "aircraft"
    if kind is not None and kind_named(kind).name != found:
        raise InputError(f"{data} holds {found} shapes, not {kind}.")
    return kind_named(found)
