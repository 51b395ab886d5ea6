"""Trains and scores a validation's models, except those that its folder already holds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from filelock import FileLock

from aerogen import hdf5
from aerogen.console import Reporter
from aerogen.datasets.collection import Collection
from aerogen.errors import AerogenError, InputError
from aerogen.space.design_space import DesignSpace, load
from aerogen.space.learning import checkpoint_of, kind_of, learn
from aerogen.training.device import memory_advice
from aerogen.training.methods import method_named
from aerogen.training.monitoring import monitoring
from aerogen.training.options import TrainingOptions
from aerogen.training.recipes import recipe_for
from aerogen.validation.classifier import Classifier
from aerogen.validation.data import ValidationData, ValidationSets
from aerogen.validation.experiments import ExperimentPart, parts_of, real_quality, unsuited
from aerogen.validation.plan import TrainingRun, ValidationPlan
from aerogen.validation.storage import REAL, Score, ScoreKey, ValidationFolder, ValidationManifest

_REAL_SAMPLES = ScoreKey(REAL, 0, "samples")


def run_validation(
    plan: ValidationPlan,
    sets: ValidationSets,
    folder: ValidationFolder,
    device: torch.device,
    reporter: Reporter,
) -> list[str]:
    """Returns a sentence for each model that failed. Nothing is written until every model's options pass."""
    shared = replace(plan.options, latent=(latent := sets.recipe.latent))
    left_out = unsuited(sets, latent)
    runs = plan.runs(parts_of([name for name in plan.experiments if name not in left_out], latent))
    for run in runs:
        recipe_for(kind_of(sets.shapes), sets.shapes.arrays.shape, run.options(shared))
    reasons = [f"Leaving out {name}: {left_out[name]}." for name in plan.experiments if name in left_out]
    if not runs:
        raise InputError(" ".join(["None of these experiments suits these data and methods.", *reasons]))
    with memory_advice(device, "Validate on fewer or smaller pictures."):
        data = ValidationData.of(sets, device)
    folder.start_or_resume(_manifest(sets, data, plan.settings(sets.recipe), left_out))
    for reason in reasons:
        reporter.say(reason)
    return ValidationRunner(folder, sets.shapes, data, shared, device, reporter).finish(runs)


@dataclass
class ValidationRunner:
    folder: ValidationFolder
    shapes: Collection
    data: ValidationData
    shared: TrainingOptions
    device: torch.device
    reporter: Reporter

    def finish(self, runs: dict[TrainingRun, list[ExperimentPart]]) -> list[str]:
        """Returns a sentence for each model that failed. One that diverges does not stop the rest."""
        left = {run: parts for run in runs if (parts := self._unscored(run, runs[run]))}
        self.reporter.say(self._summary(list(left), len(runs)))
        failures = []
        for number, (run, parts) in enumerate(left.items(), 1):
            self.reporter.say(f"Model {number} of {len(left)}: {run.name}")
            try:
                with memory_advice(self.device, "Use a smaller --batch, or fewer or smaller pictures."):
                    self._score(self._model(run), run, parts)
            except AerogenError as error:
                failures.append(f"{run.name}: {error}")
                self.reporter.say(failures[-1])
        return failures

    def _unscored(self, run: TrainingRun, parts: list[ExperimentPart]) -> list[ExperimentPart]:
        return [part for part in parts if not self.folder.score(run.key(part.name)).exists()]

    def _summary(self, left: list[TrainingRun], planned: int) -> str:
        untrained = [run for run in left if not self.folder.model(run.name).exists()]
        timed = sum(run.entry.definition.trained for run in untrained) * (self.shared.seconds or 0)
        return (
            f"Models to train on {self.device}: {len(untrained)}{f', {timed:g} s in all' * bool(timed)}. "
            f"Models already trained: {planned - len(untrained)}. You can stop, and run this again to go on."
        )

    def _model(self, run: TrainingRun) -> DesignSpace:
        path = self.folder.model(run.name)
        if path.exists():
            return load(path)
        checkpoint = checkpoint_of(path)
        with monitoring(self.reporter, None, None) as on_epoch:
            space, _ = learn(
                self.shapes,
                run.options(self.shared),
                device=self.device,
                checkpoint=checkpoint,
                reporter=self.reporter,
                on_epoch=on_epoch,
            )
        if not run.variant:
            self._store(run.key("training"), _training_score(space, self.device))
        space.save(path)
        checkpoint.unlink(missing_ok=True)
        return space

    @torch.no_grad()
    def _score(self, space: DesignSpace, run: TrainingRun, parts: list[ExperimentPart]) -> None:
        space.network.to(self.device)
        for part in parts:
            if part.name == _REAL_SAMPLES.part and self.data.classifier is None:
                self._add_classifier()
            self._store(run.key(part.name), part.score(space, self.data, np.random.default_rng(run.seed)))

    def _add_classifier(self) -> None:
        """The classifier is trained once, so that methods added later are scored in the same features."""
        path = self.folder.path / "classifier.h5"
        with FileLock(self.folder.path / ".classifier.lock"):
            if not path.exists():
                self.reporter.say("Training the classifier in whose features samples are scored.")
                weights = self.data.trained_classifier().state_dict()
                with hdf5.writing(path, "classifier", 1) as file:
                    file.update({name: value.cpu().numpy() for name, value in weights.items()})
        with hdf5.reading(path, "classifier", 1) as file:
            stored = {name: value[()] for name, value in file.items()}
        classifier = Classifier.restored(self.shapes.arrays.shape[1:], stored).to(self.device)
        self.data = replace(self.data, classifier=classifier)
        if not self.folder.score(_REAL_SAMPLES).exists():
            self._store(_REAL_SAMPLES, real_quality(self.data))

    def _store(self, key: ScoreKey, score: Score) -> None:
        score.write(key, self.folder.score(key))


def _manifest(
    sets: ValidationSets, data: ValidationData, settings: dict[str, Any], left_out: dict[str, str]
) -> ValidationManifest:
    shapes, labels = sets.shapes, data.held_out.labels
    return ValidationManifest(
        data=sets.name,
        digest=shapes.digest(),
        known=sets.known,
        kind=shapes.kind,
        shape=list(shapes.arrays.shape[1:]),
        error_name=data.kind.error_name,
        learned=int((~shapes.test).sum()),
        held_out=int(shapes.test.sum()),
        scored=len(data.held_out.shapes),
        groups=shapes.groups is not None,
        classes=[] if labels is None else list(map(str, np.unique(labels))),
        settings=settings,
        unsuited=left_out,
        outliers=sets.outliers_name,
        outliers_digest="" if sets.outliers is None else sets.outliers.digest(),
    )


def _training_score(space: DesignSpace, device: torch.device) -> Score:
    log, settings = space.training["log"], space.network.settings
    numbers: dict[str, float] = {"parameters": sum(each.numel() for each in space.network.parameters())}
    notes = {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "reconstruction": settings.get("reconstruction", ""),
    }
    columns = {name: np.array([row[name] for row in log]) for name in (log[0] if log else ())}
    if log:
        numbers |= {"seconds": float(columns["seconds"].sum()), "steps": int(columns["steps"].sum())}
    if method_named(space.training["method"]).evolution:
        numbers["evolution_share"] = float(columns["evolution_seconds"].sum() / numbers["seconds"])
    return Score(numbers, columns, notes)
