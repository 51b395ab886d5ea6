"""Joins the report's parts into one page, and into the summary that a notebook shows."""

from functools import partial
from pathlib import Path
from typing import Any

from aerogen.files import PathLike, publishing
from aerogen.plotting.formatting import listed, per_cent
from aerogen.plotting.pages import rendered, write_page
from aerogen.study.baseline import baseline_faults
from aerogen.study.layout import BEST, FEATURED
from aerogen.study.report import tables
from aerogen.study.report.drawings import DesignDrawer, behaviour, chart_of, morphs
from aerogen.study.report.findings import Findings
from aerogen.study.report.gain import attribution, breakdowns
from aerogen.study.report.headline import headline
from aerogen.study.report.pareto_front import gallery, trade_offs
from aerogen.study.report.predictions import forecasts, parity
from aerogen.study.report.progress import convergence
from aerogen.study.report.redaction import Redactor
from aerogen.study.report.wing import wings
from aerogen.study.storage import Storage


def write_report(study: Storage, path: PathLike) -> None:
    """Writes the report of the study as it stands, however far it has come."""
    found = Findings.of(study)
    solvers = [table for table in (study.manifest.evaluator, study.settings.guide) if table]
    redactor = Redactor(solvers, [study.folder, study.manifest.home(study.folder), Path.home()])
    evaluator = study.manifest.current_evaluator()
    _write_featured(found, study.folder)
    write_page(
        "aerogen.study.report",
        "report.html",
        Path(path),
        name=study.folder.name,
        found=found,
        headline=headline(found),
        faults=baseline_faults(found.baseline, study.manifest),
        attribution=attribution(found) if study.changes_baseline else None,
        breakdowns=breakdowns(found, evaluator.parts if evaluator else {}),
        per_cent=per_cent,
        cell=partial(tables.cell, found),
        largest_changes=partial(tables.largest_changes, found),
        groups=tables.groups(found),
        by_point=tables.by_point(found),
        listed_front=tables.listed_front(found),
        limits=tables.limits(found),
        failures=tables.failures(found, redactor),
        unused=[redactor.text(sentence) for sentence in study.unused],
        settings=tables.settings(study, redactor),
        ACTIVE=tables.ACTIVE,
        FULL_BAR=tables.FULL_BAR,
        **_pictures(found, study, redactor),
    )


def _write_featured(found: Findings, folder: Path) -> None:
    """Lists which files in best/ are the featured designs, if there are several."""
    if len(found.best) < 2 or not (folder / BEST).is_dir():
        return
    lines = [
        f"- {', '.join(pick.trial.folder.name + file.suffix for file in pick.trial.designs)}: "
        f"{'design ' * (pick.trial is not found.baseline)}{pick.label}, {listed(pick.roles)}\n"
        for pick in found.shown
        if pick.trial in found.best and pick.roles
    ]
    with publishing(folder / BEST / FEATURED) as draft:
        draft.write_text("".join(["# The designs that the report features\n\n", *lines]), encoding="utf-8")


def _pictures(found: Findings, study: Storage, redactor: Redactor) -> dict[str, Any]:
    shapes = [trial.shape for trial in {*gallery(found), *(pick.trial for pick in found.shown)}]
    drawer = DesignDrawer.around(shapes, found.baseline.shape if found.baseline else None)
    wing = wings(found)
    return {
        "wings": wing,
        "wing_charts": [chart_of(plot, wing.picks, redactor) for plot in wing.plots] if wing else [],
        "portraits": {pick: drawer.portrait(pick.trial.shape, pick.colour) for pick in found.shown},
        "flat": drawer.flat,
        "behaviour": behaviour(found, drawer, study.manifest, redactor, slender=study.kind.slender),
        "morphs": morphs(found),
        "trade_offs": trade_offs(found, drawer),
        "convergence": convergence(found),
        "forecasts": [(output, parity(found, output)) for output in forecasts(found)],
    }


def study_html(study: Storage) -> str:
    """Returns the summary that a notebook shows. It holds no prediction."""
    found = Findings.of(study)
    shapes = [pick.trial.shape for pick in found.shown]
    drawer = DesignDrawer.around(shapes, found.baseline.shape if found.baseline else None)
    return rendered(
        "aerogen.study.report",
        "study.html",
        name=study.folder.name,
        found=found,
        headline=headline(found),
        portraits={pick: drawer.portrait(pick.trial.shape, pick.colour) for pick in found.shown},
        cell=partial(tables.cell, found),
        flat=drawer.flat,
    )
