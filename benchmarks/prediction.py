"""The surrogate's error and calibration on unseen shapes, beside scikit-learn's process on the latents.

    python benchmarks/prediction.py AEROFOIL_STUDY AIRLINER_STUDY

The folders are those of the two example studies, which give the design spaces and the evaluators.
"""

import sys
import time
import warnings
from contextlib import suppress

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

import aerogen
from aerogen.datasets.aerofoils import database_files
from aerogen.evaluators.registry import evaluator_from
from aerogen.surrogates.prediction import Predictor

UNSEEN = 300
REPEATS = {5: 10, 20: 6, 100: 3, 500: 3}


def evaluated(study, shapes):
    evaluator, rows = evaluator_from(study.settings.evaluator), []
    for shape in shapes:
        with suppress(aerogen.AerogenError):
            rows.append((np.asarray(shape), shape.measures(), evaluator(shape)))
    return rows


def ours(predictor, rows):
    """(rows, outputs) errors, whether each is within its interval, and whether it is far."""
    estimates = predictor.predict([row[0] for row in rows])
    found = [
        [(e.mean - row[2][name], e.low <= row[2][name] <= e.high, e.far) for name, e in each.items()]
        for row, each in zip(rows, estimates, strict=True)
    ]
    errors, inside, far = np.moveaxis(found, 2, 0)
    return errors, inside, far > 0


def sizes(errors):
    return np.array([np.median(np.abs(errors), axis=0), np.abs(errors).mean(axis=0)])


def peer(latents, values, fitted, unseen):
    kernel = ConstantKernel() * Matern(np.full(latents.shape[1], 4.0), nu=2.5) + WhiteKernel(1e-2)
    with warnings.catch_warnings(action="ignore"):
        process = GaussianProcessRegressor(kernel, normalize_y=True).fit(latents[fitted], values[fitted])
    mean, sd = process.predict(latents[unseen], return_std=True)
    return np.abs(mean - values[unseen]), np.abs(mean - values[unseen]) < 1.96 * sd


def calibration(study, rows, names):
    latents = study.space.encode([row[0] for row in rows])
    values = np.array([[row[2][name] for name in names] for row in rows])
    spread = sizes(values - np.median(values, axis=0))
    print(
        f"{len(rows)} {study.kind.name} shapes; {', '.join(names)}. Median (mean) errors, over a constant's."
    )
    for count, repeats in REPEATS.items():
        scores, peers = [], []
        for seed in range(repeats):
            fitted, unseen = np.split(
                np.random.default_rng(seed).permutation(len(rows))[: count + UNSEEN], [count]
            )
            predictor = Predictor(study.kind, [rows[row] for row in fitted], outputs=names)
            errors, inside, far = ours(predictor, [rows[row] for row in unseen])
            claimed = [each.rmse for each in predictor.errors.values()]
            ratio = np.sqrt(np.mean(errors**2, axis=0)) / claimed
            scores += zip(
                *sizes(errors) / spread,
                inside.mean(axis=0),
                far.mean(axis=0),
                ratio,
                strict=True,
            )
            for column in range(len(names) * (count <= 100)):
                misses, within = peer(latents, values[:, column], fitted, unseen)
                peers.append((*sizes(misses) / spread[:, column], within.mean()))
        median, mean, inside, far, _ = np.mean(scores, axis=0)
        print(
            f"  {count:4} results: error {median:.2f} ({mean:.2f}), within the interval {inside:.1%} (least "
            f"{np.min(scores, axis=0)[2]:.0%}), far {far:.0%}, RMSE over the cross-validated "
            f"{np.median(scores, axis=0)[4]:.1f}",
            "; scikit-learn: error {:.2f} ({:.2f}), within {:.1%}".format(*np.mean(peers, axis=0))
            if peers
            else "",
        )
    _, inside, far = ours(study.surrogate(outputs=names), rows[:600])
    print(
        f"  from the study's trials: {far.mean():.0%} are far; within the interval {inside[far].mean():.0%} "
        f"of those, and {inside[~far].mean():.0%} of the others"
    )


def timing(study, rows, names):
    for count in (50, 500, len(rows)):
        start = time.process_time()
        predictor = Predictor(study.kind, rows[:count], outputs=names)
        fitted = time.process_time()
        for row in rows[:20]:
            predictor.predict(row[0])
        each = 50 * (time.process_time() - fitted)
        scores = ", ".join(f"{errors.r2:.3f}" for errors in predictor.errors.values())
        print(f"  {count} results: {fitted - start:.1f} s to fit, {each:.1f} ms to predict one; R2 {scores}")


aerofoil, airliner = (aerogen.Study.open(folder) for folder in sys.argv[1:3])
sections = []
for index, file in enumerate(database_files()):
    with suppress(aerogen.InputError):
        sections += [aerofoil.kind.read(file)] if index % 3 else []  # the method was chosen on the rest
outputs = ["cd", "cm", "alpha_deg"]
calibration(aerofoil, evaluated(aerofoil, sections), outputs)
timing(aerofoil, evaluated(aerofoil, aerofoil.space.sample(5050, seed=1))[:5000], outputs)
outputs, aircraft = (
    ["fuel_mass", "wing_mass", "approach_speed"],
    evaluated(airliner, airliner.space.sample(900, seed=1)),
)
calibration(airliner, aircraft, outputs)
timing(airliner, aircraft, outputs)
