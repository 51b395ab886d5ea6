"""Joining the report's parts into one page."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from aerogen.files import PathLike, publishing
from aerogen.search.results import Results
from aerogen.views.report.findings import Findings
from aerogen.views.report.headline import headline


def write_report(study: Results, path: PathLike) -> None:
    """Write the study as it stands, however far it has come."""
    found = Findings(study.goals, study.units, study.trials, study.obstacles)
    pages = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    page = pages.get_template("report.html").render(name=study.folder.name, headline=headline(found))
    with publishing(Path(path)) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
