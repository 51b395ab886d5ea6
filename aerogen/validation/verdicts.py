"""Which of the papers' rankings hold in a validation, and its table of results."""

from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

from aerogen.validation.papers import CLAIMS, TABLE_1, Claim
from aerogen.validation.storage import REAL, MethodEntry, Spread, ValidationResults

HOLDS, REVERSED, CLOSE = "holds", "reversed", "too close to call"
_LEAST_GAP = 0.01  # as a share of the value
_FIRST_PAPER = "Emm and Zhang"


@dataclass(frozen=True)
class ClaimResult:
    claim: Claim
    ours: dict[MethodEntry, Spread]  # in the paper's order
    pairs: dict[tuple[MethodEntry, MethodEntry], str]  # the verdict on each (better, worse) of the paper
    departure: str  # from the paper's data or settings

    def having(self, verdict: str) -> list[tuple[MethodEntry, MethodEntry]]:
        return [pair for pair, found in self.pairs.items() if found == verdict]

    def papers_rank(self, entry: MethodEntry) -> int:
        return 1 + sum(worse == entry for _, worse in self.pairs)

    def rank(self, entry: MethodEntry) -> int:
        sign = 1 if self.claim.lower_is_better else -1
        return 1 + sum(sign * other.mean < sign * self.ours[entry].mean for other in self.ours.values())

    @property
    def figures(self) -> dict[str, float]:
        """The paper's figures, unless our data or settings differ from the paper's."""
        return {} if self.departure else self.claim.figures


def too_close(one: Spread, other: Spread) -> bool:
    """A difference counts only if every seed shows it, and it is more than a hundredth."""
    overlap = one.low <= other.high and other.low <= one.high
    return overlap or abs(one.mean - other.mean) <= _LEAST_GAP * max(abs(one.mean), abs(other.mean))


def verdict(better: Spread, worse: Spread, *, lower_is_better: bool) -> str:
    if too_close(better, worse):
        return CLOSE
    return HOLDS if (better.mean < worse.mean) == lower_is_better else REVERSED


def findings(results: ValidationResults) -> list[ClaimResult]:
    """Returns a result for each claim that has two methods to order, or a figure to put beside ours."""
    claims = {claim.column: claim for claim in CLAIMS}
    claims |= {claim.column: claim for claim in CLAIMS if claim.data == results.manifest.known}
    found = (_finding(claim, results) for claim in claims.values())
    return [each for each in found if each.pairs or (each.ours and each.figures)]


def _finding(claim: Claim, results: ValidationResults) -> ClaimResult:
    spreads = results.spreads(claim.column)
    # A method that was run with both fitnesses is represented by its run with the paper's.
    entered = {each.method: each for each in sorted(spreads, key=lambda each: each.fitness == "paper")}
    tiers = [[entered[method] for method in tier if method in entered] for tier in claim.order]
    pairs = {
        (better, worse): verdict(spreads[better], spreads[worse], lower_is_better=claim.lower_is_better)
        for above, below in combinations(tiers, 2)
        for better, worse in product(above, below)
    }
    ours = {entry: spreads[entry] for tier in tiers for entry in tier}
    return ClaimResult(claim, ours, pairs, _departure(claim, results, list(ours)))


def _departure(claim: Claim, results: ValidationResults, entries: list[MethodEntry]) -> str:
    settings = results.manifest.settings
    if results.manifest.known != claim.data:
        return f"The paper's data are {claim.data}."
    changed = [name for name, value in TABLE_1.items() if settings[name] != value]
    changed += ["network"] * (settings["network"] not in (None, "dense"))
    changed += ["fitness"] * any(entry.fitness not in ("", "paper") for entry in entries)
    if claim.source.startswith(_FIRST_PAPER) and changed:
        return f"These settings are not the paper's: {', '.join(changed)}."
    return ""


def table(results: ValidationResults) -> list[dict[str, Any]]:
    """A row for each method and seed. A `published_` column is a paper's, for the same experiment."""
    published: dict[MethodEntry, dict[str, float]] = {}
    for found in findings(results):
        for entry in found.ours if found.figures and not found.claim.difference else ():
            published.setdefault(entry, {})[f"published_{found.claim.column}"] = found.figures[entry.method]
    return [
        {"method": entry.method, "fitness": entry.fitness, "seed": "" if entry == REAL else seed}
        | published.get(entry, {})
        | numbers
        for entry, seeds in results.numbers.items()
        for seed, numbers in seeds.items()
    ]
