"""Reports of studies whose trials are written by hand, so that the right answers are known."""

import base64
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from pymoo.indicators.hv import HV

from aerogen import hdf5
from aerogen.plotting import charts
from aerogen.plotting.formatting import change, number
from aerogen.shapes.kind import Kind
from aerogen.shapes.registry import KINDS
from aerogen.study import layout
from aerogen.study.manifest import Manifest
from aerogen.study.outcome import OUTCOME
from aerogen.study.report.drawings import DesignDrawer
from aerogen.study.report.page import write_report
from aerogen.study.report.progress import hypervolume_shares
from aerogen.study.settings import Settings
from aerogen.study.storage import Storage
from aerogen.study.stored_shapes import SHAPE
from aerogen.study.trial import RECORD

pytestmark = pytest.mark.filterwarnings("error")
BOTH = {"cost": "minimise", "lift": "maximise"}


@dataclass(frozen=True)
class Plate:
    sides: np.ndarray

    def draw(self, axes, *, colour="black", filled=True):
        axes.add_patch(Rectangle((0, 0), *self.sides, color=colour, fill=filled))
        axes.autoscale_view()

    def views(self):
        return []


class Plates(Kind):
    error_name, needs_shared, slender = "mean gap", False, False

    def configured(self):
        return self

    def with_measures(self, names):
        return self

    def from_array(self, array):
        return Plate(array)


class Page(HTMLParser):
    """The text of each section and of each table row, with plain spaces and signs."""

    def __init__(self, path):
        super().__init__()
        self.size, self.elements, self._texts, self._rows = path.stat().st_size, [], {}, {}
        self._section, self._in_row = "head", False
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if tag in ("header", "section"):
            self._section = dict(attrs).get("id", tag)
        if tag == "tr":
            self._in_row = True
            self._rows.setdefault(self._section, []).append("")
        self.handle_data("" if tag == "b" else " ")

    def handle_endtag(self, tag):
        self._in_row &= tag != "tr"

    def handle_data(self, data):
        data = data.replace("\N{MINUS SIGN}", "-")
        self._texts[self._section] = self._texts.get(self._section, "") + data
        if self._in_row:
            self._rows[self._section][-1] += data

    def __contains__(self, section):
        return section in self._texts

    def __getitem__(self, section):
        return " ".join(self._texts[section].split())

    def rows(self, section):
        return [" ".join(row.split()) for row in self._rows[section]]

    @property
    def images(self):
        return [attrs["src"] for tag, attrs in self.elements if tag == "img"]


def write_trial(folder, *, origin, width=1.0, height=1.0, predicted=None, failed=None, **outputs):
    folder.mkdir(parents=True)
    np.save(folder / SHAPE, [width, height])
    record = {
        "origin": origin,
        "measures": {"width": width, "height": height, "slenderness": width / 2},
        "predictions": {name: {"mean": mean, "sd": sd} for name, (mean, sd) in (predicted or {}).items()},
        "designs": ["design.txt"],
    } | ({"source": "earlier.csv"} if origin == "imported" or outputs.pop("imported", False) else {})
    (folder / RECORD).write_text(json.dumps(record))
    if failed or outputs:
        (folder / OUTCOME).write_text(json.dumps({"failed": failed} if failed else {"outputs": outputs}))


@pytest.fixture
def report(tmp_path, monkeypatch):
    """The page for some trials, of which the first is the baseline. One with no outputs is pending."""
    monkeypatch.setitem(KINDS, "plates", Plates)
    folder = tmp_path / "run"
    (folder / layout.TRIALS).mkdir(parents=True)

    def report(trials, *, objectives=None, constraints=None, baseline=True, evaluator=None):
        units = {"width": "m", "height": "m", "slenderness": "", "cost": "kg"}
        Manifest("plates", {}, evaluator, None, None, "0" * 64, units).write(folder)
        goals = {"objectives": objectives or {"cost": "minimise"}, "constraints": constraints or {}}
        tables = {"space": {"model": layout.MODEL}, "evaluator": evaluator, **goals}
        Settings.parse(tables, "test").write(folder / layout.SETTINGS)
        for index, trial in enumerate(trials):
            origin = "baseline" if baseline and not index else "search"
            write_trial(layout.trial_folder(folder, index), **{"origin": origin} | trial)
        write_report(Storage(folder), tmp_path / "report.html")
        return Page(tmp_path / "report.html")

    return report


def costs(*values):
    return [{"cost": value} for value in values]


def pairs(*values):
    return [{"cost": cost, "lift": lift} for cost, lift in values]


def test_one_objective_shows_the_gain_and_the_best_few(report):
    page = report([*costs(200, 190, 170), {"cost": 150, "width": 2.0}, {"cost": 180}, {"failed": "no"}, {}])
    assert "25.0 % lower cost than the baseline, after 6 evaluations" in page["header"]
    assert "1 trial still pending" in page["header"]
    assert re.findall(r"trials/(\d+)/design.txt", page["designs"]) == ["0000", "0003", "0002", "0004"]
    assert "width 1.00 → 2.00 m" in page["designs"]
    assert "height" not in page["designs"]
    assert "cost kg 200.0 150.0 -25.0 % 170.0 -15.0 % 180.0 -10.0 %" in page.rows("values")
    assert "Last improved at trial 3" in page["convergence"]
    assert "front" not in page


@pytest.mark.parametrize(
    ("trials", "settings", "words"),
    [
        (costs(1, 2, 1), {}, "No design beats the baseline, after 3 evaluations"),
        (costs(2, 1), {"baseline": False}, "The best design has cost 1.000 kg.*has no baseline"),
        ([{"failed": "diverged"}, *costs(1)], {}, "The best design has.*baseline's evaluation failed"),
        ([{}, *costs(1)], {}, "The best design has.*baseline has no complete result"),
        (costs(-4, -3), {"objectives": {"cost": "maximise"}}, "25.0 % higher cost than the baseline"),
        (costs(0, -3), {}, "3.00 kg lower cost than the baseline"),
        (
            costs(1, 2),
            {"constraints": {"cost": {"min": 1.25}}},
            "leaves 100.0 % higher cost.*itself infeasible",
        ),
        (
            costs(4, 2),
            {"constraints": {"cost": {"max": 3}}},
            r"50.0 % lower cost.*not like for like: it breaks cost ≤ 3 kg by 1.00 kg \(33.3 %\)",
        ),
        ([{"cost": 1, "width": 3}, *costs(1)], {"constraints": {"width": {"max": 2}}}, "only equals"),
        (
            pairs((2, 2), (1, 1), (3, 3)),
            {"objectives": BOTH},
            "No feasible design beats the baseline in every",
        ),
        (pairs((2, 2), (1, 2)), {"objectives": BOTH}, "50.0 % lower cost than the baseline"),
        (pairs((2, 2), (1, 1)), {"objectives": BOTH, "baseline": False}, "2 designs trade off cost and lift"),
        ([], {}, "No trials yet"),
        ([{}, {}], {"objectives": BOTH, "constraints": {"lift": {"min": 0}}}, "with 2 trials pending"),
        ([{"failed": "a"}, {"cost": None}], {}, "2 evaluations failed, and none succeeded"),
        (costs(1, 2), {"objectives": BOTH}, "No trial has a value for every.*Left out.*2 trials"),
        (pairs(*[(0, 0)] * 9), {"objectives": BOTH, "constraints": {"lift": {"min": 0}}}, "No design beats"),
    ],
)
def test_the_headline_is_honest(report, trials, settings, words):
    assert re.search(words, report(trials, **settings)["header"])


def test_a_front_shows_its_ends_its_knee_and_the_best_all_round_gain(report):
    front = pairs((10, 10), (20, 80), (50, 90), (80, 99), (100, 100))
    beyond = {"cost": 1, "lift": 200, "width": 9}
    page = report([*pairs((90, 88)), *front, beyond], objectives=BOTH, constraints={"width": {"max": 2}})
    assert re.findall(r"([A-Z] [a-z -]+) trials/(\d+)", page["designs"].replace("Baseline", "")) == [
        ("A lowest cost", "0001"),
        ("B knee of the front", "0002"),
        ("C best all-round gain", "0004"),
        ("D highest lift", "0005"),
    ]
    assert "11.1 % lower cost and 12.5 % higher lift than the baseline" in page["header"]
    assert [row.split()[0] for row in page.rows("front")[1:]] == ["1", "2", "3", "4", "5"]
    assert ("span", {"class": "change worse"}) in page.elements


@pytest.mark.parametrize(("count", "plots"), [(3, 3), (6, 5)])
def test_every_one_of_many_objectives_is_plotted(report, count, plots):
    names = [f"f{index}" for index in range(count)]
    trials = [dict(zip(names, row, strict=True)) for row in np.random.default_rng(0).random((30, count))]
    page = report(trials, objectives=dict.fromkeys(names, "minimise"))
    assert sum(" against " in attrs.get("alt", "") for _, attrs in page.elements) == plots
    assert all(f"lowest {name}" in page["designs"] and f"{name}, lower" in page["front"] for name in names)


def test_with_nothing_feasible_the_obstacle_comes_first(report):
    trials = [{"cost": 1, "width": width} for width in (5, 4, 2.5, 3)]
    page = report(trials, constraints={"height": {"max": 3}, "width": {"max": 2}})
    assert "No feasible design: width ≤ 2 m is in the way, by 0.500 m (25.0 %)" in page["header"]
    assert "The nearest, trial 2, has 2.500 m" in page["header"]
    assert "height" not in page["header"]
    assert "A nearest to the limits trials/0002/design.txt infeasible" in page["designs"]
    assert "Towards width ≤ 2 m" in page["convergence"]


def test_limits_that_conflict_are_told_apart_from_one_that_nothing_meets(report):
    trials = [{"cost": 1, "width": 3}, {"cost": 9, "width": 1}]
    page = report(trials, constraints={"cost": {"max": 2}, "width": {"max": 2}})
    assert "Only designs that break other limits meet width ≤ 2 m" in page["header"]


def test_an_obstacle_is_named_before_any_trial(report, tmp_path):
    (tmp_path / "run" / layout.NEAREST).write_text(json.dumps([{"width": 3.0}]))
    header = report([], constraints={"width": {"max": 2}})["header"]
    assert "width ≤ 2 m is in the way, by 1.00 m" in header
    assert "measured but not evaluated" in header


def test_margins_are_active_clear_or_broken(report):
    trials = [{"cost": 2, "width": 2.5, "room": 4000}, {"cost": 1, "width": 1.99, "room": 3}]
    trials.append({"cost": 3, "width": 9, "room": 5000})
    page = report(trials, constraints={"width": {"min": 1, "max": 2}, "room": {"min": 0}})
    assert page.rows("margins")[1:] == [
        "width ≥ 1 m 2.500 +150.0 % 1.990 +99.0 % 0",
        "width ≤ 2 m 2.500 broken -25.0 % 1.990 active +0.5 % 2",
        "room ≥ 0 4,000 +4,000 3.000 active +3.0 0",
    ]
    assert "next to no margin on width and room" in page["header"]


def test_a_margin_through_zero_or_of_over_tenfold_is_a_difference(report):
    trials = [{"cost": 2, "width": 2.5, "room": 25}, {"cost": 1, "width": 2, "room": -2}]
    page = report(trials, constraints={"width": {"min": 0.1}, "room": {"min": -3}})
    assert page.rows("margins")[1:] == [
        "width ≥ 0.1 m 2.500 +2.4 m 2.000 +1.9 m 0",
        "room ≥ -3 25.00 +28 -2.000 +33.3 % 0",
    ]


@pytest.mark.parametrize("error", [3e-11, 4e-7])
def test_a_measure_that_is_only_rounding_error_is_shown_as_zero(report, error):
    page = report([{"cost": 2, "width": error}, {"cost": 1, "width": 0.4}], constraints={"width": {"max": 1}})
    assert "width 0 → 0.400 m" in page["designs"]
    assert not any(f"{error:e}"[-4:] in page[section] for section in ("designs", "margins", "values"))


def test_the_headline_counts_active_limits_that_are_too_many_to_name(report):
    outputs = dict.fromkeys("abcdefg", 0.499)
    page = report(
        [{"cost": 2} | outputs, {"cost": 1} | outputs], constraints={name: {"max": 0.5} for name in outputs}
    )
    assert "next to no margin on a, b, c, d and 3 others." in page["header"]


def test_a_measure_that_repeats_another_is_not_named_twice(report):
    page = report([{"cost": 20 - width, "width": width} for width in range(1, 11)])
    assert "width 1.00 → 10.0 m" in page["designs"]
    assert "slenderness" not in page["designs"]


def test_predictions_are_scored_and_never_shown_as_results(report):
    errors = [1] * 8 + [-11] * 4
    trials = [{"cost": 100, "predicted": {"cost": (100 + error, 1)}} for error in errors]
    page = report([*costs(200), *trials, {"predicted": {"cost": (7.777, 1)}}])
    assert page.rows("predictions")[1] == "cost 1.0 kg 6.4 kg 0 kg 67 % (8 of 12) too narrow"
    assert "predictions, not results" in page["predictions"]
    assert "50.0 % lower cost" in page["header"]
    assert not re.search(r"\b(89|7\.777)", page["header"] + page["designs"] + page["values"])


def test_failures_are_grouped_with_the_baseline_first(report):
    log = "begin " + "x" * 50_000 + " the cause"
    page = report([{"failed": reason} for reason in ("no mesh", "diverged", log, "diverged")])
    assert page.rows("failures")[1:3] == ["1 no mesh 0", "2 diverged 1, 3"]
    assert re.fullmatch("1 begin .{100,1300} the cause 2", page.rows("failures")[3])


def test_settings_and_the_held_out_error_are_recorded(report, tmp_path):
    training = {"method": "vae", "latent": 4, "held_out": 5, "fit_error": 0.031, "pca_fit_error": 0.12}
    with hdf5.writing(tmp_path / "run" / layout.MODEL, *hdf5.MODEL) as file:
        file["training"], file["names"] = json.dumps(training), [b"a", b"b"]
    text = report([], evaluator={"solver": "python", "function": "tunnel.py:drag", "retries": 2})["settings"]
    assert "solver python function tunnel.py:drag retries 2" in text
    assert "held-out error (mean gap) 0.031 PCA's held-out error 0.12" in text


def test_a_report_holds_no_argument_parameter_or_path(report, tmp_path):
    command = ["/opt/acme cfd/bin/mpirun", "-np", 4, "{python}", "{study}/cases/run.py", "{design}"]
    command += ["--licence-key", "AB12-CD34-EF56", "--server=27000@vault", "--hook", "private.py"]
    parameters = {"pin": 48151623, "account": {"name": "skunkworks"}}
    reasons = [
        "the solver ended with status 1: bad key AB12-CD34-EF56 for 27000@vault",
        "pin 48151623 of skunkworks was refused, with AB12-CD3",
        f"no mesh in {tmp_path}/run/trials/0003, '/srv/secret project/wing.msh' or C:\\Users\\ada\\wing.msh",
        "API_TOKEN=fromtheenvironment at https://ada:hunter2@vault/x; L/D is 3 m/s",
    ]
    evaluator = {
        "solver": "command",
        "command": command,
        "parameters": parameters,
        "case": "/srv/secret/base",
    }
    page = report([{"cost": 2}, *({"failed": reason} for reason in reasons)], evaluator=evaluator)
    assert "command mpirun run.py parameters pin, account (values not shown) case base" in page["settings"]
    assert "the solver ended with status 1" in page["failures"] and "L/D is 3 m/s" in page["failures"]
    text = re.sub(r"data:[^\"]+", "", (tmp_path / "report.html").read_text(encoding="utf-8"))
    secrets = (
        "AB12 licence-key vault private 48151623 skunkworks acme /srv secret Users hunter2 fromtheenv -np"
    )
    assert [word for word in (*secrets.split(), str(tmp_path)) if word in text] == []


@pytest.mark.parametrize("sentinel", [-1, 0, 1e10, 1.7e308])
def test_a_sentinel_is_neither_a_gain_nor_the_reference(report, sentinel):
    page = report(costs(sentinel, 200.5, 190.5, sentinel, 170.5))
    assert "The best design has cost 170.5 kg" in page["header"] and "no gain can be stated" in page["header"]


def test_names_and_messages_stay_text_in_a_page_that_needs_nothing_else(report):
    names, reason = [r"$\frac{a$ <b>&amp;", "抗力 {{ 1 + 1 }} {0}"], '</samp><script>alert("$x$")</script>'
    trials = [{names[0]: x, names[1]: 5 - x, "predicted": {names[0]: (x, 1)}} for x in range(5)]
    page = report(
        [*trials, {"failed": reason + "\udcff"}],
        objectives=dict.fromkeys(names, "minimise"),
        constraints={names[1]: {"min": 2}},
    )
    assert all(name in page[part] for name in names for part in ("header", "front", "values", "convergence"))
    assert reason in page["failures"]
    assert not {"script", "link", "iframe", "a"} & {tag for tag, _ in page.elements}
    assert not re.search(r"url\(|@import", page["head"])
    for image in page.images:
        svg = base64.b64decode(image.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert ElementTree.fromstring(svg).tag.endswith("svg")


def test_thousands_of_trials_make_a_small_page(report):
    rng = np.random.default_rng(0)
    trials = [
        {"cost": x, "lift": x - rng.exponential(0.01), "predicted": {"cost": (x, 0.1)}}
        for x in rng.random(2000).tolist()
    ]
    page = report([*trials, *({"failed": f"code {n}"} for n in range(100))], objectives=BOTH)
    assert "after 2,100 evaluations" in page["header"]
    assert "70 other reasons" in page["failures"]
    assert len(page.rows("front")) < 20
    assert page.size < 1.5e6


def test_outliers_leave_the_scale_and_are_counted(report):
    trials = pairs((410, 5), *((x, x) for x in range(1, 10)), (950, -820), (730, 9.1))
    assert "3 trials off the scale" in report(trials, objectives=BOTH)["front"]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_window_keeps_the_best_and_a_fair_baseline_but_no_wild_value(sign):
    usual = np.linspace(10, 11, 20)
    values = sign * np.r_[2, usual, 14, 1e6]
    low, high = sorted(sign * np.array(charts.objective_window(values, sign * np.array([2, 14, 1e6]), sign)))
    assert 1 < low < 2 and 14 < high < 15


def test_shapes_share_one_frame():
    small, large = Plate(np.array([1, 1])), Plate(np.array([4, 2]))
    axes = Figure().add_subplot()
    DesignDrawer.around([small, large], large).draw(axes, small, "red", line=0.5)
    assert [patch.get_fill() for patch in axes.patches] == [True, False]
    np.testing.assert_allclose([axes.get_xlim(), axes.get_ylim()], [(0, 4), (0, 2)], atol=0.1)


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_the_hypervolume_history_matches_the_exact_one(objectives):
    points, reference = np.random.default_rng(0).random((40, objectives)), np.full(objectives, 0.95)
    exact = np.array([HV(ref_point=reference)(points[:count]) for count in range(1, 41)])
    np.testing.assert_allclose(hypervolume_shares(points, reference), exact / exact[-1], atol=0.02)


def test_numbers_keep_their_meaning():
    values = (16491.2, 0.031794, -0.0, 2.5e-7, 3e12)
    assert [number(value).replace("\N{MINUS SIGN}", "-") for value in values] == [
        "16,491",
        "0.03179",
        "0",
        "2.5e-07",
        "3e+12",
    ]
    changes = [change(new, old, "N") for new, old in ((1.0003, 1), (2, -1), (50, 0.01), (-1, -2), (1, 1))]
    assert [" ".join(text.split()) for text in changes] == [
        "+0.03 %",
        "+3.00 N",
        "+50.0 N",
        "+50.0 %",
        "same",
    ]


def test_a_report_needs_neither_torch_nor_pyplot():
    script = (
        "import sys, aerogen.study.report.page; assert not {'torch', 'matplotlib.pyplot'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_imported_results_are_not_the_studys_own_work(report):
    earlier = [{"cost": cost, "origin": "imported"} for cost in (180, 120)]
    page = report([*costs(200), *earlier, {"failed": "old crash", "origin": "imported"}, *costs(150, 130)])
    assert "40.0 % lower cost than the baseline, after 3 evaluations and 3 imported results" in page["header"]
    assert "Design A (trial 2, an imported result)" in page["header"]
    assert "the search has not bettered it" in page["header"]
    assert "same solver and settings" in page["header"]
    assert "1 old crash 3 (imported)" in page.rows("failures")
    assert "imported results" in page["convergence"]


def test_a_late_import_is_no_sign_that_the_search_is_still_gaining(report):
    page = report([*costs(200, 150, *[160] * 8), {"cost": 100, "origin": "imported"}])
    assert "The last quarter of the new trials gave 0.0 % of the gain" in page["convergence"]


def test_imported_results_alone_claim_no_evaluation(report):
    page = report([{"cost": 5, "origin": "imported"}], baseline=False)
    assert "from 1 imported result alone" in page["header"]


def test_an_imported_baseline_is_not_counted_as_an_evaluation(report):
    page = report([{"cost": 200, "imported": True}, *costs(150)])
    assert "after 1 evaluation and 1 imported result" in page["header"]
    assert "same solver and settings" in page["header"]
    assert "Baseline trial 0, imported" in page.rows("values")[0]


def test_a_queued_design_is_credited_to_the_user(report):
    page = report([*costs(200, 190), {"cost": 100, "origin": "queued"}])
    assert "after 3 evaluations" in page["header"]
    assert "The best design is one that you chose" in page["header"]
    assert "one that you chose" in page["designs"]


def test_a_command_and_its_outputs_with_no_units_stay_plain_text(report):
    evaluator = {"solver": "command", "command": ["<b>run", "{design}"]}
    page = report([{"<cd>": 0.02}, {"<cd>": 0.01}], objectives={"<cd>": "minimise"}, evaluator=evaluator)
    assert "Design A (trial 1) has <cd> 0.01000." in page["header"]
    assert "command <b>run" in page["settings"]
