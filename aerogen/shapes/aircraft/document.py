"""Writes an airframe as a JSON file, and reads it back."""

import json
from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from aerogen.errors import InputError, unknown
from aerogen.files import PathLike, read_text
from aerogen.shapes.aerofoil import splines
from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.usual_heights import stacked

FORMAT, VERSION = "aerogen-airframe", 2
MOST_BYTES = 10 << 20

_FURTHEST = 10  # lengths of the fuselage, or spans of a wing without one, from the nose
_NUMBERS = {Body: ("y", "exponent"), Surface: ()}  # the keys that are never lists
_REQUIRED = {Body: ("x", "half_width"), Surface: ("y", "leading_edge", "chord")}
_BODIES = ("fuselage", "nacelles", "pods")
_UPRIGHT = ("fins", "winglets")

_Part = TypeVar("_Part", Body, Surface)


def to_json(airframe: Airframe, *, to_scale: bool, indent: int | None = 1) -> str:
    head = {"format": FORMAT, "version": VERSION, "unit": "m" if to_scale else "none"}
    return json.dumps(head | asdict(airframe), default=np.ndarray.tolist, indent=indent) + "\n"


def load_airframe(path: PathLike) -> Airframe:
    """The airframe exactly as it was saved, in the file's unit."""
    return read_document(path)[0]


def read_document(path: PathLike) -> tuple[Airframe, bool]:
    """The airframe in a file, and whether it is in metres."""
    text = read_text(Path(path), most_bytes=MOST_BYTES)
    try:
        return from_json(text)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as an airframe: {error}.") from error


def from_json(text: str) -> tuple[Airframe, bool]:
    document = json.loads(text)
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise ValueError(f'it lacks "format": "{FORMAT}". Save a design as .json to see the layout')
    if (version := document.pop("version", None)) not in (1, VERSION):
        raise ValueError(f"its format version is {version}, and this aerogen reads up to {VERSION}")
    to_scale = document.pop("unit", None) == "m"
    return _checked(_airframe(document) if version == VERSION else _from_version_1(document)), to_scale


def _from_version_1(document: dict[str, Any]) -> Airframe:
    """Reads version 1, which held a top view, one fin whose `y` was its height, and a linear washout."""
    if document.get("fuselage") is None:
        raise ValueError("fuselage needs the lists x, half_width")
    for name in ("wing", "tail", "canard", "fin"):
        if isinstance(table := document.get(name), dict):
            washout = float(table.pop("washout_deg", 0))
            y = _part(Surface, name, table).y
            table["twist_deg"] = 0.0 - washout * y / y[-1]
    fin = document.pop("fin", None)
    fins = [] if fin is None else [fin | {"y": np.zeros(len(fin["y"])), "z": fin["y"]}]
    return stacked(_airframe(document | {"fins": fins}))


def _airframe(document: dict[str, Any]) -> Airframe:
    groups = {group.name: group.default for group in fields(Airframe)}
    parts: dict[str, Any] = {}
    for name, value in ({"fuselage": None, "wing": None} | document).items():
        kind: Any = Body if name in _BODIES else Surface
        if name not in groups:
            raise ValueError(str(unknown("part", name, groups)).rstrip("."))
        if groups[name] != ():
            absent = value is None and (groups[name] is not MISSING or name == "fuselage")
            parts[name] = None if absent else _part(kind, name, value)
        elif isinstance(value, list):
            parts[name] = tuple(_part(kind, name, each) for each in value)
        else:
            raise ValueError(f"{name} must be a list of parts")
    return Airframe(**parts)


def _checked(airframe: Airframe) -> Airframe:
    """Refuses parts of wildly different sizes, as from mixed units, which would draw as a line or a dot."""
    size, wing = airframe.fuselage.length if airframe.fuselage else airframe.wing.span, airframe.wing
    in_reach = 1e-6 < size < 1e6 and np.ptp(airframe.bounds(), axis=0).max() < _FURTHEST * size
    if not in_reach or min(wing.span, wing.chord.max()) < size / 200:
        raise ValueError("its parts are out of all proportion. Give every size in one unit")
    return airframe


def _part(kind: type[_Part], name: str, table: Any) -> _Part:
    first, *_, last = required = _REQUIRED[kind]
    if not isinstance(table, dict) or not table.keys() >= set(required):
        raise ValueError(f"{name} needs the lists {', '.join(required)}")
    if strangers := table.keys() - (known := [each.name for each in fields(kind)]):
        raise ValueError(str(unknown(f"key of {name}", min(strangers), known)).rstrip("."))
    values: dict[str, Any] = {
        key: float(value) if key in _NUMBERS[kind] else np.array(value, dtype=float)
        for key, value in table.items()
    }
    shape: tuple[int, ...] = np.shape(values[first])
    if np.shape(values.get("sections", ())) not in ((0,), (*shape, *splines.SHAPE)):
        raise ValueError(f"the sections of {name} must be {splines.SHAPE} numbers at each station, or none")
    lists = [key for key in values if key not in (*_NUMBERS[kind], "sections")]
    lists = [key for key in lists if kind is Body or key in required or values[key].ndim]
    if len(shape) != 1 or shape[0] < 2 or any(values[key].shape != shape for key in lists):
        raise ValueError(f"the lists of {name} must be equally long, with two numbers or more")
    if not all((np.abs(value) < 1e12).all() for value in values.values()):
        raise ValueError(f"{name} holds a value that is not a finite number")
    if ("top" in values) != ("bottom" in values):
        raise ValueError(f"{name} needs both top and bottom, or neither")
    part = kind(**values)
    if isinstance(part, Body):
        stations, sound = part.x, part.half_height.min() >= 0 and 0.5 <= part.exponent <= 20
        rule = "top must lie above bottom, and exponent be from 0.5 to 20"
    else:
        stations = part.along if name in _UPRIGHT else part.y
        sound = 0 < part.thickness_ratio.min() <= part.thickness_ratio.max() < 1
        sound = sound and np.abs(part.camber).max() < 0.5 and np.abs(part.twist_deg).max() < 60
        rule = "thickness_ratio and camber are shares of the chord, and twist_deg is less than 60"
    if (np.diff(stations) <= 0).any() or values[last].min() < 0 or values[last].max() == 0:
        rising = "each section must lie beyond the last" if name in _UPRIGHT else f"{first} must rise"
        raise ValueError(f"in {name}, {rising} and {last} must be positive")
    if not sound or np.min(part.y) < 0:
        raise ValueError(f"in {name}, {rule}. It is given for the starboard side, so y is never negative")
    return part
