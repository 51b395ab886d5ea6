"""The verb `doctor`, which checks each solver and device against a known answer."""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Literal

import numpy as np

from aerogen.errors import SolverError

Status = Literal["ok", "missing", "broken"]
REINSTALL = "Reinstall it: pip install --force-reinstall {}"
# What only examples/ needs: a command that prints its version, the pattern of that version, and its install.
OPTIONAL = {
    "gmsh": (
        [sys.executable, "-c", "import gmsh; print('version', gmsh.__version__)"],
        r"version (\S+)",
        "pip install gmsh, and on Linux its libraries: see docs/cfd.md.",
    ),
    "openfoam": (
        ["simpleFoam", "-help"],
        r"Using: OpenFOAM-\D*(\d+)",
        "apt-get install openfoam, or source the etc/bashrc of an OpenFOAM that you have.",
    ),
    "su2": (
        ["SU2_CFD", "--help"],
        r"SU2 v([\d.]+)",
        "conda install -c conda-forge su2, or put SU2_CFD on PATH.",
    ),
}


@dataclass(frozen=True)
class Check:
    """The result of checking one solver or device."""

    name: str
    status: Status  # only what aerogen can do without is ever "missing"
    detail: str
    remedy: str = ""


def doctor(*, xfoil: str = "xfoil") -> list[Check]:
    """Returns the state of each solver and PyTorch device. `xfoil` is that program's name or path."""
    return [
        _check("aircraft", _lattice, REINSTALL.format("numpy scipy")),
        _check("neuralfoil", _neuralfoil, REINSTALL.format("neuralfoil")),
        _xfoil(xfoil),
        *(_check_optional(name, *how) for name, how in OPTIONAL.items()),
        *_devices(),
    ]


def _check(name: str, test: Callable[[], str], remedy: str) -> Check:
    try:
        return Check(name, "ok", test())
    except Exception as error:  # a damaged library can raise anything
        return Check(name, "broken", f"{type(error).__name__}: {error}", remedy)


def _compare(what: str, value: float, known: float, *, share: float) -> str:
    text = f"{what} {value:.4g} (known: {known:g})"
    if not abs(value / known - 1) <= share:
        raise ArithmeticError(text)
    return text


def _compare_section(outputs: dict[str, float], *, share: float) -> str:
    from aerogen.evaluators.aerofoil.xfoil_process import KNOWN_ANSWER

    answers = (_compare(key.upper(), outputs[key], known, share=share) for key, known in KNOWN_ANSWER.items())
    return f"NACA 2412: {', '.join(answers)}"


def _lattice() -> str:
    from aerogen.evaluators.aircraft.lattice import CHORDWISE, Lattice
    from aerogen.evaluators.aircraft.strips import WING_STRIPS, cut
    from aerogen.shapes.aircraft.airframe import Surface

    y = np.array([0, np.sqrt(2)])
    wing = Surface(y, y * np.tan(np.radians(53.54)), np.array([1.5, 0.5]))
    lift = Lattice(cut(wing, WING_STRIPS), mach=0).solve(np.ones((1, WING_STRIPS, CHORDWISE))).sum()
    return _compare("Warren-12 wing: lift slope", lift / wing.area, 2.743, share=0.01)


def _neuralfoil() -> str:
    from aerosandbox.geometry.airfoil.airfoil_families import get_NACA_coordinates

    from aerogen.evaluators.aerofoil.neuralfoil import NeuralFoilEvaluator
    from aerogen.shapes.aerofoil.kind import AerofoilKind

    section = AerofoilKind().from_array(get_NACA_coordinates("naca2412"))
    outputs = NeuralFoilEvaluator(alpha_deg=4, reynolds=1e6)(section)
    return f"{_compare_section(outputs, share=0.04)}; version {version('neuralfoil')}"


def _xfoil(name: str) -> Check:
    from aerogen.evaluators.aerofoil.xfoil_process import INSTALL, KNOWN_TOLERANCE, XfoilSession, find_program

    status: Status = "missing"
    try:
        program = find_program(name)
        status = "broken"
        outputs = XfoilSession(program).probe()
    except SolverError as error:
        remedy = f'{INSTALL} solver = "neuralfoil" works without it.'
        return Check("xfoil", status, str(error).removesuffix(INSTALL).strip(), remedy)
    return Check("xfoil", "ok", f"{_compare_section(outputs, share=KNOWN_TOLERANCE)}; {program}")


def _check_optional(name: str, command: list[str], pattern: str, install: str) -> Check:
    """A program that cannot start is as good as missing: aerogen itself does not need it."""
    remedy = f"Optional, for the CFD examples: {install}"
    environment = {"WM_PROJECT_DIR": "/usr/share/openfoam"} | dict(os.environ)  # Debian's does not set it
    try:
        run = subprocess.run(
            command, capture_output=True, text=True, errors="replace", env=environment, timeout=60
        )
    except FileNotFoundError:
        return Check(name, "missing", f"{command[0]} is not on PATH.", remedy)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Check(name, "missing", f"It does not start: {error}", remedy)
    if found := re.search(pattern, run.stdout):
        return Check(name, "ok", f"Optional; version {found[1]} starts")
    last = "".join((run.stdout + run.stderr).strip().splitlines()[-1:])
    return Check(name, "missing", f"It does not start: {last}", remedy)


def _devices() -> list[Check]:
    install = "Install the PyTorch that suits this machine, from https://pytorch.org/get-started/locally/."
    try:
        from aerogen.training.device import present_devices

        names = present_devices()
    except Exception as error:
        return [Check("torch", "broken", f"{type(error).__name__}: {error}", install)]
    checks = [_check(name, partial(_device, name), install) for name in names]
    if names == ["cpu"]:
        remedy = (
            f"None is needed, but one trains faster. If this machine has one, check its driver. {install}"
        )
        checks.append(Check("gpu", "missing", "PyTorch finds no CUDA or MPS device.", remedy))
    return checks


def _device(name: str) -> str:
    """A gradient through the two operations that training rests on: a warp and a convolution."""
    import torch
    from torch.nn import functional

    picture = torch.ones(1, 1, 4, 4, device=name, requires_grad=True)
    warped = functional.grid_sample(picture, torch.zeros(1, 4, 4, 2, device=name), align_corners=False)
    total = functional.conv2d(warped, torch.ones(1, 1, 3, 3, device=name)).sum()
    [gradient] = torch.autograd.grad(total, picture)
    answer = _compare("warp and convolution: gradient", float(gradient.sum()), 36, share=1e-3)
    card = f", {torch.cuda.get_device_name(name)}" if name.startswith("cuda") else ""
    return f"{answer}; PyTorch {torch.__version__}{card}"
