"""Joins a validation's summary, tables, plots and pictures into one page."""

import base64
import io
from pathlib import Path

import numpy as np
from PIL import Image

from aerogen.plotting import pages
from aerogen.plotting.formatting import listed
from aerogen.shapes.kind import Array
from aerogen.validation import verdicts
from aerogen.validation.storage import REAL, ValidationResults
from aerogen.views.validation import charts
from aerogen.views.validation.tables import (
    ERROR,
    FRECHET,
    Column,
    cell,
    class_columns,
    columns,
    leader,
    table,
)

_MERITS = {
    ERROR: "rebuilds unseen shapes best, with an error of",
    FRECHET: "draws the samples most like the data, at a Fréchet distance of",
}
_FEW_SHAPES = 500
_OVERRUN = 1.25
_LEAST_SIDE = 56  # smaller tiles are enlarged without smoothing, which a browser would add
# What a run leaves out unless it is asked, by the part that shows that it was run.
_OPTIONAL = {"two-latents": "two-latents", "denoising": "noise-10", "hole": "hole", "paths": "paths"}


def leaders(results: ValidationResults) -> list[str]:
    return [sentence for column in _MERITS if (sentence := _leading(results, column))]


def _leading(results: ValidationResults, column: Column) -> str:
    best, spreads = leader(results, column), results.spreads(column.name)
    if best is None:
        return ""
    top = spreads.pop(best)
    close = [str(each) for each in spreads if verdicts.too_close(top, spreads[each])]
    rivals = f" Too close to call against it: {listed(close)}." if close else ""
    return f"{best} {_MERITS[column]} {column.text(top.mean)}.{rivals}"


def caveats(results: ValidationResults) -> list[str]:
    manifest, found = results.manifest, []
    if any(len(results.numbers[each]) == 1 for each in results.entries if each.definition.trained):
        found.append("With one seed, a small difference may be chance. Add --seed 1 --seed 2 for a range.")
    if manifest.scored < _FEW_SHAPES:
        found.append(f"Only {manifest.scored} shapes are held out, so another split could change the order.")
    if len(devices := results.noted("device")) > 1:
        found.append(f"The models were trained on {listed(devices)}, so their times cannot be compared.")
    allowed = manifest.settings["seconds"]
    times = results.spreads("seconds") if allowed else {}
    if late := [str(each) for each in times if times[each].high > _OVERRUN * allowed]:
        found.append(f"The times are not equal: {listed(late)} needed more than {allowed:g} s. Allow more.")
    return found


def mosaic(tiles: Array, columns: int = 10) -> str:
    """Returns a data URL of one picture, with the (n, rows, columns, ...) byte tiles set in rows."""
    spare = np.full((-len(tiles) % columns, *tiles.shape[1:]), 255, dtype=np.uint8)
    grid = np.concatenate([tiles, spare]).reshape(-1, columns, *tiles.shape[1:])
    picture = Image.fromarray(np.concatenate([np.concatenate(row, axis=1) for row in grid]))
    zoom = -(-_LEAST_SIDE // max(tiles.shape[1:3]))
    file = io.BytesIO()
    picture.resize((zoom * picture.width, zoom * picture.height), Image.Resampling.NEAREST).save(file, "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def write_page(results: ValidationResults, path: Path) -> None:
    manifest, named = results.manifest, columns(results.manifest)
    by_name = {column.name: column for each in named.values() for column in each}
    pages.write_page(
        "aerogen.views.validation",
        "validation.html",
        path,
        name=results.folder.resolve().name,
        results=results,
        manifest=manifest,
        leaders=leaders(results),
        caveats=caveats(results),
        tables={name: table(results, each, by="error" * (name == "choice")) for name, each in named.items()},
        classes=[table(results, each) for each in class_columns(manifest)],
        findings=verdicts.findings(results),
        claimed=lambda name, spread: cell(by_name.get(name, Column(name, "")), spread),
        not_run=[
            name
            for name, part in _OPTIONAL.items()
            if name not in manifest.unsuited and not results.first(part)
        ],
        inks=charts.colours(results),
        charts=charts,
        mosaic=mosaic,
        verdicts=verdicts,
        REAL=REAL,
    )
