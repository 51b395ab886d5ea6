"""solver = "command": any program, whose results are a JSON file or a table."""

import math
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from aerogen.errors import EvaluationError, InputError, SolverError, unknown
from aerogen.evaluators.evaluator import Evaluation, merged, number_within
from aerogen.evaluators.external import case_template, process
from aerogen.evaluators.external.job import Job, UnreadableResultsError
from aerogen.evaluators.external.python_imports import import_roots, module_files
from aerogen.evaluators.external.restarts import continuations_of
from aerogen.evaluators.external.results_json import RESULTS, read_results
from aerogen.evaluators.external.solver import ExternalSolver

if TYPE_CHECKING:
    from aerogen.shapes.kind import Kind

_SCRIPTS = tuple(".py .sh .bash .m .jl .pl .tcl .java .jou .geo .bat .ps1 .cfg".split())  # noqa: SIM905
_NOT_RESULTS = re.compile(r"\..*|attempt-\d+|failure-\d+\.json|gradient-\w{16}\.npy|solver\.log")


@dataclass(frozen=True, kw_only=True)
class CommandEvaluator(ExternalSolver):
    """Runs a program in the trial's folder, with no shell, and reads the file that it writes."""

    command: Sequence[str] = ()
    results: str = RESULTS  # may be a pattern
    columns: Mapping[str, str] | None = None  # each output's name in that file
    window: int | None = None
    tolerance: float | None = None
    errors: Mapping[str, float | str] | None = None  # each output's standard error, or the column that has it
    gradients: Mapping[str, str] | None = None  # each output's sensitivity file
    pressure: str | Mapping[str, str] | None = None  # the file of surface pressures, or each point's

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.command, list) or not self.command:
            raise InputError(
                'command must be a list of words, such as ["{python}", "{study}/run.py", "{design}"], '
                f"since no shell reads it. It is {self.command or 'missing'!r}."
            )
        if not _is_inside(self.results):
            raise InputError(f"results must name a file inside the trial's folder, not {self.results!r}.")
        if self.columns is not None and not (
            isinstance(self.columns, Mapping) and all(isinstance(name, str) for name in self.columns.values())
        ):
            raise InputError('columns must give each output its column\'s name, such as { cd = "Cd" }.')
        if self.window is not None:
            number_within(self.window, 1, 1e9, "rows", what="window", whole=True)
        if self.tolerance is not None:
            number_within(self.tolerance, 1e-12, 100, "a share of each value", what="tolerance")
        if self.gradients is not None and not (
            isinstance(self.gradients, Mapping) and all(map(_is_inside, self.gradients.values()))
        ):
            raise InputError(
                'gradients must name files inside the trial\'s folder, such as { cd = "surface_sens.csv" }.'
            )
        if not all(map(_is_inside, self._pressure_files)):
            raise InputError('pressure must name a file inside the trial\'s folder, such as "surface.csv".')
        if not isinstance(self.errors, Mapping | None):
            raise InputError("errors must give standard errors or their columns, such as { cd = 0.0004 }.")
        for name, error in (self.errors or {}).items():
            if not isinstance(error, str):
                number_within(error, 0, 1e300, "a standard error", what=f"errors: {name}")
        for name in [*(self.errors or ()), *(self.gradients or ())] if self.columns else ():
            if name not in self.units and not _is_json(Path(self.results)):
                raise unknown("output under errors or gradients:", name, self.units)

    @property
    def units(self) -> dict[str, str]:
        return dict.fromkeys(self.columns or (), "")

    @property
    def _pressure_files(self) -> list[str]:
        given = self.pressure
        return list(given.values()) if isinstance(given, Mapping) else [] if given is None else [given]

    @property
    def words(self) -> list[str]:
        return [self.filled(str(word)) for word in self.command]

    def scripts(self) -> list[Path]:
        """Returns the programs and scripts that the command names, which must exist before it runs."""
        program, *rest = map(Path, self.words)
        named = [program] * str(self.command[0]).startswith("{study}")
        named += [path for path in (program, *rest) if path.suffix.lower() in _SCRIPTS]
        named += rest[:1] if re.fullmatch(r"(ba|z|da|c)?sh|python[\d.]*|perl|julia", program.name) else []
        named += [
            path for path in rest if path.is_relative_to(self.context.study_folder) and _is_program(path)
        ]
        return [path for path in dict.fromkeys(named) if path.is_absolute() and "{" not in str(path)]

    def arguments(self) -> Iterator[str]:
        yield from super().arguments()
        for option, word in pairwise(["", *self.words]):
            value = word.rpartition("=")[2]
            if option == "-m":  # a Python module
                modules = module_files(f"{word}.__main__", import_roots(self.context.study_folder))
                yield from map(str, modules)
            elif self._is_only_beside_study(value) and value not in (self.results, *self.reserved):
                # A script may look for this file beside itself.
                yield f"{option} {word.removesuffix(value)}{{study}}/{value}"
            else:
                yield f"{option.rpartition('/')[2]} {word}"

    def check(self, kind: "Kind") -> None:
        super().check(kind)
        for word in map(str, self.command):
            case_template.check_word(word, [*self.placeholders(kind), *self.parameters])
            if word in ("|", ">", ">>", "<", "&&", "2>&1"):
                raise InputError(f"command: {word!r} means nothing without a shell. Put it in a script.")
            if word.lower().endswith(_SCRIPTS) and self._is_only_beside_study(word):
                raise InputError(
                    f'command runs in the trial\'s folder, so write {word!r} as "{{study}}/{word}".'
                )
        for script in self.scripts():
            if not script.is_file():
                raise InputError(f"command: {script} does not exist.")

    def check_installed(self) -> None:
        program = self.words[0]
        in_folder = "{" in program or (PurePath(program).name != program and not Path(program).is_absolute())
        if not in_folder and shutil.which(program) is None:
            raise SolverError(f"command: {program!r} is not a program that can be run here. Check PATH.")

    def launch(self, job: Job, values: Mapping[str, Any]) -> None:
        command = [case_template.filled(str(word), values) for word in self.command]
        process.run(command, job.folder, timeout=self.timeout)

    def result_files(self, folder: Path) -> list[Path]:
        """Returns the files that `results` matches, and their continuations after a restart.

        A pattern must not catch the study's own files, or an earlier attempt's.
        """
        files = [path for path in folder.glob(self.results) if path.is_file()]
        files += [later for path in files if not _is_json(path) for later in continuations_of(path)]
        tops = {path: path.relative_to(folder).parts[0] for path in files if path.is_relative_to(folder)}
        return [
            path for path, top in tops.items() if top not in self.reserved and not _NOT_RESULTS.fullmatch(top)
        ]

    def written_files(self, folder: Path) -> list[Path]:
        named = (folder / name for name in [*(self.gradients or {}).values(), *self._pressure_files])
        return list(dict.fromkeys([*super().written_files(folder), *filter(Path.is_file, named)]))

    def read(self, folder: Path) -> Evaluation:
        """Reads the last JSON file that was written, or joins the tables into one history."""
        if not (files := self.result_files(folder)):
            if self.pressure and not self.context.needed:
                return Evaluation({}, pressure=self.pressure)
            raise EvaluationError(f"the solver wrote no {self.results}")
        columns = self.columns or {name: name for name in self.context.needed}
        stated = dict(self.errors or {})
        error_columns = {name: column for name, column in stated.items() if isinstance(column, str)}
        if _is_json(last := max(files, key=lambda file: (file.stat().st_mtime_ns, file))):
            found = self._read_json(last, columns)
            stated |= {name: found.values.get(key, math.nan) for name, key in error_columns.items()}
        else:
            from aerogen.evaluators.external.history import settled

            tables = [file for file in files if not _is_json(file)]
            window = self.window and int(self.window)
            found = Evaluation(settled(tables, columns, window=window, tolerance=self.tolerance))
            if error_columns:  # a running estimate, which need not have settled
                try:
                    stated |= settled(tables, error_columns, window=1)
                except UnreadableResultsError:
                    raise
                except EvaluationError:
                    stated |= dict.fromkeys(error_columns, math.nan)
        return replace(
            found,
            errors=merged(stated, found.errors),
            gradients=merged(self.gradients or {}, found.gradients),
            pressure=found.pressure or self.pressure,
        )

    def _read_json(self, path: Path, columns: Mapping[str, str]) -> Evaluation:
        """The file may give an error or a gradient under its own name for an output, or under the study's."""
        found = read_results(path, [columns.get(name, name) for name in self.context.needed])
        renamed = {name: found.values.get(key, math.nan) for name, key in (self.columns or {}).items()}
        names = {key: name for name, key in columns.items()}
        errors, gradients = (
            {names.get(key, key): each for key, each in part.items()} if isinstance(part, Mapping) else part
            for part in (found.errors, found.gradients)
        )
        return replace(found, values={**found.values, **renamed}, errors=errors, gradients=gradients)

    def _is_only_beside_study(self, word: str) -> bool:
        """Whether a relative path names a file beside the study, and none in the case."""
        is_file = os.path.isfile  # Path.is_file raises an error for a long word
        in_case = self.template is not None and is_file(self.template / word)
        return not Path(word).is_absolute() and is_file(self.context.study_folder / word) and not in_case


def _is_inside(name: Any) -> bool:
    """Whether this names a file inside the trial's folder."""
    path = PurePath(name if isinstance(name, str) else "")
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _is_program(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF"))
