"""The sentences that open the report."""

from aerogen.validation.results import Results
from aerogen.validation.verdicts import CLOSE, verdict
from aerogen.views.validation.columns import ERROR, FRECHET
from aerogen.views.validation.tables import Column, leader
from aerogen.views.wording import listed

_MERITS = {
    ERROR: "rebuilds unseen shapes best, with an error of",
    FRECHET: "draws the samples most like the data, at a Fréchet distance of",
}
_FEW_SHAPES = 500
_OVERRUN = 1.25


def leaders(results: Results) -> list[str]:
    return [sentence for column in _MERITS if (sentence := _leading(results, column))]


def _leading(results: Results, column: Column) -> str:
    best, spreads = leader(results, column), results.spreads(column.name)
    if best is None:
        return ""
    top = spreads.pop(best)
    close = [str(each) for each in spreads if verdict(top, spreads[each], lower_is_better=True) == CLOSE]
    rivals = f" Too close to call against it: {listed(close)}." if close else ""
    return f"{best} {_MERITS[column]} {column.text(top.mean)}.{rivals}"


def caveats(results: Results) -> list[str]:
    manifest, found = results.manifest, []
    if any(len(results.numbers[each]) == 1 for each in results.entrants if each.method != "pca"):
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
