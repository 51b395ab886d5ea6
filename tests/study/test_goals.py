"""Goals as engineers state them, an earlier study as a guide, and convergence."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

import aerogen
from aerogen import InputError, Study
from aerogen.study.report.page import write_report
from aerogen.views.explorer.answers import Answers
from aerogen.views.explorer.designs import Choice
from aerogen.views.explorer.explorer import Explorer

BASELINE = np.array([0.2, 0.3, 0.9, 0.0])


def rows_of(study):
    return list(csv.DictReader((study.folder / "results.csv").read_text().splitlines()))


def report_of(study):
    write_report(study.storage, study.folder / "report.html")
    return (study.folder / "report.html").read_text(encoding="utf-8")


def test_limits_come_from_the_baseline(create, bowl):
    study = create(
        baseline=BASELINE, constraints={"height": {"min": "baseline"}, "lift": {"min": "baseline"}}
    )
    assert [limit.name for limit in study.constraints] == ["height"]
    baseline, other = study.ask(2)
    assert not study.tell(other, {"cost": 9, "lift": 2}).feasible
    assert study.status()["awaiting_baseline"] == ["lift"]
    assert "until the baseline has a value of lift" in report_of(study)
    Study.open(study.folder).tell(baseline, bowl(baseline))
    assert [row["feasible"] for row in rows_of(study)] == ["true", "true"]
    [best] = study.run(bowl, budget=25).best
    assert all(trial.measures["height"] >= baseline.measures["height"] for trial in study.trials)
    assert best.outputs["cost"] == pytest.approx(1 + 0.8**2 + 0.4**2, abs=0.15)


@pytest.mark.parametrize("result", [{"failed": "diverged"}, {"outputs": {"cost": 1.5, "lift": 999}}])
def test_a_baseline_with_no_result_sets_no_limit_and_stops_the_spending(create, result):
    study = create(baseline=BASELINE, constraints={"lift": {"max": "baseline"}})
    baseline, other = study.ask(2)
    study.tell(baseline, **result)
    assert not study.tell(other, {"cost": 1.2, "lift": 0.5}).feasible
    with pytest.raises(InputError, match=r"limit on lift.*requeue"):
        Study.open(study.folder).ask()
    study.requeue(0)
    study.tell(study.ask(), {"cost": 1.5, "lift": 0.6})
    assert [trial.number for trial in study.best] == [1]


def test_holds_an_expression_of_measures_in_every_trial_and_reaches_a_target(create, bowl):
    study = create(
        outputs={"area": "width * height"},
        objectives={"lift": {"target": 0.7}},
        constraints={"area": {"equal": 10}},
    ).run(bowl, budget=16)
    assert all(trial.measures["area"] == pytest.approx(10, abs=0.01) for trial in study.trials)
    assert study.best[0].outputs["lift"] == pytest.approx(0.7, abs=0.02)
    assert "target 0.7" in report_of(study)
    assert set(study.surrogate(outputs=["lift"]).predict([study.best[0].shape])[0]) == {"lift"}


def test_an_expression_added_later_ranks_earlier_trials_again(create, bowl):
    create(baseline=BASELINE).run(bowl, budget=12)
    study = create(
        baseline=BASELINE, outputs={"merit": "sqrt(lift) / cost"}, objectives={"merit": "maximise"}
    )
    merits = {
        t.number: bowl(t)["lift"] ** 0.5 / bowl(t)["cost"] for t in study.trials if bowl(t)["lift"] >= 0
    }
    assert {
        int(row["trial"]): float(row["merit"]) for row in rows_of(study) if row["merit"]
    } == pytest.approx(merits)
    assert study.best[0].number == max(merits, key=merits.get)
    trial = study.ask()
    with pytest.raises(InputError, match="needs 'lift'"):
        study.tell(trial, {"cost": 2, "merit": 1})
    assert "has no finite value for lift = -0.5" in study.tell(trial, {"cost": 2, "lift": -0.5}).reason
    assert "placeholder" in study.tell(study.ask(), {"cost": 9999, "lift": 0.5}).reason
    told = study.tell(study.ask(), {"cost": 2, "lift": 0.25}, errors={"cost": 0.1})
    assert told.errors["merit"] == pytest.approx(0.5 / 4 * 0.1)
    readings = Answers(Explorer(study), "run").outputs(Choice("trial/0"), Choice("trial/0"))["readings"]
    assert (readings[0].name, readings[0].goal) == ("merit", "maximise")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"constraints": {"width": {"min": "baseline"}}}, "there is no baseline"),
        ({"constraints": {"width": {"min": "basline"}}}, 'a finite number or "baseline"'),
        ({"constraints": {"width": {"equal": 0}}}, "needs a tolerance"),
        ({"constraints": {"width": {"equal": 3, "min": 2}}}, "or else equal"),
        ({"constraints": {"width": {"min": 3, "tolerance": 2}}}, "only with equal"),
        ({"objectives": {"cost": {"targt": 1}}}, "Did you mean 'target'"),
        ({"outputs": {"width": "2 * height"}}, "already a measure"),
        ({"outputs": {"x": "cost^2"}}, r"\[outputs\] x: Write a power"),
        ({"guide": {"study": "nowhere"}}, r"\[guide\] study: .*not a study folder"),
        ({"guide": {"solver": "none", "cl": 1}}, "takes no settings"),
    ],
)
def test_refuses_goals_that_cannot_be_read(create, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        create(**settings)
    assert not (tmp_path / "run").exists()


def test_a_pymoo_problem_takes_the_same_goals(create):
    problem = aerogen.problem(
        create().space,
        lambda shape: {"lift": shape.values[2]},
        outputs={"root": "sqrt(lift)", "area": "width * height"},
        objectives={"root": {"target": 1}},
        constraints={"lift": {"max": "baseline"}, "area": {"min": "baseline"}},
        baseline=BASELINE,
    )
    costs, excess = problem.evaluate(
        np.array([[1, 1, 0.25, 0], [1, 1, 1.44, 0], [1, 1, -1, 0], [0, 0, 0.5, 0]])
    )
    assert costs[:2, 0] == pytest.approx([0.5, 0.2])
    assert (excess <= 0).all(axis=1).tolist() == [True, False, False, False]
    assert (problem.evaluations, problem.failures.total()) == (3, 1)


def test_analyse_and_interpolate_take_the_same_goals(small_aerofoil_space, uiuc, tmp_path):
    from aerogen.workflows.designs import interpolate

    ends = [str(tmp_path / f"{name}.dat") for name in ("naca2412", "naca0012")]
    for end in ends:
        uiuc(Path(end).stem).save(end)
    (tmp_path / "s.toml").write_text(
        '[space]\ndata = "aerofoils"\nbaseline = "naca2412.dat"\n'
        '[evaluator]\nsolver = "neuralfoil"\nreynolds = 1e6\npoints = [{ cl = 0.3 }, { cl = 0.9 }]\n'
        '[outputs]\ndrag = "worst(cd)"\n[objectives]\ndrag = "minimise"\n'
        '[constraints]\ncm = { max = "baseline" }\n'
    )
    values = aerogen.analyse(ends[0], study=tmp_path / "s.toml").values
    assert values["drag"] == values["cd@p2"] > values["cd@p1"]
    frames = interpolate(
        small_aerofoil_space, ends, tmp_path / "out", steps=3, path="linear", study=tmp_path / "s.toml"
    )["frames"]
    assert [frame["feasible"] for frame in frames] == [True, False, False]
    assert frames[0]["drag"] == pytest.approx(values["drag"])


def test_an_earlier_study_is_a_prior_that_outlives_its_folder(create, bowl, tmp_path, monkeypatch):
    earlier = create("cruise").run(lambda trial: {"cost": 0.5 * bowl(trial)["cost"]}, budget=25)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="its own guide"):
        create("cruise", guide={"study": "cruise"})
    with pytest.raises(InputError, match="no result for the outputs needed: lift"):
        create(guide={"study": "cruise"}, objectives={"lift": "maximise"})
    create(guide={"study": "cruise"})
    shutil.rmtree(earlier.folder)
    study = Study.open(shutil.move(create(guide={"study": "cruise"}).folder, tmp_path / "moved"))
    assert study.run(bowl, budget=5).best[0].outputs["cost"] < 1.2  # a typical design costs 5
    assert [trial.outputs for trial in study.trials] == list(map(bowl, study.trials))


@pytest.mark.parametrize(
    ("settings", "guided"),
    [({}, True), ({"guide": False}, False), ({"objectives": {"area": "maximise"}}, False)],
)
def test_neuralfoil_guides_xfoil_by_default(small_aerofoil_space, xfoil, tmp_path, settings, guided):
    evaluator = {"solver": "xfoil", "cl": 0.5, "reynolds": 1e6, "panels": 120}
    settings = {"objectives": {"cd": "minimise"}, "evaluator": evaluator} | settings
    study = Study.open(Study.create(tmp_path / "run", small_aerofoil_space, **settings).folder)
    assert (study.guide and study.guide.conditions) == (study.evaluator.conditions if guided else None)


def test_a_converged_study_stops_spending_unless_told_to_go_on(create, capsys):
    def floored(trial):
        return {"cost": max(2.5, 1 + np.sum(np.loadtxt(trial) ** 2)), "lift": 0.3}

    study = create(budget=70).run(floored)
    spent = study.spent
    assert 30 < spent < 50
    assert study.converged
    assert Study.open(study.folder).status()["converged"]
    assert f"converged, with {70 - spent} of its 70 trials unspent" in " ".join(
        capsys.readouterr().err.split()
    )
    assert "has converged" in report_of(study)
    study.queue(BASELINE)
    assert study.run(floored).spent == spent + 1
    assert study.run(floored, budget=spent + 2, keep_going=True).spent == spent + 2
    assert create(budget=spent + 3, stop_when_converged=False).run(floored).spent == spent + 3
    assert study.ask().status == "pending"
    assert not create(constraints={"lift": {"min": 0}}).converged
