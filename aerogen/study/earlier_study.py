"""The earlier study that [guide] study names. Its results are only low-fidelity data for the search."""

import hashlib
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from aerogen.errors import InputError
from aerogen.files import draft_of
from aerogen.search.goals import Goals
from aerogen.space.design_space import DesignSpace
from aerogen.study import layout
from aerogen.study.manifest import Manifest
from aerogen.study.outcome import OUTCOME
from aerogen.study.storage import Storage
from aerogen.study.stored_shapes import SHAPE, SHAPE_RECORD
from aerogen.study.trial import RECORD, Trial


@dataclass(frozen=True)
class EarlierStudy:
    name: str  # its path, as the study file gives it
    folder: Path  # of the study that it guides
    home: Path  # the folder of the original study file

    @classmethod
    def named_in(cls, guide: Mapping[str, Any] | None, folder: Path, home: Path) -> Self | None:
        return cls(guide["study"], folder, home) if guide and "study" in guide else None

    @property
    def copy(self) -> Path:
        return self.folder / layout.GUIDE / f"earlier-{hashlib.sha256(self.name.encode()).hexdigest()[:8]}"

    @cached_property
    def trials(self) -> list[Trial]:
        """The copied trials, with the guided study's own goals and expressions."""
        storage = Storage(self.folder)
        folders = [layout.trial_folder(self.copy, number) for number in layout.trial_numbers(self.copy)]
        return [Trial.read(folder, storage.goals, storage.make_kind) for folder in folders]

    def checked_trials(self, own: Manifest, goals: Goals) -> list[Trial]:
        """Returns the earlier study's finished trials, or none if it has been removed since it was copied."""
        # A path that was typed into the folder's own study.toml may start from there.
        places = [(base / Path(self.name).expanduser()).resolve() for base in (self.home, self.folder)]
        source = next((place for place in places if (place / layout.MANIFEST).is_file()), places[0])
        if not (source / layout.MANIFEST).is_file() and self.copy.exists():
            return []
        if source == self.folder.resolve():
            raise InputError("A study cannot be its own guide. Name the folder of an earlier one.")
        earlier = Storage(source)
        if earlier.manifest.kind != own.kind:
            raise InputError(f"{source} is a study of {earlier.manifest.kind} shapes, not {own.kind} ones.")
        trials = [trial for trial in earlier.trials if trial.status != "pending" and trial.measures]
        given, free = {name for trial in trials for name in trial.outputs}, goals.available(own.measures)
        if len(goals.available({*given, *own.measures})) == len(free):
            needed = ", ".join(name for name in goals.inputs if name not in own.measures)
            raise InputError(
                f"{source} has no result for the outputs needed: {needed or 'the study names none'}. It has: "
                f"{', '.join(sorted(given)) or 'no results yet'}."
            )
        return trials

    def keep(self, trials: Sequence[Trial], space: DesignSpace) -> None:
        """Copies the trials, in place of any earlier copy. One with doubtful numbers is kept as a failure."""
        [own] = space.decode(space.latents[:1])
        other = layout.read_arrays(trials[0].folder / SHAPE)[""]
        if np.shape(other) != np.shape(own) and (space.kind.pictorial or space.kind.needs_shared):
            raise InputError(
                f"The shapes in {self.name} have another mesh or image size. Use that study's model here."
            )
        draft = draft_of(self.copy)
        try:
            for trial in trials:
                folder = layout.trial_folder(draft, trial.number)
                folder.mkdir(parents=True)
                for name in (RECORD, SHAPE, SHAPE_RECORD):
                    if (trial.folder / name).exists():
                        shutil.copyfile(trial.folder / name, folder / name)
                outcome = {"failed": trial.reason} if trial.reason else trial.outcome or {}
                kept = {key: outcome[key] for key in ("failed", "outputs", "errors") if key in outcome}
                (folder / OUTCOME).write_text(layout.json_text(kept), encoding="utf-8")
            with layout.lock(self.folder, "ask"):
                shutil.rmtree(self.copy, ignore_errors=True)
                draft.rename(self.copy)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
