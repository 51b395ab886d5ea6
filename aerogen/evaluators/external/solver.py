"""The base class of the user's own solvers, which copies the case, retries and reads the results."""

import math
import os
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from aerogen.errors import EvaluationError, InputError, SolverError, unknown
from aerogen.evaluators.evaluator import Evaluation, Evaluator, number_within
from aerogen.evaluators.external import case_template, process, sources
from aerogen.evaluators.external.job import (
    FINISHED,
    LOG,
    Job,
    SolverContext,
    StandaloneJob,
    UnreadableResultsError,
)
from aerogen.evaluators.external.python_imports import imported_files
from aerogen.evaluators.external.results_json import RESULTS, read_results

if TYPE_CHECKING:
    from aerogen.shapes.kind import Kind, Shape

_STUDY_FILES = ("trial.json", "outcome.json", "shape.npy", "search.npz")


@dataclass(frozen=True, kw_only=True)
class ExternalSolver(Evaluator):
    """A user's own solver. The fields after `context` are the keys of its [evaluator] table."""

    external: ClassVar[bool] = True

    context: SolverContext
    case: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    timeout: float | None = None  # seconds, for each attempt
    retries: int = 0
    unwatched: Sequence[str] = ()  # files beside the study that may change, since no result depends on them

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], context: SolverContext) -> Self:
        keys = [part.name for part in fields(cls)][1:]
        for key in settings.keys() - set(keys):
            raise unknown("key", key, keys)
        return cls(context=context, **settings)

    def __post_init__(self) -> None:
        if self.timeout is not None:
            number_within(self.timeout, 0.001, 1e8, "seconds", what="timeout")
        number_within(self.retries, 0, 100, "further attempts", what="retries", whole=True)
        if not isinstance(self.case, str | None):
            raise InputError(f"case must be the name of a folder, not {self.case!r}.")
        if not isinstance(self.parameters, Mapping):
            raise InputError("parameters must be a table, such as { reynolds = 1e6 }.")
        if not isinstance(self.unwatched, list | tuple) or not all(
            isinstance(n, str) for n in self.unwatched
        ):
            raise InputError('unwatched must be a list of files beside the study, such as ["last-run.txt"].')

    @abstractmethod
    def scripts(self) -> list[Path]:
        """Returns the files of code that its settings name."""

    @abstractmethod
    def launch(self, job: Job, values: Mapping[str, Any]) -> None:
        """Runs it once, with `process.run`. `values` are those of the placeholders."""

    @property
    def template(self) -> Path | None:
        """The folder that `case` names."""
        if self.case is None:
            return None
        return (self.context.study_folder / Path(self.filled(self.case)).expanduser()).resolve()

    @property
    def reserved(self) -> list[str]:
        """The files of a trial's folder that are the study's."""
        return [*_STUDY_FILES, *(f"design.{suffix}" for suffix in self.context.formats)]

    @property
    def study_values(self) -> dict[str, Any]:
        """The values of the placeholders that are the same for every trial."""
        return case_template.study_values(self.context.study_folder, self.parameters)

    def filled(self, text: str) -> str:
        """Fills the placeholders that are the same for every trial."""
        return case_template.filled(text, self.study_values)

    def placeholders(self, kind: "Kind") -> list[str]:
        """Returns the names of the built-in placeholders."""
        files = [f"design.{suffix}" for suffix in self.context.formats]
        return ["design", *files, "folder", "study", "trial", "python", *kind.units]

    def check(self, kind: "Kind") -> None:
        for name in self.parameters.keys() & set(self.placeholders(kind)):
            raise InputError(f"parameters: {name!r} is a placeholder already. Choose another name.")
        if self.template is None:
            return
        if not self.template.is_dir():
            raise InputError(f"case: {self.template} is not a folder.")
        for name in self.reserved:
            if (self.template / name).exists():
                raise InputError(f"case: {self.template / name} would replace a trial's own file. Rename it.")
        case_template.check_case(self.template, [*self.placeholders(kind), *self.parameters])

    def check_folder(self, folder: Path) -> None:
        if self.template and folder.resolve().is_relative_to(self.template):
            raise InputError(f"case would copy the study into itself. Put {folder} outside it.")

    def sources(self) -> dict[str, str]:
        """Returns a digest of each script, local module, file of the case, and other file that it names."""
        scripts, found = {script.name: script for script in self.scripts()}, dict[str, str]()
        for name, script in scripts.items():
            found |= sources.file_digests(name, script)
        if (case := self.template) is not None:
            for path in filter(Path.is_file, case_template.entries_of(case)):
                found |= sources.file_digests(path.relative_to(case.parent).as_posix(), path)
        named = self._named_files()
        code = [*self.scripts(), *(path for path in named if path.suffix == ".py")]
        others = {*named, *code, *imported_files(code, self.context.study_folder)}
        others -= {*scripts.values(), *self._unwatched()}
        for key, digest in sources.input_digests(others, self.context.study_folder).items():
            found.setdefault(f"./{key}" if key in scripts else key, digest)
        return found

    def arguments(self) -> Iterator[str]:
        """Yields each text in which it may be given the path of a file, after the name of its option."""
        for key, text in sources.labelled_strings(self.parameters):
            is_beside = not Path(text).is_absolute() and os.path.isfile(self.context.study_folder / text)  # noqa: PTH113
            yield f"{key} {{study}}/{text}" if is_beside else f"{key} {text}"
        for path in case_template.entries_of(self.template) if self.template else ():
            if b"study}" in (content := case_template.template_text(path) or b""):
                yield os.fsdecode(content).replace("{aerogen.study}", "{study}")

    def __call__(self, shape: "Shape") -> dict[str, float]:
        """Runs it in a temporary folder, which is kept if the solver fails."""
        folder = Path(tempfile.mkdtemp(prefix="aerogen-")).resolve()
        try:
            outputs = self.run_trial(StandaloneJob.written(shape, folder, self.context.formats))
            if lacking := self._lacking(outputs):
                raise EvaluationError(f"no finite value for {', '.join(lacking)}")
        except EvaluationError as error:
            raise EvaluationError(f"{error} (see {folder / LOG})") from None
        shutil.rmtree(folder)
        return {name: value for name, value in outputs.values.items() if math.isfinite(value)}

    def run_trial(self, job: Job) -> Evaluation:
        """Runs it in the job's folder, unless it has finished there. Raises the last attempt's error."""
        if (job.folder / FINISHED).exists():
            with suppress(EvaluationError):
                if not self._lacking(outputs := self._read_or_stop(job.folder)):
                    return outputs
        for _ in range(int(self.retries)):
            with suppress(EvaluationError):
                if not self._lacking(outputs := self._attempt(job)):
                    return outputs
        return self._attempt(job)

    def result_files(self, folder: Path) -> list[Path]:
        return list(folder.glob(RESULTS))

    def written_files(self, folder: Path) -> list[Path]:
        """Returns the files that would be taken for a new attempt's own if they were left in its folder."""
        return self.result_files(folder)

    def read(self, folder: Path) -> Evaluation:
        return read_results(folder / RESULTS, self.context.needed)

    def _read_or_stop(self, folder: Path) -> Evaluation:
        """Results that cannot be read fail no trial and cost no attempt, and are read again later."""
        try:
            return self.read(folder)
        except UnreadableResultsError as error:
            raise SolverError(
                f"{error}\nThe solver's files are kept. Correct that file or the [evaluator] table, and run "
                "again: a study then reads them without running the solver (add --same-solver if you edit "
                "the table or a script). To have the solver run again instead, delete the file."
            ) from None

    def _unwatched(self) -> set[Path]:
        return {
            Path(os.path.normpath(self.context.study_folder / self.filled(name))) for name in self.unwatched
        }

    def _named_files(self) -> set[Path]:
        """Returns the files and folders beside the study that it is given, but not its scripts or case."""
        named = sources.named_paths(self.arguments(), self.context.study_folder)
        named -= {*self.scripts(), *self._unwatched()}
        return {path for path in named if self.template is None or not path.is_relative_to(self.template)}

    def _lacking(self, outputs: Evaluation) -> list[str]:
        return [name for name in self.context.needed if not math.isfinite(outputs.values.get(name, math.nan))]

    def _attempt(self, job: Job) -> Evaluation:
        """An earlier attempt's other files stay, since a solver may be able to restart from them."""
        if (job.folder / LOG).exists():
            process.stop_solvers(job.folder)
        self._set_aside(job.folder)
        values = case_template.trial_values(job) | self.study_values
        if self.template is not None:
            case_template.copy_case(self.template, job.folder, values)
            for stale in self.written_files(job.folder):  # from a run in the template itself
                stale.unlink()
        with sources.noting_writes(self._named_files(), self.context.study_folder):
            self.launch(job, values)
        return self._read_or_stop(job.folder)

    def _set_aside(self, folder: Path) -> None:
        """Moves an earlier attempt's log and results into a folder of their own."""
        (folder / FINISHED).unlink(missing_ok=True)
        names = (folder / f"attempt-{number}" for number in count(1))
        aside = next(name for name in names if not name.exists())
        for file in [*self.written_files(folder), *folder.glob(LOG)]:
            target = aside / file.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.rename(target)
