"""The study file: its tables, and errors that give the place of a mistake."""

import os
import re
import sys
import tomllib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, get_args

import tomli_w
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    model_validator,
)

from aerogen.default_limits import DefaultLimit
from aerogen.errors import InputError, unknown
from aerogen.evaluators.registry import guide_table
from aerogen.files import publishing, read_text
from aerogen.numbers import parse_number
from aerogen.search.expressions import MOST_EXPRESSIONS, names_in
from aerogen.search.goals import BASELINE, Goals, Values, expression_texts
from aerogen.study.layout import MOST_TRIALS

Count = Annotated[int, Field(ge=1)]
Name = Annotated[str, Field(min_length=1)]
LEAST_GUIDE_BUDGET = 10
_COMMON_MISTAKES = {
    r"[\u2018\u2019\u201c\u201d]": "Use straight quotes.",
    r"[^\x00-\x7f]": "It has a character that a word processor put in. Type the line again.",
    r'"[^"]*\\': "In a path, use / in place of each backslash, or put it in single quotes.",
    r"^[\w.]+@": 'A name with @ needs quotes, as in "cl@climb".',
    r"=\s*-?\d+,\d": "Write numbers with a decimal point, and no commas.",
    r"=\s*-?\.\d|\d\.(\s|$|[eE])": "A decimal point needs a digit on each side, as in 0.5.",
    r"=\s*(True|False)\b": "Write true and false in lower case.",
    r"=\s*[A-Za-z./~]": "Put text in quotes.",
    r"^\w+\s*:": "Write key = value.",
}


def _aim(word: Any) -> str | dict[str, float]:
    if isinstance(word, Mapping):
        return {"target": _number(_checked_keys(word, {"target": False}).get("target"), "a number")}
    british = str(word).lower().replace("ize", "ise")
    if british not in ("minimise", "maximise"):
        raise unknown("direction", str(word), ("minimise", "maximise"))
    return british


def _number(value: Any, expected: str) -> float:
    """Reads a number, which may be in quotes."""
    number = parse_number(value) if isinstance(value, str) else _plain(value)
    if not isinstance(number, int | float) or not abs(number) <= sys.float_info.max:
        raise ValueError(f"Expected {expected}, not {value!r}.")
    return float(number)


def _limit(value: Any) -> float | str:
    is_baseline = isinstance(value, str) and value.strip().lower() == BASELINE
    return BASELINE if is_baseline else _number(value, f'a finite number or "{BASELINE}"')


def _expression(text: str) -> str:
    names_in(text)
    return text


def _expression_name(name: str) -> str:
    if not name.isidentifier() or name == "pi":
        raise ValueError("Name an expression with letters, digits and _, starting with a letter, and not pi.")
    return name


def _plain(value: Any) -> Any:
    """Converts a Python caller's paths, tuples and NumPy numbers to the types that TOML has."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _without_none(table: dict[str, Any]) -> dict[str, Any]:
    """Leaves out keys that are None, since TOML has no null."""
    return {key: value for key, value in table.items() if value is not None}


def _checked_guide(guide: dict[str, Any]) -> dict[str, Any]:
    if "study" in guide and not (isinstance(guide["study"], str) and guide["study"]):
        raise ValueError(f"study is the folder of an earlier study, not {guide['study']!r}.")
    budget = guide.get("budget", LEAST_GUIDE_BUDGET)
    if not isinstance(budget, int) or budget < LEAST_GUIDE_BUDGET:
        raise ValueError(
            f"budget counts the guide's runs, and must be {LEAST_GUIDE_BUDGET} or more, not {budget!r}."
        )
    return guide


def _limit_switches(value: Any) -> Any:
    switches = value.values() if isinstance(value, Mapping) else [value]
    if value is not None and not all(isinstance(switch, bool) for switch in switches):
        raise ValueError(
            f"Expected true, false or a table such as {{ nose_radius = false }}, not {value!r}. To move a "
            "default limit, give your own under [constraints]."
        )
    return value


def _switches(table: type[BaseModel]) -> dict[str, bool]:
    """Whether each key of a table takes true or false."""
    return {
        key: bool in (field.annotation, *get_args(field.annotation))
        for key, field in table.model_fields.items()
    }


def _checked_keys(table: Any, switches: Mapping[str, bool]) -> Any:
    if not isinstance(table, Mapping):
        raise ValueError(f"Expected a table with keys from {', '.join(switches)}, not {table!r}.")
    for key, value in table.items():
        if key not in switches:
            raise unknown("key", str(key), switches)
        if isinstance(value, bool) and not switches[key]:
            raise ValueError(f"{key} cannot be true or false.")
    return table


class SettingsTable(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        return _checked_keys(table, _switches(cls))


class SpaceTable(SettingsTable):
    """The [space] table. It also takes the settings that any kind lists, whose values the kind checks."""

    model_config = ConfigDict(extra="allow")

    data: Name | None = None
    model: Name | None = None
    baseline: Name | None = None
    earlier: Name | None = None
    formats: Annotated[list[str], Field(min_length=1)] | None = None
    kind: str | None = None
    method: str | None = None
    latent: Count | None = None
    epochs: Count | None = None

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if not isinstance(table, Mapping) or table.keys() <= cls.model_fields.keys():
            return _checked_keys(table, _switches(cls))
        from aerogen.shapes.registry import KINDS, kind_named

        settings = {
            name: isinstance(kind.setting(name), bool)
            for kind in map(kind_named, KINDS)
            for name in (*kind.settings, *kind.file_settings)
        }
        table = _without_none(_plain(_checked_keys(table, settings | _switches(cls))))
        # A number may be in quotes, as it may in the other tables.
        quoted = {key: parse_number(table[key]) for key in settings if isinstance(table.get(key), str)}
        return table | _without_none(quoted)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        # Some kinds can change a baseline with neither, and the others say so themselves.
        if (self.data is None) == (self.model is None) and (self.data or not self.baseline):
            raise ValueError("Give either data, to train a design space, or model, to use a trained one.")
        if self.model is not None and self.training:
            raise ValueError(
                f"{', '.join(self.training)} can be set only with data: a model is already trained."
            )
        return self

    @property
    def shape(self) -> dict[str, Any]:
        """The settings for `Kind.configured`."""
        return _without_none(self.model_extra or {})

    @property
    def training(self) -> dict[str, Any]:
        return self.model_dump(include={"kind", "method", "latent", "epochs"}, exclude_none=True)


Limit = Annotated[float | str, BeforeValidator(_limit)]


class Limits(SettingsTable):
    min: Limit | None = None
    max: Limit | None = None
    equal: Limit | None = None
    tolerance: Annotated[float, Field(gt=0)] | None = None  # of `equal`, in the value's own unit

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if (self.min is None and self.max is None) == (self.equal is None):
            raise ValueError("Give min, max or both, or else equal.")
        if self.equal is None and self.tolerance is not None:
            raise ValueError("A tolerance goes only with equal.")
        if self.equal == 0 and self.tolerance is None:
            raise ValueError("equal = 0 needs a tolerance, since 0.1 % of it is nothing.")
        if self.min == self.max == BASELINE:
            raise ValueError(f'To hold the baseline\'s value, write equal = "{BASELINE}".')
        if isinstance(self.min, float) and isinstance(self.max, float) and self.min >= self.max:
            raise ValueError(f"min ({self.min:g}) must be below max ({self.max:g}).")
        return self


class TargetTable(SettingsTable):
    """The pressure distribution that `cp_error` is measured from."""

    # A file or rows of x and Cp, or one of those for each operating point.
    pressure: Annotated[JsonValue, BeforeValidator(_plain)] = None
    section: Annotated[Name | None, BeforeValidator(_plain)] = None  # on which the evaluator is run once

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.pressure is None) == (self.section is None):
            raise ValueError("Give either pressure, a file of x and Cp, or section, a file of coordinates.")
        if self.section is None and not (
            self.pressures and all(each and isinstance(each, str | list) for each in self.pressures.values())
        ):
            raise ValueError('pressure is a file, or one for each point, as in { cruise = "cp.txt" }.')
        return self

    @property
    def pressures(self) -> dict[str, Any]:
        """The pressures by the name of their operating point, or under "" for the only one."""
        given = self.pressure
        return given if isinstance(given, dict) else {} if given is None else {"": given}


class SearchTable(SettingsTable):
    budget: Annotated[Count, Field(le=MOST_TRIALS)] = 100
    workers: Count | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    widen: bool = True
    stop_when_converged: bool | None = None  # it stops unless this is false
    # False switches every default limit off, and a table such as { nose_radius = false } those that it names.
    default_limits: Annotated[bool | dict[str, bool] | None, BeforeValidator(_limit_switches)] = None


class Settings(SettingsTable):
    """A study file. The [evaluator] and [guide] tables are their solvers' to check."""

    space: SpaceTable
    evaluator: (
        Annotated[dict[str, JsonValue], BeforeValidator(_plain), AfterValidator(_without_none)] | None
    ) = None
    guide: (
        Annotated[
            dict[str, JsonValue],
            BeforeValidator(_plain),
            AfterValidator(_without_none),
            AfterValidator(_checked_guide),
        ]
        | None
    ) = None
    target: TargetTable | None = None
    outputs: (
        Annotated[
            dict[
                Annotated[str, AfterValidator(_expression_name)], Annotated[str, AfterValidator(_expression)]
            ],
            Field(max_length=MOST_EXPRESSIONS),
        ]
        | None
    ) = None
    objectives: Annotated[
        dict[str, Annotated[str | dict[str, float], BeforeValidator(_aim)]], Field(min_length=1)
    ]
    constraints: dict[str, Limits] = {}
    search: SearchTable = SearchTable()

    @model_validator(mode="after")
    def _goals_can_be_read(self) -> Self:
        for name, limits in self.constraints.items():
            if BASELINE in (limits.min, limits.max, limits.equal) and self.space.baseline is None:
                raise ValueError(f'The limit on {name} is "{BASELINE}", but there is no baseline.')
        for text in self.expressions.values():
            names_in(text)
        return self

    @classmethod
    def parse(cls, tables: Mapping[str, Any], source: str) -> Self:
        try:
            return cls.model_validate(tables)
        except ValidationError as error:
            faults = [
                f"{place(source, *fault['loc'])}: {fault['msg'].removeprefix('Value error, ')}"
                for fault in error.errors()
            ]
            raise InputError("\n".join(faults)) from None

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_text(path, most_bytes=2**20)
        try:
            return cls.parse(tomllib.loads(text), str(path))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f"{path} is not a TOML study file: {error}.{_advice(text, str(error))}"
            ) from None

    def write(self, path: Path) -> None:
        with publishing(path) as draft:
            draft.write_text(self.text(), encoding="utf-8")

    def text(self) -> str:
        return tomli_w.dumps(self.model_dump(exclude_none=True))

    @property
    def expressions(self) -> dict[str, str]:
        return expression_texts(dict(self))

    @property
    def names(self) -> list[str]:
        """Every name in the goals and in the expressions."""
        used = [name for text in self.expressions.values() for name in names_in(text)]
        return list(dict.fromkeys([*self.objectives, *self.constraints, *used]))

    @property
    def inputs(self) -> list[str]:
        """The measures and outputs that the goals name, themselves or through expressions."""
        names, texts = [*self.objectives, *self.constraints], self.expressions
        for name in names:  # which grows as it is read
            text = texts.get(name.partition("@")[0])
            names += [used for used in (names_in(text) if text else ()) if used not in names]
        return [name for name in dict.fromkeys(names) if name.partition("@")[0] not in texts]

    @property
    def is_guided(self) -> bool:
        """Whether a solver or an earlier study guides the search."""
        return "study" in (self.guide or {}) or guide_table(self.guide, self.evaluator) is not None

    def require_evaluator(self, source: str) -> None:
        if self.evaluator is None:
            raise InputError(
                f"{source} has no [evaluator] to run. Add one, or use your own solver: through "
                "`aerogen init`, `ask` and `tell`, or as the function given to `Study.run`."
            )

    def goals(
        self, given: Collection[str], default_limits: Iterable[DefaultLimit], baseline: Values
    ) -> Goals:
        return Goals.of(self.model_dump(), given, default_limits, baseline)


def _advice(text: str, error: str) -> str:
    """The line at fault, and the cause where it is a common one."""
    if (found := re.search(r"line (\d+)", error)) is None:
        return ""
    line = text.split("\n")[int(found[1]) - 1].strip()[:200]
    causes = (
        advice for pattern, advice in _COMMON_MISTAKES.items() if re.search(pattern, line.partition("#")[0])
    )
    return f"\n  {line}\n{next(causes, '')}".rstrip()


def place(source: str, *keys: str | int) -> str:
    """Where a setting is, as in `study.toml, [constraints] span.max`."""
    return f"{source}, [{keys[0]}] {'.'.join(map(str, keys[1:]))}".rstrip() if keys else source
