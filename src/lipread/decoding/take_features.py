"""Describing each frame of a phrase, so that two takes of it can be compared."""

import numpy as np

from lipread.arrays import Floats, Pixels, unit

CELL_ROWS, CELL_COLUMNS = range(20, 53, 8), range(20, 61, 8)
REACHED = np.s_[:, 12:60, 12:68]
"""The pixels that those cells pool."""
DIRECTIONS = 8
GROUP_WEIGHTS = (0.8, 0.6, 1.0, 1.0)
FRAMES_PER_DIRECTION, MAX_DIRECTIONS = 2, 300
"""About how many directions are evened out; with few takes, few can be estimated."""
MAX_FITTED_FRAMES = 4000
STRETCH_COST = 0.05
"""Added for each frame by which one take is held back, since pace tells phrases apart too."""


def frame_features(crops: Pixels, embedding: Floats) -> list[Floats]:
    """Groups of (frames, features), from steady crops: the halves of the network's embedding, which knows speech,
    and plain edges, which know this face's oddities."""
    down, across = (np.gradient(crops.astype(np.float32), axis=axis)[REACHED] for axis in (1, 2))
    rows, columns = _pooling(CELL_ROWS), _pooling(CELL_COLUMNS).T
    angles = np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False, dtype=np.float32)
    edges = np.stack([rows @ np.maximum(np.cos(a) * across + np.sin(a) * down, 0) @ columns for a in angles], axis=1)
    edges = unit(np.sqrt(edges).reshape(len(crops), -1))
    change = np.gradient(edges, axis=0) if len(crops) > 1 else 0 * edges
    return [*np.split(embedding, 2, axis=1), edges, change]


def _pooling(centres: range) -> Floats:
    """(cells, pixels). Cells fade into their neighbours, so that a shift of a pixel or two changes little."""
    distances = np.abs(np.array(centres)[:, None] - np.arange(centres[0] - centres.step, centres[-1] + centres.step))
    return np.asarray((1 - distances / centres.step).clip(0), np.float32)


class Whitening:
    """Evens out the directions in which one person's takes vary most, so that small cues count too."""

    def __init__(self, takes: list[list[Floats]]) -> None:
        self._transforms = []
        for group in zip(*takes, strict=True):
            frames = np.concatenate(group)
            frames = frames[:: 1 + len(frames) // MAX_FITTED_FRAMES]
            mean = frames.mean(axis=0)
            variances, directions = np.linalg.eigh((frames - mean).T @ (frames - mean))
            floor = variances.sum() / min(len(frames) / FRAMES_PER_DIRECTION, MAX_DIRECTIONS)
            gains = (variances.clip(0) + floor + 1e-9) ** -0.5
            self._transforms.append((mean, (directions * gains).astype(np.float32)))

    def __call__(self, groups: list[Floats]) -> Floats:
        """(frames, features), each frame a unit vector."""
        pairs = zip(groups, self._transforms, GROUP_WEIGHTS, strict=True)
        return unit(np.hstack([weight * unit((group - mean) @ matrix) for group, (mean, matrix), weight in pairs]))


def warped_distances(query: Floats, templates: list[Floats]) -> Floats:
    """The mean cosine distance along the best time warping of the query onto each template."""
    lengths = np.array([len(template) for template in templates])
    costs = np.zeros((len(query), len(templates), lengths.max()), np.float32)
    for number, template in enumerate(templates):
        costs[:, number, : len(template)] = 1 - query @ template.T
    totals = np.cumsum(costs + STRETCH_COST, axis=2)
    best = totals[0] + costs[0, :, :1] - STRETCH_COST
    for cost, total in zip(costs[1:], totals[1:], strict=True):
        arriving = best + cost + STRETCH_COST
        np.minimum(arriving[:, 1:], best[:, :-1] + 2 * cost[:, 1:], out=arriving[:, 1:])
        # Steps along the template are a running minimum, so a whole row is done at once.
        best = total + np.minimum.accumulate(arriving - total, axis=1)
    return np.asarray(best[np.arange(len(templates)), lengths - 1] / (lengths + len(query)))
