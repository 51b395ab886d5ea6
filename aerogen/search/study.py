"""Asking a study for designs, and telling it their results."""

import hashlib
import json
import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict
from difflib import get_close_matches
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, SupportsFloat, overload

import numpy as np

from aerogen.errors import InputError, ShapeError
from aerogen.evaluators.evaluator import Evaluator, Fast
from aerogen.search import folder as store
from aerogen.search.domain import Domain
from aerogen.search.obstacles import NoCandidateError
from aerogen.search.results import Results
from aerogen.search.state import last_state
from aerogen.search.summaries import summarise
from aerogen.search.trial import Outcome, Prediction, Trial, nulled, outcome_of, settle, write_json
from aerogen.shapes.kind import Array, Shape, measures_of

if TYPE_CHECKING:
    from aerogen.search.guide import Guide
    from aerogen.search.slow_guide import SlowGuide
    from aerogen.space.design_space import DesignSpace

GUIDE_RUNS = 4  # of a slow guide for each trial in the budget, unless it has a budget of its own


class Search(Results, ABC):
    """`ask` and `tell` over a study folder. Any number of processes may use one folder at once."""

    @property
    @abstractmethod
    def space(self) -> "DesignSpace":
        """The folder's model, with the study's kind."""

    @property
    @abstractmethod
    def guide(self) -> "Evaluator | None":
        """The evaluator that the [guide] table describes."""

    @overload
    def ask(self) -> Trial: ...
    @overload
    def ask(self, n: int) -> list[Trial]: ...
    def ask(self, n: int | None = None) -> Trial | list[Trial]:
        """A new trial, or a list of `n`, each chosen in view of those that are still pending.

        Raises `NoCandidateError` if no shape can be found that keeps the limits on its own measures. A list
        is cut short if that happens part of the way through.
        """
        if n is not None and n < 1:
            raise InputError(f"Ask for at least one trial, not {n}.")
        trials: list[Trial] = []
        try:
            # Matrices this small gain nothing from threads, which would make rounding depend on the machine.
            with store.lock(self.folder, "ask"), _libraries().limit(limits=1, user_api="blas"):
                while len(trials) < (n or 1):
                    trials += self._add_trial()
        except NoCandidateError as error:
            write_json(self.folder / store.NEAREST, error.nearest)
            if not trials:
                raise
        summarise(self)
        return trials[0] if n is None else trials

    def tell(
        self,
        trial: Trial | int,
        outputs: Mapping[str, SupportsFloat] | None = None,
        *,
        failed: str | None = None,
    ) -> Trial:
        """Record a trial's outputs, or why it `failed`, and return it as it now stands.

        A needed output that is missing or not finite fails the trial. Telling the same again does nothing.
        """
        current = self.trial(self._number(trial))
        if (outputs is None) == (failed is None):
            raise InputError("Tell either a trial's outputs, or failed= with the reason.")
        if outputs is None:
            outcome: Outcome = {"failed": str(failed) or "no reason given"}
        else:
            outcome = outcome_of(outputs, current.needed)
            _refuse_misspelling(current, list(map(str, outputs)))
        standing = settle(current.folder, outcome)
        summarise(self)
        if standing != outcome:
            raise InputError(f"Trial {current.number} already has another result, which is kept: {standing}.")
        return self.trial(current.number)

    def _number(self, trial: Trial | int) -> int:
        if not isinstance(trial, Trial):
            return operator.index(trial)
        if trial.record != self.trial(trial.number).record:
            raise InputError(f"{trial.folder} is a trial of another study, not of {self.folder}.")
        return trial.number

    @cached_property
    def domain(self) -> Domain:
        from aerogen.space.anchor import Anchor

        anchor = None
        if self.manifest.baseline is not None:
            stored = store.read_arrays(self.folder / store.ANCHOR)
            anchor = Anchor(stored["latent"], stored["residual"])
        if new := set(self.kind.measuring(self.goals.names).units) - set(self.manifest.measures):
            raise InputError(
                f"{self.folder} has not measured {', '.join(sorted(new))} yet. To add that, run: "
                f"aerogen init {self.folder / store.SETTINGS} -o {self.folder}"
            )
        path = self.folder / store.MODES
        modes = store.read_arrays(path)["modes"] if path.exists() else np.zeros(0)
        widens = self.settings.search.widen and len(self.kind.smooth_changes) > 0
        return Domain(
            self.space, anchor, self.manifest.measures, self.constraints, modes=modes, widens=widens
        )

    def _guides(self) -> "tuple[Guide | None, SlowGuide | None]":
        """What the search consults, and the slow guide that it stands for, if it is one."""
        from aerogen.search.guide import FastGuide
        from aerogen.search.slow_guide import SlowGuide

        guide, domain = self.guide, self.domain
        names = [
            name for name in self.goals.names if guide and name in guide.units and name not in domain.names
        ]
        if guide is None or not names:
            return None, None
        if isinstance(guide, Fast):
            return FastGuide(domain, names, guide.batch, guide.doubt), None
        table = dict(self.settings.guide or {})
        budget = table.pop("budget", GUIDE_RUNS * self.settings.search.budget)
        # Runs of a guide with other settings are kept apart.
        label = hashlib.sha256(json.dumps(table, sort_keys=True).encode()).hexdigest()[:8]
        goals = self.goals.among({*names, *domain.names})
        slow = SlowGuide(self.folder / store.GUIDE / label, domain, goals, guide, budget)
        slow.explore(self.settings.search.seed)
        return slow.surrogate(), slow

    def _add_trial(self) -> list[Trial]:
        """The next trial, or none if another process took its number."""
        from aerogen.search.proposer import Proposer

        trials = self.trials
        number = trials[-1].number + 1 if trials else 0
        if number == 0 and self.manifest.baseline is not None:
            stored = store.read_arrays(self.folder / store.ANCHOR)
            point = self.domain.padded(stored["latent"][None])[0]
            return self._publish(0, self.kind.from_array(stored["shape"]), point, "baseline", {}, {})
        domain, fault = self.domain, "its measures were beyond the limits"
        (guide, slow), search = self._guides(), self.settings.search
        proposer = Proposer(domain, self.goals, trials, number=number, seed=search.seed, guide=guide)
        proposals = proposer.proposals(last_state(trials, domain))
        for proposal in proposals:
            # Decoding alone can round differently from decoding in a batch.
            [shape] = domain.shapes(proposal.latent[None])
            if domain.violation(domain.table(proposal.latent, [measures_of(shape)])) > 0:
                continue
            state = proposal.state.arrays() if proposal.state else {}
            try:
                added = self._publish(
                    number, shape, proposal.latent, proposal.origin, proposal.predictions(), state
                )
            except ShapeError as error:
                fault = str(error)
                continue
            if slow is not None:
                slow.follow(
                    [proposal.latent, *(rival.latent for rival in proposals)], (number + 1) / search.budget
                )
            return added
        raise NoCandidateError(f"No candidate could be written as a design. For the last, {fault}.")

    def _publish(
        self,
        number: int,
        shape: Shape,
        latent: Array,
        origin: str,
        predictions: Mapping[str, Prediction],
        state: Mapping[str, Array],
    ) -> list[Trial]:
        record = {
            "origin": origin,
            **self.domain.parts(latent),
            "measures": nulled(shape.measures()),
            "predictions": {name: asdict(prediction) for name, prediction in predictions.items()},
        }
        formats = self.settings.space.formats or self.kind.formats[:1]
        if not store.publish_trial(store.trial_folder(self.folder, number), shape, formats, record, state):
            return []
        if origin != "baseline":
            (self.folder / store.NEAREST).unlink(missing_ok=True)
        return [self.trial(number)]


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _refuse_misspelling(trial: Trial, told: list[str]) -> None:
    """A slip in a name would otherwise fail a good evaluation for ever."""
    spare = {name.lower(): name for name in told if name not in trial.goals.names}
    for name in trial.needed:
        for near in get_close_matches(name.lower(), spare, n=1, cutoff=0.8) if name not in told else ():
            raise InputError(
                f"Trial {trial.number} needs {name!r}, and was told {spare[near]!r}. Nothing was recorded. "
                f"Tell it again with that name, or as failed."
            )
