"""The interpolate command, and the folder that it writes."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from typer.testing import CliRunner

import aerogen
from aerogen.cli.main import app
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.topview import distance_field
from aerogen.workflows import designs

ROOT = Path(__file__).parents[2]
AIRLINER, DELTA = (ROOT / "data" / "aircraft" / f"{name}.png" for name in ("narrowbody", "delta"))
STUDY = ROOT / "examples" / "airliner.toml"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "morph"


@pytest.fixture
def interpolate(model_file, folder):
    def run(*arguments):
        words = ["interpolate", model_file, *arguments, "-o", folder]
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout

    return run


def table(folder):
    with (folder / "path.csv").open() as file:
        return list(csv.DictReader(file))


def test_frames_a_table_and_pictures_are_written(interpolate, folder, space):
    result = json.loads(interpolate(AIRLINER, DELTA, "--steps", 4, "--length", 30, "--json"))
    assert {file.name for file in folder.iterdir()} == {
        "frames",
        "path.csv",
        "strip.png",
        "map.png",
        "morph.gif",
    }
    frames = folder / "frames"
    assert {file.name for file in frames.iterdir()} == {
        f"00{n}.{to}" for n in range(4) for to in ("png", "stl")
    }
    for name, source in (("000.png", AIRLINER), ("003.png", DELTA)):
        assert distance_field.overlap(space.read(frames / name).field, space.read(source).field) > 0.98
    rows, solid = table(folder), trimesh.load_mesh(frames / "002.stl").process()
    assert solid.is_watertight
    assert solid.extents[1] == pytest.approx(float(rows[2]["span"]), rel=0.01)
    assert float(rows[-1]["distance"]) == result["length"] > 0
    assert result["converged"] is True
    assert Image.open(folder / "morph.gif").n_frames > 30


def test_a_study_scores_frames_as_analyse_would_and_records_refusals(interpolate, folder, tmp_path, space):
    rocket = tmp_path / "rocket.png"
    Aircraft(
        distance_field.from_polygons([np.array([(0, 0), (0.2, 0.04), (0.8, 0.04), (1, 0.15), (1, 0)])])
    ).save(rocket)
    text = interpolate(AIRLINER, rocket, "--steps", 3, "--study", STUDY, "--nose", "auto", "--nose", "up")
    first, _, last = table(folder)
    space.read(AIRLINER).save(inferred := tmp_path / "inferred.json")  # with the heights that the model gives
    assert float(first["fuel_mass"]) == pytest.approx(
        aerogen.analyse(inferred, study=STUDY).values["fuel_mass"], rel=1e-3
    )
    assert (last["fuel_mass"], last["feasible"]) == ("", "False")
    assert f"Frame 002 has a fault: {last['fault']}" in text
    assert [file.name for file in (folder / "frames").glob("002.*")] == ["002.png"]
    assert (folder / "performance.png").exists()


def test_a_frame_that_the_evaluator_refuses_keeps_its_files_and_measures(interpolate, folder, tmp_path):
    study = tmp_path / "far.toml"
    text = STUDY.read_text().replace("../data", (ROOT / "data").as_posix())
    study.write_text(re.sub(r"range_km = \d+", "range_km = 19000", text))
    interpolate(DELTA, DELTA, "--steps", 2, "--study", study, "--path", "linear")
    for row in table(folder):
        assert "mass loop" in row["fault"] and float(row["span"]) > 0
        assert (folder / "frames" / f"{row['name']}.stl").exists()


def test_an_output_never_takes_the_place_of_a_measure(small_aerofoil_space, folder, tmp_path):
    (tmp_path / "solver.py").write_text("def solve(trial):\n    return {'cd': 1, 'thickness': 0}\n")
    study = tmp_path / "own.toml"
    study.write_text(
        '[space]\nmodel = "model.h5"\n[evaluator]\nsolver = "python"\nfunction = "solver.py:solve"\n'
        '[objectives]\ncd = "minimise"\n[search]\ndefault_limits = false\n'
    )
    ends = (str(ROOT / "data" / "aerofoils" / "naca2412.dat"),) * 2
    result = designs.interpolate(small_aerofoil_space, ends, folder, steps=2, path="linear", study=study)
    for frame in result["frames"]:
        assert (frame["cd"], frame["feasible"]) == (1, True)
        assert frame["thickness"] == pytest.approx(0.12, abs=0.002)


def test_with_no_baseline_real_sections_are_feasible_unless_they_break_a_stated_limit(
    small_aerofoil_space, folder, tmp_path
):
    study = tmp_path / "cruise.toml"
    study.write_text(
        '[space]\nmodel = "model.h5"\n[evaluator]\nsolver = "neuralfoil"\ncl = 0.6\nreynolds = 1e6\n'
        '[objectives]\ncd = "minimise"\n[constraints]\nthickness = { max = 0.14 }\n'
    )
    ends = tuple(str(ROOT / "data" / "aerofoils" / name) for name in ("naca2412.dat", "naca4415.dat"))
    result = designs.interpolate(small_aerofoil_space, ends, folder, steps=2, path="linear", study=study)
    assert [frame["feasible"] for frame in result["frames"]] == [True, False]
    assert result["frames"][0]["te_curvature"] > 0.4  # which is above the data's median


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([AIRLINER, DELTA, "--steps", 10**8], "at most 10,000"),
        ([AIRLINER, "missing.png"], "neither a file nor"),
        ([AIRLINER, DELTA, "--path", "arc"], "Unknown path"),
        ([AIRLINER, DELTA, "--format", "iges"], "Unknown format"),
        ([AIRLINER, DELTA, "--study", "missing.toml"], "Cannot read missing.toml"),
        ([AIRLINER, DELTA, *3 * ["--nose", "up"]], "not 3 times"),
    ],
)
def test_bad_input_leaves_nothing_behind(interpolate, folder, arguments, message):
    with pytest.raises(aerogen.InputError, match=message):
        interpolate(*arguments)
    assert not folder.exists()


def test_an_earlier_morph_is_not_overwritten(interpolate, folder):
    folder.mkdir()
    (folder / "path.csv").write_text("mine")
    with pytest.raises(aerogen.InputError, match="already exists"):
        interpolate(AIRLINER, DELTA)
    assert (folder / "path.csv").read_text() == "mine"


def test_an_output_never_takes_the_place_of_the_tables_own_columns(small_aerofoil_space, folder, tmp_path):
    names = ["name", "distance", "change", "z0", "z99", "log_density", "within_data", "feasible", "fault"]
    outputs = dict.fromkeys(names, 7.0) | {"output_change": 8.0}
    (tmp_path / "solver.py").write_text(f"def solve(trial):\n    return {outputs}\n")
    study = tmp_path / "own.toml"
    study.write_text(
        '[space]\nmodel = "model.h5"\n[evaluator]\nsolver = "python"\nfunction = "solver.py:solve"\n'
        '[objectives]\nchange = "minimise"\n[constraints]\ndistance = { min = 6 }\n'
    )
    ends = small_aerofoil_space.names[:2]
    plain = designs.interpolate(small_aerofoil_space, ends, tmp_path / "plain", steps=2, path="linear")
    designs.interpolate(small_aerofoil_space, ends, folder, steps=2, path="linear", study=study)
    for row, own in zip(table(folder), plain["frames"], strict=True):
        assert {name: row[name] for name in own} == {name: str(value) for name, value in own.items()}
        assert [row[f"output_{name}"] for name in names if name != "change"] == ["7.0"] * 8
        assert (row["output_change"], row["output_output_change"], row["feasible"]) == ("8.0", "7.0", "True")


def test_too_many_samples_are_refused_before_the_model_is_opened():
    with pytest.raises(aerogen.InputError, match="at most 100,000"):
        CliRunner().invoke(app, ["sample", "missing.h5", "-n", "1000000000"], catch_exceptions=False)
