"""Paths between latents, on decoders whose geodesics are known."""

import numpy as np
import pytest
import torch

from aerogen import DesignSpace, InputError
from aerogen.models.network import Network
from aerogen.shapes.image.kind import ImageKind
from aerogen.space import geodesic
from aerogen.space.cubic import Cubic, _turning
from aerogen.space.density import Density
from aerogen.space.geodesic import LatentMetric
from aerogen.space.lbfgs import minimise

MATRIX = np.array([[3.0, 0.5, -1.0], [0.2, 0.1, 0.4]])
EVERYWHERE = Density(np.ones(1), np.zeros((1, 2)), np.eye(2)[None], floor=-1e3)


class Formula(Network):
    def __init__(self, formula):
        super().__init__(latent=2, shape=[3])
        self.formula, self.unused = formula, torch.nn.Parameter(torch.zeros(1))

    def decode(self, latents):
        return self.formula(latents)

    def encode(self, shapes):
        raise NotImplementedError

    def start_from(self, shapes):
        raise NotImplementedError


def flat(latents):
    return latents @ torch.tensor(MATRIX).to(latents)


def globe(latents):
    latitude, longitude = latents.T
    return torch.stack(
        [latitude.cos() * longitude.cos(), latitude.cos() * longitude.sin(), latitude.sin()], 1
    )


def space_of(formula, density=EVERYWHERE):
    return DesignSpace(ImageKind(), Formula(formula), density, (), np.zeros((0, 2)))


def arcs(starts, ends):
    return np.arccos((globe(torch.tensor(starts)) * globe(torch.tensor(ends))).sum(dim=1).numpy())


STARTS = np.array([[0.8, -1.2], [0.5, -1.4], [-0.3, 0.0], [1.0, 0.0]])
ENDS = np.array([[0.8, 1.2], [0.2, 1.3], [0.9, 1.5], [1.01, 0.02]])


@pytest.mark.parametrize("path", ["geodesic", "cubic", "linear"])
def test_a_linear_decoder_gives_a_straight_line(path):
    paths = space_of(flat).paths(STARTS, ENDS, path=path)
    shares = np.linspace(0, 1, 7)
    assert paths.at(shares) == pytest.approx(np.linspace(STARTS, ENDS, 7, axis=1), abs=2e-3)
    assert paths.lengths == pytest.approx(np.linalg.norm((ENDS - STARTS) @ MATRIX, axis=1), rel=1e-4)
    assert paths.converged.all()


def test_a_sphere_gives_a_great_circle_at_constant_speed():
    space = space_of(globe)
    paths = space.paths(STARTS, ENDS)
    assert paths.lengths == pytest.approx(arcs(STARTS, ENDS), rel=1e-3)
    assert space.paths(STARTS, ENDS, path="linear").lengths[0] > 1.15 * paths.lengths[0]
    assert paths.converged.all()
    assert paths.points[:, [0, -1]] == pytest.approx(np.stack([STARTS, ENDS], axis=1), abs=1e-12)
    assert paths.distances([0.25, 1]) == pytest.approx(np.outer(paths.lengths, [0.25, 1]), rel=2e-3)


def test_a_path_goes_round_the_hole_in_a_ring():
    rng = np.random.default_rng(0)
    angles, radii = rng.uniform(0, 2 * np.pi, 4000), rng.normal(2, 0.1, 4000)
    space = space_of(
        lambda latents: 3 * latents,
        Density.fit(radii[:, None] * np.c_[np.cos(angles), np.sin(angles)], rng=rng),
    )
    starts = np.array([[2.0, 0], [0, 2], [1.4, 1.4]])
    paths = space.paths(starts, -starts)
    assert np.linalg.norm(paths.points, axis=2).min() > 1.4
    assert paths.converged.all()
    assert (paths.lengths > space.paths(starts, -starts, path="linear").lengths).all()


def test_attraction_bends_a_path_towards_the_densest_data():
    space = space_of(flat, Density(np.ones(1), np.zeros((1, 2)), np.eye(2)[None], floor=-6.0))
    assert space.paths([-1, 1], [1, 1]).at([0.5])[0, 0] == pytest.approx([0, 1], abs=1e-3)
    space.network.attraction = 1.0
    assert space.paths([-1, 1], [1, 1]).at([0.5])[0, 0, 1] < 0.5


def test_distance_is_symmetric_and_owes_nothing_to_the_batch():
    space = space_of(globe)
    together = space.distance(STARTS, ENDS)
    assert space.distance(ENDS, STARTS) == pytest.approx(together, rel=1e-3)
    assert [space.distance(*pair)[0] for pair in zip(STARTS, ENDS, strict=True)] == pytest.approx(
        together, rel=1e-4
    )
    assert space.distance(STARTS[0], ENDS)[0] == pytest.approx(together[0], rel=1e-4)


def test_more_pairs_than_fit_one_batch():
    starts, ends = np.random.default_rng(0).uniform(-0.9, 0.9, (2, 70, 2))
    assert space_of(globe).distance(starts, ends) == pytest.approx(arcs(starts, ends), rel=1e-3)


@pytest.mark.parametrize("path", ["geodesic", "cubic", "linear"])
def test_a_path_to_its_own_start_stays_there(path):
    paths = space_of(globe).paths(STARTS, STARTS, path=path)
    assert paths.lengths == pytest.approx(0, abs=1e-4)
    assert paths.at([0.5])[:, 0] == pytest.approx(STARTS)
    assert paths.converged.all()


def test_a_decoder_that_ignores_a_latent_still_has_paths():
    space = space_of(lambda latents: latents[:, :1].expand(-1, 3))
    assert space.distance([[0, 0], [0, 0]], [[1, 1], [0, 1]]) == pytest.approx([3**0.5, 0], abs=1e-4)


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(geodesic, "_EVALUATIONS", 3)
    assert not space_of(globe).paths(STARTS[0], ENDS[0]).converged[0]


def test_the_metric_of_a_sphere():
    expected = [np.diag([1, np.cos(latitude) ** 2]) for latitude in STARTS[:, 0]]
    assert space_of(globe).metric(STARTS) == pytest.approx(np.array(expected), abs=1e-4)


def test_each_of_the_cubics_losses_does_its_own_work():
    def fitted(**weights):
        return space_of(globe).paths(STARTS[2], ENDS[2], path=Cubic(**weights))

    def unevenness(paths):
        return paths.speeds.std() / paths.lengths[0]

    line, arc = space_of(globe).paths(STARTS[2], ENDS[2], path="linear"), arcs(STARTS, ENDS)[2]
    assert unevenness(fitted(geodesic=0, length=0)) < unevenness(line) / 10
    for paths in (fitted(insertion=0, geodesic=0), fitted(insertion=0, length=0), fitted()):
        assert paths.lengths[0] - arc < (line.lengths[0] - arc) / 10


def test_the_geodesic_loss_and_its_gradient_match_second_order_autograd():
    points = torch.linspace(0, 1, 17)[None, :, None] * torch.tensor([0.9, 2.0]) ** 2 / 2
    points.requires_grad_()
    geometry = LatentMetric(Formula(globe))
    curve = geometry.coordinates(points)
    pulls = torch.nn.functional.pad(16**2 * curve.diff(n=2, dim=1), (0, 0, 1, 1))
    exact = torch.autograd.grad(curve, points, pulls, create_graph=True)[0][:, 1:-1].norm(dim=2).mean()
    ours = _turning(points, curve, geometry)[0]
    assert ours.item() == pytest.approx(exact.item(), rel=1e-3)
    slopes = [torch.autograd.grad(loss, points, retain_graph=True)[0] for loss in (ours, exact)]
    assert (slopes[0] - slopes[1]).norm() < 0.01 * slopes[1].norm()


def test_descent_solves_each_of_several_curved_valleys():
    bottoms = torch.tensor([0.5, 1.0, -1.5])

    def cost(unknowns, which):
        x, y = unknowns.T
        return 0.01 + (x - bottoms[which]) ** 2 + 20 * (y - x**2) ** 2

    found, converged = minimise(
        cost, np.zeros((3, 2)), torch.device("cpu"), tolerance=1e-5, evaluations=200, longest_step=1
    )
    assert found == pytest.approx(np.c_[bottoms, bottoms**2], abs=2e-3)
    assert converged.all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda space: space.paths(STARTS, ENDS, path="geodesics"), "Did you mean 'geodesic'"),
        (lambda space: space.paths(STARTS, ENDS[:2]), "not 4 for 2"),
        (lambda space: space.distance([0, 0, 0], [1, 1, 1]), "has 2 latents"),
        (lambda space: space.distance("a.stl", "b.stl"), "use `encode`"),
        (lambda space: space.metric([0, np.nan]), "NaN"),
        (lambda space: Cubic(length=-1), "none negative"),
        (lambda space: Cubic(insertion=0, geodesic=0, length=0), "not all zero"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call(space_of(flat))
