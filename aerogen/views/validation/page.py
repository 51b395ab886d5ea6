"""Joining a validation's tables, plots and pictures into one page."""

from pathlib import Path

from aerogen.validation import verdicts
from aerogen.validation.results import Results
from aerogen.validation.score import REAL
from aerogen.views import pages
from aerogen.views.validation import charts, summary
from aerogen.views.validation.columns import class_columns, columns
from aerogen.views.validation.pictures import mosaic
from aerogen.views.validation.tables import Column, cell, table

# What a run leaves out unless it is asked, by the part that shows that it was run.
_OPTIONAL = {"two-latents": "two-latents", "denoising": "noise-10", "hole": "hole", "paths": "paths"}


def write_page(results: Results, path: Path) -> None:
    manifest, named = results.manifest, columns(results.manifest)
    by_name = {column.name: column for each in named.values() for column in each}
    pages.write_page(
        "aerogen.views.validation",
        "validation.html",
        path,
        name=results.folder.resolve().name,
        results=results,
        manifest=manifest,
        leaders=summary.leaders(results),
        caveats=summary.caveats(results),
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
