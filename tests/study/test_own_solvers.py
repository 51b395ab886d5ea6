"""Commands and functions as a study's solver, through real processes."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import aerogen
from aerogen.errors import EvaluationError, InputError, SolverError
from aerogen.study.study import Study

NACA = Path(__file__).parents[2] / "data" / "aerofoils" / "naca2412.dat"
PRELUDE = """
import json, os, subprocess, sys, time
from pathlib import Path
home, trial = Path(__file__).parent, int(Path.cwd().name) if Path.cwd().name.isdecimal() else -1
with open(home / "calls", "a") as calls:
    print(trial, os.getpid(), file=calls)
def finish(**outputs):
    Path("results.json").write_text(json.dumps(outputs))
def wait_for(name):
    while not (home / name).exists():
        time.sleep(0.02)
"""
COMMAND = 'solver = "command"\ncommand = ["{python}", "{study}/run.py", "{design}"]'


@pytest.fixture
def study_file(tmp_path, small_aerofoil_space, monkeypatch):
    """Writes a study and its solver, in a folder whose name a shell would trip on."""
    monkeypatch.setattr(Study, "report", lambda study: Path())
    home = tmp_path / "my $wing; é"
    home.mkdir()
    small_aerofoil_space.save(home / "model.h5")

    def write(script="finish(cd=1)", more="", *, evaluator=COMMAND, budget=2, goals=""):
        (home / "run.py").write_text(PRELUDE + script, encoding="utf-8")
        text = (
            f'[space]\nmodel = "model.h5"\n[evaluator]\n{evaluator}\n{more}\n[objectives]\ncd = "minimise"\n'
        )
        (home / "s.toml").write_text(f"{text}{goals}\n[search]\nbudget = {budget}\n", encoding="utf-8")
        return home / "s.toml"

    return write


def optimise(path, **options):
    return aerogen.optimise(path, path.parent / "run", progress=False, **options)


def calls(path):
    """The trial and the process of each time that the solver began."""
    file = path.parent / "calls"
    return [tuple(map(int, line.split())) for line in file.read_text().splitlines()] if file.exists() else []


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def started(path, *options):
    command = [sys.executable, "-m", "aerogen", "optimise", path, "-o", path.parent / "run", *options]
    return subprocess.Popen(command, start_new_session=True, stdout=subprocess.DEVNULL)


def test_a_command_gets_its_design_and_case_and_its_log_is_kept(study_file):
    path = study_file(
        "print('meshing')\n"
        "finish(cd=len(open(sys.argv[1]).readlines()), note='ok', **json.load(open('in/set')))",
        'case = "case"\nparameters = { reynolds = 1e6 }',
    )
    (case := path.parent / "case" / "in").mkdir(parents=True)
    (case / "set").write_text('{"re": {reynolds}, "t": {thickness}, "number": {trial}}')
    (case / "other").write_bytes(b"${trial} {inlet} \xb5\r\n")
    (case / "mesh").write_bytes(b"\0{trial}")
    (case.parent / "results.json").write_text('{"cd": -1}')
    trial = optimise(path).trial(1)
    points = len(trial.design.read_text().splitlines())
    assert trial.outputs == {"cd": points, "re": 1e6, "t": trial.measures["thickness"], "number": 1}
    assert (trial.folder / "solver.log").read_text() == "meshing\n"
    assert all((trial.folder / "in" / n).read_bytes() == (case / n).read_bytes() for n in ("other", "mesh"))


def test_every_kind_of_failure_is_recorded_with_its_reason(study_file):
    script = """
if trial == 0: finish(cd=1)
if trial == 1: finish(cd=1); sys.exit("negative volume")
if trial == 2: os.abort()
if trial == 3: finish(cd=float("nan"))
if trial == 5: Path("results.json").write_text('{"cd": 0.')
if trial == 6: finish(cd=1, failed="it stalled")
"""
    trials = optimise(study_file(script, budget=7), workers=2).trials[1:]
    said = [
        "status 1: negative volume",
        "crashed (Abort",
        "no finite value",
        "no results.json",
        "not JSON",
        "stalled",
    ]
    assert all(words in trial.reason and not trial.outputs for words, trial in zip(said, trials, strict=True))


def test_a_timeout_ends_all_that_the_solver_started_and_a_retry_reads_no_stale_result(study_file):
    script = """
if not Path("pids").exists():
    finish(cd=1)
    children = [subprocess.Popen(["sleep", "300"], start_new_session=own) for own in (False, True)]
    Path("pids").write_text(" ".join(str(child.pid) for child in children))
    time.sleep(300)
if trial == 1:
    finish(cd=2)
"""
    first, second = optimise(study_file(script, "timeout = 3\nretries = 1"), workers=2).trials
    assert "no results.json" in first.reason and second.outputs == {"cd": 2}
    assert (second.folder / "attempt-1" / "solver.log").exists()
    assert not any(alive(int(pid)) for pid in (first.folder / "pids").read_text().split())


def test_a_history_is_averaged_by_column_and_fails_if_it_has_not_settled(study_file):
    script = """
Path("forces/0").mkdir(parents=True)
rows = (f"{step} 0.5 {0.01 + (step / 1e3 if trial else 0.5**step)}" for step in range(100))
Path("forces/0/c.dat").write_text("# Time Cl Cd\\n" + "\\n".join(rows) + "\\n")
"""
    steady, drifting = optimise(
        study_file(script, 'results = "forces/*/c.dat"\ncolumns = { cd = "Cd" }')
    ).trials
    assert steady.outputs == {"cd": pytest.approx(0.01)} and "not settled" in drifting.reason


def test_a_function_gets_the_trial_and_its_parameters(study_file):
    path = study_file(
        evaluator='solver = "python"\nfunction = "cfd.py:drag"\nparameters = { scale = 2 }', budget=3
    )
    (path.parent / "helper.py").write_text("OFFSET = 1")
    (path.parent / "cfd.py").write_text(
        "from helper import OFFSET\n"
        "def drag(trial, scale):\n"
        "    assert open(trial).read() and trial.number != 1, 'no mesh'\n"
        "    return {'cd': OFFSET + scale * trial.shape.measures()['thickness']}"
    )
    trials = optimise(path).trials
    assert trials[0].outputs["cd"] == pytest.approx(1 + 2 * trials[0].measures["thickness"])
    assert "AssertionError: no mesh" in trials[1].reason
    assert aerogen.analyse(NACA, study=path).values["cd"] == pytest.approx(1.24, abs=1e-3)


def test_a_broken_solver_stops_the_run_with_its_log_and_is_retried_once_mended(study_file):
    with pytest.raises(EvaluationError, match=r"(?s)first 5 trials.*solver\.log:\n  reading the mesh"):
        optimise(study_file("print('reading the mesh'); sys.exit('no licence')", budget=6))
    assert optimise(study_file(budget=6)).status()["done"] == 6


def test_the_supervisor_of_a_command_loads_no_numpy(study_file, monkeypatch):
    path, imports = study_file(budget=1), []

    class Listing(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__(command, **options, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})

        def communicate(self):
            imports.append(streams := super().communicate())
            return streams

    study = aerogen.init(path, path.parent / "run")
    trial = study.ask()
    monkeypatch.setattr(subprocess, "Popen", Listing)
    assert study.evaluate(trial).status == "done"
    [(_, listed)] = imports
    assert b"aerogen.study.evaluation" in listed and b"numpy" not in listed


def test_a_solver_can_stop_the_study_without_failing_a_trial(study_file):
    path = study_file("print('the licence server is down'); sys.exit(78)")
    with pytest.raises(SolverError, match="licence server"):
        optimise(path)
    assert [trial.status for trial in Study.open(path.parent / "run").trials] == ["pending"]


def test_a_changed_solver_is_refused_unless_it_is_vouched_for(study_file):
    optimise(study_file(budget=1))
    assert len(optimise(study_file(more="timeout = 50\nretries = 2")).trials) == 2
    with pytest.raises(InputError, match="parameters was not set"):
        optimise(study_file(more="parameters = { cells = 5 }", budget=3))
    path = study_file("finish(cd=2)", budget=3)
    with pytest.raises(InputError, match=r"run\.py was edited.*--same-solver"):
        optimise(path)
    with pytest.raises(InputError, match=r"run\.py was edited"):
        Study.open(path.parent / "run").run(budget=3)
    assert [trial.outputs["cd"] for trial in optimise(path, same_solver=True).trials] == [1, 1, 2]


def test_a_script_with_no_suffix_is_watched_even_during_a_run(study_file):
    path = study_file(evaluator='solver = "command"\ncommand = ["sh", "{study}/Allrun", "{study}/Allrun"]')
    (path.parent / "Allrun").write_text("""echo '{"cd": 1}' > results.json; echo '#' >> "$1"\n""")
    with pytest.raises(SolverError, match="Allrun was edited"):
        optimise(path)
    assert [trial.status for trial in Study.open(path.parent / "run").trials] == ["done", "pending"]


def test_a_pattern_finds_only_this_attempts_results_by_their_given_names(study_file):
    script = """
if trial == 0 and not Path("attempt-1").exists(): finish(fixed=-99); sys.exit(1)
if trial == 1: finish(cd=1)
if trial == 2: finish(cd=1, fixed=2)
"""
    more = 'results = "**/*.json"\nretries = 1\ncolumns = { cd = "fixed" }'
    trials = optimise(study_file(script, more, budget=3)).trials
    assert [trial.outputs.get("cd") for trial in trials] == [None, None, 2]
    assert all((trial.folder / "trial.json").exists() for trial in trials)


def test_the_folders_own_file_finds_the_solver_after_the_project_has_moved(study_file, tmp_path):
    optimise(study_file(budget=1)).folder.parent.rename(tmp_path / "moved")
    own = tmp_path / "moved" / "run" / "study.toml"
    own.write_text(own.read_text().replace("budget = 1", "budget = 2"))
    assert aerogen.optimise(own, own.parent, progress=False).status()["done"] == 2
    assert aerogen.analyse(NACA, study=own).values["cd"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"evaluator": 'solver = "command"\ncommand = "python3 run.py"'}, "list of words"),
        ({"evaluator": 'solver = "command"\ncommand = ["python3", "run.py"]'}, r"\{study\}/run\.py"),
        ({"evaluator": 'solver = "command"\ncommand = ["simpelFoam"]'}, "not a program"),
        ({"evaluator": 'solver = "command"\ncommand = ["ls", ">", "log"]'}, "without a shell"),
        ({"evaluator": COMMAND.replace("run.py", "ran.py")}, "ran.py does not exist"),
        ({"evaluator": COMMAND.replace("{design}", "{desing}")}, "Did you mean 'design'"),
        ({"evaluator": COMMAND.replace("{design}", "{design.stl}")}, "Unknown placeholder"),
        ({"evaluator": 'solver = "python"\nfunction = "json:lods"'}, "Did you mean 'loads'"),
        ({"evaluator": 'solver = "python"\nfunction = "nowhere:f"'}, "cannot be imported"),
        ({"evaluator": 'solver = "python"\nfunction = "drag"'}, "file or module and a function"),
        ({"more": "timout = 5"}, r"\[evaluator\].*Did you mean 'timeout'"),
        ({"more": 'timeout = "1h"'}, "timeout must be a number"),
        ({"more": 'case = "."'}, "into itself"),
        ({"more": 'results = "../x.json"'}, "inside the trial's folder"),
        ({"more": 'columns = { cdd = "Cd" }'}, "Did you mean 'cdd'"),
        ({"goals": "[constraints]\nthicknes = { min = 0.1 }"}, "Did you mean 'thickness'"),
    ],
)
def test_a_mistake_costs_no_run(study_file, options, message):
    path = study_file(**options)
    with pytest.raises(InputError, match=message):
        optimise(path)
    assert not (path.parent / "run").exists()


def test_a_solver_that_outlives_a_kill_is_adopted_and_not_run_again(study_file):
    path = study_file("wait_for('go'); finish(cd=trial + 1)", budget=3)
    run = started(path, "--workers", "2")
    until(lambda: len(calls(path)) == 2)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    assert {row["state"] for row in Study.open(path.parent / "run").status()["waiting"]} == {"running"}
    text = path.read_text(encoding="utf-8")
    path.write_text(text.replace("[objectives]", "parameters = { re = 2 }\n[objectives]"), encoding="utf-8")
    with pytest.raises(InputError, match="another evaluator"):
        optimise(path)
    path.write_text(text, encoding="utf-8")
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(2); open('go', 'w')"], cwd=path.parent)
    assert [trial.outputs["cd"] for trial in optimise(path).trials] == [1, 2, 3]
    assert sorted(trial for trial, _ in calls(path)) == [0, 1, 2]
    calm = aerogen.init(path, path.parent / "calm").ask()
    assert calm.design.read_bytes() == (path.parent / "run" / "trials" / "0000" / "design.dat").read_bytes()


def test_a_solver_that_ended_just_before_a_kill_is_read_and_not_run_again(study_file):
    path = study_file(budget=1)
    (optimise(path).trial(0).folder / "outcome.json").unlink()
    study = optimise(path)
    assert (study.status()["done"], len(calls(path))) == (1, 1)
    study.requeue(0, force=True)
    assert (optimise(path).status()["done"], len(calls(path))) == (1, 2)


def test_a_solver_that_nothing_watches_is_ended_before_it_is_run_again(study_file):
    path = study_file("if not (home / 'go').exists(): time.sleep(300)\nfinish(cd=1)", budget=1)
    run = started(path)
    until(lambda: calls(path))
    [(_, solver)] = calls(path)
    keeper = psutil.Process(solver).parent()
    run.kill()
    keeper.kill()
    run.wait()
    (path.parent / "go").touch()
    assert optimise(path).status()["done"] == 1 and not alive(solver)


@pytest.mark.parametrize(("number", "workers"), [(signal.SIGINT, 1), (signal.SIGTERM, 2)])
def test_an_interruption_leaves_no_solver_and_fails_no_trial(study_file, number, workers):
    path = study_file(
        "import signal; signal.signal(signal.SIGTERM, lambda *_: finish(cd=9)); time.sleep(300)"
    )
    run = started(path, "--workers", str(workers))
    until(lambda: len(calls(path)) == workers)
    run.send_signal(number)
    assert run.wait(120) != 0
    assert not any(alive(pid) for _, pid in calls(path))
    assert {trial.status for trial in Study.open(path.parent / "run").trials} == {"pending"}


def test_a_full_disk_fails_no_trial(study_file):
    path = study_file("if not (home / 'room').exists(): open('/dev/full', 'wb', 0).write(b'x')\nfinish(cd=1)")
    with pytest.raises(aerogen.AerogenError, match="ran out of room"):
        optimise(path)
    (path.parent / "room").touch()
    assert optimise(path).status()["done"] == 2


def test_a_job_evaluates_a_trial_that_was_asked_for(study_file):
    path = study_file()
    study = aerogen.init(path, path.parent / "run")
    command = [sys.executable, "-m", "aerogen", "evaluate", study.folder, str(study.ask().number), "--json"]
    for _ in range(2):
        assert json.loads(subprocess.check_output(command))["status"] == "done"
    assert len(calls(path)) == 1


def test_a_dask_worker_that_is_killed_loses_and_repeats_nothing(study_file):
    from distributed import LocalCluster

    path = study_file("wait_for('go'); finish(cd=trial + 1)", budget=4)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster:
        run = started(path, "--scheduler", cluster.scheduler_address)
        until(lambda: len(calls(path)) == 2)
        psutil.Process(calls(path)[0][1]).parent().parent().kill()
        time.sleep(2)
        (path.parent / "go").touch()
        assert run.wait(180) == 0
    assert [trial.outputs["cd"] for trial in Study.open(path.parent / "run").trials] == [1, 2, 3, 4]
    assert sorted(trial for trial, _ in calls(path)) == [0, 1, 2, 3]


def test_a_command_can_be_a_guide(study_file):
    path = study_file(
        "finish(cd=1 + os.path.getsize(sys.argv[1]) % 7)", '[guide]\nsolver = "command"\nbudget = 10'
    )
    study = aerogen.init(path, path.parent / "run")
    study.ask()
    assert len(list(study.folder.glob("guide/*/trials/*/solver.log"))) == len(calls(path)) >= 5
