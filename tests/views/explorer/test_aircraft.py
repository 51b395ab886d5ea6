"""Exploring aircraft: frozen parts, typed measures, a study's own variables and its own mesh."""

import numpy as np
import pytest

from aerogen import Choice, Explorer, Study
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.surface import files
from aerogen.views.explorer.designs import FRAMES


def parts_moved(explorer, choice):
    old, new = (explorer.design(each).shape.airframe for each in (choice.start, choice))
    pairs = zip(old.parts(), new.parts(), strict=True)
    return {name for (name, one), (_, other) in pairs if not np.array_equal(one.corners(), other.corners())}


def test_a_frozen_part_stays_exactly_in_a_model(space, airliner):
    explorer = Explorer(space)
    key, steps = explorer.add(Aircraft.of(airliner), title="mine"), (0.3, 0.2, 0.2)
    assert {"wing", "fuselage", "tail"} <= parts_moved(explorer, Choice(key, steps=steps))
    moved = parts_moved(explorer, Choice(key, steps=steps, frozen=("fuselage", "tail")))
    assert "wing" in moved
    assert not {"fuselage", "tail"} & moved
    assert not parts_moved(explorer, Choice(key, steps=steps, frozen=tuple(space.kind.parts)))


def test_a_span_can_outgrow_the_length_which_stays(space, airliner):
    explorer = Explorer(space)
    key = explorer.add(np.asarray(Aircraft.of(airliner)), title="an array, as a training shape is")
    old = explorer.design(key).measures
    choice = explorer.with_measures(Choice(key), {"span": 1.1 * max(old["length"], old["span"])})
    new = explorer.design(explorer.keep(choice, "long wings")).measures
    assert new["span"] > 1.05 * max(old["length"], old["span"])
    assert new["length"] == pytest.approx(old["length"])


def test_views_line_up_whatever_height_a_file_puts_the_aircraft_at(airliner):
    level, raised = (Aircraft.of(airliner.shifted(0, up=up)).views(rough=True)[1] for up in (0, 3))
    assert np.concatenate(raised).max(axis=0) == pytest.approx(np.concatenate(level).max(axis=0))


def test_a_studys_sliders_are_its_variables_and_keep_what_it_freezes(airliner_study):
    explorer = Explorer(airliner_study)
    assert explorer.sliders.titles[:2] == ["wing span", "wing area"]
    labels = explorer.effects(Choice("baseline"))
    assert [next(iter(label)) for label in labels[:3]] == ["span", "wing_area", "sweep_deg"]
    everything = Choice("baseline", steps=(0.5,) * len(explorer.sliders.titles))
    assert "fuselage" not in parts_moved(explorer, everything)
    assert "tail" not in parts_moved(explorer, Choice("baseline", steps=everything.steps, frozen=("tail",)))

    old = explorer.design("baseline").measures
    typed = explorer.with_measures(Choice("baseline"), {"span": 1.07 * old["span"], "sweep_deg": 20})
    new = explorer.design(typed).measures
    assert (new["span"], new["sweep_deg"]) == pytest.approx((1.07 * old["span"], 20), rel=1e-5)
    assert new["wing_area"] == pytest.approx(old["wing_area"], rel=0.002)

    spans = [frame.measures["span"] for frame in explorer.morph("baseline", typed)]
    assert spans == pytest.approx(np.geomspace(old["span"], new["span"], FRAMES), rel=1e-3)
    assert "fuselage" not in parts_moved(explorer, Choice("baseline", typed, 20))


def test_a_study_with_no_data_shows_keeps_and_queues_its_own_mesh(half_wing, sections, tmp_path):
    settings = {"baseline": half_wing, "sections": sections, "units": "mm", "nose": "-x", "up": "+y"}
    study = Study.create(tmp_path / "study", None, objectives={"cd": "minimise"}, **settings)
    explorer, own = Explorer(study), files.read_mesh(half_wing)
    choice = explorer.with_measures(Choice("baseline"), {"twist_at_90_deg": -2})
    assert explorer.design(choice).measures["twist_at_90_deg"] == pytest.approx(-2, abs=1e-3)

    (before, _), (after, faces) = (explorer.design(each).shape.solid() for each in ("baseline", choice))
    assert len(faces) == len(own.faces)
    trial = explorer.queue(Choice(explorer.keep(choice, "washout")))
    written = files.read_mesh(trial.design).vertices
    drawn, handed_out = (
        np.linalg.norm(moves, axis=1).max() for moves in (after - before, written - own.vertices)
    )
    assert drawn == pytest.approx(handed_out / 1000, rel=1e-3)
    assert drawn > 0.005
    assert explorer.trial(choice).number == trial.number
    assert explorer.add(trial.design, title="again") == f"trial/{trial.number}"
    assert len(explorer.design(Choice("baseline", choice, 20)).shape.solid()[1]) == len(faces)
