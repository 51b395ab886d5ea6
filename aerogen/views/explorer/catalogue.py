"""Every design that has a name: the baseline, trials, training shapes, uploads and kept designs.

Each has a key, by which a `Choice` starts from it: "baseline", "trial/N", "shape/N" or "saved/LABEL".
"""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp
from weakref import finalize

import numpy as np

from aerogen.datasets.collection import as_floats
from aerogen.errors import InputError
from aerogen.shapes.kind import Array, Shape
from aerogen.space.design_space import DesignSpace
from aerogen.study.layout import ANCHOR, read_arrays
from aerogen.study.report.findings import Findings
from aerogen.study.stored_shapes import stored_baseline
from aerogen.study.trial import PROPOSED, Trial
from aerogen.views.explorer.coverage import Coverage
from aerogen.views.explorer.designs import Design
from aerogen.views.explorer.live_study import LiveStudy
from aerogen.views.explorer.saved_designs import SavedDesigns

BASELINE, SAVED = "baseline", "saved"
_TYPICAL_AMONG = 2000  # training shapes
_MOST_FOUND = 30


@dataclass(frozen=True)
class Match:
    key: str
    title: str
    note: str  # what sort of design it is, such as "best" or "training shape"


_NEW_BASELINE = Match(BASELINE, "the baseline", "not yet a trial")


def key_of(trial: Trial) -> str:
    return BASELINE if trial.origin == "baseline" else f"trial/{trial.number}"


def title_of(trial: Trial) -> str:
    return "the baseline" if trial.origin == "baseline" else f"trial {trial.number}"


class Catalogue:
    """Uploads last as long as this object does, and so do kept designs unless they have a `folder`.

    A design that is removed is no longer listed, but its key goes on working for what was made from it.
    """

    def __init__(
        self, space: DesignSpace, live: LiveStudy | None, coverage: Coverage, folder: Path | None
    ) -> None:
        self._space, self._live, self._coverage = space, live, coverage
        self.has_baseline = live is not None and live.study.storage.manifest.baseline is not None
        finalize(self, shutil.rmtree, scratch := Path(mkdtemp(prefix="aerogen-")), ignore_errors=True)
        self.kept = SavedDesigns(folder or scratch / "kept", space.kind)
        self.uploads, self._removed = (
            SavedDesigns(scratch / name, space.kind) for name in ("new", "removed")
        )
        self.design = lru_cache(64)(self._design)

    def save(self, designs: SavedDesigns, shape: Shape, name: str, file: Path | None) -> str:
        """Saves a shape among `kept` or `uploads`, and returns its key."""
        label = designs.save(shape, name, file)
        self.design.cache_clear()  # it may have had another name
        return f"{SAVED}/{label}"

    def remove(self, key: str) -> None:
        label = key.removeprefix(f"{SAVED}/")
        for designs in (self.kept, self.uploads):
            if name := designs.names().get(label):
                shape, file = designs.read(label)
                self._removed.save(shape, name, file, label=label)
                designs.remove(label)
        self.design.cache_clear()

    @cached_property
    def reference(self) -> str:
        """The baseline, or else the most typical training shape that is valid. No new result changes it."""
        if self.has_baseline:
            return BASELINE
        rows = np.argsort(-self._space.density.log(self._space.latents[:_TYPICAL_AMONG]))
        keys = [f"shape/{row}" for row in rows]
        return next((key for key in keys if self.design(key).fault is None), keys[0])

    def featured(self) -> str:
        """The design that a study's report is about or, if nothing beats the baseline all round, that."""
        if self._live is None:
            return self.reference
        found = self._live.findings()
        if found.lead:
            return key_of(found.lead.trial)
        if self.has_baseline or not found.picks:
            return self.reference
        # The picks of a front run from one of its ends to the other.
        return key_of(found.picks[len(found.picks) // 2 if len(found.best) > 1 else 0].trial)

    def own(self) -> list[Match]:
        """The kept designs and the uploads."""
        kept = self.kept.names()
        return [
            Match(f"{SAVED}/{label}", name, "kept" if label in kept else "upload")
            for label, name in (self.uploads.names() | kept).items()
        ]

    def find(self, text: str) -> list[Match]:
        """The designs whose name or note has every word of `text`, with whole words first.

        Case and punctuation do not count, so "A320" finds "airbus_a-320.stl".
        """
        wanted = _words(text)

        def has_all(match: Match) -> bool:
            letters = "".join(_words(f"{match.title} {match.note}"))
            return all(word in letters for word in wanted)

        def partial_words(match: Match) -> tuple[int, int]:
            """The words that it lacks as whole words, and then those that its name does."""
            beyond_title = {*wanted} - {*_words(match.title)}
            return len(beyond_title - {*_words(match.note)}), len(beyond_title)

        found = filter(has_all, self._all())
        return list(islice(sorted(found, key=partial_words) if wanted else found, _MOST_FOUND))

    def _all(self) -> Iterator[Match]:
        """The designs that are most often wanted come first."""
        found = self._live.findings() if self._live else None
        picks = [pick.trial for pick in (found.lead, *found.picks) if pick] if found else []
        trials = {trial: Match(key_of(trial), title_of(trial), note) for trial, note in _notes(found).items()}
        if self.has_baseline:
            yield trials.pop(found.baseline) if found and found.baseline else _NEW_BASELINE
        yield from (trials.pop(trial) for trial in dict.fromkeys(picks))
        yield from self.own()
        yield from trials.values()
        names = self._space.names if len(self._space.names) > 1 else ()  # a study with no data has one
        yield from (Match(f"shape/{row}", name, "training shape") for row, name in enumerate(names))

    def _design(self, key: str) -> Design:
        group, _, label = key.partition("/")
        number = int(label) if label.isdecimal() and len(label) < 10 else -1
        if self._live and self.has_baseline and key == BASELINE:
            folder = self._live.study.folder
            shape, latent = stored_baseline(folder, self._space.kind), read_arrays(folder / ANCHOR)["latent"]
            return self._with_fit(shape, latent, "the baseline")
        if self._live and group == "trial" and number >= 0:
            return self._trial(self._live.study.trial(number))
        if group == "shape" and 0 <= number < len(self._space.names):
            return self._training_shape(number)
        if group == SAVED:
            return self._saved(label)
        raise InputError(f"There is no design {key!r} here.")

    def _saved(self, label: str) -> Design:
        for designs in (self.kept, self.uploads, self._removed):
            if name := designs.names().get(label):
                shape, file = designs.read(label)
                return replace(self._with_fit(shape, self._space.encode([shape])[0], name), file=file)
        raise InputError("That design comes from a file that was not kept. Upload the file again.")

    def _with_fit(self, shape: Shape, latent: Array, title: str) -> Design:
        return Design(shape, latent, title, misfit=self._coverage.misfits(shape, latent))

    def _trial(self, trial: Trial) -> Design:
        if trial.origin == "baseline":
            return self.design(BASELINE)
        make = Design if trial.origin in PROPOSED else self._with_fit
        return replace(make(trial.shape, np.array(trial.latent), title_of(trial)), trial=trial.number)

    def _training_shape(self, row: int) -> Design:
        space = self._space
        name, latent = space.names[row], space.latents[row].astype(float)
        if space.arrays is None:
            return Design(space.decode(latent)[0], latent, f"{name} (reconstructed)")
        return Design(space.read(as_floats(space.arrays[row])), latent, name)


def state_of(trial: Trial) -> str:
    return trial.status if trial.status != "done" else "feasible" if trial.feasible else "infeasible"


def _notes(found: Findings | None) -> dict[Trial, str]:
    """What each trial is to the study and to its report. A baseline is best only if nothing else is."""
    if found is None:
        return {}
    notes, is_front = {trial: state_of(trial) for trial in found.trials}, len(found.best) > 1
    for trial in found.best:
        notes[trial] = "best, on the Pareto front" if is_front else "best"
    for pick in found.picks:
        roles = dict.fromkeys([notes[pick.trial], *pick.roles])
        notes[pick.trial] = f"{', '.join(roles)}; design {pick.label} in the report"
    if baseline := found.baseline:
        notes[baseline] = f"trial {baseline.number}, {state_of(baseline) if is_front else notes[baseline]}"
    return notes


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
