import csv
import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from aerogen import Study
from aerogen.cli.main import main
from aerogen.datasets.fleet.catalogue import generated_fleet

ROOT = Path(__file__).parents[2]
NARROWBODY, DELTA = ROOT / "data/aircraft/narrowbody.png", ROOT / "data/aircraft/delta.png"
EXAMPLE = ROOT / "examples/airliner.toml"


@pytest.fixture
def aerogen(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder. Returns its JSON or text, or its error if `status` expects one."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["aerogen", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        out, err = capsys.readouterr()
        assert end.value.code == status, err
        return err if status else json.loads(out) if "--json" in arguments else out

    return run


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def is_watertight(stl):
    return trimesh.load_mesh(stl).process().is_watertight


def test_samples_decode_again_from_their_table(aerogen, model_file):
    aerogen("sample", model_file, "-n", 3, "--format", "png", "--format", "stl", "--length", 30)
    aerogen("decode", model_file, "aircraft-samples/latents.csv", "-o", "again")
    assert Path("aircraft-samples/sheet.png").exists()
    for name in ("000", "001", "002"):
        first, second = (
            np.asarray(Image.open(f"{f}/{name}.png"), int) for f in ("aircraft-samples", "again")
        )
        assert first[0, 0] == 255
        assert np.abs(first - second).max() <= 1
        assert is_watertight(f"aircraft-samples/{name}.stl")
    assert [float(row["length"]) for row in rows("aircraft-samples/latents.csv")] == pytest.approx([30] * 3)


def test_the_seed_sets_the_samples(aerogen, model_file):
    a, b, c = (
        aerogen("sample", model_file, "-n", 2, "--seed", s, "-o", o, "--json")
        for o, s in enumerate([1, 1, 2])
    )
    assert a == b != c


def test_encode_reports_the_error_of_the_picture_that_it_writes(aerogen, model_file, space):
    refined = aerogen("encode", model_file, NARROWBODY, DELTA, "-o", "out", "--json")
    plain = aerogen("encode", model_file, NARROWBODY, "--no-refine", "--json")
    assert refined[0]["fit_error"] < plain[0]["fit_error"]
    original, written = (np.asarray(space.read(path))[None] for path in (NARROWBODY, "out/narrowbody.png"))
    assert space.kind.fit_error(original, written)[0] == pytest.approx(refined[0]["fit_error"], abs=0.03)
    assert [row["name"] for row in rows("out/latents.csv")] == ["narrowbody", "delta"]


LATENTS = np.linspace(-1.15, 1.15, 24)
NAMES = [f"z{index}" for index in range(24)]
CELLS = [f"{value:.2f}" for value in LATENTS]


@pytest.mark.parametrize(
    "text",
    [
        ",".join(CELLS),
        " ".join(CELLS),
        "\ufeff" + ",".join(NAMES) + "\r\n" + ",".join(CELLS) + "\r\n,,,\r\n",
        "My designs\n\n" + ";".join(NAMES) + "\n" + ";".join(CELLS).replace(".", ","),
        "note\t" + "\t".join(NAMES[::-1]).upper() + "\nfirst, best\t" + "\t".join(CELLS[::-1]),
        "," + ",".join(map(str, range(24))) + "\n0," + ",".join(CELLS),
        ",".join(map(str, range(24))) + "\n" + ",".join(CELLS),
    ],
    ids=["bare", "savetxt", "excel", "european", "reordered", "pandas", "pandas-no-index"],
)
def test_latents_as_people_save_them(aerogen, model_file, text):
    Path("z.csv").write_text(text, encoding="utf-8")
    [row] = aerogen("decode", model_file, "z.csv", "--json")
    assert [row[name] for name in NAMES] == pytest.approx(LATENTS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no latents"),
        ("1,2,3", "line 1 has 3 cells"),
        ("z0,z1\n1,2", "needs z0 to z23"),
        (",".join(["nan", *CELLS[1:]]), "'nan' is not a number"),
    ],
)
def test_bad_latents_are_named_and_leave_nothing(aerogen, model_file, text, message):
    Path("z.csv").write_text(text)
    assert message in aerogen("decode", model_file, "z.csv", "-o", "out", status=2)
    assert not Path("out").exists()


def test_nothing_is_overwritten(aerogen, model_file):
    Path("out").mkdir()
    Path("out/000.png").write_text("mine")
    assert "already exists" in aerogen("sample", model_file, "-o", "out", status=2)
    assert "already exists" in aerogen("interpolate", model_file, NARROWBODY, DELTA, "-o", "out", status=2)
    assert "already exists" in aerogen("train", "aircraft", "-o", "out/000.png", status=2)
    assert Path("out/000.png").read_text() == "mine"


def test_what_is_not_a_model_is_refused(aerogen, model_file):
    Path("cut.h5").write_bytes(model_file.read_bytes()[:50_000])
    generated_fleet(2).save(Path("set.h5"))
    assert "damaged" in aerogen("sample", "cut.h5", status=2)
    assert "holds an aerogen data set" in aerogen("sample", "set.h5", status=2)
    assert "no such model" in aerogen("sample", "missing.h5", status=2)


def test_analyse_prints_a_flat_object_of_numbers(aerogen):
    bare = aerogen("analyse", NARROWBODY, "--json")
    flown = aerogen("analyse", NARROWBODY, "--study", EXAMPLE, "--json")
    assert "span" not in bare
    assert bare["sweep_deg"] == pytest.approx(25, abs=1)
    assert flown["span"] == pytest.approx(34, rel=0.02)
    assert 15 < flown["lift_to_drag"] < 21
    assert all(isinstance(value, float) for value in flown.values())


@pytest.mark.parametrize(
    ("options", "said"), [((), "is of no known size"), (("--length", "30"), "is 30 m long, with a span of")]
)
def test_analyse_says_what_size_it_read(monkeypatch, capsys, options, said):
    monkeypatch.setattr(sys, "argv", ["aerogen", "analyse", str(NARROWBODY), *options])
    with pytest.raises(SystemExit):
        main()
    assert f"narrowbody.png {said}" in capsys.readouterr().err


def test_the_sheet_names_each_sample_as_its_files_are_named(aerogen, model_file, monkeypatch):
    figures = []
    monkeypatch.setattr("aerogen.views.sheets.save_figure", lambda figure, *_, **__: figures.append(figure))
    aerogen("sample", model_file, "-n", 2, "-o", "new")
    assert [text.get_text() for text in figures[0].texts] == ["Samples", "000", "001"]
    assert [row["name"] for row in rows("new/latents.csv")] == ["000", "001"]


@pytest.fixture
def study_file(model_file, tmp_path):
    """The shipped example, on a small model and budget."""
    text = EXAMPLE.read_text().replace('data = "aircraft"', f"model = '{model_file}'")
    path = tmp_path / "airliner.toml"
    path.write_text(text.replace("../data", (ROOT / "data").as_posix()).replace("budget = 50", "budget = 6"))
    return path


def test_the_example_runs_to_its_report_and_resumes(aerogen, study_file):
    first = aerogen("optimise", study_file, "--json")
    assert (first["trials"], first["pending"], first["baseline"]["trial"]) == (6, 0, 0)
    assert rows("airliner/results.csv")[0]["feasible"] == "true"
    assert all(is_watertight(path) for path in Path("airliner/best").glob("*.stl"))
    assert "fuel_mass" in Path(first["report"]).read_text()
    assert aerogen("optimize", study_file, "--json") == first


def test_ask_and_tell(aerogen, model_file):
    Path("own.toml").write_text(f"[space]\nmodel = '{model_file}'\n[objectives]\ncd = 'minimise'\n")
    aerogen("init", "own.toml")
    trials = aerogen("ask", "own", "-n", 3, "--json")
    assert [(trial["trial"], Path(trial["design"]).is_file()) for trial in trials] == [
        (n, True) for n in range(3)
    ]
    assert "must be a number" in aerogen("tell", "own", 0, "cd=0,02", status=2)
    assert "Nothing was recorded" in aerogen("tell", "own", 0, "cl=0.02", "cm=-0.1", status=2)
    aerogen("tell", "own", 0, "cd=0.02", "cm=-0.1")
    aerogen("tell", "own", 1, "--failed", "mesh [bold]broke")
    assert "mesh [bold]broke" in aerogen("status", "own")
    status = aerogen("status", "own", "--json")
    assert (status["done"], status["failed"], status["pending"]) == (1, 1, 1)
    values, defaulted = status["best"][0]["values"], Study.open("own").goals.defaulted
    assert {name: value for name, value in values.items() if name not in defaulted} == {"cd": 0.02}


def run_without(libraries, code, folder):
    program = f"import sys; sys.modules.update(dict.fromkeys({libraries})); {code}"
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_help_needs_no_heavy_library(tmp_path):
    code = "from aerogen.cli.main import app; app(['--help'])"
    assert "optimise" in run_without(["torch", "numpy", "matplotlib"], code, tmp_path)


def test_a_prepared_set_trains_without_the_libraries_that_gpu_nodes_lack(tmp_path):
    generated_fleet(12).save(tmp_path / "set.h5")
    missing = ["pymoo", "pydantic", "trimesh", "manifold3d", "aerosandbox"]
    less = "from aerogen.datasets import augmentation as a; a.SMALL, a._TRAINING_SHAPES = 60, 600"
    code = f"{less}; import aerogen; aerogen.train('set.h5', output='m.h5', epochs=1)"
    said = run_without(missing, code, tmp_path)
    assert "Augmented with" in said
    assert "PCA" in said
    assert (tmp_path / "m-sheet.png").exists()


def test_the_version_is_printed(aerogen):
    assert aerogen("--version").split() == ["aerogen", version("aerogen")]


def test_a_study_of_another_kind_is_named(aerogen):
    error = aerogen("analyse", ROOT / "data/aerofoils/naca2412.dat", "--study", EXAMPLE, status=2)
    assert "airliner.toml cannot score the aerofoil" in error
