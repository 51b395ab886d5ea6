"""The tables of a validation's report: a row for each method, with the mean and range over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from aerogen.plotting.formatting import SPACE, number, per_cent
from aerogen.validation.storage import REAL, MethodEntry, Spread, ValidationManifest, ValidationResults


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    note: str = ""
    better: Literal["lower", "higher", ""] = ""
    form: Literal["figures", "share", "count", "score"] = "figures"
    ranged: bool = True  # a wide table has no room for the range over seeds

    def text(self, value: float) -> str:
        if self.form == "count":
            return f"{value:,.0f}"
        if self.form == "score":
            return number(value, like=1)
        return per_cent(round(value, 3)) if self.form == "share" else number(value, digits=3)


@dataclass(frozen=True)
class ScoreCell:
    text: str = ""
    seeds: str = ""
    best: bool = False


@dataclass(frozen=True)
class ScoreTable:
    columns: list[Column]
    rows: dict[MethodEntry, list[ScoreCell]]

    def __bool__(self) -> bool:
        return bool(self.columns)


def cell(column: Column, spread: Spread | None, *, best: bool = False) -> ScoreCell:
    if spread is None:
        return ScoreCell()
    low, high = column.text(spread.low), column.text(spread.high)
    return ScoreCell(
        column.text(spread.mean),
        f"{low.removesuffix(SPACE + '%')} to {high}" * (column.ranged and low != high),
        best,
    )


def leader(results: ValidationResults, column: Column) -> MethodEntry | None:
    """Returns the best method in a column, or None if there is nothing to choose between them."""
    spreads = results.spreads(column.name)
    if not column.better or len({column.text(each.mean) for each in spreads.values()}) < 2:
        return None
    return (min if column.better == "lower" else max)(spreads, key=lambda entry: spreads[entry].mean)


def table(results: ValidationResults, columns: Sequence[Column], *, by: str = "") -> ScoreTable:
    """Builds a table without empty columns or rows. `by` names a number to sort on, lowest first."""
    kept = [column for column in columns if results.spreads(column.name)]
    leaders, order = {column: leader(results, column) for column in kept}, results.spreads(by)
    entries = sorted(results.entries, key=lambda each: order[each].mean if each in order else float("inf"))
    rows = {
        each: [
            cell(column, results.spread(each, column.name), best=leaders[column] == each) for column in kept
        ]
        for each in (*entries, REAL)
    }
    return ScoreTable(kept, {entry: cells for entry, cells in rows.items() if any(c.text for c in cells)})


ERROR = Column("error", "Error", "held-out shapes", "lower")
FRECHET = Column("density_frechet", "Fréchet distance", "samples", "lower")
_MIG = Column("mig", "MIG", "known factors", "higher", "score")
_PARAMETERS = Column("parameters", "Parameters", form="count")
_SECONDS = Column("seconds", "Training", "seconds")
_ACTIVE = Column("active_latents", "Active latents", form="count")
_MOST_CLASSES, _CLASSES_ACROSS = 20, 10

PATH_TITLES = {
    "linear": "Straight line",
    "insertion": "Insertion",
    "insertion_geodesic": "Insertion and geodesic",
    "insertion_length": "Insertion and length",
    "all_three": "All three",
    "solver": "aerogen's geodesic",
}


def _quality(source: str) -> list[Column]:
    return [
        replace(FRECHET, name=f"{source}_frechet"),
        Column(f"{source}_precision", "Precision", "samples like the data", "higher", "share"),
        Column(f"{source}_recall", "Recall", "data like the samples", "higher", "share"),
        Column(f"{source}_valid", "Valid", "samples that can be read", "higher", "share"),
    ]


def columns(manifest: ValidationManifest) -> dict[str, list[Column]]:
    return {
        "choice": [ERROR, *_quality("density"), _MIG, _PARAMETERS, _SECONDS],
        "cost": [
            _PARAMETERS,
            _SECONDS,
            Column("steps", "Steps", form="count"),
            Column("evolution_share", "Evolution", "share of the time", form="share"),
        ],
        "error": [
            replace(ERROR, title="Whole set", note=f"{manifest.scored:,} shapes"),
            Column("one_each_first", "One of each class", "the first of each", "lower"),
            Column("one_each_p5", "One of each class", "5th percentile"),
            Column("one_each_p95", "One of each class", "95th percentile"),
            _ACTIVE,
        ],
        "density": _quality("density"),
        "prior": _quality("prior"),
        "latents": [
            Column("paper_disentanglement", "Emm and Zhang's score", "per cent", "higher"),
            _ACTIVE,
            _MIG,
            Column("best_latent_share", "Best latent", "share of a factor explained", "higher", "share"),
        ],
        "likelihood": [Column("bits_per_dimension", "Bits per dimension", "", "lower", "score")],
        "restoration": [
            *(Column(f"psnr_noise_{p}", f"Noise on {p} %", "PSNR, dB", "higher") for p in (10, 25, 40)),
            Column("psnr_hole", "Central hole", "PSNR in the hole, dB", "higher"),
        ],
        "outliers": [Column("outlier_auc", "Area under the curve", "", "higher", "score")],
        "metric": [
            Column("condition_number", "Condition number", "median", "lower"),
            Column("condition_number_active", "Condition number", "in the active latents", "lower"),
            Column("magnification_spread", "Magnification", "upper over lower quartile", "lower"),
            _ACTIVE,
        ],
        "lengths": [
            Column(f"path_length_{name}", title, form="score") for name, title in PATH_TITLES.items()
        ],
        "unevenness": [
            Column(f"path_unevenness_{name}", title, form="share") for name, title in PATH_TITLES.items()
        ],
    }


def class_columns(manifest: ValidationManifest) -> list[list[Column]]:
    """Returns the per-class columns for one table, or for two if one would be too wide."""
    names = manifest.classes[:_MOST_CLASSES]
    each = [Column(f"error_class_{name}", name, better="lower", ranged=False) for name in names]
    half = len(each) if len(each) <= _CLASSES_ACROSS else -(-len(each) // 2)
    return [some for some in (each[:half], each[half:]) if some]
