import csv
import json
from pathlib import Path

import pytest

import aerogen
from aerogen.cli.main import app

NACA = Path(__file__).parents[2] / "data" / "aerofoils" / "naca2412.dat"


@pytest.mark.parametrize("solver", ["neuralfoil", "xfoil"])
def test_it_writes_a_table_and_a_plot(solver, tmp_path, capsys, request):
    if solver == "xfoil":
        request.getfixturevalue("xfoil")
    words = ["--reynolds", "1e6", "--solver", solver, "--step-deg", "1", "--last-deg", "19", "--json"]
    app(["polar", str(NACA), *words, "-o", str(tmp_path / "p.csv")], standalone_mode=False)
    with (tmp_path / "p.csv").open() as file:
        rows = {float(row["alpha_deg"]): row for row in csv.DictReader(file)}
    assert (float(rows[4]["cl"]), float(rows[4]["cd"])) == pytest.approx((0.7146, 0.00693), rel=0.04)
    assert json.loads(capsys.readouterr().out)["figures"]["cl_max"] == pytest.approx(1.53, abs=0.07)
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_that_ends_before_the_stall_gives_no_maximum_lift():
    found = aerogen.polar(NACA, reynolds=1e6, first_deg=0, last_deg=8, flap_deg=3)
    assert (len(found.rows), list(found.figures)) == (17, ["best_lift_to_drag"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reynolds": None}, "needs reynolds"),
        ({"solver": "xfol"}, "Did you mean 'xfoil'"),
        ({"output": "polar.png"}, "a .csv file"),
        ({"first_deg": 5, "last_deg": 2}, "not a step above"),
        ({"cl": 0.5}, "takes no cl"),
        ({"ncrit": {"min": 4, "max": 9}}, "not ranges"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(aerogen.InputError, match=message):
        aerogen.polar(NACA, **{"reynolds": 1e6} | settings)


def test_it_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("table.csv", "picture.png"):
        Path(name).write_text("mine")
        with pytest.raises(aerogen.InputError, match=f"{name} already exists"):
            aerogen.polar(NACA, reynolds=1e6, output=Path(name).with_suffix(".csv"))
        assert Path(name).read_text() == "mine"
    Path("naca2412-polar.csv").write_text("mine")
    app(["polar", str(NACA), "--reynolds", "1e6"], standalone_mode=False)
    assert Path("naca2412-polar.csv").read_text() == "mine"
    assert {path.suffix for path in Path().glob("naca2412-polar-2.*")} == {".csv", ".png"}
