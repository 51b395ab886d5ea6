"""Check training on a GPU against the CPU, and time it.

    python benchmarks/gpu.py [--device cuda|mps]

It needs no data and none of the mesh or search libraries, and ends with status 1 if a check fails.
"""

import argparse
import copy
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

import aerogen
from aerogen.datasets.collection import Collection, as_floats
from aerogen.models import training
from aerogen.models.device import choose_device
from aerogen.models.evolution import founder
from aerogen.models.feed import Feed
from aerogen.models.methods import METHODS
from aerogen.models.objective import Objective
from aerogen.models.step import Stepper
from aerogen.shapes.aircraft.field import to_picture
from aerogen.workflows.data import generated_fleet
from aerogen.workflows.recipes import recipe_for
from aerogen.workflows.training_options import TrainingOptions

failures = []


def check(name, passed, detail):
    print(f"{'ok' if passed else 'FAILED':6} {name}: {detail}")
    failures.extend([name] * (not passed))


def steppers(data, device, **options):
    """The same fresh network on the CPU, on the device, and on the device as a captured graph."""
    chosen = TrainingOptions(**options)
    recipe, method = recipe_for(data.kind, (60_000, *data.arrays.shape[1:]), chosen), METHODS[chosen.method]
    torch.manual_seed(0)
    network = recipe.network(latent=recipe.latent, shape=list(data.arrays.shape[1:]))
    network.start_from(torch.tensor(as_floats(data.arrays)))
    weights = method.weights(*founder(method.genes, np.random.default_rng(0)).values)
    objective = Objective(tuple(weights), len(data.names), method.draws)
    places = {"cpu": (torch.device("cpu"), False), "eager": (device, False), "graph": (device, True)}
    for name, (place, graph) in places.items():
        feed = Feed(data.arrays, np.arange(len(data.names)), place)
        stepper = Stepper(copy.deepcopy(network).to(place), feed, objective, recipe.schedule, graph=graph)
        yield name, stepper, weights


def compare_steps(data, device, **options):
    errors, times = {}, {}
    for name, stepper, weights in steppers(data, device, **options):
        errors[name] = stepper.run(20, weights, (0, 0.1), seed=0)["reconstruction"]
        steps = 10 if name == "cpu" else 200
        started = time.perf_counter()
        stepper.run(steps, weights, (0.1, 1), seed=1)
        times[name] = 1e3 * (time.perf_counter() - started) / steps
    # The CPU draws other random numbers, so it agrees only roughly.
    agree = np.isclose(errors["graph"], errors["eager"], rtol=0.01) and np.isclose(
        errors["graph"], errors["cpu"], rtol=0.1
    )
    detail = "; ".join(f"{name} {times[name]:.2f} ms a step, error {errors[name]:.4g}" for name in times)
    check(f"{data.kind} {' '.join(options.values())}, batch {stepper.batch}", agree, detail)


def interrupt(row):
    if row["epoch"] == 10:
        raise KeyboardInterrupt


def check_whole_run(fleet, device, path):
    options = {"output": path, "device": str(device), "progress": False}
    training.CHECKPOINT_SECONDS, usual = 0, training.CHECKPOINT_SECONDS
    try:
        aerogen.train(fleet, callback=interrupt, **options)
    except KeyboardInterrupt:
        training.CHECKPOINT_SECONDS = usual
    rows = []
    trained = aerogen.train(fleet, callback=rows.append, **options).training
    check("resuming", rows[0]["epoch"] == 11, f"went on from epoch {rows[0]['epoch']}")
    ours, pca, seconds = (
        trained["fit_error"],
        trained["pca_fit_error"],
        sum(r["seconds"] for r in trained["log"]),
    )
    check(
        "default run", ours < 0.04, f"held-out 1 - IoU {ours:.3f}, PCA {pca:.3f}; epochs took {seconds:.1f} s"
    )

    here, there = aerogen.load(path), aerogen.load(path, device=str(device))
    gap = np.abs(here.decode_arrays(here.latents) - there.decode_arrays(here.latents)).max()
    check("decoding on the CPU", gap < 1e-3, f"differs by {gap:.1e}")
    for name in ("geodesic", "cubic"):
        a, b = (space.interpolate(*fleet.names[:2], path=name).length for space in (here, there))
        check(f"{name} path", np.isclose(a, b, rtol=0.05), f"length {b:.3f}, and {a:.3f} on the CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device")
    device = choose_device(parser.parse_args().device)
    if device.type == "cpu":
        sys.exit("PyTorch finds no GPU here.")
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device
    print(f"{name}, torch {torch.__version__}, {torch.get_num_threads()} CPU threads")
    fleet = generated_fleet(1000)
    views = np.uint8([255 * to_picture(field, 28) for field in as_floats(fleet.arrays)])
    pictures = Collection("image", fleet.names, views, fleet.test)
    for method in ("sa-einfovae", "vtae"):
        compare_steps(fleet, device, method=method)
        compare_steps(pictures, device, method=method, preset="paper")
    for method in ("sa-einfovae", "iwae", "beta-tcvae"):
        compare_steps(pictures, device, method=method)
    for transform in ("affine", "decomposed", "exponential"):
        compare_steps(pictures, device, method="vtae", transform=transform)
    sections = np.random.default_rng(0).normal(0.01, 0.002, (1000, 2, 26)).astype(np.float32)
    compare_steps(Collection("aerofoil", fleet.names, sections, fleet.test), device, method="sa-einfovae")
    with tempfile.TemporaryDirectory() as folder:
        check_whole_run(fleet, device, Path(folder) / "model.h5")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
