"""How often a real aircraft is read right, refused or misread when it is not in aerogen's axes.

Run `AEROGEN_TEST_DATA=... python benchmarks/orientation.py` (see data/README.md). A reading is right when it
overlaps the one made with `nose` and `up` given by `RIGHT`; the wrong way round, none comes near that.
"""

import csv
import os
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.field import overlap
from aerogen.shapes.aircraft.mesh import read_mesh
from aerogen.shapes.aircraft.picture import read_picture
from aerogen.shapes.kind import Array

RIGHT = 0.9
TURNS = Rotation.create_group("O").as_matrix().round()  # the 24 ways to lie along the axes

Tally = dict[str, Counter[str]]


def outcome(read: Callable[[], Array], truth: Array, name: str) -> str:
    try:
        agreement = overlap(read(), truth, pixels=256)
    except ShapeError:
        return "refused"
    if agreement < RIGHT:
        print(f"misread: {name}, overlap {agreement:.2f}")
    return "right" if agreement >= RIGHT else "misread"


def starboard_half(triangles: Array) -> Array:
    middle = (triangles[:, :, 1].min() + triangles[:, :, 1].max()) / 2
    vertices, faces, _ = trimesh.intersections.slice_faces_plane(
        triangles.reshape(-1, 3), np.arange(triangles.size // 3).reshape(-1, 3), (0, 1, 0), (0, middle, 0)
    )
    return vertices[faces]


def meshes(folder: Path, scratch: Path, tally: Tally) -> None:
    def read(triangles: Array) -> Array:
        trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles), process=False).export(
            scratch / "turned.stl"
        )
        return read_mesh(scratch / "turned.stl")

    with (folder / "index.csv").open(encoding="utf-8") as index:
        rows = list(csv.DictReader(index))
    start = time.process_time()
    truths = [read_mesh(folder / f"{row['name']}.ply", nose="-x", up="+z") for row in rows]
    print(f"{len(rows)} meshes read in {time.process_time() - start:.1f} s")
    for row, truth in zip(rows, truths, strict=True):
        triangles = np.asarray(trimesh.load_mesh(folder / f"{row['name']}.ply", process=False).triangles)
        cases = [("meshes, own axes", triangles), ("half meshes, own axes", starboard_half(triangles))]
        cases += [(f"meshes ({row['split']}), 24 orientations", triangles @ turn) for turn in TURNS]
        for label, turned in cases:
            tally[label][outcome(partial(read, turned), truth, f"{row['name']}, {label}")] += 1


def pictures(folder: Path, scratch: Path, tally: Tally) -> None:
    for path in sorted(folder.glob("*.png")):
        truth = read_picture(path, nose="up")
        for angle, label in ((0, "up"), (90, "sideways"), (180, "down"), (270, "sideways")):
            Image.open(path).rotate(angle, expand=True).save(scratch / "turned.png")
            result = outcome(
                partial(read_picture, scratch / "turned.png"), truth, f"{path.stem}, nose {label}"
            )
            tally[f"pictures, nose {label}"][result] += 1


def main() -> None:
    data = Path(os.environ["AEROGEN_TEST_DATA"])
    tally: Tally = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        meshes(data / "aircraft", Path(scratch), tally)
        pictures(data / "silhouettes", Path(scratch), tally)
    print("| Input | Right | Refused | Misread |\n|---|---|---|---|")
    for label, counts in tally.items():
        print(f"| {label} | {counts['right']} | {counts['refused']} | {counts['misread']} |")


if __name__ == "__main__":
    main()
