import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from aerogen import InputError
from aerogen.datasets.lazy import LazyArrays
from aerogen.workflows.kinds import kind_for

TOP_VIEWS = Path(__file__).parents[2] / "data" / "aircraft"


@pytest.fixture
def folder(pictures, tmp_path):
    """Writes the pictures in turn under the names given."""

    def folder(*names, index=None):
        for name, picture in zip(names, pictures, strict=False):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture).save(tmp_path / name)
        if index is not None:
            (tmp_path / "index.csv").write_text(index, encoding="utf-8", newline="")
        return tmp_path

    return folder


def test_sub_folders_give_classes_and_the_split(folder, pictures, read):
    names = ("test/cat/1.png", "train/cat/1.png", "train/dog/2.PNG", "train/dog/3.bmp", ".cache/4.png")
    shapes, _ = read(folder(*names))
    assert shapes.names == ("test/cat/1.png", "train/cat/1.png", "2", "3")
    assert shapes.labels.tolist() == ["cat", "cat", "dog", "dog"]
    assert shapes.test.tolist() == [True, False, False, False]
    np.testing.assert_array_equal(shapes.arrays, pictures[:4], strict=True)


def test_linked_folders_are_followed_once(folder, read):
    root = folder("elsewhere/a.png", "set/b.png") / "set"
    (root / "linked").symlink_to(root.parent / "elsewhere")
    (root / "loop").symlink_to(root)
    shapes, _ = read(root)
    assert (shapes.names, shapes.skipped) == (("b", "a"), ())


def test_mixed_pictures_are_brought_to_one_size_and_the_user_is_told(folder, read):
    root = folder("a.png", "b.png")
    tall = np.zeros((40, 20, 3), dtype=np.uint8)
    tall[12:28, 2:18, 0] = 255
    Image.fromarray(tall).save(root / "c.png")
    shapes, said = read(root)
    assert shapes.arrays.shape == (3, 10, 12, 3)
    assert np.ptp(np.argwhere(shapes.arrays[2, ..., 0] > 127), axis=0).tolist() in ([3, 2], [3, 3], [3, 4])
    assert "2 sizes" in said
    assert "12 x 10 pixels" in said
    assert "2 are grey" in said


def test_very_large_pictures_are_reduced_unless_a_size_is_given(read, tmp_path):
    Image.new("L", (1024, 512)).save(tmp_path / "a.png")
    shapes, said = read(tmp_path)
    assert shapes.arrays.shape == (1, 128, 256)
    assert "--size" in said
    assert read(tmp_path, size=600)[0].arrays.shape == (1, 300, 600)


def test_deep_pictures_keep_more_than_eight_bits(read, tmp_path):
    Image.fromarray(np.arange(100, dtype=np.uint16).reshape(10, 10)).save(tmp_path / "a.png")
    assert len(np.unique(read(tmp_path)[0].arrays)) == 100


def test_whatever_is_not_read_is_reported(folder, read):
    root = folder("a.png", "b.png", index="name,split\ncopy,test\n")
    shutil.copy(root / "a.png", root / "copy.png")
    (root / "broken.png").write_text("no picture")
    (root / "photo.heic").touch()
    shapes, said = read(root)
    assert (shapes.names, shapes.test.tolist()) == (("b", "copy"), [False, True])
    for words in ("broken.png: the picture is", "a.png is the same shape as", "1 .heic", "left out 2"):
        assert words in said


def test_a_folder_with_nothing_to_read_says_why(read, tmp_path):
    with pytest.raises(InputError, match=r"no such folder.*mnist"):
        read(tmp_path / "missing")
    with pytest.raises(InputError, match=r"no file ends in .*\.stl"):
        read(tmp_path)
    (tmp_path / "a.png").touch()
    with pytest.raises(InputError, match=r"a.png: the picture is empty"):
        read(tmp_path)
    with pytest.raises(InputError, match="is one file"):
        read(tmp_path / "a.png")


def test_top_views_are_images_unless_the_kind_is_given(read):
    assert read(TOP_VIEWS)[0].kind == "image"
    shapes, _ = read(TOP_VIEWS, "aircraft")
    assert (shapes.kind, shapes.arrays.shape[1:]) == ("aircraft", (128, 64))


def test_meshes_make_a_folder_aircraft_unless_pictures_swamp_them(folder, read):
    root = folder("0.png")
    (root / "wing.stl").touch()
    assert kind_for(root).name == "aircraft"
    folder(*(f"{number}.png" for number in range(11)))
    with pytest.raises(InputError, match="--kind image"):
        kind_for(root)
    assert "1 .stl" in read(root, "image")[1]


def test_a_folder_larger_than_memory_stays_on_disk_in_order(folder, pictures, little_memory, read):
    shapes, _ = read(folder(*(f"{number:02d}.png" for number in range(30)), index="name,split\n17,test"))
    assert isinstance(shapes.arrays, LazyArrays)
    np.testing.assert_array_equal(shapes.arrays[:], pictures)


def test_no_temporary_file_outlasts_its_set(folder, little_memory, monkeypatch, read, tmp_path_factory):
    spare = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr("tempfile.tempdir", str(spare))
    shapes, _ = read(folder(*(f"{number}.png" for number in range(30))))
    assert any(spare.iterdir())
    del shapes
    assert not any(spare.iterdir())


@pytest.mark.parametrize(
    "index",
    [
        "name,split\na,train\nbé,test\n",
        "\ufeffName;Split\r\na;Train\r\n BÉ ; TEST \r\n;\r\n",
        "My pictures\n\nsplit\tfile\ntest\tbe\u0301.png\n",
        "name,path,split\nFirst,a.png,\nSecond,.\\more\\bé.png,test\n",
        "id,synsetId,modelId,split\n1,02691156,more,test\n",
    ],
)
def test_an_index_is_read_however_it_was_saved(index, folder, read):
    shapes, said = read(folder("a.png", "more/bé.png", index=index))
    assert shapes.test.tolist() == [False, True]
    assert "index.csv" not in said


def test_an_index_gives_labels_and_groups(folder, read):
    index = "name,label,group,split\na,jet,737,test\nb,jet,737,\nc,prop,,\n"
    shapes, _ = read(folder("a.png", "b.png", "c.png", index=index))
    assert shapes.labels.tolist() == ["jet", "jet", "prop"]
    assert shapes.held_out(np.random.default_rng(0)).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("index", "words"),
    [
        ("name,split\na,train\nz,test\n", "match no file, such as 'z'"),
        ("name,split\na,holdout\n", "splits holdout, which are trained on"),
        ("a,test\n", "is not used"),
    ],
)
def test_an_index_that_is_not_followed_is_reported(index, words, folder, read):
    assert words in read(folder("a.png", index=index))[1]


@pytest.mark.parametrize(
    ("index", "cause"), [("name,split\nz,test\n", "No column"), ("name,split\na,test\na,train\n", "both")]
)
def test_an_index_that_cannot_be_followed_is_refused(index, cause, folder, read):
    with pytest.raises(InputError, match=cause):
        read(folder("a.png", index=index))
