"""Results from another solver, other conditions or another shape are kept out of a study."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import aerogen
from aerogen.errors import InputError
from aerogen.study.study import Study

SOLVER = """
import json, sys
from pathlib import Path
from physics import FACTOR
flow = float(Path(sys.argv[1]).read_text().split()[1])
Path("results.json").write_text(json.dumps({"cd": FACTOR * flow}))
"""
STUDY = """
[space]
model = "model.h5"
[evaluator]
solver = "command"
command = ["{python}", "{study}/solve.py", "{study}/flow.yaml"]
[objectives]
cd = "minimise"
[search]
budget = 1
"""


@pytest.fixture(autouse=True)
def no_reports(monkeypatch):
    monkeypatch.setattr(Study, "report", lambda study: Path())


@pytest.fixture
def project(tmp_path, small_aerofoil_space):
    (home := tmp_path / "A").mkdir()
    small_aerofoil_space.save(home / "model.h5")
    files = {"solve.py": SOLVER, "physics.py": "FACTOR = 0.01", "flow.yaml": "mach: 0.7", "s.toml": STUDY}
    for name, text in files.items():
        (home / name).write_text(text)
    return home


def optimise(home, **options):
    return aerogen.optimise(home / "s.toml", home / "run", progress=False, **options)


@pytest.mark.parametrize(("name", "text"), [("flow.yaml", "mach: 0.35"), ("physics.py", "FACTOR = 0.005")])
def test_an_edit_to_a_named_file_or_an_imported_module_is_refused(project, name, text):
    optimise(project)
    (project / name).write_text(text)
    with pytest.raises(InputError, match=f"{name} was edited"):
        optimise(project)


def test_a_study_that_watched_only_its_script_resumes_and_then_watches_everything(project):
    path = optimise(project).folder / "manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["all_sources"]
    path.write_text(json.dumps(manifest | {"sources": {"solve.py": manifest["sources"]["solve.py"]}}))
    assert Study.open(path.parent).run(budget=2, progress=False).status()["done"] == 2
    (project / "flow.yaml").write_text("mach: 0.35")
    with pytest.raises(InputError, match=r"flow\.yaml was edited"):
        optimise(project)


def test_a_copied_project_runs_its_own_solver_and_a_study_moved_alone_the_original(project, tmp_path):
    aerogen.init(project / "s.toml", project / "run", progress=False).ask()
    copy = shutil.copytree(project, tmp_path / "B")
    (copy / "physics.py").write_text("FACTOR = 0.02")
    assert Study.open(copy / "run").evaluate(0).outputs["cd"] == pytest.approx(0.014)
    moved = (project / "run").rename(tmp_path / "archived")
    assert Study.open(moved).evaluate(0).outputs["cd"] == pytest.approx(0.007)


def test_scoring_treats_an_output_with_a_measures_name_as_a_study_does(project, uiuc):
    (project / "solve.py").write_text(SOLVER.replace('{"cd"', '{"area": 3.5, "cd"'))
    uiuc("naca2412").save(file := project / "section.dat")
    values = aerogen.analyse(file, study=project / "s.toml").values
    assert values["solver_area"] == 3.5 and values["area"] < 0.1
    (project / "s.toml").write_text(STUDY + "[constraints]\narea = { max = 2 }")
    with pytest.raises(InputError, match=r"the solver gave area = 3\.5"):
        aerogen.analyse(file, study=project / "s.toml")


@pytest.fixture
def create(tmp_path, small_aerofoil_space):
    def create(name, reynolds=1e6, **more):
        evaluator = {"solver": "neuralfoil", "alpha_deg": 2, "reynolds": reynolds}
        settings = {"objectives": {"cd": "minimise"}, "evaluator": evaluator} | more
        return Study.create(tmp_path / name, small_aerofoil_space, **settings)

    return create


@pytest.fixture
def other(create):
    study = create("other", reynolds=2e6)
    study.tell(study.ask(), {"cd": 0.008812345678901234})
    return study


def test_another_studys_results_at_other_conditions_are_refused(create, other, tmp_path):
    table, refusal = other.folder / "results.csv", "reynolds was 2000000.0, and is now 1000000.0"
    with pytest.raises(InputError, match=refusal):
        create("run", earlier=table)
    assert not (tmp_path / "run").exists()
    study, copy = create("run"), tmp_path / "copy.csv"
    copy.write_text("design,cd\nother/best/0000.dat,0.008812346")
    for action in (study.import_results, lambda _: study.add(other.trial(0), other.trial(0).outputs)):
        with pytest.raises(InputError, match=refusal):
            action(copy)
    again = study.add(other.trial(0), {"cd": 0.0139})  # evaluated at this study's conditions
    assert (again.status, again.outputs) == ("done", {"cd": 0.0139})


def test_results_at_the_same_conditions_or_vouched_for_are_taken(create, other):
    table = other.folder / "results.csv"
    assert len(create("same", reynolds=2e6, earlier=table).trials) == 1
    create("vouched", earlier=table, same_solver=True)
    assert len(create("vouched", earlier=table).trials) == 1
    with pytest.raises(InputError, match=r"trailing_edge_gap was not set, and is now 0\.01"):
        create("blunt", reynolds=2e6, earlier=table, trailing_edge_gap="0.01", same_solver=True)


@pytest.mark.parametrize("form", [".15g", ".9f", ".5E"])
def test_a_studys_own_results_rounded_by_a_spreadsheet_are_the_same(other, form):
    path, exact = other.folder / "results.csv", other.trial(0).outputs["cd"]
    with path.open(newline="") as file:
        [row] = csv.DictReader(file)
    path.write_text(f"design,cd\n{row['design']},{exact:{form}}")
    assert other.import_results(path)[0].outputs == {"cd": exact}
    path.write_text(f"design,cd\n{row['design']},0.008815")
    with pytest.raises(InputError, match="with other results"):
        other.import_results(path)


def test_a_row_whose_stated_size_is_not_the_shapes_is_refused(tmp_path, space):
    study = Study.create(tmp_path / "run", space, objectives={"fuel_mass": "minimise"}, length=37.6)
    [shape] = study.space.decode(space.latents[:1])
    shape.save(tmp_path / "big.json")
    span, table = shape.measures()["span"], tmp_path / "old.csv"
    table.write_text(f"design,span,fuel_mass\nbig.json,{1.9 * span:.1f},5210.5")
    with pytest.raises(InputError, match=r"line 2 has span = .*but this study reads the design with span"):
        study.import_results(table)
    with pytest.raises(InputError, match=r"has length = 63\.7"):
        study.add(tmp_path / "big.json", {"fuel_mass": 5210.5, "length": 63.7})
    table.write_text(f"design,span,fuel_mass\nbig.json,{span:.1f},5210.5")
    assert [trial.number for trial in study.import_results(table)] == [0]


def test_an_added_result_that_declares_a_failure_is_one(create, uiuc):
    assert create("run").add(uiuc("e387"), {"cd": 0.001, "converged": False}).status == "failed"
