"""Writing a validation's report from its stored scores, with no models, data or torch."""

from pathlib import Path

from aerogen.files import PathLike
from aerogen.tables import write_table
from aerogen.validation.results import Results
from aerogen.validation.verdicts import table
from aerogen.views.validation.page import write_page


def report_validation(folder: PathLike) -> Results:
    results = Results.open(Path(folder))
    write_table(results.folder / "results.csv", table(results), columns=["method", "fitness", "seed"])
    write_page(results, results.folder / "report.html")
    return results
