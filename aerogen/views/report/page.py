"""Joining the report's parts into one page."""

from datetime import datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from aerogen.files import PathLike, publishing
from aerogen.search.results import Results
from aerogen.views.report import comparison, margins, record, wording
from aerogen.views.report.convergence import convergence
from aerogen.views.report.findings import Findings
from aerogen.views.report.headline import headline
from aerogen.views.report.portraits import Easel
from aerogen.views.report.predictions import forecasts, parity
from aerogen.views.report.trade_off import gallery, trade_offs


def write_report(study: Results, path: PathLike) -> None:
    """Write the study as it stands, however far it has come."""
    found = Findings(study.goals, study.units, study.trials, study.obstacles)
    page = (
        _templates()
        .get_template("report.html")
        .render(
            name=study.folder.name,
            written=datetime.now().astimezone(),
            version=version("aerogen"),
            found=found,
            headline=headline(found),
            cell=partial(comparison.cell, found),
            largest_changes=partial(comparison.largest_changes, found),
            groups=comparison.groups(found),
            listed_front=comparison.listed_front(found),
            limits=margins.limits(found),
            failures=record.failures(found),
            settings=record.settings(study),
            **_pictures(found),
        )
    )
    with publishing(Path(path)) as draft:
        # A solver's message may hold bytes that were never text.
        draft.write_text(page, encoding="utf-8", errors="replace")


def _pictures(found: Findings) -> dict[str, Any]:
    shapes = [trial.shape for trial in {*gallery(found), *(pick.trial for pick in found.shown)}]
    easel = Easel.around(shapes, found.baseline.shape if found.baseline else None)
    return {
        "portraits": {pick: easel.portrait(pick.trial.shape, pick.colour) for pick in found.shown},
        "flat": easel.tallness < 0.5,  # such as aerofoils, which need wider cards
        "trade_offs": trade_offs(found, easel),
        "convergence": convergence(found),
        "forecasts": [(output, parity(found, output)) for output in forecasts(found)],
    }


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("aerogen.views.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": wording.counted}
    templates.globals |= {"ACTIVE": margins.ACTIVE, "FULL_BAR": margins.FULL_BAR}
    return templates
