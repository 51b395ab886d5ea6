import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageOps
from scipy import ndimage

from aerogen.datasets.fleet import TYPES, generate
from aerogen.errors import InputError, ShapeError
from aerogen.shapes.aircraft import field
from aerogen.shapes.aircraft.outline import Outline
from aerogen.shapes.aircraft.picture import read_picture


def one(kind):
    return generate(1, rng=np.random.default_rng(3), types=[kind])[0].field


TRUTH = one("airliner")
COVER = field.to_picture(TRUTH, 500)
DEPTH = ndimage.distance_transform_edt(COVER > 0.5) - ndimage.distance_transform_edt(COVER <= 0.5)
ROW, COLUMN = np.mgrid[:500, :500]


def grey(values):
    return Image.fromarray((255 * np.clip(values, 0, 1)).round().astype(np.uint8))


def plain():
    return grey(1 - COVER)


def captioned():
    picture = plain()
    ImageDraw.Draw(picture).text((10, 10), "Top view", fill=0)
    return picture


def saved(picture, path, **options):
    picture.save(path, **options)
    return path


FORMS = {
    "dark.png": plain,
    "light.png": lambda: grey(COVER),
    "one-bit.png": lambda: Image.fromarray(COVER < 0.5),
    "sixteen-bit.png": lambda: Image.fromarray((300 + 3000 * COVER).astype(np.uint16)),
    "palette.gif": plain,
    "cmyk.jpg": lambda: plain().convert("CMYK"),
    "colour.jpg": lambda: ImageOps.colorize(plain(), (200, 30, 30), (90, 160, 230)),
    "black-on-clear.png": lambda: Image.merge("LA", [grey(0 * COVER), grey(COVER)]),
    "white-on-clear.png": lambda: Image.merge("LA", [grey(1 + COVER), grey(COVER)]),
    "tight.png": lambda: plain().crop(grey(COVER > 0.5).getbbox()),
    "in-a-corner.png": lambda: ImageOps.expand(plain(), (30, 10, 2200, 300), 255),
    "small.png": lambda: plain().reduce(3),
    "tilted.png": lambda: plain().rotate(4, Image.Resampling.BICUBIC, expand=True, fillcolor=255),
    "sideways.png": lambda: plain().rotate(90),
    "noisy.png": lambda: grey(0.85 - 0.6 * COVER + np.random.default_rng(0).normal(0, 0.04, COVER.shape)),
    "shaded.png": lambda: grey(1 - COVER * (0.45 + 0.3 * np.sin(COLUMN / 15))),
    "pale-wings.png": lambda: grey(1 - COVER * np.where(abs(COLUMN - 250) < 15, 0.9, 0.1)),
    "roundel.png": lambda: grey(1 - COVER * (np.hypot(ROW - 250, COLUMN - 250) > 8)),
    "panel-lines.png": lambda: grey(1 - COVER * (ROW % 40 > 0)),
    "outline.png": lambda: grey(abs(DEPTH) > 2),
    "captioned.png": captioned,
}
UNUSABLE = {
    "blank": lambda: grey(0 * COVER),
    "32 pixels": lambda: plain().reduce(25),
    "do not enclose": lambda: grey((abs(DEPTH) > 2) | (abs(ROW - 100) < 10)),
    "separate pieces": lambda: grey(np.hstack([COVER, COVER])),
    "not symmetric": lambda: grey(COVER * (COLUMN < 300)),
    "box or a disc": lambda: ImageOps.expand(plain(), 3, 0),
    "shadow": lambda: grey((1 - COVER) * (1 - 0.3 * ndimage.gaussian_filter(np.roll(COVER, 12, 0), 5))),
    "nose down.*--nose": lambda: plain().rotate(180),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_of_one_picture_reads_alike(name, tmp_path):
    assert field.overlap(read_picture(saved(FORMS[name](), tmp_path / name)), TRUTH) > 0.96


@pytest.mark.parametrize("cause", UNUSABLE)
def test_what_is_not_one_top_view_is_refused_with_its_cause(cause, tmp_path):
    with pytest.raises(ShapeError, match=rf"view\.png: .*{cause}"):
        read_picture(saved(UNUSABLE[cause](), tmp_path / "view.png"))


def test_a_camera_s_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 3
    path = saved(plain().rotate(180), tmp_path / "photo.jpg", exif=exif, quality=25)
    assert field.overlap(read_picture(path), TRUTH) > 0.97


@pytest.mark.parametrize(("nose", "angle"), [("up", 0), ("left", 90), ("down", 180), ("right", 270)])
def test_the_nose_can_be_given(nose, angle, tmp_path):
    path = saved(plain().rotate(angle), tmp_path / "view.png")
    assert field.overlap(read_picture(path, nose=nose), TRUTH) > 0.98


def test_a_nose_that_cannot_be_right_is_refused(tmp_path):
    path = saved(plain(), tmp_path / "view.png")
    with pytest.raises(ShapeError, match="--nose left"):
        read_picture(path, nose="left")
    with pytest.raises(InputError, match="down, left, right, up"):
        read_picture(path, nose="-x")


def test_a_straight_wing_lying_sideways_is_not_guessed_at(tmp_path):
    path = saved(grey(field.to_picture(one("glider"))).rotate(90), tmp_path / "view.png")
    with pytest.raises(ShapeError, match="--nose"):
        read_picture(path)


@pytest.mark.parametrize("kind", TYPES)
def test_our_own_pictures_read_as_they_were_saved(kind, tmp_path):
    Outline(one(kind)).save(tmp_path / "ours.png")
    assert field.overlap(read_picture(tmp_path / "ours.png"), one(kind)) > 0.95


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
    as_drawn = field.from_picture(np.asarray(Image.open(path).convert("L")) / 255)
    assert field.overlap(read_picture(path), as_drawn) > 0.9
