"""The verbs that make, run, explore and predict from a study. Each imports only what it needs."""

from __future__ import annotations

import gc
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aerogen.errors import InputError, ShapeError, unknown
from aerogen.files import PathLike
from aerogen.study.study import Study

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from aerogen.shapes.kind import Kind, Shape
    from aerogen.space.design_space import DesignSpace
    from aerogen.space.sources import Source
    from aerogen.study.pymoo_problem import DesignProblem, Function
    from aerogen.study.results_table import ResultRow
    from aerogen.study.setup import StudyRequest
    from aerogen.surrogates.prediction import Estimate, Predictor
    from aerogen.views.explorer.server import Server


def init(
    study_file: PathLike,
    folder: PathLike,
    *,
    seed: int | None = None,
    same_solver: bool = False,
    progress: bool = True,
) -> Study:
    """Make a study's folder from its file, training the model if it asks for that, and evaluate nothing.

    `seed` takes the place of the file's. `same_solver` vouches that changes to your solver alter no result.
    """
    return Study.from_request(_request(study_file, seed, same_solver), Path(folder), progress=progress)


def optimise(
    study_file: PathLike,
    folder: PathLike,
    *,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    same_solver: bool = False,
    keep_going: bool = False,
    progress: bool = True,
) -> Study:
    """Start or resume the study in a file, run it with its evaluator, and write the report.

    It ends at its budget or, without `keep_going`, once it has converged.
    """
    from aerogen.study.dask_executor import connected

    request = _request(study_file, seed, same_solver)
    request.settings.require_evaluator(str(study_file))
    with connected(scheduler) as client:
        study = Study.from_request(
            replace(request, runs_here=client is None), Path(folder), progress=progress
        )
        return study.run(workers=workers, scheduler=client, keep_going=keep_going, progress=progress)


def _request(study_file: PathLike, seed: int | None, same_solver: bool) -> StudyRequest:
    from aerogen.study.setup import StudyRequest
    from aerogen.workflows.models import train

    return StudyRequest.read(Path(study_file), seed=seed, train=train, same_solver=same_solver)


def problem(
    space: DesignSpace | PathLike,
    function: Function | None = None,
    *,
    objectives: Mapping[str, str | Mapping[str, float]],
    constraints: Mapping[str, Mapping[str, float | str]] | None = None,
    outputs: Mapping[str, str] | None = None,
    baseline: Source | None = None,
    default_limits: bool | Mapping[str, bool] | None = None,
    executor: Executor | None = None,
) -> DesignProblem:
    """A pymoo `Problem` over the latents, with goals and expressions written as for a study.

    `function(shape)` returns outputs by name, or raises `EvaluationError`. Measures alone need none.
    It is called once on the baseline if an output has a limit of "baseline".
    Of the kind's default limits it keeps only those against degenerate shapes, unless `default_limits` is
    given: plain latents seldom keep the others, which a study's search is built to follow.
    """
    from aerogen.study.pymoo_problem import DesignProblem, baseline_outputs
    from aerogen.study.resolved_settings import ResolvedSettings
    from aerogen.study.settings import Settings

    space, source = _loaded(space), "aerogen.problem"
    if baseline is not None:  # a mesh brings its own size
        space = replace(space, kind=space.kind.scaled_like(baseline := space.read(baseline)))
    tables = {
        "space": {"model": "given", "baseline": None if baseline is None else "given"},
        "outputs": outputs,
        "objectives": objectives,
        "constraints": constraints or {},
        "search": {"default_limits": default_limits},
    }
    resolved = ResolvedSettings(Settings.parse(tables, source), space.kind, Path(), source)
    if function is None and resolved.context.needed:
        raise unknown("measure", resolved.context.needed[0], resolved.kind.units)
    resolved.check_expressions()
    resolved.check_default_limits()
    space = replace(space, kind=resolved.kind)
    shape = None if baseline is None else space.read(baseline)
    anchor = None if shape is None else space.anchored(shape)
    limits = resolved.settled_limits(shape, space)
    limits = [limit for limit in limits if default_limits is not None or limit.even_if_objective]
    resolved = replace(resolved, stored_limits=limits)
    goals = resolved.goals(shape)
    if goals.awaited and function is not None and shape is not None:
        goals = resolved.goals(shape, baseline_outputs(function, list(resolved.context.needed), shape))
    if goals.awaited:
        raise InputError(f"The baseline has no value of {goals.awaited[0]} to take as a limit.")
    return DesignProblem(space, function, goals, anchor, executor)


def surrogate(
    space: DesignSpace | PathLike, table: PathLike, *, outputs: Sequence[str] | None = None
) -> Predictor:
    """Learn outputs from a table of design files and results.

    `space` says how the designs are read: it is a design space, its file, or just the name of a kind.
    """
    from aerogen.study.prediction import predictor_of_rows
    from aerogen.study.results_table import read_results_table

    rows = read_results_table(table)
    return predictor_of_rows(_kind_of_rows(space, rows), rows, outputs)


@dataclass(frozen=True)
class PredictedFiles:
    predictor: Predictor
    estimates: list[dict[str, Estimate]]  # for each file
    units: dict[str, str]


def predict(
    results: PathLike,
    files: Sequence[PathLike],
    *,
    model: PathLike | None = None,
    kind: str | None = None,
    outputs: Sequence[str] | None = None,
    nose: str | None = None,
    up: str | None = None,
    units: str | None = None,
) -> PredictedFiles:
    """What is expected for each of `files`, from a study's folder or a table."""
    if Path(results).suffix.lower() in (".toml", ".h5"):
        raise InputError(f"{results} holds no results. Give a study's folder, or a table of them.")
    from aerogen.study.results_table import shape_of_trial

    shapes: list[Shape | None] = [None] * len(files)
    if Path(results).is_dir():
        if model or kind:
            raise InputError(f"{results} is a study, which knows its shapes. Leave out --model and --kind.")
        from aerogen.study.known_designs import known_design

        study = Study.open(results)
        predictor, known = study.surrogate(outputs=outputs), study.units
        # A study's nose, up and units are those of its baseline's file.
        predictor.kind = predictor.kind.configured(nose=nose, up=up, units=units)
        shapes = [known_design(Path(file), study.storage) for file in files]
    else:
        predictor, known = _table_predictor(results, model, kind, outputs, nose=nose, up=up, units=units), {}
    sources: list[Source] = [
        shape or shape_of_trial(Path(file), predictor.kind) or file
        for shape, file in zip(shapes, files, strict=True)
    ]
    return PredictedFiles(predictor, predictor.predict(sources) if files else [], known)


def _table_predictor(
    table: PathLike,
    model: PathLike | None,
    kind: str | None,
    outputs: Sequence[str] | None,
    **axes: str | None,
) -> Predictor:
    from aerogen.shapes import registry
    from aerogen.study.prediction import predictor_of_rows
    from aerogen.study.results_table import read_results_table

    rows = read_results_table(table)
    space = model or (registry.kind_named(kind) if kind else registry.kind_of_design(rows[0].design)).name
    try:
        return predictor_of_rows(_kind_of_rows(space, rows).configured(**axes), rows, outputs)
    except ShapeError as error:
        suffix = rows[0].design.suffix.lower()
        others = [name for name in registry.KINDS if suffix in registry.kind_named(name).suffixes]
        if model or kind or not (others := [name for name in others if name != space]):
            raise
        raise ShapeError(
            f"{error} If these are not {space} designs, add --kind {' or '.join(others)}."
        ) from None


def _kind_of_rows(space: DesignSpace | PathLike, rows: Sequence[ResultRow]) -> Kind:
    from aerogen.shapes import registry

    if isinstance(space, str) and space in registry.KINDS:
        return registry.kind_named(space).for_files([row.design for row in rows if row.failed is None])
    return _loaded(space).kind


def explore(
    source: PathLike | DesignSpace | Study,
    *,
    port: int | None = None,
    browser: bool = True,
    length: float | None = None,
    span: float | None = None,
    block: bool = True,
) -> Server:
    """Serve the explorer of a model or a study on this machine alone, and print its address.

    It runs until Ctrl-C or, with `block=False`, in the background until the returned server is closed.
    `length` or `span`, in metres, gives a model's aircraft their size.
    """
    from aerogen.views.explorer.explorer import Explorer
    from aerogen.views.explorer.server import Server, listening

    with ExitStack() as on_failure:
        listener = on_failure.enter_context(listening(port))
        opened, name, kept = _opened(source)
        if length is not None or span is not None:
            if isinstance(opened, Study):
                raise InputError("A study has its own length. Leave --length and --span out.")
            opened = opened.configured(length=length, span=span)
        server = Server(Explorer(opened, folder=kept), listener, name=name)
        on_failure.pop_all()
    print(f"Explore {name} at {server.url}" + ("\nCtrl-C stops it." if block else ""), flush=True)
    if browser:
        server.open_browser()
    if block:
        gc.freeze()  # or each full collection would stall the page while it went through PyTorch's objects
        with server, suppress(KeyboardInterrupt):
            server.wait()
    return server


def _opened(source: PathLike | DesignSpace | Study) -> tuple[DesignSpace | Study, str, Path | None]:
    """With a name for the page and, for a model's file, a folder beside it for the designs that are kept."""
    if isinstance(source, Study):
        return source, source.folder.name, None
    if not isinstance(source, str | os.PathLike):
        return source, f"{source.kind.name} designs", None
    path = Path(source)
    if path.suffix.lower() == ".toml" and not path.is_dir():
        raise InputError(f"{path} is a study file. Give the folder that `optimise` or `init` made from it.")
    if path.is_dir():
        return Study.open(path), path.resolve().name, None
    return _loaded(path), path.name, path.resolve().with_name(f"{path.stem}-kept-designs")


def _loaded(space: DesignSpace | PathLike) -> DesignSpace:
    if not isinstance(space, str | os.PathLike):
        return space
    from aerogen.space.design_space import load

    return load(space)
