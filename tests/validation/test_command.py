"""`aerogen validate` from end to end, on tiny sets."""

import csv
import json
import re
import runpy
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import DEFAULT, MagicMock

import numpy as np
import pytest
from typer.testing import CliRunner

import aerogen
from aerogen.cli.main import app
from aerogen.console import Reporter
from aerogen.datasets.collection import Collection
from aerogen.datasets.fleet.catalogue import generated_fleet
from aerogen.datasets.loading import collect
from aerogen.shapes.registry import kind_named
from aerogen.validation import papers, runner
from aerogen.validation.data import split

SMALL = {"latent": 3, "epochs": 2, "network": "dense", "device": "cpu", "progress": False}
LABELS = np.array(["<b>wide</b>", "=tall $x$"])


def bars(count=80):
    """Two views of each bar, whose place is a known factor."""
    places = np.random.default_rng(0).uniform(1, 6, count // 2).repeat(2)
    pictures = np.exp(-np.square(np.arange(8) - places[:, None]))[:, :, None].repeat(8, axis=2)
    pictures[1::2] = pictures[1::2].transpose(0, 2, 1).copy()
    return Collection(
        "image",
        tuple(map(str, range(count))),
        (255 * pictures).astype(np.uint8),
        np.zeros(count, dtype=bool),
        labels=np.tile(LABELS, count // 2),
        groups=np.arange(count) // 2,
        factors={"place": places},
    )


def noise(*shape):
    pictures = np.random.default_rng(1).integers(256, size=(30, *shape), dtype=np.uint8)
    return Collection("image", tuple(map(str, range(30))), pictures, np.zeros(30, dtype=bool))


def rows(folder):
    with (folder / "results.csv").open(encoding="utf-8") as file:
        return {(row["method"], row["seed"]): row for row in csv.DictReader(file)}


def page(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The folder, and what the command printed."""
    home = tmp_path_factory.mktemp("validation")
    bars().save(home / "bars.h5")
    noise(8, 8).save(home / "noise.h5")
    settings = (
        "--method sa-einfovae --method pca --experiment all --latent 3 --epochs 2 --network dense --json"
    )
    files = [home / "bars.h5", "--outliers", home / "noise.h5", "-o", home / "out"]
    result = CliRunner().invoke(app, ["validate", *map(str, files), *settings.split(), "--device", "cpu"])
    assert result.exit_code == 0, result.exception
    return home / "out", result


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "out")


@pytest.fixture
def trainings(monkeypatch):
    learn = MagicMock(wraps=runner.learn)
    monkeypatch.setattr(runner, "learn", learn)
    return learn


def test_every_experiment_reaches_the_table_and_the_page(finished):
    folder, result = finished
    assert "Models to train on cpu: 8." in result.stderr
    printed, table = json.loads(result.stdout)["results"][0], rows(folder)
    columns = (
        "error density_frechet prior_recall paper_disentanglement mig bits_per_dimension outlier_auc "
        "psnr_hole psnr_noise_40 condition_number path_length_all_three parameters seconds evolution_share"
    )
    for column in columns.split():
        assert float(table["sa-einfovae", "0"][column]) == printed[column]
    assert table["pca", "0"]["bits_per_dimension"] == ""
    assert float(table["pca", "0"]["outlier_auc"]) == 1
    assert float(table["held-out shapes", ""]["classifier_accuracy"]) == 1
    sections = "reconstruction samples latents likelihood restoration outliers metric paths training settings"
    assert re.findall(r'<section id="(\w+)"', page(folder)) == sections.split()


def test_the_page_needs_no_other_file_and_keeps_labels_as_text(finished):
    text = page(finished[0])
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', text))
    assert LABELS[0] not in text
    assert "&lt;b&gt;wide" in text


def test_the_error_is_that_of_the_stored_model_on_whole_held_out_groups(finished):
    shapes = split(bars())
    assert shapes.test.sum() == 16
    assert not set(shapes.groups[shapes.test]) & set(shapes.groups[~shapes.test])
    space = aerogen.load(finished[0] / "models" / "pca.seed-0.h5")
    pictures = shapes.arrays[shapes.test] / 255
    expected = np.square(space.decode_arrays(space.encode(pictures, refine=False)) - pictures).mean()
    assert float(rows(finished[0])["pca", "0"]["error"]) == pytest.approx(expected, rel=1e-4)


def test_the_report_is_rebuilt_from_the_scores_alone(folder):
    before = rows(folder)
    shutil.rmtree(folder / "models")
    for name in ("classifier.h5", "results.csv", "report.html"):
        (folder / name).unlink()
    assert CliRunner().invoke(app, ["report", str(folder)]).exit_code == 0
    assert rows(folder) == before
    assert "2 methods compared on bars.h5" in page(folder)


def test_only_what_is_missing_is_trained_or_scored(folder, trainings):
    before = rows(folder)
    (folder / "scores" / "pca.seed-0.samples.h5").unlink()
    aerogen.validate(bars(), folder, methods=["pca", "sa-einfovae", "vae"], experiments="samples", **SMALL)
    assert [call.args[1].method for call in trainings.call_args_list] == ["vae"]
    after = rows(folder)
    assert after.pop(("vae", "0"))["density_frechet"]
    assert after == before


def test_a_stopped_run_keeps_what_it_finished(tmp_path, trainings):
    def run():
        return aerogen.validate(bars(), tmp_path, methods="vae", seeds=[0, 1], experiments="factors", **SMALL)

    trainings.side_effect = [DEFAULT, KeyboardInterrupt, DEFAULT]
    with pytest.raises(KeyboardInterrupt):
        run()
    (spread,) = run().spreads("mig").values()
    assert [call.args[1].seed for call in trainings.call_args_list] == [0, 1, 1]
    assert spread.low < spread.mean < spread.high


def test_one_failure_leaves_the_rest_reported(tmp_path, trainings):
    trainings.side_effect = [aerogen.AerogenError("It diverged."), DEFAULT]
    with pytest.raises(aerogen.AerogenError, match=r"vae\.seed-0: It diverged"):
        aerogen.validate(bars(), tmp_path, methods=["vae", "pca"], experiments="reconstruction", **SMALL)
    assert list(rows(tmp_path)) == [("pca", "0")]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"epochs": 3}, "epochs 2, not 3"),
        ({"data": bars(60)}, "other data"),
        ({"outliers": bars()}, "other outliers"),
        ({"outliers": noise(8, 8, 3)}, "same proportions and colours"),
        ({"methods": "vea"}, "Did you mean 'vae'"),
        ({"experiments": "holes"}, "Did you mean 'hole'"),
        ({"experiments": "hole", "methods": "pca"}, "None of these experiments"),
        ({"fitness": "best"}, "Unknown fitness"),
        ({"seeds": -1}, "seed must be"),
        ({"method": "vae"}, "takes methods, not method"),
        ({"data": replace(bars(), kind="aerofoil")}, "scores shapes as pictures"),
        ({"data": bars(6)}, "at least 4 shapes"),
    ],
)
def test_what_cannot_be_compared_is_refused_before_any_training(folder, trainings, changes, message):
    before = (folder / "validation.json").read_bytes()
    with pytest.raises(aerogen.InputError, match=message):
        aerogen.validate(**{"data": bars(), "output": folder, "methods": "vae"} | SMALL | changes)
    assert not trainings.called
    assert (folder / "validation.json").read_bytes() == before


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(aerogen.InputError, match="not an empty folder"):
        aerogen.validate(bars(), tmp_path, **SMALL)


def test_colour_pictures_with_no_labels_and_both_fitnesses(tmp_path):
    settings = {"methods": ["evae", "vtae"], "fitness": ["paper", "held-out"], "transform": "affine"}
    results = aerogen.validate(noise(9, 12, 3), tmp_path, **settings | SMALL | {"latent": 2})
    assert list(map(str, results.spreads("density_frechet"))) == [
        "evae (held-out fitness)",
        "evae (paper fitness)",
        "vtae",
    ]
    assert "k-means" in page(tmp_path)
    assert "Left out, <b>factors</b>" in page(tmp_path)


def test_aircraft_leave_out_what_is_defined_on_pixels(tmp_path, monkeypatch):
    monkeypatch.setattr("aerogen.datasets.augmentation.SMALL", 0)
    monkeypatch.setattr("aerogen.datasets.augmentation._TRAINING_SHAPES", 0)
    monkeypatch.setattr("aerogen.validation.experiments._FEWEST_SAMPLES", 0)
    fleet = replace(generated_fleet(30), labels=None)
    chosen = ["reconstruction", "samples", "factors", "likelihood"]
    aerogen.validate(fleet, tmp_path, methods="pca", experiments=chosen, latent=3, progress=False)
    row = rows(tmp_path)["pca", "0"]
    assert 0 < float(row["error"]) < 1
    assert {"density_valid", "mig"} <= set(row)
    assert "Left out, <b>likelihood</b>: it is defined on the pixels" in page(tmp_path)


def test_mnist_is_known_by_its_pixels_and_cut_to_the_first_papers_digits(real_data):
    mnist = collect(real_data / "mnist", kind_named("image"), Reporter(shown=False))
    assert papers.recognised(mnist) == "MNIST"
    assert papers.recognised(replace(mnist, arrays=mnist.arrays[:, ::-1])) == ""
    assert papers.first_papers_digits(mnist).names == mnist.names[:50_000] + mnist.names[60_000:]


def test_the_weights_and_biases_example_logs_each_epoch(tmp_path, monkeypatch):
    bars().save(tmp_path / "bars.h5")
    wandb = MagicMock()
    run = wandb.init.return_value.__enter__.return_value
    run.summary = {}
    monkeypatch.setitem(sys.modules, "wandb", wandb)
    monkeypatch.setattr(sys, "argv", ["example", str(tmp_path / "bars.h5"), "--epochs", "2"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "weights_and_biases.py"), run_name="__main__")
    assert [call.kwargs["step"] for call in run.log.call_args_list] == [1, 2]
    assert {"loss", "kl", "alpha"} <= set(run.log.call_args.args[0])
    assert run.summary["fit_error"] > 0
