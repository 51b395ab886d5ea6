"""How closely are aerofoils read and learned, and are a model's samples sound?

    python benchmarks/aerofoils.py [reading] [fit] [samples]

With no argument it runs all three. `reading` and `samples` need XFOIL.
"""

import sys
import time

import numpy as np

import aerogen
from aerogen.datasets.aerofoils import built_in_aerofoils, database_files
from aerogen.errors import EvaluationError, InputError
from aerogen.evaluators.aerofoil.points import Point
from aerogen.evaluators.aerofoil.xfoil import XfoilEvaluator
from aerogen.shapes.aerofoil.contour import contour
from aerogen.shapes.aerofoil.kind import AerofoilKind
from aerogen.shapes.aerofoil.listing import listed_points

FLOW = {"reynolds": 1e6, "alpha_deg": 3}
NAMED = ("dae11", "e387", "nlf416", "s1223", "rae2822", "sc20714", "ls417", "fx77w343")
SOLVED = 200  # sections of each sort
SEEDS = 5


def reading():
    kind, files = AerofoilKind(), {}
    for path in database_files():
        try:
            kind.read(path)
            files[path.stem] = path
        except InputError as error:
            print(str(error).replace(str(path), path.name))
    print(f"read {len(files)} of {len(database_files())} files")
    session = XfoilEvaluator(points=[FLOW]).session()

    def drag(points, panels=160):
        rows = session.solve(points, Point(**FLOW), [f"ALFA {FLOW['alpha_deg']}"], panels=panels).rows
        return rows[0]["cd"] if rows else np.nan

    def changes(name):
        points = contour(listed_points(files[name]))
        return np.array([drag(kind.read(files[name]).coordinates), drag(points, 200)]) / drag(points) - 1

    print("XFOIL's drag, against that of the file's own points:")
    print("  " + ", ".join(f"{name} {changes(name)[0]:+.1%}" for name in NAMED))
    drawn = np.abs([changes(name) for name in np.random.default_rng(0).choice(list(files), 100, False)])
    for label, column in zip(("as read", "the same points on 200 panels"), drawn.T, strict=True):
        found = column[np.isfinite(column)]
        print(
            f"  {label}: median {np.median(found):.2%}; {np.mean(found < 0.01):.0%} of {len(found)} within 1%"
        )


def fit():
    shapes = built_in_aerofoils()
    for latent in (8, 12):
        runs = [aerogen.train(shapes, latent=latent, seed=seed, progress=False) for seed in range(SEEDS)]
        ours, pca = np.array([(run.training["fit_error"], run.training["pca_fit_error"]) for run in runs]).T
        gains = 1 - ours / pca
        print(
            f"{latent} latents: held-out error {np.median(ours):.2e}, PCA's {np.median(pca):.2e}; "
            f"{np.median(gains):.0%} less ({gains.min():.0%} to {gains.max():.0%})"
        )


def samples():
    started = time.process_time()
    space = aerogen.train("aerofoils", progress=False)
    print(f"reading and training: {time.process_time() - started:.1f} s of CPU")
    rng, started = np.random.default_rng(0), time.process_time()
    drawn = space.decode(space.density.sample(10_000, rng))
    for section in drawn:
        section.measures()
    print(f"drawing, decoding and measuring: {(time.process_time() - started) / 10:.3f} ms a section")
    heights = np.array([section.coordinates[:, 1] for section in drawn])
    uncrossed = (heights[:, 1:100] > heights[:, -2:100:-1]).all(axis=1)
    print(f"{uncrossed.sum()} of {len(drawn)} samples are uncrossed")
    xfoil = XfoilEvaluator(points=[FLOW])
    data = [space.read(array) for array in rng.permutation(space.arrays)]
    for label, sections in (("samples", drawn), ("database", data)):
        reversals = np.mean([section.measures()["curvature_reversals"] for section in sections])
        solved = sum(converges(xfoil, section) for section in sections[:SOLVED])
        print(f"{label}: XFOIL solves {solved} of {SOLVED}; {reversals:.1f} curvature reversals on average")


def converges(xfoil, section):
    try:
        xfoil(section)
    except EvaluationError:
        return False
    return True


if __name__ == "__main__":
    parts = {"reading": reading, "fit": fit, "samples": samples}
    for part in sys.argv[1:] or parts:
        parts[part]()
