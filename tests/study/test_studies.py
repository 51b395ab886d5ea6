import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from aerogen.errors import InputError
from aerogen.study.settings import Settings
from aerogen.study.study import Study
from aerogen.workflows import models
from aerogen.workflows.studies import init, optimise

AIRCRAFT = Path(__file__).parents[2] / "data" / "aircraft"
STUDY = """
[space]
data = "aircraft"
method = "pca"
latent = 12
baseline = "narrowbody.png"
length = 37.6
formats = ["stl", "png"]

[evaluator]
solver = "aircraft"
mach = 0.78
altitude = 11000
payload = 18000
range_km = 4500

[objectives]
fuel_mass = "minimize"

[constraints]
span = { max = 40 }

[search]
budget = 14
"""


def study_file(folder, old="", new=""):
    assert old in STUDY
    shutil.copy(AIRCRAFT / "narrowbody.png", folder)
    path = folder / "airliner.toml"
    path.write_text(STUDY.replace(old, new) if old else STUDY)
    return path


@pytest.fixture(scope="module")
def finished(tmp_path_factory, model_file):
    """Its training is replaced by the model that other tests share. The study of images trains its own."""

    def train(data, *, output, progress, **options):
        assert (data, options) == ("aircraft", {"method": "pca", "latent": 12, "seed": 0})
        shutil.copy(model_file, output)

    folder = tmp_path_factory.mktemp("study")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(models, "train", train)
        return optimise(study_file(folder), folder / "run")


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(models, "train", lambda *args, **options: pytest.fail("it trained"))


@pytest.fixture
def copy(finished, tmp_path, no_training):
    return shutil.copytree(finished.folder, tmp_path / "run")


def test_a_study_file_runs_to_a_report(finished):
    baseline, [best] = finished.baseline, finished.best
    assert len(finished.trials) == 14
    assert best.outputs["fuel_mass"] <= baseline.outputs["fuel_mass"]
    assert np.array_equal(baseline.shape.field, finished.kind.read(AIRCRAFT / "narrowbody.png").field)
    assert best.shape.measures() == best.measures
    assert {path.suffix for path in (finished.folder / "best").iterdir()} == {".stl", ".png"}
    assert "fuel" in (finished.folder / "report.html").read_text(encoding="utf-8")


def test_a_larger_budget_goes_on_without_training(copy):
    before = (copy / "trials" / "0013" / "outcome.json").stat().st_mtime_ns
    assert len(optimise(study_file(copy.parent, "budget = 14", "budget = 15"), copy).trials) == 15
    assert (copy / "trials" / "0013" / "outcome.json").stat().st_mtime_ns == before


def test_the_folders_own_study_file_resumes_it_and_keeps_its_comments(copy):
    path = copy / "study.toml"
    path.write_text("# mine\n" + path.read_text().replace("max = 40", "max = 50"))
    assert init(path, copy).constraints[0].limit == 50
    assert path.read_text().startswith("# mine")

    path.write_text(path.read_text().replace("0.78", "0.7"))
    with pytest.raises(InputError, match="another evaluator"):
        Study.open(copy)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mach = 0.78", "mach = 0.8", r"evaluator \(mach was 0.78, and is now 0.8\)"),
        ("length = 37.6", "length = 40", "length was 37.6"),
        ("latent = 12", "latent = 8", r"model \(latent was 12"),
        ('"narrowbody.png"', repr(str(AIRCRAFT / "turboprop.png")), "another baseline"),
    ],
)
def test_a_change_that_would_mix_results_is_refused(copy, old, new, message):
    before = (copy / "study.toml").read_text()
    with pytest.raises(InputError, match=message):
        optimise(study_file(copy.parent, old, new), copy)
    assert (copy / "study.toml").read_text() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[objectives]", "[objective]", "Did you mean 'objectives'"),
        ("budget", "budjet", r"airliner.toml, \[search\]: .*Did you mean 'budget'"),
        ("budget = 14", "budget = 0", r"\[search\] budget: .*greater than"),
        ("fuel_mass", "fuel_mas", r"\[objectives\] fuel_mas: .*Did you mean 'fuel_mass'"),
        ("minimize", "minimum", r"\[objectives\] fuel_mass: .*Did you mean 'minimise'"),
        ("span =", "spann =", r"\[constraints\] spann: .*Did you mean 'span'"),
        ("max = 40", "mx = 40", r"\[constraints\] span: .*Did you mean 'max'"),
        ("max = 40", "min = 41, max = 40", "must be below"),
        ("max = 40", "max = nan", "finite"),
        ("{ max = 40 }", "40", "Expected a table"),
        ('solver = "aircraft"', 'solver = "aircaft"', r"\[evaluator\]: .*Did you mean 'aircraft'"),
        ("mach =", "mac =", r"\[evaluator\].*Did you mean 'mach'"),
        ('data = "aircraft"', 'data = "aircrafts"', r"\[space\] data: .*Did you mean 'aircraft'"),
        ('data = "aircraft"', "", "Give data or model"),
        ('"pca"', '"pcaa"', r"\[space\] method: .*Did you mean 'pca'"),
        ('"stl"', '"stll"', r"\[space\] formats: .*Did you mean 'stl'"),
        ("length = 37.6", "", "set length"),
        ("narrowbody.png", "narowbody.png", r"\[space\] baseline: .*Did you mean 'narrowbody.png'"),
        ("narrowbody.png", "airliner.toml", r"\[space\] baseline"),
        ("[search]", "[search", "not a TOML"),
        ("max = 40", "max = true", "cannot be true or false"),
        ('data = "aircraft"', 'data = ""', r"\[space\] data: .*at least 1 character"),
        ("mach = 0.78", "mach = 0,78", r"(?s)line 12.*mach = 0,78.*decimal point"),
        ("mach = 0.78", "mach = .78", "digit on each side"),
        ('"narrowbody.png"', '"C:\\Users\\me\\narrowbody.png"', "backslash"),
        ('"minimize"', "minimize", "in quotes"),
        ('"minimize"', "\u201cminimize\u201d", "straight quotes"),
        ("span =", "span@cruise =", "@ needs quotes"),
        ("budget = 14", "budget = 100001", "100000"),
    ],
)
def test_a_mistake_is_placed_before_anything_is_spent(tmp_path, no_training, old, new, message):
    with pytest.raises(InputError, match=message):
        optimise(study_file(tmp_path, old, new), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_study_file_from_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "windows.toml").write_text(f"# 25\xb0 of sweep{STUDY}", encoding=encoding, newline="\r\n")
    assert Settings.read(tmp_path / "windows.toml") == Settings.read(study_file(tmp_path))


def test_a_mangled_study_file_is_read_or_refused(tmp_path):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        text = bytearray(STUDY.encode())
        for place in rng.integers(len(text), size=2):
            text[place] = rng.choice(list(b'[]{}=".,0-\n\\#e\xff'))
        (tmp_path / "mangled.toml").write_bytes(text)
        try:
            Settings.read(tmp_path / "mangled.toml")
        except InputError as error:
            refused += "mangled.toml" in str(error)
    assert refused > 200


@pytest.mark.parametrize("keep", [0, 0.5])
@pytest.mark.parametrize(
    "name",
    ["manifest.json", "model.h5", "anchor.npz", "trials/0003/trial.json", "trials/0003/outcome.json"],
)
def test_a_truncated_file_of_a_study_is_named(copy, name, keep):
    content = (copy / name).read_bytes()
    (copy / name).write_bytes(content[: int(keep * len(content))])
    with pytest.raises(InputError, match=name):
        Study.open(copy).ask()


def test_a_damaged_ledger_or_a_hand_edited_outcome_misleads_nothing(copy):
    before = Study.open(copy).status()
    (copy / ".ledger.json").write_text('{"entries": [[1]]')
    assert Study.open(copy).status() == before
    Study.open(copy).requeue(older_than_hours=1)
    (copy / "trials" / "0000" / "outcome.json").write_text('{"failed": "the mesh was wrong"}')
    assert Study.open(copy).status()["failures"]["the mesh was wrong"] == 1


def test_an_interrupted_set_up_is_finished_by_the_same_command(finished, tmp_path, monkeypatch):
    def interrupted(*args, **options):
        raise KeyboardInterrupt

    path = study_file(tmp_path)
    monkeypatch.setattr(models, "train", interrupted)
    with pytest.raises(KeyboardInterrupt):
        init(path, tmp_path / "run")
    with pytest.raises(InputError, match="not fully set up"):
        Study.open(tmp_path / "run")
    monkeypatch.setattr(models, "train", lambda data, output, **options: finished.space.save(output))
    assert init(path, tmp_path / "run").trials == []


def test_a_study_with_no_evaluator_takes_any_output_by_tell(finished, tmp_path, capsys):
    path = tmp_path / "own.toml"
    path.write_text(
        f"[space]\nmodel = {str(finished.folder / 'model.h5')!r}\n"
        "[objectives]\ndrag = 'minimise'\n[constraints]\naspect_ration = { min = 6 }"
    )
    with pytest.raises(InputError, match=r"no \[evaluator\]"):
        optimise(path, tmp_path / "run")
    study = init(path, tmp_path / "run")
    assert "Did you mean 'aspect_ratio'" in capsys.readouterr().err
    assert study.tell(study.ask(), {"drag": 1, "aspect_ration": 7}).feasible


def test_create_keeps_the_length_of_a_configured_space(finished, tmp_path):
    study = Study.create(
        tmp_path, finished.space, objectives={"span": "minimise"}, baseline=finished.baseline.shape
    )
    assert study.ask().measures["span"] == pytest.approx(finished.baseline.measures["span"])


def test_images_are_optimised_from_a_baseline_of_another_size(tmp_path):
    rng = np.random.default_rng(0)
    np.save(tmp_path / "pictures.npy", rng.integers(0, 256, (40, 8, 8), dtype=np.uint8))
    Image.fromarray(rng.integers(0, 256, (20, 20), dtype=np.uint8)).save(tmp_path / "mine.png")
    (tmp_path / "pictures.toml").write_text(
        "[space]\ndata = 'pictures.npy'\nmethod = 'pca'\nlatent = 3\nbaseline = 'mine.png'\n"
        "[objectives]\ncorner = 'maximise'"
    )
    study = init(tmp_path / "pictures.toml", tmp_path / "run")
    study.run(lambda trial: {"corner": np.asarray(trial.shape)[0, 0]}, budget=12)
    assert np.shape(study.baseline.shape) == (8, 8)
    assert study.best[0].outputs["corner"] > study.baseline.outputs["corner"]
