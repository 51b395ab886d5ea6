"""The verbs that write or measure designs: `encode`, `decode`, `interpolate` and `analyse`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aerogen.errors import EvaluationError, InputError, ShapeError
from aerogen.files import PathLike
from aerogen.shapes.kind import Kind, Shape
from aerogen.space.design_files import (
    PATH_COLUMNS,
    Row,
    check_stems,
    checked_formats,
    output_columns,
    write_designs,
    write_frames,
)
from aerogen.space.design_space import DesignSpace
from aerogen.space.latent_tables import latent_columns, read_latents
from aerogen.space.limits import check_steps
from aerogen.space.paths import checked_path
from aerogen.space.sources import Source, is_name
from aerogen.study.known_designs import design_in_study
from aerogen.study.scoring import Scorer, file_settings_of, kind_to_analyse
from aerogen.tables import write_table


def encode(
    space: DesignSpace, files: Sequence[Path], folder: Path | None, *, refine: bool, formats: Sequence[str]
) -> list[Row]:
    """Each file's latents and fit error. `folder` gets the reconstructions, under the files' own stems."""
    suffixes = []
    if folder is not None:
        check_stems(files)
        suffixes = checked_formats(space.kind, folder, formats)
    shapes = [space.read(file) for file in files]
    latents = space.encode(shapes, refine=refine)
    rows = [
        {"file": str(file), "fit_error": float(error), **latent_columns(latent)}
        for file, error, latent in zip(files, space.fit_error(shapes, latents), latents, strict=True)
    ]
    if folder is not None:
        rebuilt, stems = space.reconstructions(shapes, latents), [file.stem for file in files]
        written = write_designs(space.kind, rebuilt, latents, folder, suffixes, stems)
        write_table(folder / "latents.csv", [row | more for row, more in zip(rows, written, strict=True)])
    return rows


def decode(space: DesignSpace, table: Path, folder: Path, *, formats: Sequence[str]) -> list[Row]:
    """Write the design at each row of a table of latents."""
    suffixes = checked_formats(space.kind, folder, formats)
    latents = read_latents(table, space.latent)
    rows = write_designs(space.kind, space.decode(latents), latents, folder, suffixes)
    write_table(folder / "latents.csv", rows)
    return rows


def interpolate(
    space: DesignSpace,
    ends: tuple[str, str],
    folder: Path,
    *,
    steps: int,
    path: str,
    formats: Sequence[str] = (),
    study: Path | None = None,
    length: float | None = None,
    span: float | None = None,
    units: str | None = None,
    nose: Sequence[str] = (),
    up: Sequence[str] = (),
) -> dict[str, Any]:
    """`ends` are files or names from the training set. `nose` and `up` are given for both, or for each."""
    from aerogen.views.morph import write_performance, write_pictures

    checked_path(path)
    check_steps(steps)
    suffixes = checked_formats(space.kind, folder, formats or space.kind.frame_formats)
    space = space.configured(length=length, span=span, units=units)
    scorer = None if study is None else Scorer.read(study, space.kind)
    space = space if scorer is None else replace(space, kind=scorer.kind)
    sources = [
        _source(space, *end) for end in zip(ends, _for_each("nose", nose), _for_each("up", up), strict=True)
    ]

    located = space.locate(sources)
    paths = {
        name: space.morph_paths(*located, name)[0] for name in dict.fromkeys(("geodesic", path, "linear"))
    }
    morphs = {name: each.morph(steps) for name, each in paths.items()}
    morph = morphs[path]
    rows = write_frames(space, morph, folder / "frames", suffixes)
    scores = [_score(scorer, *frame) for frame in zip(morph.shapes, rows, strict=True)] if scorer else []
    write_table(folder / "path.csv", rows, PATH_COLUMNS)

    write_pictures(space, morphs, paths[path], ends, folder)
    if scorer is not None:
        write_performance(rows, scores, scorer.goals, scorer.units, folder / "performance.png")
    return {
        "path": path,
        "length": morph.length,
        "converged": morph.converged,
        "reconstructed_ends": [end for end in ends if space.arrays is None and is_name(end)],
        "frames": rows,
    }


def _for_each(option: str, values: Sequence[str]) -> list[str | None]:
    if len(values) > 2:
        raise InputError(f"Give --{option} once for both ends or twice for each, not {len(values)} times.")
    return [None if value == "auto" else value for value in (2 * list(values or ["auto"]))[:2]]


def _source(space: DesignSpace, end: str, nose: str | None, up: str | None) -> Source:
    return end if is_name(end) else space.configured(nose=nose, up=up).read(end)


def _score(scorer: Scorer, shape: Shape, row: Row) -> dict[str, float]:
    """Add the evaluator's outputs to a frame's row, or why there are none. Returns measures and outputs."""
    measures, outputs = {name: row[name] for name in scorer.kind.units if name in row}, {}
    try:
        outputs = {} if "fault" in row else scorer.outputs(shape)
    except EvaluationError as error:
        row["fault"] = str(error)
    row |= output_columns(outputs, measures)
    row["feasible"] = "fault" not in row and bool(scorer.goals.feasible(measures | outputs))
    return measures | outputs


@dataclass(frozen=True)
class Analysis:
    values: dict[str, float]
    units: dict[str, str]
    size: str | None = None  # a few words on the size that the shape was read at, if its kind has one


def analyse(
    file: PathLike,
    *,
    study: PathLike | None = None,
    kind: str | None = None,
    length: float | None = None,
    span: float | None = None,
    units: str | None = None,
    nose: str | None = None,
    up: str | None = None,
) -> Analysis:
    """The measures of the shape in `file` and, given a study file, its evaluator's outputs.

    `length` or `span`, in metres, sets an aircraft's size. It defaults to the study's, or to a mesh's own.
    """
    family, scorer = kind_to_analyse(file, kind, study), None
    given = {"length": length, "span": span, "units": units, "nose": nose, "up": up}
    stated = {} if study is None else file_settings_of(Path(file), Path(study), family)
    family = family.configured(**{name: stated.get(name) if v is None else v for name, v in given.items()})

    def read(kind: Kind) -> Shape:
        """Beside a study file, a trial's design is the shape that its study scored."""
        return (design_in_study(Path(file), kind) if study else None) or kind.read(Path(file))

    shape = read(family)
    if study is not None:
        try:
            scorer = Scorer.read(Path(study), family, like=shape)
        except InputError as error:
            raise type(error)(f"{study} cannot score the {family.name} in {file}: {error}") from None
        shape = read(scorer.kind)
    try:
        measures = shape.measures()
    except ShapeError as error:
        raise ShapeError(f"{file}: {error}") from None
    if scorer is None:
        return Analysis(measures, family.scaled_like(shape).units, shape.size_as_read)
    values = measures | scorer.outputs(shape)
    return Analysis(values, dict.fromkeys(values, "") | scorer.units, shape.size_as_read)
