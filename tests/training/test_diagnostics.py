"""A run that diverges or collapses says so, and leaves no model, no NaN and nothing in the next run's way."""

import numpy as np
import pytest
import torch

import aerogen
from aerogen.models.pca import PrincipalComponents
from aerogen.training import loop
from aerogen.training.diagnostics import Diagnostics
from aerogen.training.step import Stepper


def train(**options):
    centres = np.random.default_rng(0).uniform(3, 9, (2, 200, 1, 1))
    rows, columns = np.indices((12, 12))
    spots = np.exp(-((rows - centres[0]) ** 2 + (columns - centres[1]) ** 2) / 6)
    settings = {"latent": 2, "epochs": 20, "network": "dense", "device": "cpu", "progress": False}
    return aerogen.train(spots, **settings | options)


@pytest.fixture(autouse=True)
def frequent_checkpoints(monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)


@pytest.mark.parametrize("rate", [0.1, 1, 1e3, 1e30])
def test_too_high_a_learning_rate_saves_nothing(rate, tmp_path):
    with pytest.raises(
        aerogen.AerogenError, match=r"(diverged|collapsed).* no model was saved.*learning rate"
    ):
        train(learning_rate=rate, output=tmp_path / "model.h5")
    assert not list(tmp_path.iterdir())


def test_a_posterior_that_collapses_saves_nothing(tmp_path):
    # Under four times the KL, spots' plain squared error is not worth one latent.
    with pytest.raises(aerogen.AerogenError, match="collapsed"):
        train(method="beta-vae", reconstruction="squared", epochs=40, output=tmp_path / "model.h5")
    assert not list(tmp_path.iterdir())


def test_weights_spoilt_by_the_very_last_step_are_not_saved(tmp_path, monkeypatch):
    run = Stepper.run

    def spoiling(stepper, steps, weights, progress, seed):
        terms = run(stepper, steps, weights, progress, seed)
        if progress[1] == 1:
            stepper.network.background.detach()[0, 0] = torch.inf  # which still decodes to a finite 1
        return terms

    monkeypatch.setattr(Stepper, "run", spoiling)
    with pytest.raises(aerogen.AerogenError, match="diverged in epoch 3"):
        train(epochs=3, output=tmp_path / "model.h5")
    assert not list(tmp_path.iterdir())


def test_a_short_run_that_learned_nothing_says_so_even_without_progress(capsys):
    assert "no better than their mean" in train(epochs=1, learning_rate=1e-7).training["warning"]
    assert "Warning: Training diverged, collapsed or was too short" in capsys.readouterr().err


def test_unused_latents_are_counted():
    two_ways = torch.randn(100, 2) @ torch.randn(2, 30)
    network = PrincipalComponents(latent=5, shape=[30])
    network.start_from(two_ways)
    assert "Only 2 of the 5 latents" in Diagnostics.of(network, two_ways).warning(steps=1000)


def test_a_sound_run_has_nothing_to_say(capsys):
    assert train().training["warning"] is None
    assert capsys.readouterr().err == ""
