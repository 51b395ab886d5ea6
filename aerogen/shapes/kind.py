"""The base classes of every kind of shape. A new kind subclasses `Shape` and `Kind`, and is registered."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from aerogen.default_limits import DefaultLimit
from aerogen.errors import InputError, ShapeError
from aerogen.files import PathLike, check_ordinary, publishing
from aerogen.shapes.display import picture_of, save_picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Shape:
    """One design. `numpy.asarray(shape)` is what a design space learns. A subclass must give `measures`."""

    values: Array

    has_flat_view: ClassVar[bool] = True  # whether its `curves` or `pixels` show it
    has_solid: ClassVar[bool] = False  # whether it gives `solid`

    _repr_png_ = picture_of

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.float32]:
        return np.array(self.values, dtype=dtype, copy=copy)

    def measures(self) -> dict[str, float]:
        """Returns its geometric measures by name. Raises `ShapeError` if it is not a valid design."""
        raise NotImplementedError

    @property
    def record(self) -> str | None:
        """JSON for whatever its array does not hold exactly. `Kind.restored` rebuilds the shape from both."""
        return None

    @property
    def size_as_read(self) -> str | None:
        """A few words on the size that its file gave it, which are shown so that a wrong unit is noticed."""
        return None

    def save(self, path: PathLike) -> None:
        """Write the format that the suffix names. By default that is a picture, or its values as text."""
        with publishing(Path(path)) as draft:
            if draft.suffix.lower() == ".png":
                save_picture(self, draft, inches=(4, 4), dpi=120)
            else:
                np.savetxt(draft, self.values)

    def draw(self, axes: "Axes", *, colour: str = "#1f2933", filled: bool = True) -> None:
        """Draw its `curves` in a frame that its kind shares, so that shapes can be overlaid."""
        for x, y in map(np.transpose, self.curves()):
            if filled:
                axes.fill(x, y, color=colour, linewidth=0.3)
            else:
                axes.plot(np.r_[x, x[0]], np.r_[y, y[0]], color=colour, linewidth=0.8)
        axes.set_aspect("equal")

    def curves(self) -> list[Array]:
        """Its outline, as closed (n, 2) curves of points to the right and upwards.

        By default, (n, 2) values are taken as points, and any others are drawn as a graph.
        """
        if self.values.shape[1:] == (2,):
            return [self.values]
        x = np.linspace(0, 1, self.values.size)
        return [np.c_[np.r_[0, x, 1], np.r_[0, self.values.ravel(), 0]]]

    def views(self, *, rough: bool = False) -> list[list[Array]]:
        """Its outlines from several sides, which pictures show in place of `draw`. Rough ones are quicker."""
        return []

    def pixels(self) -> Array | None:
        """(height, width, 3) RGB bytes, for a shape that is shown as a picture in place of `curves`."""
        return None

    def solid(self, *, rough: bool = False) -> tuple[Array, Array]:
        """(v, 3) vertices with z up, and (f, 3) triangles. A `rough` solid may have far fewer."""
        raise InputError("This kind of shape does not have three dimensions.")

    @property
    def heavy(self) -> bool:
        """Whether it is too slow to draw in full and to measure while a slider moves."""
        return False


class Parametrisation(Protocol):
    """A fixed set of p smooth changes to one baseline, such as its span or its twist at a station."""

    @property
    def names(self) -> Sequence[str]:
        """The name of each change, such as "wing span". It means the same change to any baseline."""

    @property
    def scale(self) -> Array:
        """(p,) the typical size of each change: one that is plain to see, and still moderate."""

    @property
    def direct(self) -> Array:
        """(p,) whether each change is a design variable. The others vary only as they do in the data."""

    def changed(self, amounts: Array) -> Shape:
        """Returns the changed baseline. If the change is too large, its `measures` raise `ShapeError`."""

    def search_measures(self, amounts: Array, most: Mapping[str, float]) -> dict[str, float]:
        """Returns the changed shape's measures in the form that `Kind.search_measures` describes."""

    def amounts(self, shape: Shape, *, to_scale: bool = True) -> Array:
        """Returns the (p,) changes that come nearest to another shape, with NaN for those that it lacks.

        The shape's own size counts only if `to_scale`.
        """


class FolderClaim(NamedTuple):
    """The files in a folder that suggest a kind, when the user has named none."""

    what: str  # what messages call these files
    files: int
    weight: float = 1.0  # of each file, against those of other kinds
    incidental: bool = False  # whether such files often lie among other shapes, as notes and previews do


@dataclass(frozen=True)
class Kind:
    """A family of shapes, with the settings (such as a scale) that its arrays do not hold.

    A subclass must give `name`, `suffixes`, `shape_class` and `units`. Everything else has a default.
    """

    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]  # of the files that it reads, in lower case and with their dots
    shape_class: ClassVar[type[Shape]]

    # The function that says how it is learned, as "module:function", so that torch loads only for training.
    recipe: ClassVar[str] = "aerogen.training.recipes:any_array"
    # The fields that `configured` sets, which are keys of a study's [space] table.
    settings: ClassVar[tuple[str, ...]] = ()
    file_settings: ClassVar[tuple[str, ...]] = ()  # further settings, which only say how to read a file
    search_settings: ClassVar[tuple[str, ...]] = ()  # those of `settings` that only say what may change
    size_settings: ClassVar[tuple[str, ...]] = ()  # those of `settings` that each give its shapes a size
    # The settings that bear on only some of the formats that it writes, with those formats.
    format_settings: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    settings_advice: ClassVar[str] = "Leave it out."  # for a setting that it does not have
    # Whether its arrays can be read only with the `shared` data of a model or a data set.
    needs_shared: ClassVar[bool] = False
    # Whether its arrays are plain pictures, which can be resized, and are stored in stacks such as MNIST's.
    pictorial: ClassVar[bool] = False
    slender: ClassVar[bool] = False  # whether its shapes are drawn far wider than they are tall
    # Whether every array is a valid design, and is measured so quickly that a search can measure many.
    quick: ClassVar[bool] = False
    error_name: ClassVar[str] = "r.m.s. difference"  # what `fit_error` measures

    @property
    def units(self) -> dict[str, str]:
        """Every measure that its shapes have, with its unit ("" for a ratio)."""
        raise NotImplementedError

    @property
    def default_limits(self) -> Sequence[DefaultLimit]:
        """Limits on its measures, for a study that sets none of its own on them."""
        return ()

    def configured(self, **settings: Any) -> Self:
        """Returns the kind with other settings. A setting that it does not have is refused, unless None."""
        known = (*self.settings, *self.file_settings)
        for name, value in settings.items():
            if name not in known and value is not None:
                own = ", ".join(known) or "none"
                near = get_close_matches(name, known, n=1)
                advice = f"Did you mean {near[0]!r}?" if near else self.settings_advice
                raise InputError(f"{name} is not a setting of {self.name} shapes, which have {own}. {advice}")
        return replace(self, **{name: value for name, value in settings.items() if name in known})

    @property
    def to_scale(self) -> bool:
        """Whether its shapes have a known size, or need none. If not, they lack the measures in metres."""
        return True

    def scaled_like(self, shape: Shape) -> Self:
        """If the kind is not `to_scale`, returns one that gives this shape's size to any that have none."""
        return self

    def setting(self, name: str) -> Any:
        """Returns the value of a setting, by the name that `configured` takes."""
        return getattr(self, name)

    def descriptors(self, arrays: Array) -> Array:
        """Returns (n, q) features of the shapes that predict a solver's outputs better than the latents do.

        If there are any, the search's surrogate takes them as its inputs. They must be quick to compute.
        """
        return np.zeros((len(arrays), 0))

    def with_measures(self, names: Iterable[str]) -> Self:
        """Returns a kind whose shapes also report any of `names` that are measured only on request."""
        return self

    # Reading and writing.

    def read(self, path: PathLike) -> Shape:
        """Raises `InputError`, naming the file and the cause. By default it reads what `Shape.save` wrote."""
        check_ordinary(Path(path))
        try:
            return self.from_array(np.loadtxt(path))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {path} as a {self.name} shape: {error}") from None

    def changes_on_reading(self, path: PathLike) -> list[str]:
        """Sentences on how this kind's settings make the shape that it reads differ from the file's own."""
        return []

    def from_array(self, array: Array) -> Shape:
        return self.shape_class(finite_numbers(array, f"A {self.name} shape's array").astype(np.float32))

    def restored(self, array: Array, record: str | None) -> Shape:
        """Rebuilds a shape exactly from its array and its `Shape.record`."""
        return self.from_array(array)

    def adopted(self, array: Array, record: str | None) -> Shape:
        """Rebuilds a shape that came from elsewhere, and applies this kind's settings as to a file."""
        return self.restored(array, record)

    def has_sized(self, shape: Shape) -> bool:
        """Whether this kind has already given the shape its size, so that it must not be `adopted` again."""
        return False

    @property
    def copies_files(self) -> bool:
        """Whether a study copies a user's design files as they are, and does not write them anew."""
        return False

    @property
    def formats(self) -> tuple[str, ...]:
        """The files that it writes, without dots. The first is the default."""
        return (self.suffixes[0][1:], "png")

    @property
    def sample_formats(self) -> tuple[str, ...]:
        """The formats of a sample or a reconstruction, unless others are asked for."""
        return self.formats[:1]

    @property
    def frame_formats(self) -> tuple[str, ...]:
        """The formats of a morph's frames, unless others are asked for."""
        return self.sample_formats

    # Detecting the kind of a user's data.

    def own_files(self, files: Sequence[Path]) -> list[Path]:
        """Returns the files among `files` that this kind would read."""
        return [file for file in files if file.suffix.lower() in self.suffixes]

    def claim(self, files: Sequence[Path]) -> FolderClaim:
        """How strongly a folder's files suggest this kind."""
        return FolderClaim(f"{self.name} files", len(self.own_files(files)))

    def suggestion(self, files: Sequence[Path]) -> str | None:
        """Advice for the user, if these files were taken for another kind and this one may suit better."""
        return None

    def recognises(self, item: Any) -> bool:
        """Whether a shape or an array that was passed in Python is plainly of this kind."""
        return isinstance(item, self.shape_class)

    # Data sets and models.

    @property
    def precision(self) -> type[np.number[Any]]:
        """The type in which a data set keeps its arrays. In bytes, 255 stands for 1."""
        return np.float32

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence for each change that reading makes to the files given to `for_files`."""
        return ()

    @property
    def shared(self) -> dict[str, Array]:
        """The data that all its shapes share and their arrays lack, such as triangles.

        Models and data sets store it.
        """
        return {}

    def with_shared(self, shared: Mapping[str, Array]) -> Self:
        """Returns a copy of the kind that holds the `shared` arrays stored in a model or a data set."""
        return self

    def for_files(self, paths: Sequence[Path]) -> Self:
        """Returns the kind, set to what most of these files share, such as a size or a connectivity."""
        return self

    def for_arrays(self, shape: tuple[int, ...]) -> Self:
        """Returns the kind, set to read files into arrays of a model's shape."""
        return self

    def resized(self, size: int) -> Self:
        """Returns the kind, set to scale pictures to a longer side of `size` pixels."""
        raise InputError(f"size is for images, and these shapes are read as {self.name}. Leave it out.")

    def is_complete(self, shape: Shape) -> bool:
        """Whether a shape has all that a model learns. If not, the model infers the rest when it reads it."""
        return True

    def tidied(self, array: Array) -> Array:
        """Removes from a decoded array the artefacts that no real shape of this kind has."""
        return array

    def is_usable(self, shape: Shape) -> bool:
        """Whether a decoded shape may be handed to the user as a sample."""
        return bool(measures_of(shape))

    def fit_error(self, shapes: Array, reconstructions: Array) -> Array:
        """(n,) how far each reconstruction is from its shape; zero for a perfect one."""
        squares = np.square(np.subtract(shapes, reconstructions, dtype=float))
        return np.sqrt(squares.mean(axis=tuple(range(1, squares.ndim))))

    def sized_like(self, array: Array, other: Array) -> Array:
        """Gives a decoded array the size of another, for a kind whose latents do not hold the size."""
        return array

    def as_long_as(self, shape: Shape, other: Shape) -> Shape:
        """Gives a decoded shape another's length, for a kind whose size may be that of another dimension."""
        return shape

    def evened(self, frames: Array) -> Array:
        """Interpolates directly whatever the network should not decide in a morph's (n, ...) arrays."""
        return frames

    def changes(self, arrays: Array) -> Array:
        """Returns the (n - 1,) distances between successive arrays, by which a morph's frames are spaced."""
        return self.fit_error(arrays[:-1], arrays[1:])

    # Searches and shape gradients.

    def fixed_by(self, baseline: Shape | None, *, has_data: bool = True) -> dict[str, Any]:
        """Returns the settings that a new study takes from its baseline, such as a size.

        The study stores them as JSON, and passes them to `in_study` whenever it is opened.
        """
        if not has_data:
            raise InputError("Give either data, to train a design space, or model, to use a trained one.")
        return {}

    @property
    def partner(self) -> tuple[str, str] | None:
        """Names a second data set or model that a new study needs, and its kind, or is None.

        An aircraft's study names the aerofoils from which it learns how its wing's sections may change.
        """
        return None

    def prepared(self, baseline: Shape, partners: Array | None) -> tuple[Shape, dict[str, Array]]:
        """Returns the baseline as a new study stores it, and any further arrays for the study to store.

        `partners` holds the (n, ...) arrays of the shapes that `partner` names.
        """
        return baseline, {}

    def in_study(self, fixed: Mapping[str, Any] | None, arrays_file: Path | None = None) -> Self:
        """Returns the kind as a study uses it. A study of format 1 gives None for both arguments.

        `fixed` is what `fixed_by` returned, and `arrays_file` is the .npz file of the arrays from `prepared`.
        """
        return self

    @property
    def parts(self) -> dict[str, bool]:
        """The parts that its setting `freeze` can name, and whether each is frozen."""
        return {}

    def parametrisation(self, baseline: Shape) -> Parametrisation | None:
        """Returns the changes that a search makes to the baseline, or None if it decodes whole shapes."""
        return None

    @property
    def smooth_changes(self) -> Array:
        """(m, ...) small, orthogonal changes of equal size, which leave any shape's array valid.

        A search may leave the learned design space along them. With none, it keeps within the data.
        """
        return np.zeros(0)

    def search_measures(self, array: Array, most: Mapping[str, float]) -> dict[str, float]:
        """Returns a decoded array's measures for the search, or none if it is not a valid design.

        `most` holds the upper limits on measures. A count has no gradient, so one that has only an upper
        limit may be replaced by a continuous number that meets the limit only when the count does.
        """
        return measures_of(self.from_array(self.tidied(array)))

    def faired(self, changes: Array, limited: Collection[str]) -> Array:
        """Smooths (n, ...) changes to an array, if their roughness could break limits on these measures."""
        return changes

    @property
    def differentiable(self) -> bool:
        """Whether the design that a solver is given changes smoothly with `geometry`."""
        return True

    def geometry(self, shape: Shape) -> Array:
        """Returns the array with respect to which a solver's shape gradient is taken."""
        return np.asarray(shape)

    @property
    def cells(self) -> Array | None:
        """(c, 2 or 3) the rows of `geometry` that each segment or triangle joins, if those are points."""
        return None

    def pulled_back(self, array: Array, gradient: Array) -> Array:
        """Converts a gradient with respect to a shape's geometry to one with respect to its `array`."""
        return np.where(self.tidied(array) == array, gradient, 0)


def measures_of(shape: Shape) -> dict[str, float]:
    """A shape's measures, or none if it is not a valid design."""
    try:
        return shape.measures()
    except ShapeError:
        return {}


def as_array(values: Any) -> Array:
    """A NumPy array from anything like one, including a tensor on any device."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        if values.is_floating_point() and values.element_size() < 4:  # NumPy has no bfloat16
            values = values.float()
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError("These numbers make no array: their rows differ in length.") from None


def finite_numbers(array: Any, what: str) -> Array:
    """Returns the array, after checking that it holds finite numbers. `what` names it in messages."""
    try:
        values = np.asarray(array)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold numbers: {error}.") from error
    if values.dtype.kind not in "buif":
        raise InputError(f"{what} must hold numbers, not {values.dtype.name}.")
    if not np.isfinite(values).all():
        raise InputError(f"{what} must be finite, but this one holds NaN or infinity.")
    return values
