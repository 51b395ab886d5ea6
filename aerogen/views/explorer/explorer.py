"""Explores a design space or a study: all that the page shows, with no server."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from aerogen.errors import InputError, unknown
from aerogen.files import PathLike, digest
from aerogen.plotting.formatting import spoken
from aerogen.shapes.kind import Array
from aerogen.space.baseline_variables import BaselineVariables
from aerogen.space.design_space import DesignSpace
from aerogen.space.sources import Source
from aerogen.study.known_designs import known_design, trial_with_file
from aerogen.study.study import Study
from aerogen.study.trial import Trial
from aerogen.surrogates.prediction import Estimate
from aerogen.views.explorer.catalogue import BASELINE, Catalogue, Match, key_of
from aerogen.views.explorer.coverage import Coverage
from aerogen.views.explorer.designs import FRAMES, REACH, Choice, Design
from aerogen.views.explorer.directions import Directions
from aerogen.views.explorer.live_study import LiveStudy
from aerogen.views.explorer.saved_designs import label_of
from aerogen.views.explorer.sensitivities import Measure, leading_measures, steps_towards
from aerogen.views.explorer.sliders import LatentSliders, Sliders, VariableSliders

KEPT_FOLDER = "kept-designs"  # in a study's folder
_TRACK = np.linspace(-REACH, REACH, 61)
_SCAN = np.linspace(-REACH, REACH, 31)
_LONGEST_NAME, _LONGEST_END = 80, 40  # letters: of a kept design's name, and of an end's in a frame's title
_INSIDE = 3e-5  # of a limit, which is more than a typed value is missed by and less than the page shows

Interruption = Callable[[], None]  # called between the parts of a slow answer, which it may end by raising


class Explorer:
    """Designs are named by a `Choice`, and one that is not moved is exactly the stored or given shape.

    `folder` holds the designs that are kept. A study's are in its own folder by default.
    """

    def __init__(self, source: DesignSpace | Study, *, folder: PathLike | None = None) -> None:
        self.study = None if isinstance(source, DesignSpace) else source
        self.space = source if isinstance(source, DesignSpace) else source.space
        self.folder = Path(folder) if folder else self.study.folder / KEPT_FOLDER if self.study else None
        self._live = None if self.study is None else LiveStudy(self.study)
        self.coverage = Coverage(self.space)
        self.catalogue = Catalogue(self.space, self._live, self.coverage, self.folder)
        self._designs, self._frames = lru_cache(32)(self._design), lru_cache(4)(self._morph)
        self._measures = lru_cache(1024)(self._measured)
        self._map, self.sliders = self.coverage.directions, self._sliders()
        if isinstance(self.sliders, LatentSliders) and not self.catalogue.has_baseline:
            self._map = self.sliders.directions

    @property
    def home(self) -> str:
        """The key of the design that the page opens on."""
        return self.catalogue.featured()

    # Designs.

    def design(self, choice: Choice | str) -> Design:
        if isinstance(choice, str):
            return self.catalogue.design(choice)
        steps = self._steps(choice)
        return self._designs(self.unmoved(choice), tuple(steps), choice.frozen)

    def unmoved(self, choice: Choice) -> Design:
        """The choice with its sliders at zero."""
        if not 0 <= choice.frame < FRAMES:
            raise InputError(f"A morph has frames 0 to {FRAMES - 1}, not {choice.frame}.")
        if choice.end is None or choice.frame == 0:
            return self.design(choice.start)
        return self.morph(choice.start, choice.end)[choice.frame]

    def morph(self, start: Choice | str, end: Choice | str) -> list[Design]:
        return self._frames(self.design(start), self.design(end))

    def find(self, text: str = "") -> list[Match]:
        """The designs with these words in their names, such as "A320", "best" or "126"."""
        return self.catalogue.find(text)

    def add(self, source: Source, *, title: str, **orientation: str | None) -> str:
        """Takes in a user's shape, and returns its key. One that the study has already gives that design.

        `orientation` is a mesh's or a picture's `nose`, `up` and `units`.
        """
        file, shape = Path(source) if isinstance(source, str | os.PathLike) else None, None
        if self.study and file:
            if digest(file) == self.study.storage.manifest.baseline:
                return BASELINE
            if trial := trial_with_file(self.live.refresh(), file):
                return key_of(trial)
            shape = known_design(file, self.study.storage)
        # A study's own orientation is that of its baseline's file.
        settings = dict.fromkeys(self.space.kind.file_settings) | orientation
        shape = shape or self.space.configured(**settings).read(source)
        if self.study and (trial := self.live.trial_of(Design(shape, np.zeros(0), title))):
            return key_of(trial)
        return self.catalogue.save(self.catalogue.uploads, shape, title, file)

    def keep(self, choice: Choice, name: str) -> str:
        """Stores the design's exact shape under a name, and returns its key."""
        design, name = self.design(choice), " ".join(name.split())
        if not 0 < len(name) <= _LONGEST_NAME:
            raise InputError(f"Give the design a name of 1 to {_LONGEST_NAME} characters.")
        names = self.catalogue.kept.names()
        if name in names.values():
            raise InputError(f"A kept design is named {name!r} already. Choose another name, or remove it.")
        if other := names.get(label_of(design.shape)):
            raise InputError(f"This design is kept already, as {other!r}.")
        return self.catalogue.save(self.catalogue.kept, design.shape, name, design.file)

    # The sliders.

    def effects(self, choice: Choice, *, interruption: Interruption | None = None) -> list[dict[str, float]]:
        """For each slider, the measures that it moves most, and the change that one more step makes to them.

        A change is NaN if that step leaves no valid design.
        """
        measure, steps = self._measure(choice, interruption), self._steps(choice)
        leading = leading_measures(measure, len(steps), favoured=self._favoured)
        here, further = measure(steps), (measure(steps + step) for step in np.eye(len(steps)))
        return [
            {
                name: there.get(name, np.nan) - here.get(name, np.nan)
                for name in (*_namesakes(title, here), *names)
            }
            for title, names, there in zip(self.sliders.titles, leading, further, strict=True)
        ]

    def with_measures(self, choice: Choice, wanted: Mapping[str, float]) -> Choice:
        """Moves the sliders as little as gives these measures, or else as near to them as they can come."""
        measures = self.design(choice).valid().measures
        for name, value in wanted.items():
            if name not in measures:
                raise unknown("measure", name, measures)
            if not np.isfinite(value):
                raise InputError(f"{name} must be a finite number, not {value}.")
        steps = self._steps(choice)
        if wanted:
            aims = {name: self._inside_limits(name, value) for name, value in wanted.items()}
            steps = steps_towards(self._measure(choice), steps, aims)
        return replace(choice, steps=tuple(steps.round(6).tolist()))

    def _inside_limits(self, name: str, value: float) -> float:
        """A value that is on a limit is moved just inside it, so that rounding cannot break the limit."""
        for limit in self._live.goals.constraints if self._live else ():
            if limit.name == name and 0 <= limit.relative_margin(value) < _INSIDE:
                return limit.limit - limit.sign * _INSIDE * (abs(limit.limit) or 1)
        return value

    def tracks(self, choice: Choice) -> Array:
        """(k, 61) whether the design would lie among the data, at even places along each slider."""
        design, along = self.design(choice), _TRACK - self._steps(choice)[:, None]
        latents = design.latent + along[..., None] * self.sliders.vectors[:, None]
        within = self.coverage.holds(latents.reshape(-1, self.space.latent)).reshape(along.shape)
        return within & (not design.misfit)

    def validity(
        self, choice: Choice, slider: int, *, interruption: Interruption | None = None
    ) -> list[bool]:
        """Whether the design would be valid, at 31 even places along one slider."""
        measure, steps = self._measure(choice, interruption), self._steps(choice)
        return [bool(measure(np.where(np.arange(len(steps)) == slider, at, steps))) for at in _SCAN]

    def within_data(self, choice: Choice) -> bool:
        """Whether the design is valid, lies among the data, and is a shape that the model can draw."""
        design = self.design(choice)
        return design.fault is None and self.among_data(design)

    def among_data(self, design: Design) -> bool:
        return bool(self.coverage.holds(design.latent[None])[0]) and not design.misfit

    def positions(self, latents: Array) -> Array:
        """Returns the (n, 2) positions of latents on the map."""
        coordinates = self._map.coordinates(np.reshape(latents, (-1, self.space.latent)))
        return np.c_[coordinates, np.zeros(len(coordinates))][:, :2]

    # A study.

    def trial(self, choice: Choice) -> Trial | None:
        """The trial whose shape this is, as it now stands."""
        if self.study is None:
            return None
        self.live.refresh()
        return self.live.trial_of(self.design(choice))

    def predictions(self, choice: Choice) -> dict[str, Estimate]:
        """What the surrogate expects of the outputs that the goals name."""
        self.live.refresh()
        return self.live.predict(self.design(choice))

    def queue(self, choice: Choice) -> Trial:
        """Makes the design a pending trial, which the study hands out next, unless it is a trial already."""
        return self.trial(choice) or self.live.queue(self.design(choice))

    @property
    def live(self) -> LiveStudy:
        if self._live is None:
            raise InputError("Only a study has trials and predictions. Explore its folder, not a model.")
        return self._live

    def _sliders(self) -> Sliders:
        """They depend on no result, so that a choice means the same when the explorer is started again."""
        if self.study and isinstance(variables := self.study.variables, BaselineVariables):
            return VariableSliders(variables)
        design, own = self.design(self.catalogue.reference), self.coverage.directions
        own = Directions.of(self.space, near=design.latent) if self.catalogue.has_baseline else own
        unsigned, count = LatentSliders(self.space, own), self.space.latent

        def measure(steps: Array) -> dict[str, float]:
            return unsigned.moved(design, steps, ()).measures

        # To the right, a slider raises the measure that it is first labelled with.
        leading = leading_measures(measure, count, favoured=self._favoured)
        falling = [next(iter(slopes.values()), 0) < 0 for slopes in leading]
        turned = np.where(np.c_[falling], -own.vectors, own.vectors)
        return LatentSliders(self.space, replace(own, vectors=turned))

    @property
    def _favoured(self) -> tuple[str, ...]:
        return self._live.goals.stated_inputs if self._live else ()

    def _design(self, unmoved: Design, steps: tuple[float, ...], frozen: tuple[str, ...]) -> Design:
        return self.sliders.moved(unmoved, np.array(steps), frozen)

    def _morph(self, start: Design, end: Design) -> list[Design]:
        frames = self.sliders.morph(start, end)
        first, last = (
            each.title[:_LONGEST_END] + "…" * (len(each.title) > _LONGEST_END) for each in (start, end)
        )
        between = [
            Design(shape, latent, f"{share:.0%} from {first} to {last}", misfit=nearer.misfit)
            for shape, latent, share in zip(*frames, np.linspace(0, 1, FRAMES), strict=True)
            for nearer in [start if share < 0.5 else end]
        ]
        return [start, *between[1:-1], end]

    def _measure(self, choice: Choice, interruption: Interruption | None = None) -> Measure:
        """The measures at any other steps. Those that an interrupted answer had found are not lost."""
        at = partial(self._measures, self.unmoved(choice), choice.frozen)

        def measure(steps: Array) -> dict[str, float]:
            if interruption is not None:
                interruption()
            return at(tuple(steps))

        return measure

    def _measured(
        self, unmoved: Design, frozen: tuple[str, ...], steps: tuple[float, ...]
    ) -> dict[str, float]:
        return self._design(unmoved, steps, frozen).measures

    def _steps(self, choice: Choice) -> Array:
        count = len(self.sliders.titles)
        if len(choice.steps) > count or not all(abs(step) <= REACH for step in choice.steps):
            raise InputError(f"Give at most {count} steps, each from -{REACH:g} to {REACH:g}.")
        return np.pad(np.array(choice.steps, dtype=float), (0, count - len(choice.steps)))


def _namesakes(title: str, measures: Iterable[str]) -> list[str]:
    """The measure that a slider is named for, such as `sweep_deg` for "wing sweep"."""
    return [name for name in measures if title in (plain := spoken(name, "deg"), f"wing {plain}")]
