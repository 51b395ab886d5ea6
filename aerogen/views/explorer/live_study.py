"""A study that other processes may be adding to, with a surrogate that follows its results."""

from collections.abc import Iterable
from threading import Lock

import numpy as np

from aerogen.study import imported_results
from aerogen.study.known_designs import trial_with_shape
from aerogen.study.report.findings import Findings
from aerogen.study.study import Study
from aerogen.study.trial import Trial
from aerogen.surrogates.prediction import FEWEST, Estimate, Predictor
from aerogen.views.explorer.designs import Design

_QUICKLY_PREDICTED = 500  # results


def stamp_of(trials: Iterable[Trial]) -> int:
    """Returns a hash that changes with any trial's status or numbers, and with the goals."""
    return hash(tuple((trial.number, trial.status, trial.goals, *trial.values.items()) for trial in trials))


class LiveStudy:
    """It is safe to use from several threads. It holds the trials and goals that `refresh` last saw."""

    def __init__(self, study: Study) -> None:
        self.study, self._lock = study, Lock()
        self._fitted: tuple[int, Predictor] | None = None
        self.refresh()

    def refresh(self) -> list[Trial]:
        """Reads the trials from the study's folder again."""
        with self._lock:
            self.trials, self.goals, self.units = self.study.trials, self.study.goals, self.study.units
            done = [trial for trial in self.trials if trial.status == "done"]
            self._results, self._stamp = len(done), stamp_of(done)
            return self.trials

    @property
    def quick(self) -> bool:
        """Whether `predict` would answer at once."""
        return self._results < FEWEST or (self._results <= _QUICKLY_PREDICTED and self._is_fitted)

    @property
    def _is_fitted(self) -> bool:
        return self._fitted is not None and self._fitted[0] == self._stamp

    def findings(self) -> Findings:
        with self._lock:
            return Findings.of(self.study.storage)

    def trial_of(self, design: Design) -> Trial | None:
        """The trial that has this design's shape, however the design was reached."""
        if design.trial is not None:
            return self.study.trial(design.trial)
        return None if design.fault else trial_with_shape(self.trials, design.shape, design.measures)

    def predict(self, design: Design) -> dict[str, Estimate]:
        """Estimates of the outputs that the goals name."""
        study, measures = self.study, design.valid().measures
        if not self._is_fitted:
            with self._lock:
                free = study.goals.available(study.storage.manifest.measures)
                outputs = [name for name in study.goals.names if name not in free]
                self._fitted = self._stamp, study.surrogate(outputs=outputs)
        assert self._fitted is not None
        return self._fitted[1].predict_measured([(np.asarray(design.shape), measures)])[0]

    def queue(self, design: Design) -> Trial:
        study, shape = self.study, design.valid().shape
        with self._lock:
            trial = imported_results.queue(study.storage, study.variables, shape, design.file)
        self.refresh()
        return trial
