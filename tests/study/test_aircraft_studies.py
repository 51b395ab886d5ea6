"""Studies whose candidates are an aircraft's own airframe, or its own mesh, with a change."""

import re
from dataclasses import replace

import numpy as np
import pytest

import aerogen
from aerogen import InputError, Study
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.changes import AirframeChanges
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.aircraft.own_mesh import OwnMesh
from aerogen.shapes.aircraft.parametrisation import prepared
from aerogen.shapes.mesh_readers.loading import load_mesh
from aerogen.shapes.surface import files
from aerogen.shapes.surface.mesh import vector_areas
from aerogen.study.report.findings import Findings
from aerogen.study.report.gain import attribution

CD = {"cd": "minimise"}
MISSION = {"solver": "aircraft", "mach": 0.76, "altitude": 10500, "payload": 15000, "range_km": 3000}


@pytest.fixture
def wing_study(half_wing, sections, tmp_path):
    settings = {"baseline": half_wing, "sections": sections, "units": "mm", "nose": "-x", "up": "+y"}
    return lambda **more: Study.create(tmp_path / "study", None, **{"objectives": CD} | settings | more)


def test_a_new_study_reads_its_baseline_once(wing_study, monkeypatch):
    files, read = [], AircraftKind.read
    monkeypatch.setattr(AircraftKind, "read", lambda kind, file: files.append(file) or read(kind, file))
    wing_study()
    assert [file.name for file in files] == ["wing.obj"]


def run(study, count):
    return [study.tell(study.ask(), {"cd": 1 + 0.01 * np.sin(number)}) for number in range(count)]


def test_candidates_are_the_baseline_with_its_frozen_parts_exact(space, airliner, tmp_path):
    settings = {"baseline": Aircraft.of(airliner), "freeze": ["fuselage", "tail"], "formats": ["json"]}
    first, *others = run(Study.create(tmp_path / "study", space, objectives=CD, **settings), 4)
    assert first.measures == Aircraft.of(airliner).measures()
    for trial in Study.open(tmp_path / "study").trials[1:]:
        new = trial.shape.airframe
        assert [name for name, _ in new.parts()] == [name for name, _ in airliner.parts()]
        assert np.array_equal(new.fuselage.corners(), airliner.fuselage.corners())
        assert np.array_equal(new.tail.corners(), airliner.tail.corners())
        assert trial.measures == trial.shape.measures() != first.measures
    assert len(others[0].latent) == space.latent


def test_a_variant_keeps_its_size_beside_a_rescaled_baseline(space, airliner, tmp_path):
    for name, factor in (("model", 0.1), ("stretch", 0.11)):
        Aircraft.of(airliner.scaled(factor)).save(tmp_path / f"{name}.json")
    settings = {"baseline": tmp_path / "model.json", "length": 40, "formats": ["json"]}
    study = Study.create(tmp_path / "study", space, objectives=CD, **settings)
    assert study.queue(tmp_path / "stretch.json").measures["length"] == pytest.approx(44)
    assert study.space.read(study.trial(1).design).measures()["length"] == pytest.approx(44)


def test_the_report_opens_with_the_baselines_faults_and_explains_the_gain(space, airliner, tmp_path, capsys):
    limits = {"span": {"max": 1.08 * airliner.span}, "wing_mass": {"min": 0}}
    settings = {
        "baseline": Aircraft.of(airliner),
        "formats": ["json"],
        "evaluator": MISSION | {"range_km": 9000},
    }
    study = Study.create(
        tmp_path / "s", space, objectives={"fuel_mass": "minimise"}, constraints=limits, **settings
    )
    study.run(budget=22)
    assert "tanks hold only" in capsys.readouterr().err.partition("\n")[0]
    page = (study.folder / "report.html").read_text(encoding="utf-8")
    assert page.index("tanks hold only") < page.index("<h1>")
    shape, total = map(float, re.search(r"By estimate, ([\d.]+)\s% of the ([\d.]+)\s%", page).groups())
    gain = 1 - study.best[0].values["fuel_mass"] / study.baseline.values["fuel_mass"]
    assert 0 <= shape < total == pytest.approx(100 * gain, abs=0.06)
    assert all(text in page for text in ("slack in span", "cd_induced", "wing_mass", "Span loading"))


def test_room_in_a_default_limit_on_the_shape_is_not_slack(wing_study):
    study = wing_study()
    for _ in range(6):
        trial = study.ask()
        study.tell(trial, {"cd": trial.measures["rear_wedge_at_35"]})
    assert study.best[0].number > 0
    assert "Next to none of the gain comes from slack" in study.report().read_text(encoding="utf-8")


def test_a_gain_is_not_split_until_the_trials_outnumber_the_variables(wing_study):
    study = wing_study(constraints={"lift": {"min": 0.2}})
    for number in range(4):
        study.tell(study.ask(), {"cd": 0.02 - 0.001 * number, "lift": 0.5 - 0.1 * number**0.9})
    found = Findings.of(study.storage)
    assert found.winner.number == 3 and attribution(found) is not None  # three variables have changed
    many = replace(
        found.trials[1], record=found.trials[1].record | {"modes": [0.1] * len(found.winner.modes)}
    )
    assert attribution(replace(found, trials=[found.trials[0], many, *found.trials[2:]])) is None


def test_each_design_is_the_users_own_mesh(wing_study, half_wing):
    first, *others = run(wing_study(), 4)
    vertices, faces = load_mesh(half_wing)
    assert first.design.read_bytes() == half_wing.read_bytes()
    assert first.measures["span"] == pytest.approx(2.4, rel=1e-3)
    for trial in others:
        moved = files.with_parts(files.read_mesh(trial.design), trial.design)
        assert np.array_equal(moved.faces, faces) and set(moved.part_names) == {"lower", "upper"}
        assert np.array_equal(moved.vertices[:, 2] == 0, vertices[:, 2] == 0)
        assert 0.05 < np.abs(moved.vertices - vertices).max() < 30
        assert (np.vecdot(vector_areas(moved.vertices, faces), vector_areas(vertices, faces)) > 0).all()
        assert trial.measures["thickness_at_35"] >= first.measures["thickness_at_35"]


def test_the_deformed_mesh_has_the_twist_and_thickness_that_were_scored(wing_study, tmp_path):
    study = wing_study()
    point = np.zeros(len(study.variables.scale))
    point[: study.variables.latent] = np.random.default_rng(0).standard_normal(study.variables.latent)
    [shape] = study.variables.shapes(point[None])
    shape.save(tmp_path / "design.obj")
    scored, read = shape.measures(), study.kind.read(tmp_path / "design.obj").measures()
    for station in (30, 60, 90):
        assert read[f"thickness_at_{station}"] == pytest.approx(scored[f"thickness_at_{station}"], rel=0.01)
        assert read[f"twist_at_{station}_deg"] == pytest.approx(scored[f"twist_at_{station}_deg"], abs=0.1)
    assert abs(scored["twist_at_60_deg"]) + abs(scored["twist_at_90_deg"]) > 0.3


def test_the_baselines_own_file_is_imported_as_the_baseline_with_its_gradient(wing_study, half_wing):
    study = wing_study(constraints={"spar_depth_at_35": {"min": "baseline"}})
    trial = study.add(half_wing, {"cd": 1}, gradients={"cd": np.ones_like(load_mesh(half_wing)[0])})
    assert (trial.number, trial.origin, trial.feasible) == (0, "baseline", True)
    assert trial.shape.airframe.wing.sections.size and not any(trial.modes) and "cd" in trial.gradients


def test_another_mesh_has_its_real_sections_and_is_repeated_as_it_is(wing_study, half_wing, tmp_path):
    study, mesh = wing_study(), files.read_mesh(half_wing)
    files.WRITERS["obj"](replace(mesh, vertices=mesh.vertices * [1, 1.1, 1]), other := tmp_path / "thick.obj")
    trial = study.add(other, {"cd": 1})
    assert trial.shape.airframe.wing.sections.size
    assert trial.measures["nose_radius_at_35"] / study.baseline.measures[
        "nose_radius_at_35"
    ] == pytest.approx(1.21, rel=0.05)
    assert study.repeat(trial).design.read_bytes() == other.read_bytes()
    assert study.queue(other).number == trial.number


def test_a_copy_of_a_loft_is_known_whatever_the_baselines_axes_and_size(wing_study, tmp_path):
    study = wing_study(geometry="loft", span=2.42)
    trial = study.ask(2)[1]
    (copy := tmp_path / "case.stl").write_bytes(trial.design.read_bytes())
    assert study.queue(copy).number == study.queue(trial.shape).number == 1
    assert study.add(copy, {"cd": 1}).number == 1 and study.trial(1).outputs == {"cd": 1}


def test_results_carry_over_to_a_study_with_other_variables(wing_study, half_wing, sections, tmp_path):
    trials = run(study := wing_study(freeze=["twist"]), 3)
    settings = {"baseline": half_wing, "sections": sections, "units": "mm", "nose": "-x", "up": "+y"}
    wider = Study.create(
        tmp_path / "wider", None, objectives=CD, earlier=study.folder / "results.csv", **settings
    )
    assert [trial.measures for trial in wider.trials] == [trial.measures for trial in trials]
    assert wider.baseline.status == "done"
    wider.tell(wider.requeue(1, force=True)[0], {"cd": 5})
    again = Study.create(wider.folder, None, objectives=CD, earlier=study.folder / "results.csv", **settings)
    assert again.trial(1).outputs == {"cd": 5}


def test_twist_at_the_centreline_stays_without_a_station_there(wing_study):
    variables = wing_study(stations=[0.5, 1], freeze=["sections"]).variables
    before, after = (shape.airframe.wing for shape in variables.shapes(np.array([[0.0, 0], [1, 1]])))
    assert (after.twist_deg - before.twist_deg)[[0, -1]] == pytest.approx([0, 1])


def test_a_problem_takes_its_size_and_its_limits_from_a_baseline_in_metres(space, airliner):
    problem = aerogen.problem(
        space, objectives={"wing_area": "maximise"}, baseline=Aircraft.of(airliner), default_limits=True
    )
    costs, excesses = problem.evaluate(problem.sample(3))
    assert "span" in [limit.name for limit in problem.goals.constraints]
    assert costs[0, 0] == pytest.approx(-airliner.wing.area) and excesses[0].max() <= 0


def test_a_surface_gradient_reaches_every_variable(wing_study):
    study = wing_study(stations=[0, 1])
    trial, variables = run(study, 2)[1], study.variables
    point, weights = np.array(trial.modes), np.random.default_rng(0).standard_normal(3)

    def output(at):
        return np.sin(study.kind.geometry(variables.shapes(at[None])[0]) @ weights / 100).sum()

    by_vertex = np.outer(np.cos(study.kind.geometry(trial.shape) @ weights / 100), weights / 100)
    steps = 1e-4 * np.eye(len(point))
    differences = np.array([output(point + step) - output(point - step) for step in steps]) / 2e-4
    found = variables.gradients(point, by_vertex[None])[0]
    assert np.abs(found - differences).max() < 1e-4 * np.abs(differences).max() and differences.all()


def test_slivers_at_a_nacelles_junction_do_not_stop_the_planform_from_changing(airliner, tmp_path):
    Aircraft.of(airliner).save(tmp_path / "mine.stl")
    read = AircraftKind().read(tmp_path / "mine.stl")
    baseline, arrays = prepared(read, own_mesh=True, sections=False, aerofoils=None)
    own, changes = OwnMesh.from_arrays(arrays), AirframeChanges(baseline.airframe, rooted=True)
    for draw in np.random.default_rng(0).standard_normal((4, len(changes.scale))):
        airframe = changes.changed(draw * changes.scale * changes.direct / 2)
        assert np.abs(own.checked_vertices(airframe) - own.vertices(airframe)).max() < 1e-4 * airliner.span


def test_a_mesh_that_would_fold_is_never_written(wing_study, tmp_path):
    baseline = run(wing_study(), 1)[0].shape
    wing = baseline.airframe.wing
    folded = replace(baseline.airframe, wing=replace(wing, y=wing.y - 0.5 * (wing.y > 0.6)))
    with pytest.raises(aerogen.ShapeError, match="triangles over"):
        baseline.with_airframe(folded).save(tmp_path / "folded.obj")
    assert not (tmp_path / "folded.obj").exists()


def test_the_report_draws_the_wing_and_the_solvers_pressures(wing_study):
    study = wing_study()
    for cd in (1, 0.9):
        nodes = load_mesh((trial := study.ask()).design)[0]
        table = np.c_[nodes, -nodes[:, 1] / 50]
        np.savetxt(trial.folder / "pressures.csv", table, delimiter=",", header="x,y,z,Cp", comments="")
        study.tell(trial, {"cd": cd})
    page = study.report().read_text(encoding="utf-8")
    assert all(text in page for text in ("Twist", "Section at 55", "Pressure at 90", "your mesh moved"))
    assert "is left out" not in page


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"freeze": ["twist", "sections"]}, "nothing to change"),
        ({"freeze": ["wnig"]}, "part to freeze"),
        ({"freeze": "tail"}, "a list of parts"),
        ({"stations": [0.5, 0.2]}, "rising shares"),
        ({"stations": [0, 35, 100]}, "from 0 to 1"),
        ({"sections": None}, "Give data or model"),
        ({"sections": "aerofoil"}, "aerofoils"),
        ({"geometry": "morph"}, "mesh"),
        (
            {"geometry": "mesh", "baseline": "data/aircraft/delta.png", "nose": None, "up": None},
            "not a mesh file",
        ),
    ],
)
def test_settings_that_make_no_sense_are_named(wing_study, tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        wing_study(**settings)
    assert wing_study().ask().number == 0
