"""The real XFOIL's known answers, and fake programs that hang, lie and break."""

import os
import select
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import aerogen
from aerogen.errors import EvaluationError, InputError, SolverError
from aerogen.evaluators.aerofoil.neuralfoil import NeuralFoilEvaluator
from aerogen.evaluators.aerofoil.xfoil import XfoilEvaluator
from aerogen.shapes.aerofoil.kind import AerofoilKind

FLOW = {"alpha_deg": 4, "reynolds": 1e6}
# It passes the known case. For any other, a test's shell code may change what it answers.
FAKE = """#!/bin/sh
keys=$(cat); alpha=4.000; cl=0.7146; cd=0.00693; top=0.3980
has() {{ case "$keys" in *"$1"*) return 0;; esac; return 1; }}
if has LOAD; then :; {design}
else :; {known}
fi
printf 'alpha CL CD CDp CM Top_Xtr Bot_Xtr\\n---\\n%s\\n' "$alpha $cl $cd 0.001 -0.0573 $top 1.0" > polar.txt
printf '# x Cp\\n1.0 0.2\\n0.0 -1.4\\n' > cp.txt
"""


@pytest.fixture
def section(uiuc):
    return uiuc("naca2412")


@pytest.fixture
def fake(tmp_path):
    if sys.platform == "win32":
        pytest.skip("the fake programs are shell scripts")

    def fake(design="", *, known=""):
        program = tmp_path / "my xfoil"
        program.write_text(FAKE.format(design=design, known=known))
        program.chmod(0o755)
        return str(program)

    return fake


def test_the_known_answer_with_no_display(xfoil, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    x = (1 - np.cos(np.linspace(0, np.pi, 101))) / 2
    half = 0.6 * (0.2969 * x**0.5 - 0.126 * x - 0.3516 * x**2 + 0.2843 * x**3 - 0.1015 * x**4)
    camber = np.where(x < 0.4, 0.125 * (0.8 * x - x**2), (0.2 + 0.8 * x - x**2) / 18)
    # XFOIL's NACA sections add their thickness vertically.
    points = np.r_[np.c_[x, camber + half][::-1], np.c_[x, camber - half][1:]]
    evaluator = XfoilEvaluator(**FLOW)
    outputs = evaluator(AerofoilKind().from_array(points))
    assert (outputs["cl"], outputs["cd"]) == pytest.approx((0.7146, 0.00693), rel=0.005)
    assert outputs.keys() == evaluator.units.keys()


@pytest.mark.parametrize(
    "flow", [{"cl": 0.8}, {"cl": -0.4}, {"alpha_deg": 2, "mach": 0.4}, {"cl": 0.5, "ncrit": 4}]
)
def test_both_solvers_read_the_settings_alike(xfoil, section, flow):
    true, guess = (solver(reynolds=1e6, **flow)(section) for solver in (XfoilEvaluator, NeuralFoilEvaluator))
    for name, within in {
        "cl": 0.02,
        "cd": 3e-4,
        "cm": 0.01,
        "alpha_deg": 0.2,
        "transition_top": 0.05,
    }.items():
        assert true[name] == pytest.approx(guess[name], abs=within), name


def test_each_surface_is_tripped_where_asked(xfoil, section):
    outputs = XfoilEvaluator(**FLOW, trip_top=0.1, trip_bottom=0.3)(section)
    assert (outputs["transition_top"], outputs["transition_bottom"]) == pytest.approx((0.1, 0.3), abs=0.005)


def test_parallel_runs_in_a_path_with_spaces_agree(xfoil, section, tmp_path, monkeypatch):
    evaluator = XfoilEvaluator(reynolds=1e6, points=[{"cl": 0.3}, {"alpha_deg": 5}])
    alone, folder = evaluator(section), tmp_path / ("a long folder name " * 6).strip()
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(evaluator, [section] * 4)) == [alone] * 4
    assert not list(folder.iterdir())


def test_a_lift_beyond_the_stall_fails(xfoil, section):
    with pytest.raises(EvaluationError, match=r"At CL 2\.5, XFOIL"):
        XfoilEvaluator(cl=2.5, reynolds=1e6, panels=80, timeout=1)(section)


def test_a_shock_fails(xfoil, section):
    with pytest.raises(EvaluationError, match="shock"):
        XfoilEvaluator(alpha_deg=2, reynolds=1e6, mach=0.7)(section)


@pytest.mark.parametrize(
    ("design", "reason"),
    [
        ("cd=0.00170", "less drag than a flat plate"),
        ("cd=0.00400; top=0.0100", "less drag than a flat plate"),
        ("cl=2.9000", "more lift than inviscid"),
        ("alpha=3.000", "another point"),
        ("cd=NaN", "did not converge"),
        ("cd='********'", "did not converge"),
        ("exit 0", "did not converge"),
        ("kill -TERM $$", "crashed"),
        ("has 'N 160' || exit 0", "no second panelling"),
        ("""cd=0.0$(echo "$keys" | sed -n 's/^N \\(...\\)$/\\1/p')""", "changes with the panelling"),
    ],
)
def test_nonsense_is_a_failure_with_its_reason(fake, section, design, reason):
    with pytest.raises(EvaluationError, match=reason):
        XfoilEvaluator(**FLOW, program=fake(design))(section)


def test_the_points_after_a_failed_one_are_not_run(fake, section, tmp_path):
    program = fake(f"has 'ALFA 4.0' && exit 0; touch '{tmp_path}/later'")
    points = [{"name": "first", "alpha_deg": 4}, {"name": "second", "alpha_deg": -8}]
    with pytest.raises(EvaluationError, match="At first"):
        XfoilEvaluator(reynolds=1e6, points=points, program=program)(section)
    assert not (tmp_path / "later").exists()


def test_a_lift_found_only_in_deep_stall_fails(fake, section):
    with pytest.raises(EvaluationError, match="only beyond the stall"):
        XfoilEvaluator(cl=0.7146, reynolds=1e6, program=fake("alpha=24.000; cd=0.25000"))(section)


@pytest.mark.parametrize("design", ["has 'N 160' && cd=0.00500", "has 'ALFA 3.6' || exit 0"])
def test_a_false_panelling_is_outvoted_and_a_hard_point_is_walked_to(fake, section, design):
    assert XfoilEvaluator(**FLOW, program=fake(design))(section)["cd"] == 0.00693


def test_a_hang_is_ended_with_all_that_it_started(fake, section, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    program = fake(f"(echo started; sleep 60) > '{tmp_path}/pipe' 2>&1 & wait")
    with pytest.raises(EvaluationError, match="ran past its timeout"):
        XfoilEvaluator(**FLOW, program=program, timeout=0.5)(section)
    assert b"started" in os.read(pipe, 1000)
    select.select([pipe], [], [], 5)
    assert os.read(pipe, 1) == b""  # a pipe ends when the last process that holds it does
    os.close(pipe)


@pytest.mark.parametrize(
    ("known", "fault"), [("cl=1.4292", "gave CL 1.4292"), ("echo no libX11 >&2; exit 127", "no libX11")]
)
def test_a_broken_program_is_found_by_check_and_by_doctor(fake, known, fault):
    program = fake(known=known)
    with pytest.raises(SolverError, match=fault):
        XfoilEvaluator(**FLOW, program=program).check(AerofoilKind())
    [check] = [check for check in aerogen.doctor(xfoil=program) if check.name == "xfoil"]
    assert check.status == "broken"
    assert fault in check.detail


def test_a_missing_program_stops_a_study_before_any_training(tmp_path):
    (tmp_path / "study.toml").write_text(
        'space = {data = "aerofoils"}\nobjectives = {cd = "minimise"}\n'
        'evaluator = {solver = "xfoil", program = "no-such-xfoil", cl = 0.5, reynolds = 1e6}'
    )
    with pytest.raises(InputError, match="apt-get install xfoil"):
        aerogen.optimise(tmp_path / "study.toml", tmp_path / "run", progress=False)
    assert not list(tmp_path.rglob("*.h5"))


def test_a_program_that_breaks_during_a_study_fails_no_design(fake, small_aerofoil_space, tmp_path):
    broken = tmp_path / "broken"
    program = fake(f"[ -e '{broken}' ] && exit 1", known=f"[ -e '{broken}' ] && exit 1")
    evaluator = {"solver": "xfoil", "program": program, **FLOW}
    study = aerogen.Study.create(
        tmp_path / "run", small_aerofoil_space, objectives={"cd": "minimise"}, evaluator=evaluator
    )
    broken.touch()
    with pytest.raises(SolverError, match="does not work"):
        study.run(budget=3, progress=False)
    Path(program).unlink()
    with pytest.raises(SolverError, match="not found"):
        study.run(budget=3, progress=False)
    assert {trial.status for trial in study.trials} <= {"pending"}


def test_a_relative_program_is_refused():
    with pytest.raises(InputError, match="full path"):
        XfoilEvaluator(**FLOW, program="./xfoil")
