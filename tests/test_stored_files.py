"""Files written in each released format must open, whole, for ever. Never write those in stored/ again.

The models are tiny and untrained: they pin what each network computes from its stored weights.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import aerogen
from aerogen.datasets.collection import Collection

STORED = Path(__file__).parent / "stored" / "1"
DECODED = json.loads((STORED / "decoded.json").read_text())


@pytest.mark.parametrize("network", DECODED)
def test_a_model_computes_what_it_did(network):
    space = aerogen.load(STORED / f"{network}.h5")
    axes = np.eye(space.latent)
    decoded = space.decode_arrays(axes).reshape(space.latent, -1)
    found = np.r_[decoded[:, :: decoded.shape[1] // 20 + 1].ravel(), space.density.log(axes)]
    assert found == pytest.approx(DECODED[network], abs=1e-4)
    assert space.encode(space.arrays, refine=False) == pytest.approx(space.latents, abs=1e-3)


def test_a_data_set_keeps_its_shapes_labels_and_factors():
    shapes = Collection.open(STORED / "set.h5")
    assert np.array_equal(shapes.arrays[:], aerogen.load(STORED / "warped-template.h5").arrays)
    assert len(shapes.names) == len(shapes.labels) == len(next(iter(shapes.factors.values()))) == 3


def test_a_study_keeps_its_trials_and_goes_on(tmp_path):
    study = aerogen.Study.open(shutil.copytree(STORED / "study", tmp_path / "study"))
    assert [trial.status for trial in study.trials] == ["done", "done", "failed", "pending"]
    assert [trial.outputs for trial in study.best] == [{"cd": 0.007}]
    assert study.baseline.shape.measures()["thickness"] == pytest.approx(0.12, abs=1e-3)
    assert study.ask().number == 4
