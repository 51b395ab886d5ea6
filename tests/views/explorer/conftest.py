import os
import shutil

import numpy as np
import pytest
import trimesh

import aerogen
from aerogen.shapes.aircraft.aircraft import Aircraft

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="session")
def solver():
    def outputs(shape):
        measures = shape.measures()
        return {"cd": 0.005 + 0.03 * measures["thickness"], "cl": 0.2 + 10 * measures["camber"]}

    return outputs


@pytest.fixture
def study(tmp_path, small_aerofoil_space, uiuc, solver):
    """A baseline and eleven more results, of which several are on the front."""
    study = aerogen.Study.create(
        tmp_path / "run",
        small_aerofoil_space,
        objectives={"cd": "minimise", "cl": "maximise"},
        constraints={"thickness": {"min": 0.1}, "cl": {"min": 0.3}},
        baseline=uiuc("naca2412"),
        default_limits=False,
    )
    study.tell(trial := study.ask(), solver(trial.shape))
    for shape in small_aerofoil_space.sample(11):
        study.add(shape, solver(shape))
    return study


@pytest.fixture(scope="session")
def airliner_study(tmp_path_factory, space, airliner):
    """It has no trial, and tests add none."""
    return aerogen.Study.create(
        tmp_path_factory.mktemp("airliner") / "run",
        space,
        objectives={"cd": "minimise"},
        constraints={"span": {"max": 1.05 * airliner.span}},
        baseline=Aircraft.of(airliner),
    )


@pytest.fixture(scope="session")
def surface_space():
    """Ellipsoids that vary most in length, less in width, and not in height."""
    ball = trimesh.creation.icosphere(2)
    sizes = [3, 1.5, 1] + np.random.default_rng(0).standard_normal((30, 3)) * [0.4, 0.1, 0]
    vertices = ball.vertices * sizes[:, None]
    return aerogen.train(vertices, faces=ball.faces, method="pca", latent=2, device="cpu", progress=False)


@pytest.fixture(scope="session")
def image_space():
    """Colour pictures that are wider than they are tall."""
    pictures = (
        np.random.default_rng(0).random((30, 1, 1, 3)) * np.linspace(0, 1, 12)[:, None] * np.ones((8, 1, 1))
    )
    return aerogen.train(pictures, method="pca", latent=3, device="cpu", progress=False)


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    if not (found := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=QUIET)
