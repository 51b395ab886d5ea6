"""The verbs that read shapes and write them in another form: `convert`, `prepare` and `render`."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aerogen.console import Reporter
from aerogen.errors import InputError, ShapeError, unknown
from aerogen.files import PathLike, new_file
from aerogen.shapes.registry import kind_named, kind_of_design


@dataclass(frozen=True)
class Conversion:
    path: Path
    kind: str
    size: str | None  # a few words on the size that was read or given, so that a wrong unit is noticed


def convert(file: PathLike, output: PathLike, *, kind: str | None = None, **settings: Any) -> Conversion:
    """Write the shape in `file` in the format that the suffix of `output` names. No file is overwritten.

    `settings` are the kind's own, as in a study's [space] table. An aircraft takes `length`, `span`, `units`,
    `nose`, `up`, `half`, `binary` and `resolution`, and an aerofoil takes `chord`.
    """
    given = {name: value for name, value in settings.items() if value is not None and value is not False}
    family = (kind_of_design(file) if kind is None else kind_named(kind)).configured(**given)
    suffix = Path(output).suffix.lower().removeprefix(".")
    if suffix not in family.formats:
        raise unknown(f"{family.name} format", suffix, family.formats)
    for name in given:
        if suffix not in (formats := family.format_settings.get(name, (suffix,))):
            raise InputError(f"{name} applies to .{', .'.join(formats)} files, and not to {output}.")
    path, shape = new_file(output), family.read(Path(file))
    try:
        shape.save(path)
    except ShapeError as error:
        raise ShapeError(f"{file}: {error}") from None
    return Conversion(path, family.name, shape.size_as_read)


def prepare(
    data: PathLike,
    output: PathLike,
    *,
    kind: str | None = None,
    size: int | None = None,
    nose: str | None = None,
    up: str | None = None,
    units: str | None = None,
    progress: bool = True,
) -> Path:
    """Read shapes once into an HDF5 file, from which a machine with no mesh libraries can train.

    `size` is the longer side, in pixels, to which images are scaled.
    """
    from aerogen.datasets.collection import new_set_file
    from aerogen.datasets.loading import collect, kind_for

    path, family = new_set_file(output), kind_for(data, kind).configured(nose=nose, up=up, units=units)
    collect(data, family, Reporter(shown=progress), size=size).save(path)
    return path


def render(
    meshes: PathLike,
    output: PathLike,
    *,
    size: int | None = None,
    views: str | Iterable[str] = "all",
    count: int | None = None,
    nose: str | None = None,
    up: str | None = None,
    progress: bool = True,
) -> Path:
    """Draw shaded grey views of a folder of meshes, or of `count` of the built-in `"aircraft"`, into a set.

    `views` names views, or the sets "axes", "isometric" and "all". Each is `size` pixels square. Training and
    validation keep an aircraft's views on one side of their split.
    """
    from aerogen.datasets.collection import new_set_file
    from aerogen.datasets.rendering import rendered

    path, reporter = new_set_file(output), Reporter(shown=progress)
    rendered(meshes, reporter, views=views, size=size, count=count, nose=nose, up=up).save(path)
    return path
