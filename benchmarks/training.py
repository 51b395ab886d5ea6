"""Training on MNIST on a CPU, beside pythae and a plain PyTorch loop. Run it on an idle machine.

    pip install --no-deps pythae
    python benchmarks/training.py [steps] [shell] [quality] [precision]

`steps` compares steps a second, in 3 minutes. `shell` times the plain loop on the paper's whole protocol,
and short runs of `aerogen train` from the shell, in about 5 minutes. `quality` also scores samples, in about
10. `precision` compares single and mixed. MNIST is found through AEROGEN_TEST_DATA.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from training_cases import Case, product_rate
from training_commands import mnist, timed_train
from training_peers import plain_epochs, pythae_epochs

import aerogen
from aerogen.console import Reporter
from aerogen.datasets.collection import as_floats
from aerogen.datasets.loading import collect
from aerogen.shapes.registry import kind_named
from aerogen.space.density import Density
from aerogen.training.device import gains_by_mixed_precision
from aerogen.validation.classifier import Classifier
from aerogen.validation.metrics import frechet_distance

CPU = torch.device("cpu")
PAPERS_ERROR = 0.0117
SHARE = 0.1  # of the plain loop's time


def encoded(model, pictures):
    pictures = pictures if hasattr(model, "settings") else pictures[:, None]
    return torch.cat([model.encode(some)[0] for some in pictures.split(250)])


def decoded(model, latents):
    return torch.cat([model.decode(some) for some in latents.split(250)]).view(-1, 28, 28)


@torch.no_grad()
def mean_error(model, pictures):
    return float((decoded(model, encoded(model, pictures)) - pictures).square().mean())


class Scorer:
    """Every model's samples come from the same kind of mixture, fitted to its own latents."""

    def __init__(self, digits):
        self.learned, self.test = (
            torch.tensor(as_floats(digits.arrays[rows])) for rows in (~digits.test, digits.test)
        )
        self.classifier = Classifier.trained(self.learned[:20_000], digits.labels[~digits.test][:20_000])
        self.real = self.classifier.features(self.learned[-10_000:])

    @torch.no_grad()
    def scores(self, model):
        latents, distances = encoded(model, self.learned[:20_000]).numpy(), []
        for rng in map(np.random.default_rng, range(3)):
            draws = torch.tensor(Density.fit(latents, rng=rng).sample(10_000, rng)).float()
            distances.append(frechet_distance(self.real, self.classifier.features(decoded(model, draws))))
        spread = f"{np.mean(distances):.2f} ({min(distances):.2f} to {max(distances):.2f})"
        return f"error {mean_error(model, self.test):.5f}, Fréchet {spread}"


def steps(digits):
    """They take turns, since a machine's pace drifts, and each is credited with its quickest epoch."""
    rate = product_rate(CPU)
    print(f"Matrix products in single precision: {rate / 1e9:.0f} GFLOP/s")
    arrays = digits.arrays[~digits.test]
    for name, case in {
        "The paper's protocol": Case(arrays[:16_000], preset="paper"),
        "The convolutional network": Case(arrays[:5_120]),
    }.items():
        rounds = [one_round(case) for _ in range(3)]
        case.report(name, rate, {key: np.concatenate([each[key] for each in rounds]) for key in rounds[0]})


def one_round(case):
    run = {"batch": case.batch, "epochs": 2, "device": CPU}
    seconds = {
        "aerogen": case.epochs(2, CPU, precision="single"),
        "pythae": pythae_epochs(case.twin(), case.pictures, **run),
        "pythae, tuned": pythae_epochs(case.twin(), case.pictures, **run, tuned=True),
        "plain loop": plain_epochs(case.twin(), case.pictures, **run),
    }
    if gains_by_mixed_precision(CPU):  # elsewhere, bfloat16 is emulated and far slower
        seconds["aerogen, mixed"] = case.epochs(2, CPU, precision="mixed")
    return seconds


def shell(digits):
    """The whole command, start-up included. Errors are measured here, in the same way for both."""
    case = Case(digits.arrays[~digits.test], preset="paper")
    test, twin = torch.tensor(as_floats(digits.arrays[digits.test])), case.twin()
    plain = plain_epochs(twin, case.pictures, batch=case.batch, epochs=20, device=CPU).sum()
    print(f"The plain loop: {plain:.0f} s, error {mean_error(twin, test):.5f}", flush=True)
    for epochs in (2, 3):
        with tempfile.TemporaryDirectory() as folder:
            whole, trained, _ = timed_train(folder, mnist(), "--epochs", epochs)
            error = mean_error(aerogen.load(Path(folder, "model.h5")).network, test)
        met = "meets" if error <= PAPERS_ERROR and whole <= SHARE * plain else "misses"
        print(
            f"aerogen train --epochs {epochs}: {whole:.1f} s ({whole / plain:.3f} of the plain loop's), of "
            f"which epochs {trained:.1f} s; error {error:.5f}. It {met} {PAPERS_ERROR} in {SHARE}.",
            flush=True,
        )


def quality(digits):
    scorer, case = Scorer(digits), Case(digits.arrays[~digits.test], preset="paper")
    twin = case.twin()
    plain = plain_epochs(twin, case.pictures, batch=case.batch, epochs=20, device=CPU).sum()
    print(f"The plain loop: {plain:.0f} s, {scorer.scores(twin)}", flush=True)
    # What is left of the share goes on starting, the density and the held-out errors.
    for options in ({"seconds": round(0.7 * SHARE * plain)}, {"preset": "paper"}):
        whole_call(digits, scorer, plain, **options)
    default_run(digits, scorer, plain)


def whole_call(digits, scorer, plain=None, **options):
    started = time.perf_counter()
    space = aerogen.train(digits, device="cpu", progress=False, **options)
    seconds = time.perf_counter() - started
    ratio = f" ({seconds / plain:.3f} of the plain loop's)" if plain else ""
    print(f"aerogen.train with {options}: {seconds:.1f} s{ratio}, {scorer.scores(space.network)}", flush=True)


def default_run(digits, scorer, plain):
    """When a run with no options passes the paper's error. Scoring it is not on the clock."""
    case, passed = Case(digits.arrays[~digits.test]), []

    def watch(log):
        if not passed and mean_error(case.network, scorer.test) <= PAPERS_ERROR:
            passed.append(seconds := sum(row["seconds"] for row in log))
            print(f"The defaults, at {seconds:.1f} s ({seconds / plain:.3f}): {scorer.scores(case.network)}")

    seconds = case.epochs(20, CPU, on_epoch=watch).sum()
    print(
        f"The defaults, to their end: {seconds:.0f} s ({seconds / plain:.2f}), {scorer.scores(case.network)}"
    )


def precision(digits):
    scorer = Scorer(digits)
    for method in ("sa-einfovae", "vtae"):
        for name in ("single", "mixed"):
            whole_call(digits, scorer, method=method, precision=name, epochs=2)


def main(*parts):
    digits = collect(mnist(), kind_named("image"), Reporter(shown=False))
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads", flush=True)
    for part in parts or ("steps", "quality"):
        {"steps": steps, "shell": shell, "quality": quality, "precision": precision}[part](digits)


if __name__ == "__main__":
    main(*sys.argv[1:])
