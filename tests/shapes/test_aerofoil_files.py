from pathlib import Path

import numpy as np
import pytest

from aerogen.errors import InputError
from aerogen.shapes.aerofoil.kind import AerofoilKind

SAMPLE = Path(__file__).parents[2] / "data" / "aerofoils" / "naca2412.dat"
POINTS = np.loadtxt(SAMPLE, skiprows=1)
NOSE = 80
KIND = AerofoilKind()


def rows(points, form="{:.7f} {:.7f}"):
    return "".join(form.format(*point) + "\n" for point in points)


def pitched(points, angle):
    return points @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


FORMS = {
    "clockwise": rows(POINTS[::-1]),
    "lednicer": f"2412\n81. 81.\n\n{rows(POINTS[NOSE::-1])}\n{rows(POINTS[NOSE:])}",
    "surfaces apart": f"Upper\n{rows(POINTS[: NOSE + 1])}Lower\n{rows(POINTS[: NOSE - 1 : -1])}",
    "from the nose": rows([*POINTS[NOSE::-1], *POINTS[: NOSE - 1 : -1]]),
    "facing right": rows(POINTS * [-1, 1]),
    "closed": rows([(1, 0), *POINTS, (1, 0)]),
    "closed on its first point": rows([*POINTS, POINTS[0]]),
    "domain line": f"NACA 2412\n-2 3 -2.5 3.5\n{rows(POINTS)}",
    "notes": f"NACA 2.5411\n{rows(POINTS)}Thickness 12 % at 30 %\n14 03 2019 revised\n",
    "labelled": rows(POINTS, "{:.7f},{:.7f},surface"),
    "numbered": rows([(n, *point) for n, point in enumerate(POINTS)], "{},{:.7f},{:.7f}"),
    "decimal comma": "x;y\n" + rows(POINTS, "{:.7f};{:.7f}").replace(".", ","),
    "fortran": rows(POINTS, "{:.7E} {:.7E}").replace("E", "D"),
    "cad": rows(250 * pitched(POINTS, 0.05) + 40, "{:.5f}\t0.0\t{:.5f}"),
    "plotter": f"Chord(mm),100\n{rows(100 * POINTS, '{},{}')},\nCamber line,\n{rows(POINTS[NOSE:], '{},{}')}",
}
FAULTS = {
    "no coordinates": "NACA 2412\n",
    "only 6 different points": rows(POINTS[::30]),
    "only one surface": rows(POINTS[: NOSE + 1]),
    "lower surface stops at 8": rows(POINTS[:-20]),
    "surfaces cross": rows(np.column_stack([POINTS[:, 0], POINTS[:, 1] * (0.7 - POINTS[:, 0])])),
    "more than one element": rows([*POINTS, (999, 999), *(0.3 * POINTS + [1.02, -0.05])]),
    "two elements": rows([*POINTS, *(0.3 * POINTS + [1.02, -0.05])]),
    "stray point near x = 0.5": rows(POINTS + [0, 0.02] * (np.arange(len(POINTS)) == 40)[:, None]),
    "line 41": f"{rows(POINTS[:40])}0.5 n/a\n{rows(POINTS[41:])}",
    "line 1,": f"NaN 0.00126\n{rows(POINTS[1:])}",
    "taller than it is long": rows(POINTS[:, ::-1]),
    "3 of its columns vary": rows(POINTS, "{0} {1} {0}"),
    "minus sign": rows(np.abs(POINTS), "{} ({})"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_section(tmp_path, form):
    (tmp_path / "section.txt").write_text(FORMS[form])
    assert np.linalg.norm(np.asarray(KIND.read(SAMPLE)) - KIND.read(tmp_path / "section.txt")) < 1e-5


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, cause):
    (tmp_path / "faulty.dat").write_text(FAULTS[cause])
    with pytest.raises(InputError, match=f"faulty.dat.*{cause}"):
        KIND.read(tmp_path / "faulty.dat")


def test_the_section_passes_through_the_points_in_the_files_own_frame():
    x, y = POINTS[5:70].T
    assert KIND.read(SAMPLE).surfaces(x)[0] == pytest.approx(y, abs=5e-5)


def test_a_sparse_table_gives_nearly_the_same_section():
    assert np.linalg.norm(np.asarray(KIND.read(SAMPLE)) - KIND.from_array(POINTS[::5].round(4))) < 1e-4


def test_files_as_people_save_them(real_data):
    folder = real_data / "aerofoil-forms"
    reference = np.asarray(KIND.read(folder / "selig.dat"))
    causes = {"crossed": "cross", "truncated": "truncated", "two-elements": "more than one element"}
    for path in folder.iterdir():
        if path.stem.startswith("refuse-"):
            with pytest.raises(InputError, match=f"as an aerofoil: .*{causes[path.stem[7:]]}"):
                KIND.read(path)
        else:
            assert np.linalg.norm(reference - KIND.read(path)) < 1e-6, path.name


def test_the_databases_traps(uiuc):
    assert uiuc("naca23021").measures()["trailing_edge_gap"] == pytest.approx(0.0044, abs=1e-5)
    with pytest.raises(InputError, match="truncated"):
        uiuc("mh112")
