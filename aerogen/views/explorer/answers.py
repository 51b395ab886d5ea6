"""The answer to each of the page's requests."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from aerogen.errors import InputError, ShapeError, unknown
from aerogen.evaluators.evaluator import Curve
from aerogen.files import digest
from aerogen.numbers import parse_number
from aerogen.plotting import formatting
from aerogen.search.goals import Goals
from aerogen.views.explorer import drawings
from aerogen.views.explorer.catalogue import BASELINE, SAVED
from aerogen.views.explorer.curves import Curves
from aerogen.views.explorer.designs import FRAMES, REACH, Choice, Design
from aerogen.views.explorer.explorer import Explorer, Interruption
from aerogen.views.explorer.live_study import stamp_of
from aerogen.views.explorer.readings import Reader, Values
from aerogen.views.explorer.results_chart import results_chart
from aerogen.views.explorer.sliders import LatentSliders

Answer = dict[str, Any]
_MOST_MAPPED = 5000
_REACHED = 1e-3  # the share by which a typed value may be missed with no notice


class Answers:
    def __init__(self, explorer: Explorer, name: str) -> None:
        self.explorer, self.name = explorer, name
        self._curves = Curves(explorer.space.kind.name, explorer.study)
        self._follows_data = isinstance(explorer.sliders, LatentSliders)
        kind = explorer.space.kind  # whose shapes may have sizes of their own, where it gives them none
        self._units = kind.units | kind.configured(**dict.fromkeys(kind.size_settings[:1], 1.0)).units
        self._downloaded: dict[str, Choice] = {}  # by the digest of each file

    @property
    def reader(self) -> Reader:
        """It has the goals as they were last seen, since study.toml may be edited while the page is open."""
        explorer, units = self.explorer, self._units
        if explorer.study is None:
            return Reader(Goals((), ()), units)
        return Reader(explorer.live.goals, explorer.live.units | units)

    def about(self) -> Answer:
        """Describes everything that stays the same while the page is open."""
        explorer, space, sliders = self.explorer, self.explorer.space, self.explorer.sliders
        rows = np.unique(np.linspace(0, len(space.names) - 1, _MOST_MAPPED).round().astype(int)).tolist()
        places = explorer.positions(space.latents[rows]).round(4).tolist()
        shape = explorer.design(explorer.catalogue.reference).shape
        return {
            "name": self.name,
            "kind": space.kind.name,
            "is_study": explorer.study is not None,
            "home": explorer.home,
            "baseline": BASELINE if explorer.catalogue.has_baseline else None,
            "flat": shape.has_flat_view,
            "solid": shape.has_solid,
            "heavy": shape.heavy,
            "same_mesh": space.kind.cells is not None,
            "formats": space.kind.formats,
            "orientation": space.kind.file_settings,
            "frames": FRAMES,
            "reach": REACH,
            "sliders": {"titles": sliders.titles, "shares": sliders.shares, "unit": sliders.unit},
            "follows_data": self._follows_data,
            "parts": {part: part in sliders.always_frozen for part in space.kind.parts},
            "flow": self._curves.flow if self._curves.solver else None,
            "learned_from": len(space.names),
            "shapes": [
                {"key": f"shape/{row}", "title": space.names[row], "place": place}
                for row, place in zip(rows, places, strict=True)
            ],
        }

    # One design.

    def view(self, choice: Choice, against: Choice) -> bytes:
        """What is drawn at once when a slider moves. Numbers that would hold it up are left to follow."""
        explorer, design, other = self.explorer, self.explorer.design(choice), self.explorer.design(against)
        is_quick = explorer.study is not None and explorer.space.kind.quick and explorer.live.quick
        answer = {
            "title": design.title,
            "against": other.title,
            "same": design is other,
            "place": explorer.positions(design.latent)[0].tolist(),
            "among_data": explorer.among_data(design) if self._follows_data else None,
            "measures": None if _is_slow(design) else self.measures(choice, against),
            "outputs": self.outputs(choice, against) if is_quick else None,
        }
        return self.drawing(choice, rough=True, answer=answer)

    def drawing(self, choice: Choice, *, rough: bool, answer: Answer | None = None) -> bytes:
        """Its flat views and its mesh, as far as it has them."""
        design, mesh = self.explorer.design(choice), None
        with suppress(ShapeError):
            mesh = design.shape.solid(rough=rough) if design.shape.has_solid else None
        in_metres = not _is_slow(design) and "m" in map(self._units.get, design.measures)
        flat = {"sketch": drawings.sketch(design.shape), "in_metres": in_metres}
        return drawings.packed((answer or {}) | flat, mesh)

    def measures(self, choice: Choice, against: Choice) -> Answer:
        design, other, reader = self.explorer.design(choice), self.explorer.design(against), self.reader
        old = {} if other is design else reader.goals.derive(other.measures)
        readings = reader.readings(reader.goals.derive(design.measures), old)
        return {"fault": design.fault, "readings": readings, "derived": list(reader.goals.derived)}

    def outputs(self, choice: Choice, against: Choice) -> Answer:
        """A trial's results if it has them, and otherwise predictions. Never some of each."""
        design, other = self.explorer.design(choice), self.explorer.design(against)
        answer, values = self._performance(design)
        compared, old = ({}, {}) if other is design else self._performance(other)
        is_same = answer["trial"] is not None and answer["trial"] == compared.get("trial")
        readings = self.reader.readings(values, {} if is_same else old)
        return answer | {"readings": readings, "against_source": None if is_same else compared.get("source")}

    def _performance(self, design: Design) -> tuple[Answer, Values]:
        trial, values = self.explorer.live.trial_of(design), dict[str, Any]()
        # A solver's message may hold bytes that are not valid UTF-8.
        reason = trial.reason.encode(errors="replace").decode() if trial and trial.reason else None
        answer: Answer = {"trial": trial and trial.number, "status": trial and trial.status, "reason": reason}
        if trial and trial.status != "pending":
            answer, values = answer | {"source": "evaluated", "feasible": trial.feasible}, trial.outputs
        else:
            try:
                values = self.explorer.live.predict(design)
                answer |= {"source": "predicted", "far": any(estimate.far for estimate in values.values())}
            except InputError as error:
                answer |= {"source": None, "reason": str(error)}
        return answer, {name: value for name, value in values.items() if name not in design.measures}

    def plots(self, choice: Choice, against: Choice, flow: Mapping[str, str]) -> list[Answer]:
        designs = dict.fromkeys(map(self.explorer.design, (choice, against)))
        return [
            vars(plot) | {"curves": [_listed(curve) for curve in plot.curves]}
            for plot in self._curves.plots(list(designs), _numbers(flow, {}))
        ]

    def effects(self, choice: Choice, interruption: Interruption) -> list[list[dict[str, str]]]:
        reader, effects = self.reader, self.explorer.effects(choice, interruption=interruption)
        return [
            [reader.effect(name, change) for name, change in changes.items() if change] for changes in effects
        ]

    def with_measures(self, choice: Choice, typed: Mapping[str, str]) -> Answer:
        """The steps towards the typed values, and a sentence on any that they miss."""
        wanted, reader = _numbers(typed, self._units), self.reader
        moved = self.explorer.with_measures(choice, wanted)
        measures = self.explorer.design(moved).valid().measures
        missed = {
            name: f"{reader.label(name)} {formatting.number(measures[name])} in place of {value:g}"
            for name, value in wanted.items()
            if abs(measures[name] - value) > _REACHED * (abs(value) or 1)
        }
        notice = missed and f"The nearest that the sliders come is {formatting.listed(missed.values())}."
        return {"steps": moved.steps, "missed": list(missed), "notice": notice or ""}

    def morph(self, start: Choice, end: Choice) -> Answer:
        frames = self.explorer.morph(start, end)
        places = self.explorer.positions(np.array([frame.latent for frame in frames]))
        return {"places": places.tolist(), "titles": [frames[0].title, frames[-1].title]}

    # Files.

    def file(self, choice: Choice, suffix: str) -> bytes:
        if suffix not in (formats := self.explorer.space.kind.formats):
            raise unknown("format", suffix, formats)
        with TemporaryDirectory() as folder:
            self.explorer.design(choice).shape.save(path := Path(folder) / f"design.{suffix}")
            self._downloaded[digest(path)] = choice
            return path.read_bytes()

    def upload(self, path: Path, name: str, orientation: Mapping[str, str]) -> Answer:
        """The design in a file, and sentences on what it is or on how reading changed it."""
        if not orientation and (choice := self._downloaded.get(digest(path))):
            return {"design": choice, "notices": [f"{name} is a design that was downloaded from this page."]}
        key = self.explorer.add(path, title=name, **orientation)
        design = self.explorer.design(key)
        if not (is_new := key.startswith(SAVED)):
            notices = [f"{name} is {design.title} of this study."]
        else:
            notices = [f"{name} is {size}." for size in [design.shape.size_as_read] if size]
        notices += self.explorer.space.kind.changes_on_reading(path)
        return {"design": Choice(key), "notices": notices, "is_new": is_new}

    # Everything that can be clicked.

    def own(self) -> list[Answer]:
        """The kept designs and the uploads, with their places on the map."""
        return [
            vars(match)
            | {"place": self.explorer.positions(self.explorer.design(match.key).latent)[0].tolist()}
            for match in self.explorer.catalogue.own()
        ]

    def trials(self, known: str | None) -> Answer | None:
        """The study as it stands, or None for a model or if its stamp is still the `known` one."""
        if self.explorer.study is None:
            return None
        trials = self.explorer.live.refresh()
        if (stamp := str(stamp_of(trials))) == known:
            return None
        places = self.explorer.positions(np.array([trial.latent for trial in trials]))
        return {"stamp": stamp} | results_chart(trials, places, self.reader)


def _is_slow(design: Design) -> bool:
    """Whether it is measured on a fine mesh. An aircraft with such a mesh is measured on its airframe."""
    return design.shape.heavy and not design.shape.has_flat_view


def _numbers(typed: Mapping[str, str], units: Mapping[str, str]) -> dict[str, float]:
    numbers = {}
    for name, text in typed.items():
        if (number := parse_number(text)) is None:
            unit = f" in {units[name]}" if units.get(name) else ""
            raise InputError(
                f"{text!r} is not a number. Type {name}{unit}, with a decimal point and no unit."
            )
        numbers[name] = number
    return numbers


def _listed(curve: Curve | str) -> Answer | str:
    if isinstance(curve, str):
        return curve
    return {"points": np.c_[curve.x, curve.y].tolist(), "marks": np.array(curve.marks, dtype=float).tolist()}
