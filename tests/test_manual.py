"""The examples of the README and the manual, run in order, page by page, with training and budgets cut short.

A block with title="NAME" is saved as that file. One marked norun is only parsed: it needs a
cluster or a real solver, and examples/ has the short forms of those.
"""

import ast
import re
import runpy
import shlex
import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import typer

import aerogen
from aerogen.cli.main import app
from aerogen.datasets import augmentation
from aerogen.datasets import loading as data
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.registry import kind_named
from aerogen.study.study import Study
from aerogen.training.options import TrainingOptions

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)(.*)\n((?s:.*?))^```$", re.MULTILINE)
STAND_INS = {
    "a320.stl": "narrowbody",
    "mine.stl": "narrowbody",
    "concorde.png": "delta",
    "b747.png": "flying-wing",
    "atr72.png": "turboprop",
}


@pytest.fixture(scope="module")
def aircraft(tmp_path_factory, space):
    folder = tmp_path_factory.mktemp("stand-ins")
    for name, drawing in STAND_INS.items():
        AircraftKind(length=37.6).read(ROOT / "data" / "aircraft" / f"{drawing}.png").save(folder / name)
    (folder / "my_aircraft").mkdir()
    for number, shape in enumerate(space.configured(length=30).sample(24)):
        shape.save(folder / "my_aircraft" / f"{number}.stl")
    return folder


@pytest.fixture
def desk(tmp_path, monkeypatch, aircraft, model_file):
    """A folder like a reader's clone, with small stand-ins for their own files."""
    shutil.copytree(aircraft, tmp_path, dirs_exist_ok=True)
    for name in ("examples", "data"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("wings"))
    shutil.copy(ROOT / "data" / "aerofoils" / "naca2412.dat", tmp_path / "mine.dat")
    (tmp_path / "run_cfd.py").write_text("open('results.json', 'w').write('{\"cd\": 0.02}')")
    (tmp_path / "my_shapes").symlink_to("my_aircraft")
    monkeypatch.chdir(tmp_path)

    checked, run, sections, built_in = (
        TrainingOptions.checked,
        Study.run,
        data.built_in_aerofoils,
        data._built_in,
    )
    digits = tmp_path / "digits.npy"
    np.save(digits, np.random.default_rng(0).integers(0, 256, (80, 28, 28), dtype=np.uint8))

    def brief(options):
        return replace(checked(options), epochs=None if options.get("method") == "pca" else 1, seconds=None)

    def short(study, function=None, *, budget=None, **options):
        return run(study, function, budget=min(budget or study.budget, 7), **options)

    def small(name, reporter, size):
        if name in data.DOWNLOADS:
            return data.collect(digits, kind_named("image"), reporter)
        return built_in(name, reporter, size)

    monkeypatch.setattr(TrainingOptions, "checked", brief)
    monkeypatch.setattr(Study, "run", short)
    monkeypatch.setattr(data, "_built_in", small)
    monkeypatch.setattr(data, "FLEET_SIZE", 120)
    monkeypatch.setattr(augmentation, "SMALL", 60)
    monkeypatch.setattr(augmentation, "_TRAINING_SHAPES", 600)
    monkeypatch.setattr(data, "built_in_aerofoils", lambda: sections().take(np.arange(0, 2000, 20)))


def commands(text):
    lines = text.replace("\\\n", " ").splitlines()
    return [shlex.split(part, comments=True) for line in lines for part in line.split(" && ")]


def parse(words):
    command = typer.main.get_command(app).commands[words[0]]
    command.make_context(words[0], words[1:])


def follow(words, *, running):
    program = Path(words[0]).name if words else ""
    if program == "aerogen" and running and words[1] != "explore":
        assert not app(words[1:], standalone_mode=False) or words[1] == "doctor"
    elif program == "aerogen":
        parse(words[1:])
    elif program == "python" and words[1].startswith("examples/"):
        assert (ROOT / words[1]).exists()
        if running:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("sys.argv", words[1:])
                runpy.run_path(words[1], run_name="__main__")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.stem
)
def test_a_pages_examples_run(page, desk, model_file):
    text, names = (
        page.read_text(encoding="utf-8"),
        {"my_cfd": lambda design: {"cd": Path(design).stat().st_size}},
    )
    if "train my_aircraft/ -o model.h5" not in text:
        shutil.copy(model_file, "model.h5")
    for language, marks, block in BLOCK.findall(text):
        assert language, f"Name the language of: {block}"
        if title := re.search(r'title="(.*)"', marks):
            Path(title[1]).write_text(block, encoding="utf-8")
        elif language == "toml":
            assert tomllib.loads(block)
        elif language == "python" and "norun" in marks:
            ast.parse(block)
        elif language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "sh":
            for words in commands(block):
                follow(words, running="norun" not in marks)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_links_lead_somewhere(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for file, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text(encoding="utf-8"))
    ):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"


def test_the_pages_that_the_code_cites_exist():
    for folder in ("aerogen", "benchmarks", "examples"):
        for file in (ROOT / folder).rglob("*"):
            if file.suffix in (".py", ".toml", ".sh", ".html", ".js"):
                for page in re.findall(r"\bdocs/[\w-]+\.md", file.read_text(encoding="utf-8")):
                    assert (ROOT / page).exists(), f"{file} cites {page}"


def test_the_reference_names_every_command_option_and_function():
    text = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for name, command in typer.main.get_command(app).commands.items():
        assert command.hidden or f"`{name} " in text or f"`{name}`" in text
        options = [
            max(part.secondary_opts or part.opts, key=len)
            for part in command.params
            if part.opts[0].startswith("-")
        ]
        assert not [option for option in options if option not in manual], name
    assert not [name for name in aerogen.__all__ if name not in text]
