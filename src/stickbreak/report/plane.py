"""The geometry of the map and the scatter plot, with labels that keep clear of each other."""

import textwrap
import unicodedata
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from stickbreak.arrays import Floats
from stickbreak.report import charts
from stickbreak.report.figures import Axis, Tick

WIDTH, HEIGHT = 1000, 700
_UPRIGHT = 420, 1300
_FONTS = {"wide": 15, "narrow": 40}  # By width of screen, in the drawing's units.
_LEADING = 1.15
_LINE_CHARACTERS, _LINES = 14, 3
_ROOMY = 24  # A circle of this radius takes its label upon it.
_MARGIN, _RIM = 62, 14  # From the edge, to the outermost centre and to any circle.
_INKED, _LARGEST = 0.09, 60  # Bubbles cover this share of the map, up to this radius.
_SMALLEST = {"wide": 11, "narrow": 18}  # Room for an id, and for a finger.
_GAP = 140  # Between bubbles, over the root of their number.
_PARTING_STEPS, _SETTLED = 300, 0.5
_SIDES = np.array([[0, 1], [0, -1], [1, 0], [-1, 0], [0.8, 1], [-0.8, 1], [0.8, -1], [-0.8, -1]])
_MOST_POINTS, _MOST_LABELS = 5000, 60
REACH_95 = 2.4477  # Standard deviations: the root of chi-squared's 95th centile, in two dimensions.


class Label(NamedTuple):
    id: int
    font: int
    x: int
    lines: list[tuple[int, str]]  # Each with its y.


class Map(NamedTuple):
    width: int
    height: int
    bubbles: list[list[int]]  # id, x, y, radius
    labels: list[Label]
    numbered: list[int]  # Those with no room for a name, which show their ids.


class Scatter(NamedTuple):
    clusters: list[tuple[int, str, str]]  # id, the path of its points, that of its ellipses
    labels: dict[str, list[Label]]
    x_ticks: list[Tick]
    y_ticks: list[Tick]


def bubble_maps(places: pd.DataFrame, components: pd.DataFrame) -> dict[str, Map]:
    """The map for each width of screen. On a narrow one it stands on its side."""
    table = components.merge(places, on="id")
    names = dict(zip(table["id"], table["name"], strict=True))
    shares = table["share"].to_numpy() + 1e-12
    radii = np.sqrt(shares / shares.sum() * _INKED * WIDTH * HEIGHT / np.pi)
    true_radii = radii * min(_LARGEST / radii.max(), 1)
    spots = table[["x", "y"]].to_numpy()
    spots = spots - (spots.min(axis=0) + spots.max(axis=0)) / 2
    # Each direction fills its room, unless that would blow a near line up into a cloud.
    spots = spots / np.maximum(np.ptp(spots, axis=0), max(np.ptp(spots) / 2, 1))
    length = min(0.3 + len(table) / 30, 1)  # A few components need less of the page.
    maps = {}
    for screen, turned, size in (
        ("wide", spots, np.array([WIDTH, HEIGHT * length])),
        ("narrow", spots[:, ::-1], np.array(_UPRIGHT) * [1, length]),
    ):
        radii = np.maximum(true_radii, _SMALLEST[screen])
        centres = _parted(turned * (size - 2 * _MARGIN) + size / 2, radii, size)
        bubbles = np.column_stack([table["id"], centres, radii]).round().astype(int).tolist()
        labels = _labels(names, centres, radii, _FONTS["wide"], size)
        named = {label.id for label in labels}
        numbered = [id for id in names if id not in named]
        maps[screen] = Map(round(size[0]), round(size[1]), bubbles, labels, numbered)
    return maps


def scatter(points: pd.DataFrame, ellipses: pd.DataFrame, names: Mapping[int, str]) -> Scatter:
    """Draw the points, and the ellipse that would hold 95% of each named cluster if normal."""
    points = points.iloc[:: -(-len(points) // _MOST_POINTS) or 1]
    ellipses = ellipses[ellipses["id"].isin(list(names))]
    turn = np.linspace(0, 2 * np.pi, 49)
    outlines: dict[int, list[Floats]] = {}
    for id, x, y, xx, xy, yy in ellipses.to_numpy().tolist():
        variances, directions = np.linalg.eigh([[xx, xy], [xy, yy]])
        arms = REACH_95 * directions * np.sqrt(variances.clip(0))
        outlines.setdefault(int(id), []).append(arms @ [np.cos(turn), np.sin(turn)] + [[x], [y]])
    drawn = [points[["x", "y"]].to_numpy().T, *(o for each in outlines.values() for o in each)]
    x_axis, y_axis = (
        Axis.around(min(row, default=0), max(row, default=1), n_steps)
        for row, n_steps in zip(np.hstack(drawn), (4, 6), strict=True)
    )

    def placed(xy: Floats) -> tuple[Floats, Floats]:
        return x_axis.place(xy[0]), y_axis.place(xy[1])

    clusters = [
        (
            id,
            charts.dots(*placed(points[points["id"] == id][["x", "y"]].to_numpy().T)),
            "".join(charts.path(*placed(outline)) + "z" for outline in outlines.get(id, [])),
        )
        for id in sorted({*points["id"], *outlines})
    ]
    # The smaller ellipses come later, so that they lie on top and can be clicked.
    areas = (ellipses["xx"] * ellipses["yy"] - ellipses["xy"] ** 2).groupby(ellipses["id"]).max()
    clusters.sort(key=lambda cluster: -areas.get(cluster[0], 0))
    labelled = {id: name for id, name in names.items() if id in outlines}
    means = np.array([placed(outlines[id][0][:, 1:].mean(axis=1)) for id in labelled]).reshape(
        -1, 2
    )
    centres = means * [WIDTH, -HEIGHT] + [0, HEIGHT]
    radii, size = np.zeros(len(centres)), np.array([WIDTH, HEIGHT], float)
    labels = {
        screen: _labels(labelled, centres, radii, font, size) for screen, font in _FONTS.items()
    }
    return Scatter(clusters, labels, x_axis.ticks(), y_axis.ticks())


def _parted(centres: Floats, radii: Floats, size: Floats) -> Floats:
    """Push overlapping circles apart, within the drawing."""
    angles, gap = np.arange(len(radii)), _GAP / len(radii) ** 0.5
    centres = centres + 0.01 * np.column_stack([np.cos(angles), np.sin(angles)])
    for step in range(_PARTING_STEPS):
        offsets = centres[:, None] - centres
        distances = np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        overlaps = np.maximum(radii[:, None] + radii + gap - distances, 0)
        if np.triu(overlaps, 1).max() < _SETTLED and step:
            break
        centres = centres + (offsets * (overlaps / distances / 2)[..., None]).sum(axis=1)
        centres = centres.clip(radii[:, None] + _RIM, size - radii[:, None] - _RIM)
    return np.asarray(centres)


def _labels(
    names: Mapping[int, str], centres: Floats, radii: Floats, font: int, size: Floats
) -> list[Label]:
    """Label each circle in turn: upon it if it is large, or on its first free side, if any."""
    boxes = np.empty((0, 2, 2))  # The centre and half size of each label so far.
    labels, middle = [], size / 2
    for index, (id, name) in enumerate(islice(names.items(), _MOST_LABELS)):
        lines = textwrap.wrap(name, _LINE_CHARACTERS, max_lines=_LINES, placeholder="…") or [""]
        half = font * np.array([max(map(_ems, lines)) / 2 + 0.2, _LEADING * len(lines) / 2 + 0.1])
        centre, radius = centres[index], radii[index]
        beside = [(spot, radii) for spot in centre + _SIDES * (half + radius + 1)]
        upon = [(centre, np.where(np.arange(len(radii)) == index, 0, radii))]
        for spot, keep_off in beside if 0 < radius < _ROOMY else upon + beside:
            clear = np.linalg.norm(np.maximum(np.abs(centres - spot) - half, 0), axis=1)
            if (
                (np.abs(spot - middle) + half <= middle).all()
                and (clear >= keep_off).all()
                and (np.abs(boxes[:, 0] - spot) >= boxes[:, 1] + half).any(axis=1).all()
            ):
                boxes = np.concatenate([boxes, [[spot, half]]])
                rises = font * _LEADING * (np.arange(len(lines)) - (len(lines) - 1) / 2)
                heights = (spot[1] + rises).round().astype(int).tolist()
                labels.append(
                    Label(id, font, round(spot[0]), list(zip(heights, lines, strict=True)))
                )
                break
    return labels


def _ems(text: str) -> float:
    """A generous width, since the reader's font is unknown."""
    return sum(
        1.0
        if unicodedata.east_asian_width(letter) in "WF" or letter in "mwMW…"
        else 0.75
        if letter.isupper()
        else 0.35
        if letter in " ijltfr.,'"
        else 0.6
        for letter in text
    )
