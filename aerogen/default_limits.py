"""A study's default constraints, which stop a search from exploiting what the objectives do not measure."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self


@dataclass(frozen=True, kw_only=True)
class DefaultLimit:
    """A limit that a kind declares on a measure, or an evaluator on a measure or an output.

    With a baseline, the `rule` gives the limit:

    - "baseline": the baseline's value, loosened by `tolerance` and `share`;
    - "looser": that or `usual`, whichever allows more;
    - "usual": `usual`, even if the baseline breaks it.

    With no baseline it is `usual`, and with no `usual` either there is no limit.

    A study is like for like if it has one objective and its baseline keeps the user's limits, or nearly.
    In any other study the design must give up some of the baseline's performance, so `when` can confine a
    limit to one sort of study.
    """

    name: str
    upper: bool  # whether it is an upper bound
    rule: Literal["baseline", "looser", "usual"] = "baseline"
    usual: float | None = None
    tolerance: float = 0.0  # in the value's own unit
    share: float = 0.0  # a further tolerance, as a share of the baseline's value
    # For a measure in a study with no baseline, `usual` becomes the value that this share of the data keeps.
    data_share: float | None = None
    when: Literal["always", "like_for_like", "otherwise"] = "always"
    even_if_objective: bool = False  # otherwise it gives way to an objective of the same name
    from_baseline: bool = False  # whether `settled` took `usual` from the baseline

    @property
    def awaits_baseline(self) -> bool:
        return self.rule != "usual"

    def settled(self, baseline: float | None) -> Self:
        """The same limit as a plain number in `usual`, given the baseline's value or None for no baseline."""
        fixed = replace(self, rule="usual")
        if baseline is None or not self.awaits_baseline:
            return fixed
        sign = 1 if self.upper else -1
        own = float(baseline + sign * (self.tolerance + self.share * abs(baseline)))
        if self.rule == "looser" and self.usual is not None and sign * self.usual >= sign * own:
            return fixed
        return replace(fixed, usual=own, from_baseline=True)

    def applies(
        self,
        objectives: Collection[str],
        switches: bool | Mapping[str, bool] | None,
        *,
        baseline_complies: bool,
    ) -> bool:
        """`switches` is a study's `default_limits` setting. A plain name there covers each `name@point`.

        `baseline_complies` says whether there is a baseline that keeps the user's limits.
        """
        if self.when == ("otherwise" if baseline_complies and len(objectives) == 1 else "like_for_like"):
            return False
        names = (self.name, self.name.partition("@")[0])
        if isinstance(switches, Mapping):
            switches = next((switches[name] for name in names if name in switches), True)
        is_objective = any(name in names for name in objectives)
        has_value = self.awaits_baseline or self.usual is not None
        return switches is not False and has_value and (self.even_if_objective or not is_objective)
