"""The study file: its tables, and errors that give the place of a mistake."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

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

from aerogen.errors import InputError, unknown
from aerogen.files import publishing
from aerogen.search.goals import Constraint, Goals, Objective

Count = Annotated[int, Field(ge=1)]
LEAST_GUIDE_BUDGET = 10


def _direction(word: Any) -> str:
    british = str(word).lower().replace("ize", "ise")
    if british not in ("minimise", "maximise"):
        raise unknown("direction", str(word), ("minimise", "maximise"))
    return british


def _without_none(table: dict[str, Any]) -> dict[str, Any]:
    """TOML has no null."""
    return {key: value for key, value in table.items() if value is not None}


def _budgeted(guide: dict[str, Any]) -> dict[str, Any]:
    budget = guide.get("budget", LEAST_GUIDE_BUDGET)
    if not isinstance(budget, int) or budget < LEAST_GUIDE_BUDGET:
        raise ValueError(
            f"budget counts the guide's runs, and must be {LEAST_GUIDE_BUDGET} or more, not {budget!r}."
        )
    return guide


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            raise ValueError(f"Expected a table with keys from {', '.join(cls.model_fields)}, not {table!r}.")
        for key in table:
            if key not in cls.model_fields:
                raise unknown("key", str(key), cls.model_fields)
        return table


class SpaceTable(Table):
    data: str | None = None
    model: str | None = None
    baseline: str | None = None
    length: Annotated[float, Field(gt=0)] | None = None
    nose: str | None = None
    up: str | None = None
    trailing_edge_gap: float | None = None
    formats: Annotated[list[str], Field(min_length=1)] | None = None
    kind: str | None = None
    method: str | None = None
    latent: Count | None = None
    epochs: Count | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.data is None) == (self.model is None):
            raise ValueError("Give either data, to train a design space, or model, to use a trained one.")
        if self.model is not None and self.training:
            raise ValueError(
                f"{', '.join(self.training)} can be set only with data: a model is already trained."
            )
        return self

    @property
    def shape(self) -> dict[str, Any]:
        """The settings for `Kind.configured`."""
        return self.model_dump(include={"length", "nose", "up", "trailing_edge_gap"}, exclude_none=True)

    @property
    def training(self) -> dict[str, Any]:
        return self.model_dump(include={"kind", "method", "latent", "epochs"}, exclude_none=True)


class Limits(Table):
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("Give min, max or both.")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError(f"min ({self.min:g}) must be below max ({self.max:g}).")
        return self


class SearchTable(Table):
    budget: Count = 100
    workers: Count | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    widen: bool = True


class Settings(Table):
    """A study file. The [evaluator] and [guide] tables are their solvers' to check."""

    space: SpaceTable
    evaluator: Annotated[dict[str, JsonValue], AfterValidator(_without_none)] | None = None
    guide: Annotated[dict[str, Any], AfterValidator(_without_none), AfterValidator(_budgeted)] | None = None
    objectives: Annotated[
        dict[str, Annotated[Literal["minimise", "maximise"], BeforeValidator(_direction)]],
        Field(min_length=1),
    ]
    constraints: dict[str, Limits] = {}
    search: SearchTable = SearchTable()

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
        try:
            return cls.parse(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
        except OSError as error:
            raise InputError(f"Cannot read the study file {path}: {error.strerror}.") from None
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not a TOML study file: {error}.") from None

    def write(self, path: Path) -> None:
        with publishing(path) as draft:
            draft.write_text(tomli_w.dumps(self.model_dump(exclude_none=True)), encoding="utf-8")

    @property
    def names(self) -> list[str]:
        return [*self.objectives, *self.constraints]

    def goals(self, given: Collection[str], default_limits: Mapping[str, float]) -> Goals:
        """`given` names the outputs: a limit on one that is also given as `name@point` holds at every point.

        A default limit applies unless the study sets a least value of its own, or a most that is below it.
        """
        objectives = [Objective(name, word == "maximise") for name, word in self.objectives.items()]
        constraints = [
            Constraint(each, limit, upper)
            for name, limits in self.constraints.items()
            for each in [output for output in given if output.startswith(f"{name}@")] or [name]
            for limit, upper in ((limits.min, False), (limits.max, True))
            if limit is not None
        ]
        for name, least in default_limits.items():
            if all(own.upper and own.limit > least for own in constraints if own.name == name):
                constraints.append(Constraint(name, least, upper=False))
        return Goals(tuple(objectives), tuple(dict.fromkeys(constraints)))


def place(source: str, *keys: str | int) -> str:
    """Where a setting is, as in `study.toml, [constraints] span.max`."""
    return f"{source}, [{keys[0]}] {'.'.join(map(str, keys[1:]))}".rstrip() if keys else source
