"""How well meshes and outlines are read into airframes, and whether our own STL reads back as it was made.

Run `AEROGEN_TEST_DATA=... python benchmarks/airframes.py [PART ...]` (see data/README.md). The parts are
test, train, quoted, back and outlines, and any model file adds a row of its samples to the last. The mesh
reader was developed on the `train` meshes, and the reader of outlines on all the silhouettes.
"""

import csv
import io
import os
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import trimesh

from aerogen.datasets.fleet.catalogue import generate
from aerogen.errors import InputError, ShapeError
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.changes import AirframeChanges
from aerogen.shapes.aircraft.f_score import f_score
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.aircraft.meshes.reading import read_mesh
from aerogen.shapes.aircraft.meshes.to_airframe import fit_airframe
from aerogen.shapes.aircraft.solid_mesh import solid

DATA = Path(os.environ["AEROGEN_TEST_DATA"])
KIND = AircraftKind()
QUOTED = {  # aspect ratio, and quarter-chord sweep in degrees
    "airbus-a320": (9.5, 25),
    "airbus-a330-300": (10.1, 30),
    "boeing-767-300": (8.0, 31.5),
    "boeing-777-300er": (9.6, 31.6),
    "boeing-787-9": (9.6, 32.2),
    "atr-72": (12.0, 3),
    "cessna-182": (7.5, 0),
    "britten-norman-islander": (7.4, 0),
}
PICTURES = Path(__file__).parents[1] / "data" / "aircraft"
# The largest change of each of the wing's parameters: as logarithms, a tangent, and a share of the length.
CHANGES = {"wing.span": 0.12, "wing.area": 0.12, "wing.taper": 0.25, "wing.sweep": 0.1, "wing.position": 0.02}
# A measure reads back if it is within 0.5 %, or within these where it may be near zero.
ANGLE_DEG, HALF_HEIGHTS = 0.1, 0.005


def table(head: str, rows: Iterable[str]) -> None:
    print(f"\n| {head} |\n|{'---|' * (head.count('|') + 1)}")
    for row in rows:
        print(f"| {row} |", flush=True)


def against_quoted(name: str, aspect_ratio: float, sweep_deg: float) -> str:
    read = KIND.read(DATA / "aircraft" / f"{name}.ply").measures()
    ratios = f"{read['aspect_ratio']:.2f} | {aspect_ratio} | {read['aspect_ratio'] / aspect_ratio - 1:+.1%}"
    return f"{name} | {ratios} | {read['sweep_deg']:.1f} | {sweep_deg}"


def survey(title: str, sources: list[Path] | list[Aircraft]) -> str:
    overlaps, sound, reading, lofting = [], 0, [], []
    for source in sources:
        try:
            outline = KIND.from_array(KIND.read(source) if isinstance(source, Path) else source)
            start = time.process_time()
            airframe = outline.airframe
        except InputError as error:
            print(f"{title}: {getattr(source, 'name', '')} {error}", file=sys.stderr)
            continue
        read = time.process_time()
        whole = solid(airframe)
        stl = trimesh.Trimesh(whole.vertices, whole.faces, process=False).export(file_type="stl")
        reading.append(read - start)
        lofting.append(time.process_time() - read)
        mesh = trimesh.load_mesh(io.BytesIO(stl), file_type="stl").process()
        sound += mesh.is_volume and mesh.body_count == 1
        overlaps.append(outline.airframe_overlap())
    return (
        f"{title} | {len(sources)} | {len(overlaps)} | {np.count_nonzero(np.array(overlaps) >= 0.85)} | "
        f"{np.mean(overlaps):.3f} | {min(overlaps):.3f} | {sound} | "
        f"{1000 * np.median(reading):.1f} | {1000 * np.median(lofting):.0f}"
    )


def mesh_rows(split: str) -> Iterator[str]:
    with (DATA / "aircraft" / "index.csv").open() as index:
        names = [row["name"] for row in csv.DictReader(index) if row["split"] == split]
    figures = []
    for name in names:
        start = time.process_time()
        mesh = read_mesh(DATA / "aircraft" / f"{name}.ply", nose="-x", up="+z").triangles
        airframe = fit_airframe(mesh)
        seconds, lofted = time.process_time() - start, solid(airframe).triangles
        length, span, _ = np.ptp(lofted, axis=(0, 1)) / np.ptp(mesh, axis=(0, 1)) - 1
        figures.append((score := f_score(mesh, lofted), abs(length), abs(span), seconds))
        yield f"{name} | {score:.3f} | {length:+.1%} | {span:+.1%} | {seconds:.2f}"
    worst = np.min(figures, axis=0)[0], *np.max(figures, axis=0)[1:]
    for title, (score, length, span, seconds) in (("Mean", np.mean(figures, axis=0)), ("Worst", worst)):
        yield f"{title} of {len(names)} | {score:.3f} | {length:.1%} | {span:.1%} | {seconds:.2f}"


def misread(airframe: Airframe) -> dict[str, float]:
    """The measures that its STL does not give back, with their errors over what is allowed."""
    made = Aircraft.of(airframe)
    with tempfile.TemporaryDirectory() as folder:
        made.save(path := Path(folder) / "design.stl")
        read = KIND.read(path).measures()
    errors = {}
    for name, value in made.measures().items():
        floor = (
            ANGLE_DEG if name.endswith("_deg") else HALF_HEIGHTS * (name in ("wing_height", "tail_height"))
        )
        errors[name] = abs(read[name] - value) / max(0.005 * abs(value), floor, 1e-9)
    return {name: error for name, error in errors.items() if error > 1}


def read_back_rows() -> Iterator[str]:
    """Each baseline as it is, and with three random changes of its wing."""
    rng = np.random.default_rng(0)
    baselines = {path.name: AircraftKind(length=37.6).read(path) for path in sorted(PICTURES.glob("*.png"))}
    baselines |= {name: KIND.read(DATA / "aircraft" / f"{name}.ply") for name in QUOTED}
    for name, baseline in baselines.items():
        changes, found = AirframeChanges(baseline.airframe), []
        sizes = np.array([CHANGES.get(each, 0) for each in changes.names])
        for amounts in (0 * sizes, *(sizes * rng.uniform(-1, 1, (3, len(sizes))))):
            try:
                design = changes.changed(amounts)
            except ShapeError:  # no study would hand it over
                continue
            found.append(misread(design))
        worst = {key: max(each.get(key, 0) for each in found) for key in sorted(set().union(*found))}
        listed = ", ".join(f"{key} {error:.1f}" for key, error in worst.items())
        yield f"{name} | {sum(not each for each in found)} of {len(found)} | {listed}"


def outlines(models: list[str]) -> None:
    fleet = generate(300, rng=np.random.default_rng(12))
    sets = {
        "Silhouettes": sorted((DATA / "silhouettes").glob("*.png")),
        "Generated fleet": [Aircraft(aircraft.field) for aircraft in fleet],
    }
    for path in models:
        from aerogen import load

        sets[f"Samples of {Path(path).name}"] = load(path).sample(1000, seed=0)
    table(
        "Outlines | Count | Read | IoU ≥ 0.85 | Mean IoU | Least | One watertight solid | Read, ms | STL, ms",
        (survey(title, sources) for title, sources in sets.items()),
    )
    wings = [(Aircraft(aircraft.field).airframe.wing, aircraft.airframe.wing) for aircraft in fleet]
    errors = {
        "Aspect ratio, %": [100 * (read.aspect_ratio / true.aspect_ratio - 1) for read, true in wings],
        "Sweep, degrees": [read.sweep_deg - true.sweep_deg for read, true in wings],
    }
    quantiles = {name: np.quantile(np.abs(values), [0.5, 0.95, 1]) for name, values in errors.items()}
    table(
        "Error against the fleet's true wings | Median | 95th percentile | Largest",
        (" | ".join([name, *(f"{value:.1f}" for value in values)]) for name, values in quantiles.items()),
    )


def main(parts: list[str]) -> None:
    for split in ("test", "train"):
        if split in parts:
            table(f"Aircraft ({split}) | F-score | Length | Span | CPU to read, s", mesh_rows(split))
    if "quoted" in parts:
        table(
            "Aircraft | Aspect ratio | Quoted | Error | Sweep, degrees | Quoted",
            (against_quoted(name, *quoted) for name, quoted in QUOTED.items()),
        )
    if "back" in parts:
        table("Baseline | Designs that read back | Measures that do not, in tolerances", read_back_rows())
    if (models := [part for part in parts if part.endswith(".h5")]) or "outlines" in parts:
        outlines(models)


if __name__ == "__main__":
    main(sys.argv[1:] or ["test", "train", "quoted", "back", "outlines"])
