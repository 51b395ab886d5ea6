"""Studies: making, opening and running one. Each import waits for its use, so that `tell` starts quickly."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from aerogen.errors import InputError
from aerogen.files import PathLike
from aerogen.search import folder as store
from aerogen.search.settings import Settings
from aerogen.search.study import Search
from aerogen.search.summaries import summarise
from aerogen.search.trial import Trial
from aerogen.shapes.kind import Array, Kind, Shape

if TYPE_CHECKING:
    from aerogen.evaluators.evaluator import Evaluator
    from aerogen.search.runner import Function
    from aerogen.space.design_space import DesignSpace


class Study(Search):
    """An optimisation, kept in a folder that holds all that is needed to go on with it."""

    def __init__(self, folder: PathLike) -> None:
        super().__init__(Path(folder), partial(_kind, store.Manifest.read(Path(folder))))

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        return cls(folder)

    @classmethod
    def create(
        cls,
        folder: PathLike,
        space: "DesignSpace | PathLike",
        *,
        objectives: Mapping[str, str],
        constraints: Mapping[str, Mapping[str, float]] | None = None,
        baseline: PathLike | Shape | Array | None = None,
        length: float | None = None,
        nose: str | None = None,
        up: str | None = None,
        trailing_edge_gap: float | None = None,
        formats: Sequence[str] | None = None,
        evaluator: Mapping[str, Any] | None = None,
        guide: Mapping[str, Any] | None = None,
        budget: int | None = None,
        workers: int | None = None,
        seed: int | None = None,
        widen: bool | None = None,
    ) -> Self:
        """Make a study in `space`, a design space or its file, or take up the same one if the folder has it.

        The keywords are those of a study file, and `evaluator` and `guide` are its tables of those names.
        """
        from aerogen.workflows.models import load
        from aerogen.workflows.study_setup import Plan

        space = load(space) if isinstance(space, str | os.PathLike) else space
        own = _given(length=length, nose=nose, up=up, trailing_edge_gap=trailing_edge_gap)
        # A space's nose and up are those of its data, and say nothing of the baseline's file.
        own = (
            _given(**{name: getattr(space.kind, name, None) for name in ("length", "trailing_edge_gap")})
            | own
        )
        with _as_file(baseline) as file:
            shapes = _given(model=store.MODEL, baseline=file, formats=formats) | own
            search = _given(budget=budget, workers=workers, seed=seed, widen=widen)
            tables = _given(
                space=shapes,
                evaluator=evaluator,
                guide=guide,
                objectives=objectives,
                constraints=constraints,
                search=search,
            )
            source = "Study.create"
            Plan(Settings.parse(tables, source), Path(), source, space).carry_out(
                Path(folder), progress=False
            )
        study = cls(folder)
        summarise(study)
        return study

    @cached_property
    def space(self) -> "DesignSpace":
        from aerogen.workflows.models import load

        path = self.folder / store.MODEL
        space = load(path)
        self.manifest.confirm(self.folder, model=store.digest(path))
        space = space.configured(**_kind_settings(self.manifest))
        return replace(space, kind=space.kind.measuring(self.manifest.measures))

    @cached_property
    def guide(self) -> "Evaluator | None":
        from aerogen.workflows.solvers import guide_from

        table = self.settings.guide
        return None if table is None else guide_from(table, self.settings.evaluator)

    def run(
        self,
        function: "Function | None" = None,
        *,
        budget: int | None = None,
        executor: Executor | None = None,
        workers: int | None = None,
        progress: bool = True,
    ) -> Self:
        """Evaluate pending trials and then new ones until there are `budget` in all, and write the report.

        `function(trial)` returns the outputs, and defaults to the study's evaluator. `workers` trials run at
        once: on `executor` or, if there is none and they are several, in processes of their own.
        """
        from aerogen.search.runner import Run, staffed
        from aerogen.workflows.console import Narrator
        from aerogen.workflows.study_progress import watching

        function = function or self._evaluating()
        if budget is not None:
            tables = self.settings.model_dump()
            tables["search"]["budget"] = budget
            self.settings = Settings.parse(tables, "Study.run")
            self.settings.write(self.folder / store.SETTINGS)
        workers, narrator = (
            self.settings.search.workers if workers is None else workers,
            Narrator(shown=progress),
        )
        with staffed(executor, workers) as (pool, size), watching(self, narrator) as on_end:
            Run(self, function, pool, size, narrator.say, on_end)()
        self.report()
        return self

    def report(self, path: PathLike | None = None) -> Path:
        """Write the HTML report, by default as report.html in the folder."""
        from aerogen.views.report import write_report
        from aerogen.workflows.solvers import plots_by

        summarise(self)
        path = self.folder / "report.html" if path is None else Path(path)
        write_report(self, path, plotter=partial(plots_by, self.manifest.evaluator))
        return path

    def _evaluating(self) -> "Function":
        from aerogen.workflows.solvers import evaluator_from

        _require_evaluator(self.settings, str(self.folder))
        return partial(_evaluate, evaluator_from(self.settings.evaluator or {}))


def init(study_file: PathLike, folder: PathLike, *, seed: int | None = None, progress: bool = True) -> Study:
    """Make a study's folder from its file, training the model if it asks for that, and evaluate nothing.

    `seed` takes the place of the file's.
    """
    from aerogen.workflows.study_setup import Plan

    path = Path(study_file)
    tables = Settings.read(path).model_dump()
    tables["search"] |= _given(seed=seed)
    Plan(Settings.parse(tables, str(path)), path.parent, str(path)).carry_out(Path(folder), progress=progress)
    study = Study(folder)
    summarise(study)
    return study


def optimise(
    study_file: PathLike, folder: PathLike, *, seed: int | None = None, progress: bool = True
) -> Study:
    """Start or resume the study in a file, run it to its budget with its evaluator, and write the report."""
    _require_evaluator(Settings.read(Path(study_file)), str(study_file))
    return init(study_file, folder, seed=seed, progress=progress).run(progress=progress)


def _require_evaluator(settings: Settings, source: str) -> None:
    if settings.evaluator is None:
        raise InputError(
            f"{source} has no [evaluator] to run. Add one, or use your own solver: through `aerogen init`, "
            "`ask` and `tell`, or as the function given to `Study.run`."
        )


def _evaluate(evaluator: "Evaluator", trial: Trial) -> dict[str, float]:
    return evaluator(trial.shape)


def _kind(manifest: store.Manifest) -> Kind:
    from aerogen.workflows.kinds import kind_named

    return kind_named(manifest.kind).configured(**_kind_settings(manifest)).measuring(manifest.measures)


def _kind_settings(manifest: store.Manifest) -> dict[str, Any]:
    """The study's own settings of its kind, and those that its evaluator implies."""
    from aerogen.workflows.solvers import evaluator_from

    return manifest.shape | (evaluator_from(manifest.evaluator).shape_settings if manifest.evaluator else {})


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


@contextmanager
def _as_file(baseline: PathLike | Shape | Array | None) -> Iterator[str | None]:
    if baseline is None or isinstance(baseline, str | os.PathLike):
        yield None if baseline is None else os.fspath(baseline)
        return
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "baseline.npy"
        np.save(path, np.asarray(baseline))
        yield str(path)
