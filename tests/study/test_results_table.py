import math

import pytest

from aerogen.errors import InputError
from aerogen.shapes.aerofoil.kind import AerofoilKind
from aerogen.study.results_table import read_results_table

UNITS = {"cd": "", "fuel_mass": "kg"}
CLEAN = [("a.dat", {"cd": 0.0125, "fuel_mass": 16491.5}), ("b.dat", {"cd": 0.009, "fuel_mass": 980.0})]


@pytest.fixture
def read(tmp_path):
    (tmp_path / "runs").mkdir()
    for name in "abc":
        (tmp_path / "runs" / f"{name}.dat").write_text("no section")

    def read(text):
        (tmp_path / "earlier.csv").write_text(text, encoding="utf-8")
        return read_results_table(tmp_path / "earlier.csv", UNITS)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "design,cd,fuel_mass\nruns/a.dat,0.0125,16491.5\nruns/b.dat,0.009,980\n",
        "\ufeffFile name;CD;Fuel mass (kg)\r\nruns\\a.dat;0,0125;16.491,5\r\n;;\r\n"
        ".\\runs\\b.dat;9,0E-03;980\r\n",
        "Design,Wing A,\nTunnel runs,,\n\n"
        "path,cd,fuel_mass\nruns/a.dat,1.25D-2,16491.5\nruns/b.dat,.009,980\n",
        "design,cd,fuel_mass\n,-,[kg]\nruns/a.dat,0.0125,16491.5\nruns/b.dat,0.009,980\n",
        ",run,design,file,cd,fuel_mass,date,who\n0,7,A,runs/a.dat,0.0125,16491.5,1.2.2024,Jo\n"
        "1,8,B,runs/b.dat,0.009,980,2.2.2024,Al\n2,9,C,runs/later.dat,,,,\nChecked twice\n",
        "trial,status,feasible,cd,origin,design,reason,fuel_mass\n0,done,true,0.0125,start,runs/a.dat,,16491.5\n"
        "1,pending,false,,search,runs/c.dat,,12\n2,done,false,0.009,search,runs/b.dat,,980\n",
    ],
)
def test_every_form_gives_the_clean_result(read, text):
    assert [(row.design.name, row.outputs) for row in read(text)] == CLEAN


def test_failures_keep_their_reason_and_get_no_value(read):
    crashed, empty, partial = read(
        "design,cd,cl,status,reason\nruns/a.dat,0.3,1,Not converged,'-1 cells\nruns/b.dat,#N/A,NaN,,\n"
        "runs/c.dat,diverged,0.5,,\n"
    )
    assert (crashed.failed, crashed.outputs, crashed.line) == ("-1 cells", {}, 2)
    assert (empty.failed, empty.outputs) == ("no result in earlier.csv, line 3", {})
    assert partial.failed is None and partial.outputs["cl"] == 0.5 and math.isnan(partial.outputs["cd"])


def test_another_unit_is_not_taken_for_the_known_output(read):
    [row] = read("design,cd (counts),fuel_mass\n,,lb\nruns/a.dat,125,36000\n")
    assert row.outputs == {"cd (counts)": 125, "fuel_mass lb": 36000}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cd,cl\n0.01,0.5\n", "no column of design files"),
        ("design,cd\nruns/a.dat,0.01\nruns/x.dat,0.02\n", "line 3: there is no file 'runs/x.dat'"),
        ("design,cd\nruns/a.dat,0.01\n,0.02\n", "line 3: the row has results and no design file"),
        ("design,cd\nruns/a.dat,0.O1\n", "line 2: '0.O1' under 'cd' is not a number"),
        ("design,cd\nruns/a.dat,0,01\n", "line 2 has 3 cells under 2 headings"),
        ("design;fuel_mass\nruns/a.dat;16,491\n", "line 2: '16,491' may be"),
        ("design,cd,cd\nruns/a.dat,1,2\n", "two columns for 'cd'"),
        ("design,cd,status\nruns/a.dat,1,doubtful\n", "line 2: the column 'status' is 'doubtful'"),
        ("design,cd,Converged?\nruns/a.dat,1,nearly\n", r"line 2: the column 'Converged\?' is 'nearly'"),
        ("design,cd\n", "holds no results"),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_design_that_cannot_be_read_is_named_with_its_line(read):
    with pytest.raises(InputError, match=r"earlier.csv, line 2: .*a\.dat"):
        read("design,cd\nruns/a.dat,0.01\n")[0].shape(AerofoilKind())


def test_a_gap_among_spaces_shifts_no_column(read):
    with pytest.raises(InputError, match="line 3 has 2 cells"):
        read("design cd fuel_mass\nruns/a.dat 0.0125 16491.5\nruns/b.dat        980\nruns/c.dat 0.01 900\n")


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [
        ("converged", "True", "False"),
        ("Converged", "WAHR", "FALSCH"),
        ("success", "1", "0"),
        ("trial_status", "COMPLETED", "FAILED"),
        ("Exit code", "0", "139"),
        ("error", "", "floating point exception"),
        ("Ergebnis", "ok", "diverged"),
    ],
)
def test_a_row_that_declares_a_failure_is_a_failure(read, heading, good, bad):
    done, failed = read(f"design,cd,{heading}\nruns/a.dat,0.006,{good}\nruns/b.dat,0.001,{bad}\n")
    assert (done.outputs, done.failed) == ({"cd": 0.006}, None)
    assert not failed.outputs and heading in failed.failed


def test_a_numeric_error_is_an_output(read):
    done, failed = read("design,cd,error\nruns/a.dat,0.006,1\nruns/b.dat,0.001,diverged\n")
    assert done.outputs == {"cd": 0.006, "error": 1} and failed.failed


def test_a_design_may_be_named_without_its_suffix(read, tmp_path):
    for name in ("a.log", "a.png", "c.stl"):
        (tmp_path / "runs" / name).touch()
    assert [row.design.name for row in read("airfoil,cd\nruns/a,0.006\nruns/b,0.007\n")] == ["a.dat", "b.dat"]
    with pytest.raises(InputError, match=r"line 2: 'runs/c' may be c\.dat or c\.stl"):
        read("airfoil,cd\nruns/c,0.006\n")
