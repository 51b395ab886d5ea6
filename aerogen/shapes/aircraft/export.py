"""The formats in which an aircraft is written, and their options."""

from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

import numpy as np

from aerogen.errors import InputError, unknown
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.avl import to_avl
from aerogen.shapes.aircraft.document import to_json
from aerogen.shapes.aircraft.openvsp import to_vspscript
from aerogen.shapes.aircraft.topview.distance_field import to_picture
from aerogen.shapes.aircraft.topview.picture import save_picture
from aerogen.shapes.kind import Array

FORMATS = ("stl", "png", "json", "avl", "vspscript", "step", "stp")
FORMAT_SETTINGS = {"half": ("stl", "step", "stp"), "binary": ("stl",), "resolution": ("stl",)}
PIXELS = 768
RESOLUTIONS = range(8, 257)  # the finest gives about two million triangles


@dataclass(frozen=True)
class ExportOptions:
    """How a solid is written."""

    half: bool = False  # the starboard half alone, closed by a patch named "symmetry"
    binary: bool = False  # an STL that is a quarter of the size, and has no named patches
    resolution: int | None = None  # an STL's panels on each side of a section. Other spacings follow it

    def __post_init__(self) -> None:
        for name in ("half", "binary"):
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise InputError(f"{name} must be true or false, not {value!r}.")
        whole = isinstance(self.resolution, Integral) and self.resolution in RESOLUTIONS
        if self.resolution is not None and not whole:
            raise InputError(
                f"resolution is the number of panels on each side of a section, from {RESOLUTIONS[0]} to "
                f"{RESOLUTIONS[-1]}, not {self.resolution!r}."
            )


def checked_format(path: Path, *, to_scale: bool) -> str:
    """Returns the format that the suffix names, if it is one that this aircraft can be written in."""
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise unknown("aircraft format", suffix, FORMATS)
    if suffix in ("step", "stp") and not to_scale:
        raise InputError(
            "A STEP file states its unit, but this aircraft has no size. Give units, length or span."
        )
    return suffix


def write_top_view(field: Array, path: Path) -> None:
    save_picture(np.rint(255 - 255 * to_picture(field, PIXELS)), path)


def write_airframe(airframe: Airframe, path: Path, suffix: str, *, to_scale: bool, half: bool) -> None:
    """Writes one of the formats that describe the parts, and not a mesh or a picture of them."""
    if suffix == "json":
        path.write_text(to_json(airframe, to_scale=to_scale), encoding="utf-8")
    elif suffix in ("avl", "vspscript"):
        path.write_text((to_avl if suffix == "avl" else to_vspscript)(airframe), encoding="utf-8")
    else:
        from aerogen.shapes.aircraft.step_file import write_step

        write_step(airframe, path, half=half)
