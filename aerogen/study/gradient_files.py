"""Places a solver's gradients on a design's points, and keeps them in its trial's folder.

Each is written before the outcome that names it, under the digest of its contents. So no outcome is ever
without its gradients, and those of an outcome that was withdrawn are never read again.
"""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aerogen.errors import InputError
from aerogen.files import publishing

if TYPE_CHECKING:
    from aerogen.shapes.kind import Array, Kind, Shape

GradientFiles = Mapping[str, "Array"]  # by the name of the file


def gradient_on(shape: "Shape", kind: "Kind", given: Any, nodes: Any, folders: Sequence[Path]) -> "Array":
    """Returns the gradient by a shape's geometry, from an array or from a file in one of `folders`."""
    from aerogen.evaluators.external.sensitivity_files import read_sensitivities
    from aerogen.shapes.node_gradients import by_geometry

    if not kind.differentiable:
        raise InputError(
            f"These {kind.name} designs do not change smoothly, so they take no gradients. "
            'To use an adjoint in 3D, give a mesh as the baseline, with geometry = "mesh".'
        )
    if isinstance(nodes, str | os.PathLike):
        nodes, _ = read_sensitivities(located_file(nodes, folders))
    if isinstance(given, str | os.PathLike):
        given, own_nodes = read_sensitivities(located_file(given, folders))
        nodes = nodes if own_nodes is None else own_nodes
    return by_geometry(given, nodes, kind.geometry(shape), kind)


def file_name(gradient: "Array") -> str:
    return f"gradient-{hashlib.sha256(gradient.tobytes()).hexdigest()[:16]}.npy"


def write_gradients(folder: Path, files: GradientFiles) -> None:
    for name, gradient in files.items():
        import numpy as np

        with publishing(folder / name) as draft:
            np.save(draft, gradient)


def located_file(name: str | os.PathLike[str], folders: Sequence[Path]) -> Path:
    paths = list(dict.fromkeys(Path(os.path.realpath(folder / name)) for folder in folders))
    found = [path for path in paths if os.path.exists(path)]  # noqa: PTH110, as Path raises for a long name
    if len(found) > 1:
        raise InputError(f"{name} may be {found[0]} or {found[1]}. Give its whole path.")
    if not found:
        raise InputError(f"There is no file {' or '.join(map(str, paths))}.")
    return found[0]
