"""Standard errors and gradients on their way from a solver into a trial's folder."""

import json
import subprocess
import sys

import numpy as np
import pytest

from aerogen import Evaluation, InputError
from aerogen.search.problem import Problem
from aerogen.study.observations import observations

SLOPE = [1.0, 2.0, 3.0, 4.0]


def shell(*words):
    code = "from conftest import *; KINDS['blocks'] = Blocks; from aerogen.cli.main import main; main()"
    here = __file__.rpartition("/")[0]
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, words)], cwd=here, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "result",
    [
        Evaluation({"cost": 2}, errors={"cost": 0.1}, gradients={"cost": np.array(SLOPE)}),
        {"cost": 2, "errors": {"cost": 0.1}, "gradients": {"cost": SLOPE}},
    ],
)
def test_they_are_kept_when_told_or_returned(create, result):
    study = create()
    study.tell(study.ask(), result)
    study.run(lambda trial: result, budget=2, progress=False)
    study.add(np.array([0.1, 0.2, 0.3, 0.4]), result)
    for trial in study.trials:
        assert (trial.outputs, trial.errors) == ({"cost": 2}, {"cost": 0.1})
        assert trial.gradients["cost"].tolist() == SLOPE


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ({"gradients": {"cost": [1, 2]}}, r"geometry is \(4,\)"),
        ({"gradients": {"cost": [1, 2, 3, np.nan]}}, "finite"),
        ({"gradients": {"cost": [[1, 2], [3]]}}, "numbers"),
        ({"gradients": {"cots": SLOPE}}, "Did you mean 'cost'"),
        ({"gradients": {"cost": "absent.csv"}}, "no file"),
        ({"gradients": SLOPE}, "under the name of its output"),
        ({"errors": {"cost": -1}}, "not negative"),
    ],
)
def test_an_unreadable_one_is_refused_by_tell_and_costs_a_run_no_values(create, extra, reason):
    study = create()
    with pytest.raises(InputError, match=f"{reason}.*Nothing was recorded"):
        study.tell(study.ask(), {"cost": 2}, **extra)
    assert study.trial(0).status == "pending"
    study.run(lambda trial: {"cost": 2} | extra, budget=1, progress=False)
    assert study.trial(0).outputs == {"cost": 2}
    [sentence] = study.status()["unused"]
    assert sentence.startswith("Trial 0 keeps its values.")


def test_a_gradient_may_follow_its_values_and_is_withdrawn_with_them(create):
    study = create()
    trial = study.tell(study.ask(), {"cost": 2})
    study.tell(trial, {"cost": 2}, gradients={"cost": SLOPE})
    assert study.tell(trial, {"cost": 2}).gradients["cost"].tolist() == SLOPE
    for other in ({"cost": 3}, {"cost": 2, "gradients": {"cost": SLOPE[::-1]}}):
        with pytest.raises(InputError, match="already has another result"):
            study.tell(trial, other)
    study.requeue(trial, force=True)
    assert study.tell(trial, {"cost": 3}).gradients == {}


def test_errors_in_words_still_fail_a_trial_and_a_count_of_nodes_is_an_output(create):
    study = create()
    assert study.tell(study.ask(), {"cost": 2, "errors": {"mesh": "negative volumes"}}).status == "failed"
    told = study.tell(study.ask(), {"cost": 2, "nodes": 900, "gradients": {"cost": SLOPE}})
    assert told.outputs == {"cost": 2, "nodes": 900}


def test_the_shell_tells_a_results_file(create, tmp_path):
    study = create()
    study.ask()
    results = {"cost": 2, "lift": 1, "errors": {"cost": 5, "lift": 0.2}, "gradients": {"cost": SLOPE}}
    (tmp_path / "results.json").write_text(json.dumps(results))
    ended = shell("tell", study.folder, 0, tmp_path / "results.json", "--error", "cost=0.1")
    assert study.trial(0).errors == {"cost": 0.1, "lift": 0.2}, ended.stderr
    assert study.trial(0).gradients["cost"].tolist() == SLOPE


def with_gradient(bowl, spoil=lambda trial, gradient: gradient):
    def solve(trial):
        gradient = 2 * (np.loadtxt(trial) - (1, -0.5, 0.5, 0))
        return Evaluation(bowl(trial), gradients={"cost": spoil(trial, gradient), "lift": [0, 0, 1, 0]})

    return solve


def seen(study):
    return observations(Problem(study.variables, study.goals), study.trials)


def test_gradients_shorten_a_search(create, bowl):
    plain = create("plain").run(bowl, budget=8, progress=False)
    study = create().run(with_gradient(bowl), budget=8, progress=False)
    assert study.best[0].values["cost"] < 1.02 < plain.best[0].values["cost"]
    assert study.status()["unused"] == []


@pytest.mark.parametrize(("factor", "cause"), [(-1, "sign were wrong"), (1e4, "another unit")])
def test_one_outputs_wrong_gradients_are_reported_and_not_used(create, bowl, factor, cause, capsys):
    study = create(constraints={"lift": {"min": -5}})
    study.run(with_gradient(bowl, lambda trial, gradient: factor * gradient), budget=7)
    [sentence] = study.status()["unused"]
    assert sentence.startswith("The gradients of cost are not used") and cause in sentence
    assert "The gradients of cost are not used" in capsys.readouterr().err
    assert seen(study).has_gradient.tolist() == [[False, True]] * 7


def test_one_wild_gradient_is_dropped_alone(create, bowl):
    solve = with_gradient(
        bowl, lambda trial, gradient: [300, -200, 0, 900] if trial.number == 3 else gradient
    )
    study = create().run(solve, budget=8, progress=False)
    assert np.flatnonzero(~seen(study).has_gradient[:, 0]).tolist() == [3]
    assert "not used for trial 3," in study.status()["unused"][0]
    assert study.best[0].values["cost"] < 1.1


def test_an_expression_gets_its_error_and_gradient_by_the_chain_rule(create):
    study = create(objectives={"ratio": "minimise"}, outputs={"ratio": "cost * width / lift"})
    values, errors = {"cost": 2, "lift": 4}, {"cost": 0.06, "lift": 0.16}
    trial = study.tell(study.ask(), values, errors=errors, gradients={"cost": SLOPE, "lift": [0, 0, 1, 0]})
    found, width = seen(study), trial.measures["width"]
    assert found.errors[0, 0] == pytest.approx(0.05 * width / 2)
    expected = width / 4 * np.array(SLOPE) + [0.5, 0, -width / 8, 0]
    assert found.gradients[0, 0] == pytest.approx(expected, rel=1e-3)

    study.tell(study.ask(), values, gradients={"cost": SLOPE})
    assert not seen(study).has_gradient[1, 0]


def test_telling_plain_values_needs_no_numpy(create):
    study = create()
    study.ask()
    code = "import sys; sys.modules['numpy'] = None; from aerogen.cli.main import main; main()"
    words = ["tell", study.folder, "0", "cost=2"]
    subprocess.run([sys.executable, "-c", code, *words], check=True)
    assert study.trial(0).outputs == {"cost": 2}
