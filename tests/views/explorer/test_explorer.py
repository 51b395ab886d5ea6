import numpy as np
import pytest
import trimesh

import aerogen
from aerogen import Choice, Explorer, InputError, ShapeError
from aerogen.evaluators.registry import evaluator_from
from aerogen.plotting.formatting import change
from aerogen.search.goals import Constraint, Goals, Objective
from aerogen.shapes.surface.mesh import Mesh
from aerogen.shapes.surface.surface import ReferenceMesh, SurfaceMesh
from aerogen.surrogates.prediction import Estimate
from aerogen.views.explorer.answers import Answers
from aerogen.views.explorer.designs import FRAMES
from aerogen.views.explorer.readings import Reader
from aerogen.views.explorer.sensitivities import leading_measures, steps_towards


def test_sliders_find_and_name_the_ways_that_a_family_varies(surface_space):
    explorer = Explorer(surface_space)
    first, second = explorer.effects(Choice(explorer.home))
    extents = np.ptp(surface_space.arrays, axis=1)
    assert first["extent_x"] == pytest.approx(extents[:, 0].std(), rel=0.1)
    assert second["extent_y"] == pytest.approx(extents[:, 1].std(), rel=0.15)
    assert "extent_z" not in first | second
    variances = extents[:, :2].var(axis=0)
    assert explorer.sliders.shares == pytest.approx(variances / variances.sum(), abs=0.02)


def test_a_label_is_what_the_slider_does(small_aerofoil_space):
    explorer = Explorer(small_aerofoil_space)
    labels = explorer.effects(Choice(explorer.home))
    assert {"thickness", "camber"} <= {*labels[0], *labels[1]}
    assert next(iter(labels[0].values())) > 0
    for at in (0, 1.5):
        before, after = (explorer.design(Choice(explorer.home, steps=(s,))).measures for s in (at, at + 1))
        label = explorer.effects(Choice(explorer.home, steps=(at,)))[0]
        assert label == pytest.approx({name: after[name] - before[name] for name in labels[0]})


def test_typed_values_are_reached_together_by_the_least_move():
    def measure(steps):
        a, b, c = steps
        return {"sum": a + b, "curved": np.exp(b) + c, "fixed": 1.0} if c < 1 else {}

    assert steps_towards(measure, np.zeros(3), {"sum": 1}) == pytest.approx([0.5, 0.5, 0], abs=1e-4)
    both = measure(steps_towards(measure, np.zeros(3), {"sum": 1, "curved": 4}))
    assert both == pytest.approx({"sum": 1, "curved": 4, "fixed": 1}, abs=1e-3)
    assert steps_towards(measure, np.zeros(3), {"sum": 9}) == pytest.approx([3, 3, 0], abs=1e-4)
    with pytest.raises(InputError, match="No slider changes fixed"):
        steps_towards(measure, np.zeros(3), {"fixed": 2})


def test_a_jump_a_constant_and_a_repeat_make_no_label():
    def measure(steps):
        return {
            "jump": 9.0 * (steps[0] > 0),
            "fixed": 3.0,
            "a": steps[0],
            "twice": 2 * steps[0],
            "b": steps[1],
        }

    assert leading_measures(measure, 2) == [{"a": 1}, {"b": 1}]


def test_trials_training_shapes_and_uploads_are_exact(study, uiuc):
    explorer = Explorer(study)
    mine = explorer.add(uiuc("s1223"), title="mine")
    for key, shape in {
        "trial/3": study.trial(3).shape,
        "shape/5": study.space.arrays[5],
        mine: uiuc("s1223"),
    }.items():
        assert np.array_equal(explorer.design(Choice(key, steps=(0, 0))).shape, shape)
    nudged, rebuilt = (
        explorer.design(Choice(mine, steps=(0.01,))),
        study.space.decode(explorer.design(Choice(mine)).latent),
    )
    moved, missed = study.kind.fit_error(np.array([nudged.shape, *rebuilt]), np.asarray(uiuc("s1223")))
    assert moved < missed / 2


def test_the_scrubber_follows_the_geodesic_of_interpolate(small_aerofoil_space):
    space, explorer = small_aerofoil_space, Explorer(small_aerofoil_space)
    morph = space.interpolate(space.names[1], space.names[7], steps=FRAMES)
    for frame in (0, 17, FRAMES - 1):
        design = explorer.design(Choice("shape/1", explorer.find(space.names[7])[0].key, frame))
        np.testing.assert_allclose(design.shape, morph.shapes[frame], atol=1e-6)


def test_the_sign_and_the_tracks_agree_on_where_the_data_end(surface_space):
    explorer = Explorer(surface_space)
    start = f"shape/{explorer.positions(surface_space.latents)[:, 0].argmax()}"
    track = explorer.tracks(Choice(start))[0]
    assert track[15]
    assert not track[40:].any()
    assert explorer.within_data(Choice(start, steps=(-1.5,)))
    assert not explorer.within_data(Choice(start, steps=(1.0,)))


def test_an_upload_that_the_model_cannot_draw_is_outside_the_data(surface_space):
    explorer = Explorer(surface_space)
    typical = np.asarray(explorer.design(Choice(explorer.home)).shape)
    assert explorer.within_data(Choice(explorer.add(typical, title="same")))
    assert not explorer.within_data(Choice(explorer.add(typical * (1, 1, 1.6), title="taller")))


def test_predictions_are_the_surrogates_and_follow_new_results(study, solver):
    explorer, choice = Explorer(study), Choice("trial/0", steps=(0.7, -0.4))
    shape = explorer.design(choice).shape
    before = explorer.predictions(choice)
    assert before == study.surrogate(outputs=["cd", "cl"]).predict([shape])[0]
    assert before["cl"].mean == pytest.approx(solver(shape)["cl"], rel=0.05)
    aerogen.Study.open(study.folder).add(shape, solver(shape) | {"cl": 3.0})
    assert explorer.predictions(choice)["cl"].mean > before["cl"].mean + 0.05


def test_a_result_that_is_replaced_between_two_looks_is_noticed(study, solver):
    answers, choice = Answers(Explorer(study), "run"), Choice("trial/3", steps=(0.02,))
    stamp, before = answers.trials(None)["stamp"], answers.explorer.predictions(choice)
    assert answers.trials(stamp) is None

    other = aerogen.Study.open(study.folder)
    other.requeue(3, force=True)
    other.tell(3, solver(study.trial(3).shape) | {"cl": 3.0})

    assert answers.trials(stamp)["trials"][3]["values"]["cl"] == 3.0
    assert answers.explorer.predictions(choice)["cl"].mean > before["cl"].mean + 0.05


def test_a_queued_design_is_handed_out_next_and_only_once(study):
    explorer, choice = Explorer(study), Choice("trial/0", "trial/4", 20, (0.3,))
    assert explorer.queue(choice).number == explorer.queue(choice).number == 12
    assert explorer.queue(Choice("trial/4")).number == 4
    assert np.array_equal(study.ask().shape, explorer.design(choice).shape)


def test_a_new_study_opens_on_its_baseline(tmp_path, small_aerofoil_space, uiuc):
    own = uiuc("naca2412")
    study = aerogen.Study.create(
        tmp_path / "new", small_aerofoil_space, objectives={"cd": "minimise"}, baseline=own
    )
    explorer = Explorer(study)
    assert np.array_equal(explorer.design(Choice(explorer.home)).shape, own)
    with pytest.raises(InputError, match="Evaluate more first"):
        explorer.predictions(Choice(explorer.home))
    assert study.trials == []


def test_an_invalid_design_is_shown_but_not_queued(tmp_path, space):
    explorer = Explorer(aerogen.Study.create(tmp_path / "run", space, objectives={"cd": "minimise"}))
    x, y = np.ogrid[-64:64, 0:64]
    disc = Choice(explorer.add(np.clip((np.hypot(x, 4 * y) - 60) / 32, -1, 1), title="no wing"))
    assert explorer.design(disc).fault
    assert not explorer.within_data(disc)
    with pytest.raises(ShapeError, match="not a valid design"):
        explorer.queue(disc)


def test_a_fine_wing_is_drawn_roughly_with_both_its_sides():
    ball = trimesh.creation.icosphere(5)
    vertices = (ball.vertices * (1, 3, 0.01)).astype(np.float32)
    wing = SurfaceMesh(vertices, ReferenceMesh(Mesh.whole(vertices, ball.faces)))
    whole, rough = (trimesh.Trimesh(*wing.solid(rough=rough), process=False) for rough in (False, True))
    assert len(rough.faces) < len(whole.faces) / 3
    assert rough.volume == pytest.approx(whole.volume, rel=0.03)


@pytest.mark.parametrize(
    "choice",
    [
        Choice("shape/-1"),
        Choice("shape/999"),
        Choice("trial/0"),
        Choice("saved/../new"),
        Choice("shape/0", frozen=("tail",)),
        Choice("shape/0", "shape/1", FRAMES),
        Choice("shape/0", steps=(float("nan"),)),
        Choice("shape/0", steps=(0, 0, 0)),
    ],
)
def test_a_choice_that_names_nothing_is_refused(surface_space, choice):
    with pytest.raises(InputError):
        Explorer(surface_space).design(choice)


@pytest.mark.parametrize(
    ("low", "high", "verdict", "tone"),
    [
        (1.1, 1.4, "kept", "better"),
        (0.9, 1.4, "unsure", ""),
        (0.7, 0.9, "broken", "worse"),
        (1.1, 2.1, "unsure", "better"),
    ],
)
def test_a_prediction_is_judged_by_its_whole_interval(low, high, verdict, tone):
    goals = Goals((Objective("cl", True),), (Constraint("cl", 1, False), Constraint("cl", 2, True)))
    [reading] = Reader(goals, {}).readings(
        {"cl": Estimate((low + high) / 2, 0.1, low, high, False)}, {"cl": 1}
    )
    assert (reading.verdict, reading.tone) == (verdict, tone)


def test_queueing_after_a_limit_was_edited_ranks_by_the_new_limit(study):
    explorer, path = Explorer(study), study.folder / "study.toml"
    path.write_text(path.read_text().replace("min = 0.3", "min = 30"))
    explorer.queue(Choice(explorer.home, steps=(0.5,)))
    assert not list((study.folder / "best").iterdir())
    assert ",true," not in (study.folder / "results.csv").read_text()


def test_a_changed_design_is_an_end_of_a_morph(small_aerofoil_space):
    explorer, changed = Explorer(small_aerofoil_space), Choice("shape/1", steps=(1.0, -0.5))
    ends = [explorer.design(each).shape for each in (changed, "shape/7", "shape/1")]
    first, second = (explorer.design(Choice(changed, "shape/7", frame)).shape for frame in (0, 1))
    assert np.array_equal(first, ends[0])
    to_changed, to_other, to_unchanged = explorer.space.kind.fit_error(np.array(ends), np.asarray(second))
    assert to_changed < min(to_other, to_unchanged) / 5


def test_a_choice_means_the_same_after_new_results_and_a_restart(study, solver):
    choice = Choice("baseline", steps=(0.5, -1.0, 0.7))
    before = Explorer(study).design(choice).shape
    study.add(shape := study.space.sample(1, seed=5)[0], solver(shape) | {"cd": 1e-3, "cl": 2})
    assert np.array_equal(Explorer(aerogen.Study.open(study.folder)).design(choice).shape, before)


def test_a_kept_design_outlasts_the_explorer_and_is_not_overwritten(study):
    explorer, choice = Explorer(study), Choice("trial/2", steps=(0.4,))
    key = explorer.keep(choice, " Thin  one ")
    with pytest.raises(InputError, match="named 'Thin one' already"):
        explorer.keep(Choice("trial/3"), "Thin one")
    with pytest.raises(InputError, match="kept already, as 'Thin one'"):
        explorer.keep(choice, "Another name")
    again = Explorer(aerogen.Study.open(study.folder))
    assert [(match.key, match.title) for match in again.find("thin one")] == [(key, "Thin one")]
    assert np.array_equal(again.design(key).shape, explorer.design(choice).shape)
    again.catalogue.remove(key)
    assert not again.find("thin one")
    assert not list((study.folder / "kept-designs").iterdir())
    assert again.design(Choice(key, steps=(0.1,))).title == "changed from Thin one"


def test_a_name_is_found_before_a_note(study):
    explorer = Explorer(study)
    assert "design A in the report" in explorer.find("A")[0].note
    key = explorer.keep(Choice("trial/2", steps=(0.4,)), "A")
    assert explorer.find("A")[0].key == key


@pytest.mark.parametrize("start", ["baseline", "trial/1", "trial/2", "trial/3", "trial/4"])
def test_a_value_that_is_typed_on_a_limit_keeps_it(study, start):
    explorer = Explorer(study)
    thickness = explorer.design(explorer.with_measures(Choice(start), {"thickness": 0.1})).measures[
        "thickness"
    ]
    assert 0.1 <= thickness < 0.10001


def test_a_studys_own_files_are_its_trials_under_any_name(study, tmp_path):
    explorer, best = Explorer(study), study.best[-1]
    copy = tmp_path / "from a colleague.dat"
    copy.write_bytes((study.folder / "best" / f"{best.number:04d}.dat").read_bytes())
    best.shape.save(table := tmp_path / "saved again.csv")
    assert {explorer.add(file, title="mine") for file in (copy, table)} == {f"trial/{best.number}"}
    assert explorer.add(study.trial(0).design, title="mine") == "baseline"
    assert explorer.queue(Choice("baseline")).number == 0
    assert len(study.trials) == 12


def test_it_opens_on_the_design_that_the_report_leads_with(tmp_path, small_aerofoil_space, uiuc):
    goals = {"objectives": {"cd": "minimise", "cl": "maximise"}, "default_limits": False}
    study = aerogen.Study.create(tmp_path / "run", small_aerofoil_space, baseline=uiuc("naca2412"), **goals)
    study.tell(study.ask(), {"cd": 0.01, "cl": 0.5})
    *others, winner = small_aerofoil_space.sample(4)
    for shape, cd, cl in zip(others, (0.008, 0.012, 0.014), (0.4, 0.7, 0.8), strict=True):
        study.add(shape, {"cd": cd, "cl": cl})
    assert Explorer(study).home == "baseline"  # since each of the others is worse in one objective
    study.add(winner, {"cd": 0.009, "cl": 0.6})
    explorer = Explorer(study)
    assert explorer.home == explorer.find("best")[0].key == "trial/4"


@pytest.mark.parametrize(
    ("text", "key"), [("Baseline", "baseline"), ("1", "trial/1"), ("trial 10", "trial/10"), ("0", "baseline")]
)
def test_a_design_is_found_by_a_word_or_a_number(study, text, key):
    assert Explorer(study).find(text)[0].key == key


def test_a_change_in_performance_is_given_against_a_design_with_no_result(study):
    explorer = Explorer(study)
    answer = Answers(explorer, "run").outputs(Choice("trial/3"), Choice("shape/5"))
    [lift] = [reading for reading in answer["readings"] if reading.name == "cl"]
    old = explorer.predictions(Choice("shape/5"))["cl"].mean
    assert (answer["source"], answer["against_source"]) == ("evaluated", "predicted")
    assert lift.change == change(study.trial(3).outputs["cl"], old, "")


def test_an_xfoil_studys_curves_are_neuralfoils_in_its_flow(tmp_path, small_aerofoil_space, uiuc, xfoil):
    flow = {"cl": 0.9, "reynolds": 3e5}
    study = aerogen.Study.create(
        tmp_path / "run",
        small_aerofoil_space,
        objectives={"cd": "minimise"},
        baseline=uiuc("e387"),
        evaluator={"solver": "xfoil", "timeout": 9, **flow},
        guide=False,
    )
    plots = Answers(Explorer(study), "run").plots(Choice("baseline", steps=(1,)), Choice("baseline"), {})
    [polar] = [plot for plot in plots if plot["title"] == "Drag polar"]
    own = evaluator_from({"solver": "neuralfoil", **flow})(uiuc("e387"))
    assert polar["note"].startswith("NeuralFoil")
    assert polar["curves"][1]["marks"][0] == pytest.approx([own["cd"], 0.9], rel=1e-4)
    assert polar["curves"][0]["marks"] != polar["curves"][1]["marks"]
