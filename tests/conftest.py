import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

import aerogen
from aerogen.datasets.aerofoils import database_files
from aerogen.datasets.fleet.catalogue import generate, generated_fleet
from aerogen.shapes.aerofoil.kind import AerofoilKind
from aerogen.shapes.aircraft.airframe import Airframe, Surface
from aerogen.shapes.aircraft.solid_mesh import solid
from aerogen.shapes.surface import files
from aerogen.shapes.surface.mesh import Mesh


def pytest_configure(config):
    """Parallel workers that each took every core would be far slower than one."""
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real aircraft, which belong to others and are not in the repository."""
    folder = os.environ.get("AEROGEN_TEST_DATA")
    if folder and Path(folder).is_dir():
        return Path(folder).resolve()
    reason = "AEROGEN_TEST_DATA does not name the folder of real data (see data/README.md)"
    return pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)


@pytest.fixture(scope="session")
def xfoil():
    """The path of the real XFOIL."""
    if found := shutil.which("xfoil"):
        return found
    reason = "XFOIL is not on PATH (see docs/aerofoil-solvers.md)"
    return pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)


@pytest.fixture(scope="session")
def uiuc():
    """Reads a section of the UIUC database by name."""
    paths = {path.stem: path for path in database_files()}
    return lambda name: AerofoilKind().read(paths[name])


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    """A briefly trained model of 120 generated aircraft. Parallel workers train it once, and each copy it."""
    own = tmp_path_factory.getbasetemp()
    shared = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "shared-model"
    with FileLock(shared.with_suffix(".lock")):
        if not (shared / "aircraft.h5").exists():
            fleet = generated_fleet(120)
            aerogen.train(fleet, output=shared / "aircraft.h5", epochs=8, device="cpu", progress=False)
    return shutil.copytree(shared, tmp_path_factory.mktemp("model"), dirs_exist_ok=True) / "aircraft.h5"


@pytest.fixture(scope="session")
def space(model_file):
    return aerogen.load(model_file)


@pytest.fixture(scope="session")
def small_aerofoil_space(tmp_path_factory):
    """The principal modes of 60 UIUC sections."""
    folder = tmp_path_factory.mktemp("sections")
    for path in database_files()[::36]:
        shutil.copy(path, folder)
    return aerogen.train(folder, method="pca", latent=6, device="cpu", progress=False)


@pytest.fixture(scope="session")
def airliner():
    return generate(1, rng=np.random.default_rng(3), types=["airliner"])[0].airframe.scaled(38)


@pytest.fixture(scope="session")
def sections(small_aerofoil_space, tmp_path_factory):
    """The file of a model of aerofoils."""
    small_aerofoil_space.save(path := tmp_path_factory.mktemp("sections") / "aerofoils.h5")
    return str(path)


@pytest.fixture
def half_wing(tmp_path):
    """In millimetres, with its span along -z and its top along y."""
    to_file = 1000 * np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
    wing = Surface(np.array([0, 1.2]), np.array([0, 0.6]), np.array([0.8, 0.45])).with_values(camber=0.02)
    loft = solid(Airframe(None, wing), resolution=20, half=True)
    skin = loft.faces[loft.patches != loft.names.index("symmetry")]
    upper = (loft.vertices[skin, 2].mean(axis=1) > 0.01).astype(int)
    mesh = Mesh(loft.vertices.astype(float) @ to_file.T, skin, upper, ("lower", "upper"))
    files.WRITERS["obj"](mesh, path := tmp_path / "wing.obj")
    return path
