import runpy
import struct
import zlib
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from PIL.PngImagePlugin import PngInfo
from scipy import ndimage

from aerogen.datasets.fleet.catalogue import TYPES, generate
from aerogen.errors import InputError, ShapeError
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.aircraft.solid_mesh import solid
from aerogen.shapes.aircraft.topview import distance_field
from aerogen.shapes.aircraft.topview.picture import read_picture, save_picture


def one(kind):
    return generate(1, rng=np.random.default_rng(3), types=[kind])[0].field


TRUTH = one("airliner")
_forms = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "picture_forms.py")))
VIEW, grey = _forms.View(TRUTH), _forms.grey
COVER, plain = VIEW.cover, VIEW.plain


def saved(picture, path, **options):
    picture.save(path, **options)
    return path


def seen_from(view):
    return _forms.seen_from(
        view,
        solid(generate(1, rng=np.random.default_rng(3), types=["airliner"])[0].airframe).triangles,
    )


def canard():
    """With a straight wing, so that from behind it is laid out like a light aeroplane."""
    body = [(0, 0), (0.1, 0.03), (0.35, 0.055), (0.7, 0.055), (1, 0.02), (1, 0)]
    planks = [[(x, 0), (x, y), (x + c, y), (x + c, 0)] for x, y, c in ((0.72, 0.7, 0.15), (0.06, 0.3, 0.08))]
    return distance_field.from_polygons(map(np.array, [body, *planks]))


def without_port_tailplane():
    return grey(COVER * ((VIEW.row < 170) | (VIEW.column > -15)))


UNUSABLE = [
    ("blank", lambda: grey(0 * COVER)),
    ("32 pixels", lambda: plain().reduce(25)),
    ("do not enclose", lambda: grey((VIEW.depth > 2) | (abs(VIEW.row + 150) < 10))),
    ("separate pieces", lambda: grey(np.hstack([COVER, COVER]))),
    ("not symmetric", lambda: grey(COVER * (VIEW.column < 50))),
    ("not symmetric", without_port_tailplane),
    ("box or a disc", lambda: grey(np.hypot(VIEW.row, VIEW.column) < 300)),
    ("NaN", lambda: Image.fromarray(np.where(COVER > 0, COVER, np.nan).astype(np.float32))),
    ("from the front", partial(seen_from, "front")),
    ("straight above", partial(seen_from, "port")),
    ("straight above", partial(seen_from, "top-front-port")),
]


@pytest.mark.parametrize("name", _forms.FORMS)
def test_each_form_of_one_picture_reads_alike(name, tmp_path):
    assert distance_field.overlap(read_picture(_forms.write(name, VIEW, tmp_path)), TRUTH) > 0.96


@pytest.mark.parametrize(("cause", "picture"), UNUSABLE)
def test_what_is_not_one_top_view_is_refused_with_its_cause(cause, picture, tmp_path):
    with pytest.raises(ShapeError, match=rf"view\.tif: .*{cause}"):
        read_picture(saved(picture(), tmp_path / "view.tif"))


def test_the_space_between_twin_booms_is_not_filled(tmp_path):
    parts = [(0, 0.55, 0, 0.06), (0.25, 0.4, 0, 0.7), (0.3, 1, 0.16, 0.2), (0.9, 1, 0, 0.2)]
    truth = distance_field.from_polygons(np.array([(a, c), (a, d), (b, d), (b, c)]) for a, b, c, d in parts)
    for name in ("dark.png", "outline.png"):
        assert (
            distance_field.overlap(read_picture(_forms.write(name, _forms.View(truth), tmp_path)), truth)
            > 0.96
        )


@pytest.mark.parametrize("tag", range(1, 9))
def test_a_camera_s_rotation_is_applied_before_the_nose_is_named(tag, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = tag
    stored = plain().rotate({3: 180, 4: 180, 5: 90, 6: 90, 7: 270, 8: 270}.get(tag, 0))
    assert (
        distance_field.overlap(read_picture(saved(stored, tmp_path / "a.jpg", exif=exif), nose="up"), TRUTH)
        > 0.97
    )


@pytest.mark.parametrize("kind", TYPES)
def test_any_turn_size_and_place_is_read_right_or_asked_about(kind, tmp_path):
    rng, truth, right = np.random.default_rng(list(kind.encode())), one(kind), 0
    for quarter in range(4):
        picture = _forms.tilted(
            _forms.View(truth, int(rng.integers(400, 900))).plain(), 90 * quarter + rng.uniform(-6, 6)
        )
        path = saved(ImageOps.expand(picture, tuple(rng.integers(0, 300, 4)), 255), tmp_path / "view.png")
        try:
            assert distance_field.overlap(read_picture(path), truth) > 0.9
            right += 1
        except ShapeError as error:
            assert "set nose" in str(error).lower()
    assert right in (1, 3, 4)


@pytest.mark.parametrize("angle", [90, 180])
def test_a_straight_winged_canard_is_not_taken_for_a_tailplane(angle, tmp_path):
    path = saved(grey(distance_field.to_picture(canard())).rotate(angle), tmp_path / "view.png")
    with pytest.raises(ShapeError, match=r"either end.*Set nose"):
        read_picture(path)
    assert distance_field.overlap(read_picture(path, nose={90: "left", 180: "down"}[angle]), canard()) > 0.97
    assert (
        distance_field.overlap(read_picture(saved(grey(distance_field.to_picture(canard())), path)), canard())
        > 0.97
    )


@pytest.mark.parametrize(("nose", "angle"), [("up", 0), ("left", 90), ("down", 180), ("right", 270)])
def test_the_nose_can_be_given(nose, angle, tmp_path):
    path = saved(plain().rotate(angle), tmp_path / "view.png")
    assert distance_field.overlap(read_picture(path, nose=nose), TRUTH) > 0.98


def test_a_nose_that_cannot_be_right_is_refused(tmp_path):
    path = saved(plain(), tmp_path / "view.png")
    with pytest.raises(ShapeError, match="nose could point left"):
        read_picture(path, nose="left")
    with pytest.raises(InputError, match="down, left, right, up"):
        read_picture(path, nose="-x")


def test_a_canard_that_is_nose_up_is_never_read_backwards(tmp_path):
    rng, right = np.random.default_rng(0), 0
    for sweep in (0, 0, 0, 0, 0.5, 0.6):
        body = [(0, 0), (0.15, 0.02), (0.5, 0.06), (0.85, 0.06), (1, 0.055), (1, 0)]  # a pusher's full tail
        x, span = rng.uniform(0.55, 0.7), rng.uniform(0.6, 0.8)
        wing = [(x, 0), (x + sweep * span, span), (x + sweep * span + 0.1, span), (x + 0.15, 0)]
        truth = distance_field.from_polygons(
            map(np.array, [body, wing, [(0.05, 0), (0.05, 0.3), (0.12, 0.3), (0.12, 0)]])
        )
        try:
            field = read_picture(saved(grey(distance_field.to_picture(truth)), tmp_path / "view.png"))
        except ShapeError as error:
            assert "set nose" in str(error).lower()
        else:
            assert distance_field.overlap(field, truth) > 0.95
            right += 1
    assert right >= 2


@pytest.mark.parametrize(("kind", "angle"), [("airliner", 90), ("airliner", 180), ("glider", 90)])
def test_the_nose_is_found_with_a_swept_wing_or_a_straight_one(kind, angle, tmp_path):
    path = saved(grey(distance_field.to_picture(one(kind))).rotate(angle), tmp_path / "view.png")
    assert distance_field.overlap(read_picture(path), one(kind)) > 0.95


@pytest.mark.parametrize("kind", TYPES)
def test_our_own_pictures_read_as_they_were_saved(kind, tmp_path):
    AircraftKind().from_array(one(kind)).save(tmp_path / "ours.png")
    assert distance_field.overlap(read_picture(tmp_path / "ours.png"), one(kind)) > 0.95


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".gif", ".webp"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_a_file_cut_short_is_refused(suffix, kept, tmp_path):
    path = saved(plain(), tmp_path / f"cut{suffix}")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"cut\{suffix}: .*cut short"):
        read_picture(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.png: there is no such file"):
        read_picture(tmp_path / "gone.png")


@pytest.mark.parametrize("name", ["A320", "AS21", "B52", "C130", "EUFI", "P180", "P3", "SF25", "V22-fast"])
def test_awkward_real_drawings_read_as_they_are(name, real_data):
    path = real_data / "silhouettes" / f"{name}.png"
    as_drawn = distance_field.from_picture(np.asarray(Image.open(path).convert("L")) / 255)
    assert distance_field.overlap(read_picture(path, nose="up"), as_drawn) > 0.9


@pytest.mark.parametrize("name", ["P180", "P3", "V22-fast", "EUFI", "C172"])
def test_a_real_drawing_nose_down_is_never_read_backwards(name, real_data, tmp_path):
    path = real_data / "silhouettes" / f"{name}.png"
    try:
        read = read_picture(saved(Image.open(path).rotate(180), tmp_path / "down.png"))
    except ShapeError as error:
        assert "set nose" in str(error).lower()
    else:
        assert distance_field.overlap(read, read_picture(path, nose="up")) > 0.97


@pytest.mark.parametrize("side", [12_500, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side, tmp_path):
    content = bytearray(saved(plain(), tmp_path / "bomb.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "bomb.png").write_bytes(content)
    with pytest.raises(InputError, match=r"bomb\.png: .*150,000,000 pixels"):
        read_picture(tmp_path / "bomb.png")


def test_postscript_is_not_run_whatever_it_is_called(tmp_path):
    with pytest.raises(InputError, match="cannot identify"):
        read_picture(saved(plain(), tmp_path / "view.png", format="EPS"))


BYTES = np.asarray(plain())
ARRAYS = {
    "bytes": BYTES,
    "fractions": COVER,
    "mask": COVER > 0.5,
    "whole numbers": BYTES.astype(int),
    "centred on zero": 2 * COVER - 1,
    "batch and channel": COVER[None, None],
    "channels last": np.dstack([BYTES] * 3),
    "channels first": np.stack([COVER, COVER / 2, 0 * COVER]),
    "opacity": np.dstack([0 * COVER] * 3 + [COVER]),
    "a field with spare axes": TRUTH[None, :, :, None],
}


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_can_be_a_picture(name):
    assert distance_field.overlap(AircraftKind().from_array(ARRAYS[name]).field, TRUTH) > 0.97


@pytest.mark.parametrize("blur", [0, 0.6])
@pytest.mark.parametrize(("background", "shade"), [(0, 1), (1, 0), (255, 0), (-1, 1)])
def test_a_picture_of_a_field_s_size_is_not_taken_for_one(background, shade, blur):
    cover = ndimage.gaussian_filter(np.pad(distance_field.to_picture(TRUTH, 64), ((32, 32), (0, 0))), blur)
    read = AircraftKind().from_array(background + (shade - background) * cover)
    assert distance_field.overlap(read.field, TRUTH) > 0.8


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (TRUTH < 0, "picture"),
        (distance_field.mirrored(TRUTH), "field of another size"),
        (np.stack([COVER] * 2), "channels"),
        (np.where(COVER > 0, 1, np.nan), "NaN"),
        (np.zeros((0, 5)), "shape"),
        (COVER + 1j, "numbers"),
    ],
)
def test_an_array_that_is_neither_is_refused(array, cause):
    with pytest.raises(InputError, match=cause):
        AircraftKind().from_array(array)


def test_any_field_that_a_decoder_could_give_is_kept_as_it_is():
    noise = np.random.default_rng(0).normal(size=TRUTH.shape).astype(np.float32)
    for array in (TRUTH, 1.5 * TRUTH, TRUTH + 0.1 * noise, TRUTH / 2 + 0.6, noise, 0 * TRUTH + 1):
        assert np.array_equal(AircraftKind().from_array(array).field, array)


def test_our_own_picture_needs_no_nose_until_it_is_changed(tmp_path):
    cross = np.full((200, 200), 255)
    cross[20:180, 92:108] = cross[88:112, 20:180] = 0
    cross[0, 0] = 254
    save_picture(cross, tmp_path / "ours.png")
    assert np.array_equal(read_picture(tmp_path / "ours.png"), read_picture(tmp_path / "ours.png", nose="up"))
    with Image.open(tmp_path / "ours.png") as ours:
        (notes := PngInfo()).add_text(*next(iter(ours.info.items())))
        ours.rotate(180).save(tmp_path / "turned.png", pnginfo=notes)
    with pytest.raises(InputError, match="Set nose"):
        read_picture(tmp_path / "turned.png")
