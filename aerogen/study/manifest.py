"""A study's manifest: what must not change once it has begun, and the errors for a change."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from aerogen.default_limits import DefaultLimit
from aerogen.errors import InputError
from aerogen.files import digest
from aerogen.study.layout import (
    MANIFEST,
    MODEL,
    SETTINGS,
    TRIALS,
    baseline_copy,
    damaged,
    read_json,
    write_json,
)

if TYPE_CHECKING:
    from aerogen.evaluators.evaluator import Evaluator

FORMAT, VERSION = "aerogen-study", 2
_HARMLESS_KEYS = (
    "timeout",
    "retries",
    "gradients",
)  # keys of an evaluator that alter no result

CP_ERROR = "cp_error"  # the output that a target pressure distribution gives
Pressures = dict[str, list[float | None]]  # Cp by operating point, at the stations that are compared


@dataclass(frozen=True)
class Manifest:
    """What cannot change once a study has begun, since its results would no longer be comparable."""

    kind: str
    shape: dict[str, Any]  # the kind's settings, such as a length
    evaluator: dict[str, Any] | None
    baseline: str | None  # SHA-256 of the file
    training: dict[str, Any] | None  # what the study trained its model from
    model: str | None  # SHA-256 of the file; None until it is complete
    units: dict[str, str]
    measures: Sequence[str] = ()  # that every trial has, in the order of a stored search state's columns
    defaults: Sequence[DefaultLimit] = ()  # those on measures are settled; those on outputs may be not yet
    homes: Sequence[str] = ()  # the study file's folder: its whole path, and its path from the study's
    sources: dict[str, str] = field(default_factory=dict)  # digests of the files of a user's own solver
    baseline_measures: dict[str, float] = field(default_factory=dict)  # those that its limits are taken from
    all_sources: bool = False  # if not, `sources` has only the scripts and the case, as in older studies
    fixed: dict[str, Any] | None = None  # what the kind took from the baseline; None in a study of format 1
    evaluator_revision: int = 1  # of a built-in solver's method, when the results were made
    target: dict[str, Any] | None = None  # the [target] table
    target_digest: str | None = None  # of the files that it names
    target_cp: Pressures | None = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        content = read_json(path) if path.is_file() else None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise InputError(f"{folder} is not a study folder. `aerogen init STUDY.toml -o DIR` makes one.")
        if not isinstance(content.get("version"), int):
            raise damaged(path, "it has no version")
        if content["version"] > VERSION:
            raise InputError(
                f"{folder} has study format {content['version']}, and this aerogen reads up to {VERSION}. "
                "Upgrade aerogen."
            )
        try:
            content["defaults"] = _default_limits(content)
            return cls(**{part.name: content[part.name] for part in fields(cls) if part.name in content})
        except (TypeError, AttributeError) as error:
            raise damaged(path, error) from None

    @property
    def computed(self) -> list[str]:
        """The values that aerogen works out itself, and that therefore are never a solver's placeholders."""
        return [*self.measures, *(name for name in self.units if self.target and is_cp_error(name))]

    def current_evaluator(self) -> "Evaluator | None":
        """Returns the study's solver, unless its results come from an earlier revision of that solver."""
        from aerogen.evaluators.registry import evaluator_from

        evaluator = evaluator_from(self.evaluator) if self.evaluator else None
        return evaluator if evaluator and evaluator.revision == self.evaluator_revision else None

    def home(self, folder: Path) -> Path:
        """The folder of the original study file.

        If the study has been copied or moved together with its solver's files, it is the one beside the copy.
        """
        places = [place for home in self.homes if (place := (folder / home).resolve()).is_dir()]
        return next(filter(self._has_solver_files, reversed(places)), places[0] if places else folder)

    def _has_solver_files(self, place: Path) -> bool:
        table = self.evaluator or {}
        names = [name for name in self.sources if not name.startswith("..")]
        names += [table.get("case", ""), str(table.get("function", "")).rpartition(":")[0]]
        names += re.findall(r'\{study\}[/\\]+([^"]+)', json.dumps(table, ensure_ascii=False))
        if not (names := [name for name in names if name and not Path(name).is_absolute()]):
            return any(place.glob("*.toml"))
        return any(os.path.exists(place / name) for name in names)  # noqa: PTH110, which allows any text

    def solver_change(self, now: "Manifest") -> str | None:
        """How the solver in `now` differs from this one, or None if it would give the same results."""
        if self.evaluator_revision != now.evaluator_revision and self.evaluator == now.evaluator:
            return "evaluator (its method has been revised)"
        old, new = _comparable(self.evaluator, now.evaluator), _comparable(now.evaluator, self.evaluator)
        if old != new:
            return difference("evaluator", old, new)
        edited = [
            name
            for name in self.sources | now.sources
            if self.sources.get(name) != now.sources.get(name) and self._watches(name) and now._watches(name)
        ]
        return f"evaluator ({', '.join(edited[:5])} was edited)" if edited else None

    def _watches(self, name: str) -> bool:
        """Whether a file of this name would be among the sources, had it existed."""
        case = Path(str((self.evaluator or {}).get("case", ""))).name
        in_case = name.startswith(f"{case}/") and name.removesuffix(" (content)") == name
        return self.all_sources or name in self.sources or in_case

    def confirm_files(self, folder: Path, space: Mapping[str, Any]) -> None:
        """Refuses a [space] table, of the study's own study.toml, that names another model or baseline."""
        if space["model"] is None or not self._is_file(folder, space["model"], MODEL, self.model):
            raise incomparable(folder, "model")
        name = space["baseline"]
        if (name is None) != (self.baseline is None) or (
            name and not self._is_file(folder, name, baseline_copy(name), self.baseline)
        ):
            raise incomparable(folder, "baseline")

    @staticmethod
    def _is_file(folder: Path, name: str, usual: str, wanted: str | None) -> bool:
        """Returns whether a name is that of the file with the `wanted` digest.

        The study's own model is checked only when it is loaded, and its copy of the baseline may have been
        deleted.
        """
        path = folder / Path(name).expanduser()
        if name == MODEL == usual or (name == usual and not any(folder.glob("baseline.*"))):
            return True
        return path.is_file() and digest(path) == wanted

    def confirm(self, folder: Path, **wanted: Any) -> None:
        """Refuses fields that differ from those that the study began with."""
        for name, value in wanted.items():
            began = getattr(self, name)
            if name == "evaluator":
                began, value = map(_affecting_results, (began, value))
            if value != began:
                raise incomparable(folder, difference(name, began, value))

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, {"format": FORMAT, "version": VERSION, **asdict(self)})


def _default_limits(content: Mapping[str, Any]) -> list[DefaultLimit]:
    """Reads the default limits. Format 1 has `default_limits` instead: the least value of some measures."""
    known = {part.name for part in fields(DefaultLimit)}
    return [
        DefaultLimit(name=name, upper=False, rule="usual", usual=least, even_if_objective=True)
        for name, least in content.get("default_limits", {}).items()
    ] + [DefaultLimit(**{k: v for k, v in one.items() if k in known}) for one in content.get("defaults", ())]


def is_cp_error(name: str) -> bool:
    return name.partition("@")[0] == CP_ERROR


def home_of(study_file: Path) -> Path:
    """Returns the folder that {study} stands for. For a study's own copy of its file, the original's."""
    folder = study_file.parent
    is_copy = study_file.name == SETTINGS and (folder / MANIFEST).exists() and (folder / TRIALS).exists()
    return Manifest.read(folder).home(folder) if is_copy else folder


def _affecting_results(evaluator: dict[str, Any] | None) -> dict[str, Any] | None:
    """An [evaluator] table with only the keys that can alter a result."""
    return evaluator and {key: value for key, value in evaluator.items() if key not in _HARMLESS_KEYS}


def _comparable(table: dict[str, Any] | None, other: dict[str, Any] | None) -> dict[str, Any] | None:
    """Keeps only the columns that both tables read, since a further column changes no other."""
    if table and other and "columns" in table and "columns" in other:
        table = table | {"columns": {k: v for k, v in table["columns"].items() if k in other["columns"]}}
    return _affecting_results(table)


def incomparable(folder: Path, what: str) -> InputError:
    return InputError(
        f"{folder} holds a study with another {what}, and results from the two could not be compared. "
        f"Undo the change, or use a new folder, which can take {folder / MODEL} as its model."
    )


def solver_refusal(folder: Path, change: str) -> str:
    advice = "If the change alters no result, run `aerogen optimise` or `init` once with --same-solver."
    return f"{incomparable(folder, change)} {advice}"


def difference(name: str, began: Any, wanted: Any) -> str:
    if name == "target" or not isinstance(began or wanted, dict):
        return name
    old, new = began or {}, wanted or {}
    keys = [key for key in old | new if old.get(key) != new.get(key)]
    details = "; ".join(
        f"{key} was {old.get(key, 'not set')}, and is now {new.get(key, 'not set')}" for key in keys
    )
    return f"{'model' if name == 'training' else name} ({details})"
