"""The aircraft evaluator against known answers and real aircraft, and its speed beside AeroSandbox's lattice.

Run `AEROGEN_TEST_DATA=... python benchmarks/evaluator.py` (see data/README.md). Quoted figures are round,
commonly quoted ones that differ between variants. The defaults were set with them in view, so agreement shows
a calibration, not an independent validation.
"""

import os
import time
from collections.abc import Callable
from pathlib import Path

import aerosandbox as asb
import numpy as np

from aerogen.evaluators.aircraft.evaluator import AircraftEvaluator
from aerogen.evaluators.aircraft.lattice import CHORDWISE, WING_STRIPS, Lattice
from aerogen.evaluators.aircraft.strips import cut
from aerogen.shapes.aircraft.airframe import Surface
from aerogen.shapes.aircraft.kind import AircraftKind

BASELINE = Path(__file__).parents[1] / "data" / "aircraft" / "narrowbody.png"
WARREN_12 = Surface(
    np.array([0, np.sqrt(2)]), np.array([0, np.sqrt(2) * np.tan(np.radians(53.54))]), np.array([1.5, 0.5])
)
# Length, engines, Mach number, altitude, a payload and the range flown with it at about the greatest mass;
# then the quoted take-off and empty masses.
AIRCRAFT = {
    "airbus-a320": (37.6, 2, 0.78, 11000, 18000, 4500, 77_000, 42_400),
    "airbus-a330-300": (63.7, 2, 0.82, 11000, 35000, 9000, 233_000, 124_500),
    "boeing-767-300": (54.9, 2, 0.80, 11000, 28000, 9000, 186_900, 90_000),
    "boeing-777-300er": (73.9, 2, 0.84, 10000, 40000, 12000, 351_500, 167_800),
    "boeing-787-9": (62.8, 2, 0.85, 11000, 30000, 12000, 254_000, 128_800),
    "atr-72": (27.2, 2, 0.44, 6000, 7000, 1400, 23_000, 13_500),
    "cessna-182": (8.8, 1, 0.22, 2400, 320, 1300, 1_406, 894),
    "britten-norman-islander": (10.9, 2, 0.21, 2100, 800, 900, 2_994, 1_866),
}


def seconds(work: Callable[[], object], repeats: int) -> float:
    work()
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) / repeats


def our_lattice(wing: Surface) -> tuple[float, float, float]:
    """Lift slope, moment slope about the apex on a unit chord, and span efficiency."""
    lattice = Lattice(cut(wing, WING_STRIPS), mach=0)
    panels = lattice.solve(np.ones((1, WING_STRIPS, CHORDWISE)))[0]
    loads = panels.sum(axis=1)
    efficiency = loads.sum() ** 2 / (np.pi * wing.span**2 * (loads @ lattice.drag_matrix() @ loads))
    return loads.sum() / wing.area, -(panels * lattice.x).sum() / wing.area, efficiency


def aerosandbox_lattice(wing: Surface) -> Callable[[], tuple[float, float, float]]:
    """The same, with as many panels on each side. It solves for both sides, where ours uses the symmetry."""
    sections = [
        asb.WingXSec(xyz_le=[x, y, 0], chord=chord, airfoil=asb.Airfoil("naca0012"))
        for x, y, chord in zip(wing.leading_edge, wing.y, wing.chord, strict=True)
    ]
    airplane = asb.Airplane(wings=[asb.Wing(xsecs=sections, symmetric=True)], xyz_ref=[0, 0, 0], c_ref=1)

    def run() -> tuple[float, float, float]:
        result = asb.VortexLatticeMethod(
            airplane,
            asb.OperatingPoint(alpha=1),
            spanwise_resolution=WING_STRIPS,
            chordwise_resolution=CHORDWISE,
        ).run()
        efficiency = result["CL"] ** 2 * wing.area / (np.pi * wing.span**2 * result["CD"])
        return result["CL"] / np.radians(1), result["Cm"] / np.radians(1), efficiency

    return run


def known_answers() -> None:
    print(f"Warren-12 wing, {WING_STRIPS} x {CHORDWISE} panels a side\n")
    print("| Lattice | CL_alpha | CM_alpha | Span efficiency | ms |\n|---|---|---|---|---|")
    print("| Known | 2.743 | -3.10 | | |")
    for name, run in {
        "aerogen": lambda: our_lattice(WARREN_12),
        "AeroSandbox": aerosandbox_lattice(WARREN_12),
    }.items():
        lift, moment, efficiency = run()
        print(f"| {name} | {lift:.3f} | {moment:.3f} | {efficiency:.3f} | {1000 * seconds(run, 50):.2f} |")
    angle = np.linspace(0, np.pi / 2, 201)
    ellipse = Surface(np.pi * np.sin(angle), -np.cos(angle) / 4, np.cos(angle))
    print(f"\nElliptic wing of aspect ratio 8: span efficiency {our_lattice(ellipse)[2]:.4f} (known: 1)\n")


def speed() -> None:
    evaluator = AircraftEvaluator(mach=0.78, altitude=11000, payload=18000, range_km=4500)
    kind = AircraftKind(length=37.6, **evaluator.shape_settings)
    shape = kind.read(BASELINE)
    whole = seconds(lambda: evaluator(kind.from_array(np.asarray(shape))), 100)
    alone = seconds(lambda: evaluator(shape), 100)
    print(f"One evaluation: {1000 * alone:.1f} ms, or {1000 * whole:.1f} ms with reading the outline\n")


def real_aircraft(folder: Path) -> None:
    print("| Aircraft | Mach | Payload, t | km | L/D | Take-off, t (quoted) | Empty, t (quoted) ", end="")
    print("| Wing, t | Fuel, t | Approach, m/s |\n" + "|---" * 10 + "|")
    for name, (length, engines, mach, altitude, payload, range_km, takeoff, empty) in AIRCRAFT.items():
        evaluator = AircraftEvaluator(
            mach=mach, altitude=altitude, payload=payload, range_km=range_km, engines=engines
        )
        result = evaluator(AircraftKind(length=length).read(folder / f"{name}.ply"))
        tonnes = {key.removesuffix("_mass"): f"{value / 1000:.3g}" for key, value in result.items()}
        print(
            f"| {name} | {mach} | {payload / 1000:g} | {range_km} | {result['lift_to_drag']:.1f} "
            f"| {tonnes['takeoff']} ({takeoff / 1000:.3g}) | {tonnes['empty']} ({empty / 1000:.3g}) "
            f"| {tonnes['wing']} | {tonnes['fuel']} | {result['approach_speed']:.0f} |"
        )


if __name__ == "__main__":
    known_answers()
    speed()
    real_aircraft(Path(os.environ["AEROGEN_TEST_DATA"]) / "aircraft")
