"""Six pictures, from the Dirichlet distribution to a Dirichlet-process mixture.

python examples/tour.py FOLDER    (needs matplotlib: pip install 'stickbreak[plot]')
"""

import argparse
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image
from scipy import stats
from sklearn.datasets import load_iris

import stickbreak as sb
from stickbreak.probability import (
    DirichletMultinomial,
    DirichletProcess,
    GaussianMean,
    gibbs_gaussian,
    monte_carlo_mean,
)

BLUE, ORANGE, GREY, PALE = "#2b6a9f", "#d9822b", "#555555", "#d5d9dd"
STYLE = {
    "axes.edgecolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "figure.dpi": 110,
    "font.size": 9,
    "legend.frameon": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
}


def dirichlet_densities() -> Figure:
    """Each point of the triangle is a distribution over the three symbols at its corners."""
    corners, steps = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]]), 90
    grid = np.array([(i, j, steps - i - j) for i in range(steps + 1) for j in range(steps + 1 - i)])
    shares = (grid + 0.3) / (steps + 0.9)  # Off the edges, where a density can be infinite.
    prior = DirichletMultinomial([2, 2, 2])
    beliefs = {
        "Sparse: (0.7, 0.7, 0.7)": DirichletMultinomial([0.7, 0.7, 0.7]),
        "Even: (8, 8, 8)": DirichletMultinomial([8, 8, 8]),
        "A prior: (2, 2, 2)": prior,
        "After 1 a, 7 b, 2 c: (3, 9, 4)": prior.update([1, 7, 2]),
    }
    figure = Figure((8, 2.2))
    for axes, (title, belief) in zip(figure.subplots(1, 4), beliefs.items(), strict=True):
        density = belief.distribution().pdf(shares.T)
        levels = np.linspace(density.min(), np.quantile(density, 0.98), 9)
        axes.tricontourf(*(grid @ corners / steps).T, density, levels, cmap="Blues", extend="max")
        axes.fill(*corners.T, fill=False, edgecolor=GREY, linewidth=0.8)
        for symbol, place in zip("abc", corners * 1.16 - [0.08, 0.05], strict=True):
            axes.text(*place, symbol, ha="center", va="center", color=GREY)
        axes.set(title=title, aspect="equal", xlim=(-0.12, 1.12), ylim=(-0.1, 1.02))
        axes.set_axis_off()
    return figure


def sharpening_posterior() -> Figure:
    """The posterior over a Gaussian's mean narrows as 1/√n."""
    truth, grid = 1.5, np.linspace(-2, 3.5, 600)
    points = np.random.default_rng(0).normal(truth, 1, 100)
    prior = GaussianMean(mean=0, covariance=1, noise_covariance=1)
    figure = Figure((8, 2.8))
    axes = figure.subplots()
    for n, shade in zip([0, 1, 5, 25, 100], np.linspace(0.3, 1, 5), strict=True):
        density = prior.update(points[:n]).distribution().pdf(grid)
        label = f"n = {n}" if n else "prior"
        axes.plot(grid, density, color=mpl.colormaps["Blues"](shade), label=label)
    axes.axvline(truth, color=ORANGE, linestyle="--", linewidth=1, label="true mean")
    axes.set(xlabel="mean", ylabel="posterior density", xlim=grid[[0, -1]], ylim=0)
    axes.legend(loc="upper left")
    return figure


def gibbs_sampling() -> Figure:
    """A sweep moves along one axis and then the other, so successive draws are alike."""
    covariance, start, burn_in = [[1, 0.9], [0.9, 1]], [-3.2, 3.2], 100
    chain = gibbs_gaussian([0, 0], covariance, 2000, start, random_state=0)
    figure = Figure((8, 2.8))
    path, cloud, running = figure.subplots(1, 3, subplot_kw={"box_aspect": 1})
    grid = np.mgrid[-4:4:100j, -4:4:100j]
    gaussian = stats.multivariate_normal([0, 0], covariance)
    levels = gaussian.logpdf([0, 0]) - np.array([3, 2, 1]) ** 2 / 2
    for axes, title in (path, "The first 15 sweeps"), (cloud, "1,900 sweeps after burn-in"):
        axes.contour(*grid, gaussian.logpdf(np.dstack(grid)), levels, colors=PALE, linestyles="-")
        axes.set(title=title, xlabel="x", ylabel="y")
    path.plot(*np.vstack([start, chain[:15]]).T, ".-", drawstyle="steps-post", color=BLUE, lw=0.9)
    path.plot(*start, "o", color=ORANGE)
    cloud.plot(*chain[burn_in:].T, ".", color=BLUE, markersize=2, markeredgewidth=0)

    ends = np.arange(200, len(chain) + 1, 50)
    for correlated, colour, label in (True, PALE, "batch means"), (False, BLUE, "if independent"):
        mean, error = np.transpose(
            [monte_carlo_mean(chain[:n, 0], correlated=correlated, burn_in=burn_in) for n in ends]
        )
        running.fill_between(ends, mean - 2 * error, mean + 2 * error, fc=colour, label=label)
    running.axhline(0, color=ORANGE, linestyle="--", linewidth=1, label="truth")
    running.set(title="Mean of x, ± 2 errors", xlabel="sweeps")
    running.legend()
    return figure


def broken_sticks() -> Figure:
    """A higher concentration breaks smaller pieces, and G looks more like its base."""
    figure, grid = Figure((8, 3.4)), np.linspace(-3.2, 3.2, 200)
    panels = figure.subplots(2, 3, height_ratios=[1, 7])
    for (stick, measure), concentration in zip(panels.T, [1, 5, 25], strict=True):
        process = DirichletProcess(concentration, stats.norm())
        weights, atoms = process.stick_breaking(random_state=1).sticks(process.n_sticks(1e-4))
        stick.barh(0, weights, left=weights.cumsum() - weights, color=[BLUE, PALE])
        stick.set(title=f"Concentration {concentration}", xlim=(0, 1))
        stick.set_axis_off()
        outline = weights.max() * np.exp(-(grid**2) / 2)
        measure.plot(grid, outline, color=ORANGE, linewidth=1)
        measure.vlines(atoms, 0, weights, color=BLUE, linewidth=1.3)
        measure.set(xlabel="atom", xlim=grid[[0, -1]], ylim=0)
    panels[1, 0].set(ylabel="weight")
    panels[1, 0].text(
        0.68, 0.8, "the base's\nshape", color=ORANGE, transform=panels[1, 0].transAxes
    )
    return figure


def shared_topics() -> Figure:
    """Documents share topics only if their common base is discrete. Here a topic is a number."""
    rng, continuous = np.random.default_rng(3), stats.uniform()
    bases = {
        "A continuous base: no topic is shared": continuous,
        "A base drawn from a Dirichlet process": DirichletProcess(4, continuous).stick_breaking(
            rng
        ),
    }
    figure, n_documents, n_tokens = Figure((8, 3)), 5, 200
    for axes, (title, base) in zip(figure.subplots(1, 2, sharey=True), bases.items(), strict=True):
        documents = [DirichletProcess(2, base).polya_urn(n_tokens, rng) for _ in range(n_documents)]
        used, n_users = np.unique(np.hstack([*map(np.unique, documents)]), return_counts=True)
        shared = used[n_users > 1]
        axes.vlines(shared, 0.5, n_documents + 0.5, color=PALE, linewidth=0.8, zorder=0)
        for row, tokens in enumerate(documents, start=1):
            topics, counts = np.unique(tokens, return_counts=True)
            colours = np.where(np.isin(topics, shared), ORANGE, BLUE)
            axes.scatter(topics, np.full(len(topics), row), 3 * counts, colours, alpha=0.8, lw=0)
        axes.set(title=title, xlabel="topic (area: tokens; orange: shared)", xlim=(-0.05, 1.05))
        axes.set(ylim=(n_documents + 0.6, 0.4))
    figure.axes[0].set(ylabel="document")
    return figure


def petal_lengths() -> Figure:
    """A mixture for 150 irises, measured by Edgar Anderson and published by R. A. Fisher (1936)."""
    lengths, grid = load_iris().data[:, 2], np.linspace(0, 8, 400)
    model = sb.DPGaussianMixture(random_state=0).fit(lengths[:, None])
    figure = Figure((8, 2.9))
    density, number = figure.subplots(1, 2, width_ratios=[3, 2])
    density.hist(lengths, np.arange(0.05, 8, 0.2), density=True, color=PALE, label="150 irises")
    predictive = np.exp(model.score_samples(grid[:, None]))
    density.plot(grid, predictive, color=BLUE, label="posterior predictive")
    density.set(xlabel="petal length (cm)", ylabel="density", xlim=(0, 8))
    density.legend()
    for law, shift, colour, label in (
        (model.n_gaussians_distribution_, -0.2, BLUE, "Gaussian components"),
        (model.n_clusters_distribution_, 0.2, ORANGE, "clusters"),
    ):
        number.bar(law.index + shift, law, 0.4, color=colour, label=label)
    number.set(xlabel="number", ylabel="posterior probability")
    number.xaxis.set_major_locator(MaxNLocator(integer=True))
    number.margins(y=0.25)
    number.legend()
    return figure


PICTURES = (
    dirichlet_densities,
    sharpening_posterior,
    gibbs_sampling,
    broken_sticks,
    shared_topics,
    petal_lengths,
)


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw six pictures of stickbreak.probability.")
    parser.add_argument("folder", type=Path, help="where to write the PNG files")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    with mpl.rc_context(STYLE):
        for draw in PICTURES:
            path = folder / f"{draw.__name__}.png"
            draw().savefig(path)
            Image.open(path).convert("RGB").quantize(256).save(path)  # A palette halves the file.
            print(path)


if __name__ == "__main__":
    main()
