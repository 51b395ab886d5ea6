import numpy as np
import pytest

from aerogen.errors import InputError
from aerogen.evaluators.aerofoil.pressures import on_stations
from aerogen.shapes.aerofoil import potential_flow, splines
from aerogen.shapes.aerofoil.kind import AerofoilKind
from aerogen.shapes.aerofoil.potential_flow import ROOTS

U = splines.round_the_section(81)
X, Y = U**2, 0.15 * U * (1 - U**2) + 0.25 * U**2 * (1 - U**2)  # cambered until its lower side is concave


def cp_at(u):
    return 0.1 + 0.9 * np.exp(-((u / 0.15) ** 2)) - 2 * u * (1 - u**2)


CP = cp_at(U)
UP, LOW = np.arange(80, -1, -1), np.arange(80, 161)  # each from the nose
SHUFFLED = np.random.default_rng(0).permutation(160)


def lines(*columns, rows=slice(None), by=" "):
    return "".join(by.join(f"{value:.7f}" for value in row) + "\n" for row in np.transpose(columns)[rows])


FORMS = {
    "bare": lines(X, CP),
    "xfoil": "#      x          Cp  \n" + lines(X, CP),
    "xfoil with y": "NACA 2412\n Alfa = 3.00000 Re = 1000000.000 Xflap,Yflap = 0.0 0.0\n#  x  y  Cp\n"
    + lines(X, Y, CP),
    "xflr5": "xflr5 v6\nE387\nAlpha =   3.0,  Re =  200000,  Ma = 0.0000,  ACrit =  9.0 \n\n"
    "   x  Cpi  Cpv  Qi  Qv\n" + lines(X, 1.1 * CP, CP, 1 - CP, 1 - CP),
    "su2": '"PointID","x","y","Pressure","Pressure_Coefficient","Y_Plus"\n'
    + lines(np.arange(161), X, Y, 1e5 + CP, CP, 9 * X, rows=SHUFFLED, by=","),
    "paraview": '"Cp","Points:0","Points:1","Points:2"\n'
    + lines(CP, 0.3 * X + 2, 0 * X, 0.3 * Y, rows=SHUFFLED, by=","),
    "fluent": '(title "Pressure Coefficient")\n(labels "Position" "Pressure Coefficient")\n\n'
    '((xy/key/label "lower")\n'
    + lines(X, CP, rows=LOW, by="\t")
    + ')\n\n((xy/key/label "upper")\n'
    + lines(X, CP, rows=UP, by="\t")
    + ")\n",
    "tecplot": 'VARIABLES = "X" "Y" "CP"\nZONE I=161\n' + lines(X, Y, CP),
    "clockwise with y": lines(X, Y, CP, rows=slice(None, None, -1)),
    "from the nose": lines(X, CP, rows=np.r_[UP, LOW[::-1]]),
    "starts anywhere": lines(X, Y, CP, rows=np.roll(np.arange(161), -30)),
    "two blocks": lines(X, CP, rows=UP) + "\n" + lines(X, CP, rows=LOW),
    "side by side": "x/c  Cp lower  Cp upper\n" + lines(X[UP], CP[LOW], CP[UP]),
    "four columns": "x,Cp,x,Cp\n" + lines(X[UP], CP[UP], X[LOW], CP[LOW], by=","),
    "labelled rows": "surface,x,cp\n"
    + "".join(f"{'upper' if u > 0 else 'lower'},{u * u},{cp_at(u)}\n" for u in U[SHUFFLED]),
    "spreadsheet": "x/c;-Cp\n" + lines(X, -CP, by=";").replace(".", ","),
    "per cent": lines(100 * X, CP),
    "millimetres": lines(250 * X, CP),
    "metres": lines(0.4 * X, CP),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pressures(tmp_path, form):
    (path := tmp_path / "cp.txt").write_text(FORMS[form])
    assert on_stations(path, lifting=True) == pytest.approx(cp_at(ROOTS), abs=3e-3)


def test_one_surface_or_part_of_the_chord_leaves_the_rest_free(tmp_path):
    (path := tmp_path / "cp.txt").write_text("upper surface\nx Cp\n" + lines(X, CP, rows=UP[X[UP] < 0.6]))
    given = (ROOTS > 0) & (X[X < 0.6].max() > ROOTS**2)
    assert on_stations(path) == pytest.approx(np.where(given, cp_at(ROOTS), np.nan), abs=3e-3, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no pressures"),
        (lines(X, Y), "give coordinates as a section"),
        (lines(X, 1e5 + 60 * CP), "Convert a pressure to Cp"),
        (lines(X, CP, rows=slice(None, None, -1)), "the lift is negative"),
        (lines(X, CP, rows=UP), "which surface"),
        (lines(X, CP, rows=SHUFFLED), "which surface"),
        (lines(X[UP], CP[UP], CP[LOW]), "which of its columns"),
        ("x Cp_a Cp_b\n" + lines(X, CP, CP), "several columns of Cp"),
        (lines(X, CP, rows=slice(40)) + "0.5 NaN\n" + lines(X, CP, rows=slice(41, None)), "line 41"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, text, message):
    (path := tmp_path / "cp.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        on_stations(path, lifting=True)


def test_the_panel_method_agrees_with_a_joukowski_section():
    centre, alpha = -0.1, np.radians(5)
    circle = centre + 1.1 * np.exp(1j * np.linspace(0, 2 * np.pi, 401))
    outline = circle + 1 / circle
    x, y = np.array([outline.real - outline.real.min(), outline.imag]) / np.ptp(outline.real)
    angles = np.angle(circle - centre)[1:-1]
    speeds = 2 * (np.sin(angles - alpha) + np.sin(alpha)) / np.abs(1 - circle[1:-1] ** -2)
    exact = on_stations(np.c_[x[1:-1], 1 - speeds**2])
    section = AerofoilKind().from_array(np.c_[x, y])
    found = potential_flow.pressures(potential_flow.surface_speeds(np.array([section])), np.array([alpha]))[0]
    inner = (ROOTS**2 > 0.005) & (ROOTS**2 < 0.95)  # the nose has few panels, and the tail is thickened
    assert found[inner] == pytest.approx(exact[inner], abs=0.03)
    assert potential_flow.lift(found) == pytest.approx(potential_flow.lift(exact), rel=0.02)
