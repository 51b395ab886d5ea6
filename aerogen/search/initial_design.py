"""The initial design: space-filling samples, steps from a baseline, or a fast guide's optimum.

The constants here were chosen by factorial trials on aerofoils and on the airliner.
"""

from collections.abc import Iterator

import numpy as np

from aerogen.errors import NoCandidateError
from aerogen.search.evolution import evolve
from aerogen.search.goals import obstacles
from aerogen.search.problem import Problem
from aerogen.search.trust_region import Candidate, TrustRegion
from aerogen.shapes.kind import Array

SAME = 1e-4  # designs nearer than this, in deviations of the data, are one design
_POOL = {True: 400, False: 16}  # shapes that are measured for each trial, by whether that is quick
_ABOUT_BASELINE = 0.4  # the radius about a baseline within which half of that pool lies
_NEAR_LIMITS = 0.12  # the share of the pool, nearest to a limit, that trials are drawn from
_MOST_RARITY = 20.0  # of log density: how far past the data a global search goes, in a space that widens
_STEPS = np.array([0.5, -0.5, 0.15, -0.15])  # in deviations: the first that keeps the limits is taken
_GENERATIONS = 25


def one_at_a_time(problem: Problem, tried: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Yields steps from the baseline along the least explored variables, which give every output's slopes.

    On the airliner these save five runs over a space-filling design.
    """
    variables = problem.variables
    assert variables.baseline is not None
    offsets = ((tried - variables.baseline) / variables.scale)[:, : variables.latent]
    unseen = 1 - np.diag(np.linalg.pinv(offsets) @ offsets)
    for axis in np.argsort(-unseen.round(1) + 0.01 * rng.random(len(unseen))):
        steps = np.outer(rng.choice([-1, 1]) * _STEPS, variables.scale * (np.arange(tried.shape[1]) == axis))
        points = variables.baseline + steps
        for point in points[problem.distances(points, tried).min(axis=1, initial=1) > SAME]:
            if problem.violations(variables.measure(point[None]))[0] == 0:
                yield point


def space_filling(problem: Problem, tried: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Yields valid points within the limits on measures, with odds in proportion to distance from `tried`.

    Raises `NoCandidateError` once it can find no more.
    """
    points, measures = _pool(problem, rng)
    violations = problem.violations(measures)
    gaps = problem.distances(points, tried).min(axis=1, initial=1.5)
    passed = np.flatnonzero((violations == 0) & (gaps > SAME))
    # Limits are set because objectives press on them, so shapes near one are likelier to be good.
    if problem.measure_limits:
        order = np.argsort(problem.margins(measures[passed]).min(axis=1), kind="stable")
        passed = passed[order[: max(int(_NEAR_LIMITS * len(passed)), 12)]]
    for row in passed[np.argsort(rng.exponential(size=len(passed)) / gaps[passed])]:
        yield points[row]

    seen = [measures]
    for start in _starts_near_limits(problem, points[np.argsort(violations, kind="stable")], rng):
        found = _projected(problem, start)
        seen.append(found.measures[None])
        if found.violation == 0 and problem.distances(found.point[None], tried).min(initial=1) > SAME:
            yield found.point
    raise _no_candidate(problem, np.vstack(seen))


def guide_optimum(problem: Problem, rng: np.random.Generator) -> Array | None:
    """The best point of a global search on the fast guide alone, or None if the guide has no answers."""
    variables, worst = problem.variables, 1e6

    def rank(points: Array) -> tuple[Array, Array]:
        assert problem.guide is not None
        measures, (outputs, doubt) = variables.measure(points), problem.guide(points)
        violations = problem.violations(measures, outputs) + np.maximum(doubt, 0)
        violations += np.maximum(variables.rarity(points) - _MOST_RARITY * variables.widens, 0) / 5
        return np.nan_to_num(problem.costs(measures, outputs)), np.minimum(violations, worst)

    points, measures = _pool(problem, rng)
    points = points[np.argsort(problem.violations(measures), kind="stable")[:300]]
    if variables.widens:
        points[:, variables.latent :] = rng.standard_normal(points[:, variables.latent :].shape)
    best = evolve(rank, points, _GENERATIONS, rng)[:1]
    return best[0] if rank(best)[1] < worst else None


def _pool(problem: Problem, rng: np.random.Generator) -> tuple[Array, Array]:
    """Returns points within the data, and their measures, which may break limits or be NaN."""
    variables = problem.variables
    points = variables.samples(_POOL[variables.quick], rng)
    if variables.baseline is not None:
        region = TrustRegion(problem, variables.baseline, _ABOUT_BASELINE, 0, modes=False)
        about = region.points(region.scatter(2 * len(points), rng, least=0.3))
        about = about[variables.rarity(about) <= 0][: len(points) // 2]
        points[: len(about)] = about
    return points, variables.measure(points)


def _starts_near_limits(problem: Problem, points: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Yields the first few `points`, and then the least infeasible that a global search finds from them."""
    yield from points[:3]
    variables = problem.variables

    def rank(points: Array) -> tuple[Array, Array]:
        violations = np.minimum(problem.violations(variables.measure(points)), 1e6)
        return violations[:, None], np.maximum(variables.rarity(points) - _MOST_RARITY * variables.widens, 0)

    yield from evolve(rank, np.vstack([points[:50], variables.samples(50, rng)]), _GENERATIONS, rng)[:6]


def _projected(problem: Problem, point: Array) -> Candidate:
    """The nearest point that keeps the limits, or else the one that came nearest to keeping them."""
    variables, found = problem.variables, list[Candidate]()
    for radius in (0.5, 0.25, 0.25, 0.1):
        region = TrustRegion(problem, point, radius, _MOST_RARITY * variables.widens, modes=variables.widens)

        def score(points: Array, _: Array, region: TrustRegion = region) -> tuple[Array, Array]:
            gaps = problem.distances(points, region.centre[None]) / region.radius
            return gaps[:, 0] ** 2, gaps[:, :0]

        start = np.zeros(region.axes.shape[1])
        found += [region.check(score, start), *region.solve(score, start, iterations=15)]
        best = min(found, key=lambda candidate: candidate.violation)
        if best.violation == 0:
            break
        point = best.point
    return best


def _no_candidate(problem: Problem, measures: Array) -> NoCandidateError:
    valid = measures[np.isfinite(measures).all(axis=1)]
    measured = [dict(zip(problem.variables.names, row, strict=True)) for row in valid.tolist()]
    if not (found := obstacles(problem.measure_limits, measured)):
        return NoCandidateError("No shape was found in the design space that is both valid and new.")
    return NoCandidateError(
        "No shape was found in the design space that keeps the limits on its measures, so none is evaluated. "
        f"{'. '.join(map(str, found))}. Relax that, or train on other shapes.",
        measured,
    )
