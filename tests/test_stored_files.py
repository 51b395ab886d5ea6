"""Files written in each released format must open, whole, for ever. Never write those in stored/ again.

The models are tiny and untrained: they pin what each network computes from its stored weights.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh

import aerogen
from aerogen.datasets.collection import Collection
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.aircraft.top_view_studies import TopViewAircraft

STORED = Path(__file__).parent / "stored" / "1"
HEIGHTS = STORED.with_name("heights-1")
DECODED = {
    folder / f"{network}.h5": values
    for folder in (STORED, HEIGHTS)
    for network, values in json.loads((folder / "decoded.json").read_text()).items()
}


@pytest.mark.parametrize("path", DECODED, ids=lambda path: path.stem)
def test_a_model_computes_what_it_did(path):
    space = aerogen.load(path)
    axes = np.eye(space.latent)
    decoded = space.decode_arrays(axes).reshape(space.latent, -1)
    found = np.r_[decoded[:, :: decoded.shape[1] // 20 + 1].ravel(), space.density.log(axes)]
    assert found == pytest.approx(DECODED[path], abs=1e-4)
    assert space.encode(space.arrays, refine=False) == pytest.approx(space.latents, abs=1e-3)


def test_a_data_set_keeps_its_shapes_labels_and_factors():
    shapes = Collection.open(STORED / "set.h5")
    assert np.array_equal(shapes.arrays[:], aerogen.load(STORED / "warped-template.h5").arrays)
    assert len(shapes.names) == len(shapes.labels) == len(next(iter(shapes.factors.values()))) == 3


def test_an_aircrafts_stored_heights_keep_their_meaning():
    shapes, expected = (
        Collection.open(HEIGHTS / "set.h5"),
        json.loads((HEIGHTS / "measures.json").read_text()),
    )
    for name, array in zip(shapes.names, shapes.arrays, strict=True):
        measures = AircraftKind().from_array(array).measures()
        assert {key: measures[key] for key in expected[name]} == pytest.approx(
            expected[name], rel=0.03, abs=0.03
        )


def test_a_model_of_top_views_gives_bare_fields_and_the_usual_heights():
    space = aerogen.load(STORED / "warped-template.h5")
    shape = space.read(Path(__file__).parents[1] / "data" / "aircraft" / "turboprop.png")
    assert np.asarray(shape).shape == (128, 64)
    assert shape.measures() == pytest.approx(TopViewAircraft(shape.values).measures(), rel=0.02, abs=1e-6)


def test_a_study_keeps_its_trials_and_goes_on(tmp_path):
    study = aerogen.Study.open(shutil.copytree(STORED / "study", tmp_path / "study"))
    assert [trial.status for trial in study.trials] == ["done", "done", "failed", "pending"]
    assert [trial.outputs for trial in study.best] == [{"cd": 0.007}]
    assert study.baseline.shape.measures()["thickness"] == pytest.approx(0.12, abs=1e-3)
    assert study.ask().number == 4


AIRCRAFT = STORED.with_name("aircraft-1")


@pytest.mark.parametrize("name", ["told", "built-in"])
def test_a_study_of_top_views_keeps_its_scale_and_its_geometry(tmp_path, name):
    study = aerogen.Study.open(shutil.copytree(AIRCRAFT / name, tmp_path / name))
    trial, was = study.trial(1), json.loads((AIRCRAFT / "lofts.json").read_text())[name]
    now = trial.shape.measures()
    assert {key: now[key] for key in trial.measures} == pytest.approx(trial.measures, rel=1e-6)
    for source in (trial.shape, AircraftKind().read(trial.design)):  # the second is an airframe of version 1
        source.save(tmp_path / "loft.stl")
        mesh = trimesh.load_mesh(tmp_path / "loft.stl")
        assert mesh.volume == pytest.approx(was["volume"], rel=2e-3)
        assert [*mesh.bounds.ravel(), *mesh.center_mass] == pytest.approx(
            was["bounds"] + was["centre"], abs=0.02
        )
    assert not any(limit.default for limit in study.constraints)


def test_a_study_of_top_views_goes_on_with_them(tmp_path):
    study = aerogen.Study.open(shutil.copytree(AIRCRAFT / "told", tmp_path / "study"))
    trial = study.ask()
    assert (trial.number, [each.outputs for each in study.best]) == (2, [{"fuel_mass": 99}])
    assert trial.shape.airframe.fuselage.length == pytest.approx(37.6)
    assert trial.shape.measures()["dihedral_deg"] == 0


def test_the_program_that_made_a_study_of_top_views_resumes_it(tmp_path):
    folder = shutil.copytree(AIRCRAFT / "told", tmp_path / "study")
    settings = {"objectives": {"fuel_mass": "minimise"}, "length": 37.6, "formats": ["json"]}
    study = aerogen.Study.create(folder, folder / "model.h5", baseline=folder / "baseline.png", **settings)
    assert len(study.trials) == 2


def test_results_of_an_earlier_method_are_evaluated_again_before_a_study_goes_on(tmp_path):
    study = aerogen.Study.open(shutil.copytree(AIRCRAFT / "built-in", tmp_path / "study"))
    old = [trial.outputs["fuel_mass"] for trial in study.trials]
    study.report()
    assert [trial.outputs["fuel_mass"] for trial in study.trials] == old
    trials = study.run(budget=3, progress=False).trials
    assert [trial.outputs for trial in trials] == [study.evaluator(trial.shape) for trial in trials]
    assert len(trials) == 3 and trials[0].outputs["fuel_mass"] != old[0]
    kept = json.loads((trials[0].folder / "failure-1.json").read_text())
    assert kept["outputs"]["fuel_mass"] == old[0]


SECOND = STORED.with_name("2")
EXPECTED = json.loads((SECOND / "expected.json").read_text())


def test_an_airframe_of_format_2_keeps_its_measures():
    measures = AircraftKind().read(SECOND / "airframe.json").measures()
    assert {key: measures[key] for key in EXPECTED["airframe"]} == pytest.approx(EXPECTED["airframe"])


@pytest.mark.parametrize("name", ["aerofoil", "wing"])
def test_a_study_of_format_2_keeps_its_limits_shapes_and_design_variables(tmp_path, name):
    study = aerogen.Study.open(shutil.copytree(SECOND / name, tmp_path / name))
    assert list(map(str, study.constraints)) == EXPECTED[name]
    trial, variables = study.trial(1), study.variables
    [remade] = variables.shapes(np.array([variables.point(trial.latent, trial.modes)]))
    for shape in (trial.shape, remade):
        now = shape.measures()
        assert {key: now[key] for key in trial.measures} == pytest.approx(trial.measures, rel=1e-3, abs=1e-4)


def test_a_study_of_format_2_keeps_its_errors_gradients_repeats_and_queue(tmp_path):
    study = aerogen.Study.open(shutil.copytree(SECOND / "aerofoil", tmp_path / "study"))
    _, first, repeat, imported = study.trials
    assert study.best[0].number == repeat.original == 1
    assert first.outputs["lift_to_drag"] == pytest.approx(0.5 / 0.007)
    assert (first.errors["cd"], first.gradients["cd"][50, 1]) == (1e-4, 0.01)
    assert (imported.imported, imported.status, study.spent) == (True, "pending", 3)
    assert [trial.number for trial in study.ask(2)] == [3, 4]


def test_a_study_of_format_2_goes_on_with_the_users_own_mesh(tmp_path):
    study = aerogen.Study.open(shutil.copytree(SECOND / "wing", tmp_path / "study"))
    study.trial(1).shape.save(tmp_path / "again.obj")
    stored, again, new = (
        trimesh.load_mesh(file, process=False)
        for file in (study.trial(1).design, tmp_path / "again.obj", study.ask().design)
    )
    assert again.vertices == pytest.approx(stored.vertices, abs=1e-6)
    assert np.array_equal(new.faces, stored.faces) and not np.allclose(new.vertices, stored.vertices)


def test_a_kept_design_of_format_1_keeps_its_name_and_shape(tmp_path):
    study = aerogen.Study.open(shutil.copytree(SECOND / "aerofoil", tmp_path / "study"))
    explorer = aerogen.Explorer(study, folder=STORED.with_name("kept-designs-1"))
    [match] = explorer.find("Thicker")
    assert explorer.design(match.key).measures["thickness"] == pytest.approx(0.09109361)
