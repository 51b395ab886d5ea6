"""Sets a study up: checks its settings before any time is spent, then makes or updates its folder."""

import hashlib
import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

import numpy as np

from aerogen import hdf5
from aerogen.console import Reporter
from aerogen.datasets import loading
from aerogen.datasets.collection import as_floats
from aerogen.datasets.folder import files_in
from aerogen.errors import InputError, unknown
from aerogen.files import digest, publishing
from aerogen.shapes import registry
from aerogen.shapes.kind import Array, Kind, Shape
from aerogen.space.baseline_variables import LearnedChanges, space_of_one
from aerogen.space.design_space import DesignSpace, load
from aerogen.space.variables import modes_beyond
from aerogen.study import layout
from aerogen.study.baseline import read_baseline
from aerogen.study.earlier_study import EarlierStudy
from aerogen.study.import_checks import check_study, study_of
from aerogen.study.imported_results import checked_rows
from aerogen.study.manifest import Manifest, home_of, incomparable
from aerogen.study.resolved_settings import ResolvedSettings, kind_of_study, located
from aerogen.study.settings import Settings, SpaceTable
from aerogen.study.settings_edits import changeable, is_own_copy, with_edits
from aerogen.study.solver_changes import accept_solver
from aerogen.study.stored_shapes import packed, stored_baseline
from aerogen.study.target import TargetSource
from aerogen.training.methods import method_named


@dataclass(frozen=True)
class StudyRequest:
    """The study that a user asks for, by a study file or by `Study.create`."""

    settings: Settings
    base: Path  # the folder that the settings' paths start from
    source: str  # names the settings in error messages
    space: DesignSpace | None = None  # takes the place of [space] model
    train: Callable[..., Any] | None = None  # `aerogen.train`, for settings that give [space] data
    same_solver: bool = False
    runs_here: bool = False  # if so, its solver must be installed on this machine
    _baselines: list[tuple[Kind, Shape]] = field(default_factory=list, init=False)  # as each kind read it

    @classmethod
    def read(cls, path: Path, *, seed: int | None, train: Callable[..., Any], same_solver: bool) -> Self:
        """Reads a study file. `seed` takes the place of the file's."""
        tables = Settings.read(path).model_dump()
        tables["search"] |= {} if seed is None else {"seed": seed}
        settings = Settings.parse(tables, str(path))
        return cls(settings, path.parent, str(path), train=train, same_solver=same_solver)

    def path(self, name: str) -> Path:
        path = self.base / Path(name).expanduser()
        if not path.exists():
            nearby = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
            hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(path.name, nearby, n=1))
            raise InputError(f"{path} does not exist.{hint}")
        return path

    @property
    def has_data(self) -> bool:
        """Whether it names data or a model. If not, its model is made from its baseline alone."""
        return bool(self.space or self.settings.space.data or self.settings.space.model)

    def partner_source(self, kind: Kind) -> DesignSpace | str | Path:
        """The model or the data that `Kind.partner` names."""
        assert kind.partner is not None
        (name, wanted), found = kind.partner, None
        with located(self.source, "space"):
            source = self.data(name)
            if isinstance(source, Path) and hdf5.holds_model(source):
                found = load(source)
            if (held := (found.kind if found else loading.kind_for(source)).name) != wanted:
                raise InputError(f"{name} holds {held} shapes, not {wanted} ones.")
        return found or source

    def partners(self, kind: Kind, *, progress: bool) -> Array | None:
        """Returns the (n, ...) arrays of the shapes that `Kind.partner` names, decoded if that is a model."""
        if kind.partner is None:
            return None
        if isinstance(source := self.partner_source(kind), DesignSpace):
            return source.decode_arrays(source.latents)
        return as_floats(loading.training_set(source, kind.partner[1], Reporter(shown=progress)).arrays[:])

    def data(self, name: str | None = None) -> str | Path:
        """A built-in set's name, or a path."""
        name = name or str(self.settings.space.data)
        if loading.is_built_in(name):
            return name
        if not (self.base / name).exists() and get_close_matches(name, loading.BUILT_IN, cutoff=0.8):
            raise unknown("built-in set", name, loading.BUILT_IN)
        return self.path(name)

    def model(self) -> DesignSpace | None:
        """Returns the design space, or None if it is yet to be trained."""
        name = self.settings.space.model
        with located(self.source, "space", "model"):
            return self.space or (None if name is None else load(self.path(name)))

    def baseline(self, kind: Kind) -> Shape | None:
        """Reads the baseline. A large mesh takes seconds, so it is read again only by a kind that differs."""
        if self.settings.space.baseline is None:
            return None
        for earlier, shape in self._baselines:
            if earlier == kind:
                return shape
        with located(self.source, "space", "baseline"):
            shape = read_baseline(kind, self.path(self.settings.space.baseline))
        self._baselines.append((kind, shape))
        return shape

    def earlier(self) -> Path | None:
        """The table of earlier results to import."""
        with located(self.source, "space", "earlier"):
            return None if self.settings.space.earlier is None else self.path(self.settings.space.earlier)


def set_up(request: StudyRequest, folder: Path, *, progress: bool) -> None:
    """Makes the folder, finishes making it, or brings its changeable settings up to date."""
    _refuse_other_content(folder)
    given = request.settings
    request = replace(request, settings=with_edits(given, request.source, folder))
    space = request.model()
    resolved, wanted = _checked(request, space, folder)
    if (table := request.earlier()) is not None:
        _check_earlier(table, resolved, wanted, folder, same_solver=request.same_solver)
    earlier = EarlierStudy.named_in(request.settings.guide, folder, resolved.home)
    with resolved.located("guide", "study"):
        trials = earlier and earlier.checked_trials(wanted, resolved.goals())
    with layout.lock(folder, "setup"):
        if began := _complete_manifest(folder):
            began.confirm(folder, shape=wanted.shape, baseline=wanted.baseline)
            if began.target_digest != wanted.target_digest:
                raise incomparable(folder, "target")
            _confirm_model(folder, wanted, space)
            accept_solver(folder, wanted, resolved.goals(), same=request.same_solver)
            _add_measures(folder, wanted)
        else:
            _write_new_study(request, resolved, folder, wanted, space, progress=progress)
        if earlier and trials:
            with resolved.located("guide", "study"):
                earlier.keep(trials, space or load(folder / layout.MODEL))
        _store_settings(request, folder)
        if not is_own_copy(request.source, folder):
            layout.write_json(folder / layout.APPLIED, changeable(given))


def _complete_manifest(folder: Path) -> Manifest | None:
    """Returns the folder's manifest, or None unless it holds a study whose set-up was finished."""
    manifest = Manifest.read(folder) if (folder / layout.MANIFEST).exists() else None
    return manifest if manifest and manifest.model else None


def _refuse_other_content(folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. A study needs a new or empty folder.")
    if (folder / layout.MANIFEST).exists():
        Manifest.read(folder)
    elif any(folder.glob("[!.]*")):
        raise InputError(f"{folder} is not empty, and holds no study. Choose a new or empty folder.")


def _checked(
    request: StudyRequest, space: DesignSpace | None, folder: Path
) -> tuple[ResolvedSettings, Manifest]:
    """The settings, with every name and file in them checked, and the manifest that they ask for."""
    kind, home = _checked_kind(request, space), home_of(Path(request.source))
    began, baseline = _complete_manifest(folder), None
    if began is None:
        own = ResolvedSettings(request.settings, kind, home, request.source).kind
        baseline = request.baseline(own)
        with located(request.source, "space"):
            fixed: dict[str, Any] | None = own.fixed_by(baseline, has_data=request.has_data)
        if own.partner:
            request.partner_source(own)
    else:
        fixed = began.fixed
    defaults = began.defaults if began else None
    resolved = ResolvedSettings(request.settings, kind.in_study(fixed), home, request.source, defaults)
    for suffix in set(request.settings.space.formats or ()) - set(resolved.kind.formats):
        with resolved.located("space", "formats"):
            raise unknown("format", suffix, resolved.kind.formats)
    resolved.check_evaluator()
    if (evaluator := resolved.evaluator) is not None:
        with resolved.located("evaluator"):
            evaluator.check_folder(folder)
            if request.runs_here:
                evaluator.check_installed()
    resolved.check_guide()
    if began and began.baseline:
        baseline = stored_baseline(folder, kind_of_study(began, folder, space.kind if space else None))
    if baseline is not None and (fixed or baseline.record is not None):
        baseline = resolved.kind.restored(np.asarray(baseline), baseline.record)
    wanted = replace(_manifest(request, resolved, baseline, folder), fixed=fixed)
    return resolved, _with_target(wanted, resolved, began if is_own_copy(request.source, folder) else None)


def _with_target(wanted: Manifest, resolved: ResolvedSettings, began: Manifest | None) -> Manifest:
    """Adds the target to a manifest. A study resumed from its own file keeps the one that it `began` with."""
    if (table := resolved.settings.target) is None:
        return wanted
    wanted = replace(wanted, target=table.model_dump(exclude_none=True))
    if began and began.target == wanted.target:
        return replace(wanted, target_digest=began.target_digest, target_cp=began.target_cp)
    source = TargetSource(resolved)
    return replace(
        wanted,
        target_digest=source.checked_digest(),
        target_cp=source.listed.stored if source.listed else None,
    )


def _check_earlier(
    table: Path, resolved: ResolvedSettings, wanted: Manifest, folder: Path, *, same_solver: bool
) -> None:
    """Checks the table of earlier results. A study that has trials checks its new rows as it imports them."""
    rows = checked_rows(table, resolved.units, resolved.context.needed)
    if not layout.trial_numbers(folder):
        for other in {study_of(row.design, {"outputs": row.outputs}, table) for row in rows}:
            if other is not None and other != folder.resolve():
                check_study(other, wanted, resolved.kind, same_solver=same_solver)


def _checked_kind(request: StudyRequest, space: DesignSpace | None) -> Kind:
    table, source = request.settings.space, request.source
    with located(source, "space", "method"):
        if table.method is not None:
            method_named(table.method)
    with located(source, "space", "kind"):
        if table.kind is not None:
            registry.kind_named(table.kind)
    if not request.has_data:
        with located(source, "space", "baseline"):
            file = request.path(str(table.baseline))
            return registry.kind_named(table.kind) if table.kind else registry.kind_of_design(file)
    with located(source, "space", "data"):
        return loading.kind_for(request.data(), table.kind) if space is None else space.kind


def _manifest(
    request: StudyRequest, resolved: ResolvedSettings, baseline: Shape | None, folder: Path
) -> Manifest:
    table, home, training = request.settings.space, resolved.context.study_folder, None
    goals = resolved.goals()
    limiting = {
        used for name in goals.awaited if name not in goals.defaulted for used in goals.inputs_of(name)
    }
    measures = {} if baseline is None else baseline.measures()
    if table.data is not None:
        data = request.data()
        training = {"data": _data_digest(data) if isinstance(data, Path) else data, **table.training}
    return Manifest(
        kind=resolved.kind.name,
        shape=table.shape,
        evaluator=request.settings.evaluator,
        baseline=None if table.baseline is None else digest(request.path(table.baseline)),
        training=training,
        model=None,
        units=resolved.units,
        measures=list(resolved.kind.units),
        baseline_measures={name: float(value) for name, value in measures.items() if name in limiting},
        homes=[str(home), os.path.relpath(home, folder.resolve())],
        sources=resolved.evaluator.sources() if resolved.evaluator else {},
        all_sources=True,
        evaluator_revision=resolved.evaluator.revision if resolved.evaluator else 1,
    )


def _data_digest(path: Path) -> str:
    files = files_in(path) if path.is_dir() else [path]
    return hashlib.sha256("".join(map(digest, files)).encode()).hexdigest()[:16]


def _write_new_study(
    request: StudyRequest,
    resolved: ResolvedSettings,
    folder: Path,
    wanted: Manifest,
    space: DesignSpace | None,
    *,
    progress: bool,
) -> None:
    """Writes the model, baseline and manifest. The model's digest goes last, to mark the folder complete."""
    table, model = request.settings.space, folder / layout.MODEL
    if model.exists():
        _confirm_model(folder, wanted, space)
    wanted.write(folder)
    if not model.exists() and space is not None:
        space.save(model)
    elif not model.exists() and not request.has_data:
        kind = registry.kind_named(wanted.kind)
        own = request.baseline(replace(resolved, base_kind=kind).kind)
        assert own is not None
        space_of_one(own, kind).save(model)
    elif not model.exists():
        assert request.train is not None
        seed = request.settings.search.seed
        request.train(request.data(), output=model, seed=seed, progress=progress, **table.training)
    space = load(model)
    space = replace(space, kind=kind_of_study(replace(wanted, fixed={}), folder, space.kind))
    # The model's kind may read the baseline differently: it may resize a picture, or infer what one lacks.
    if (baseline := request.baseline(space.kind.in_study({}))) is not None:
        baseline = baseline if baseline.record else space.read(baseline)
        wanted = replace(wanted, fixed=space.kind.fixed_by(baseline, has_data=request.has_data))
    space = replace(space, kind=kind_of_study(wanted, folder, space.kind))
    if baseline is not None:
        if size := baseline.size_as_read:
            Reporter(shown=progress).say(f"The baseline is {size}.")
        baseline, kept = space.kind.prepared(baseline, request.partners(space.kind, progress=progress))
        if kept:
            layout.write_arrays(folder / layout.KEPT, kept)
        with resolved.located("space"):
            baseline = _keep_baseline(baseline, space, folder)
        measures = baseline.measures()
        wanted = replace(
            wanted, baseline_measures={name: measures[name] for name in wanted.baseline_measures}
        )
        with publishing(folder / layout.baseline_copy(str(table.baseline))) as draft:
            shutil.copyfile(request.path(str(table.baseline)), draft)
    modes = modes_beyond(space)
    if wanted.target:
        source = TargetSource(resolved)
        modes = source.with_incidence(modes)
        wanted = replace(wanted, target_cp=source.target(folder / layout.TARGET).stored)
    if len(modes):
        layout.write_arrays(folder / layout.MODES, {"modes": modes})
    (folder / layout.TRIALS).mkdir(exist_ok=True)
    replace(wanted, defaults=resolved.settled_limits(baseline, space), model=digest(model)).write(folder)


def _keep_baseline(baseline: Shape, space: DesignSpace, folder: Path) -> Shape:
    """Stores the baseline with its place in the design space, and returns it as the study will read it."""
    anchor = space.anchored(baseline)
    arrays = packed(baseline) | {"latent": anchor.latent, "residual": anchor.residual}
    layout.write_arrays(folder / layout.ANCHOR, arrays)
    baseline = stored_baseline(folder, space.kind)
    if changes := space.kind.parametrisation(baseline):
        layout.write_arrays(folder / layout.CHANGES, asdict(LearnedChanges.about(space, anchor, changes)))
    return baseline


def _confirm_model(folder: Path, wanted: Manifest, space: DesignSpace | None) -> None:
    if space is None:
        Manifest.read(folder).confirm(folder, training=wanted.training)
    elif not np.array_equal(space.latents, load(folder / layout.MODEL).latents):
        raise incomparable(folder, "model")


def _add_measures(folder: Path, wanted: Manifest) -> None:
    """Records measures that the goals name for the first time, such as the thickness at a station."""
    manifest = Manifest.read(folder)
    measures = list(dict.fromkeys([*manifest.measures, *wanted.measures]))
    now = replace(manifest, measures=measures, units=wanted.units | manifest.units, homes=wanted.homes)
    now = replace(now, baseline_measures=wanted.baseline_measures, target=wanted.target)
    if now != manifest:
        now.write(folder)


def _store_settings(request: StudyRequest, folder: Path) -> None:
    """Writes the study's own copy of its file, with paths inside the folder so that it can be moved."""
    table, path = request.settings.space, folder / layout.SETTINGS
    baseline = None if table.baseline is None else layout.baseline_copy(table.baseline)
    local = SpaceTable(model=layout.MODEL, baseline=baseline, formats=table.formats, **table.shape)
    settings = request.settings.model_copy(update={"space": local})
    # The order of the objectives counts, so the texts are compared. An unchanged file keeps its comments.
    if not path.exists() or repr(changeable(Settings.read(path))) != repr(changeable(settings)):
        settings.write(path)
