"""The report's size and speed, and the error rates of its statistics."""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import stickbreak as sb
from benchmarks.rivals import timed
from stickbreak import report
from stickbreak.evaluation.comparisons.groups import groups
from stickbreak.evaluation.comparisons.trends import shifts, trends


def speeches(data):
    """The State of the Union report by year and party, rebuilt from its folder"""
    with TemporaryDirectory() as folder:
        focus = {"time": "year", "by": "party", "unit": "president"}
        sb.topics(data.path("sotu.csv.gz"), sweeps=100, output=folder, quiet=True, **focus)
        seconds = timed(lambda: sb.load(folder).report(folder))
        size = Path(folder, "report.html").stat().st_size
    yield {"seconds": f"{seconds:.1f}", "MB": f"{size / 1e6:.2f}"}


def large_page(data, n_rows=100_000, n_topics=300, n_words=50_000):
    """A report on made-up tables for 100,000 documents and 300 topics, by date and 20 groups"""
    rng = np.random.default_rng(0)
    letters = rng.integers(97, 123, (n_words, 8), dtype=np.uint8)
    vocabulary = [word.tobytes().decode() for word in letters]
    topic_word = rng.gamma(0.02, size=(n_topics, n_words))
    shares = pd.DataFrame(rng.dirichlet(np.full(n_topics, 0.05), n_rows))
    dates = pd.Series(pd.Timestamp("2022") + pd.to_timedelta(rng.integers(1095, size=n_rows), "D"))
    labels = pd.Series(rng.integers(20, size=n_rows)).map("Department {}".format)
    top = [[vocabulary[word] for word in np.argsort(-row)[:10]] for row in topic_word]
    components = pd.DataFrame(
        {
            "id": range(n_topics),
            "name": [" ".join(words[:3]) for words in top],
            "share": shares.mean(),
            "major": True,
            "words": [" ".join(words) for words in top],
        }
    )
    passage = " ".join(vocabulary[:300]), [(start, start + 8) for start in range(0, 2700, 27)]

    started = time.perf_counter()
    quotations = [(id, "12345", 0.9, *report.excerpt(*passage)) for id in list(shares) * 5]
    content = report.Content(
        kind="topic",
        title="A large collection",
        components=components,
        summary={"model": "LDA", "input": {"rows": n_rows}},
        words=report.word_table(components, topic_word, vocabulary),
        search=report.search_table(components, topic_word, vocabulary),
        related=report.related_table(components, topic_word),
        map=report.map_table(components, topic_word),
        quotations=pd.DataFrame(quotations, columns=["id", "source", "share", "text", "marks"]),
        time="date",
        trends=trends(shares, dates),
        shifts=shifts(shares, dates),
        by="department",
        groups=groups(shares, labels),
    )
    tabulated = time.perf_counter()
    page = report.render(content)
    yield {
        "tables, s": f"{tabulated - started:.1f}",
        "page, s": f"{time.perf_counter() - tabulated:.1f}",
        "MB": f"{len(page.encode()) / 1e6:.2f}",
    }


# From each event until the frame that shows its result.
_ACTIONS = """async () => {
  const find = (selector) => document.querySelector(selector);
  const enter = (selector, value) => {
    find(selector).value = value;
    find(selector).dispatchEvent(new Event("input", { bubbles: true }));
  };
  const actions = [
    ...["s", "space", "space shuttle", "the right to bear arms"].map((query) => [
      "search for topics", () => enter("#query", query),
    ]),
    ["search for topics", () => enter("#query", "")],
    ["open a view", () => find("#ranked a").click()],
    ["next page", () => find(".current [value='1']").click()],
    ["follow a dot", () => find(".current .dot").click()],
    ["open a view", () => find(".current [rel=next]").click()],
    ["open a view", () => find("nav [href='#documents']").click()],
    ...["e", "drive", '"hard drive"'].map((query) => [
      "search the text", () => enter(".current [name=q]", query),
    ]),
    ["filter", () => enter(".current label:last-child select", "sci.med")],
    ["open a view", () => find("nav [href='#time']").click()],
  ];
  const slowest = {};
  for (const [name, act] of actions) {
    await new Promise((done) => setTimeout(done, 300));
    const start = performance.now();
    act();
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    slowest[name] = Math.max(slowest[name] ?? 0, performance.now() - start);
  }
  return slowest;
}"""


def response_times(page_file):
    """In Chromium: the milliseconds to load, and the slowest action of each kind."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        load = 1000 * timed(lambda: page.goto(page_file.as_uri()))
        return {"load": load} | page.evaluate(_ACTIONS)


def responses(data, n_rows=100_000):
    """The page of a default fit to 100,000 paragraphs of 20ng, by post number and newsgroup"""
    posts = pd.read_json(data.path("20ng.jsonl.gz"), lines=True).reset_index(names="post")
    rows = posts.assign(text=posts["text"].str.split(r"\n\s*\n", regex=True)).explode("text")
    rows = rows[rows["text"].str.split().str.len() >= 5][["post", "label", "text"]][:n_rows]
    with TemporaryDirectory() as folder:
        fit = sb.topics(rows, time="post", by="label", output=folder, quiet=True)
        page_file = Path(folder, "report.html")
        times = pd.DataFrame([response_times(page_file) for _ in range(3)]).median()
        yield {"topics": len(fit.topics), "MB": f"{page_file.stat().st_size / 1e6:.2f}"} | {
            f"{name}, ms": f"{milliseconds:.0f}" for name, milliseconds in times.items()
        }


def uneven_spreads(data, runs=400, n_topics=20):
    """Two groups that vary unequally: runs that claim a difference, with and without one"""
    rng = np.random.default_rng(0)

    def equal_means(first, second):
        return [rng.dirichlet(np.full(n_topics, prior), n) for n, prior in (first, second)]

    def longer(n, times):
        lengths = (rng.lognormal(np.log(mean), 0.5, (n, 1)) for mean in (40 * times, 40))
        return [(rng.dirichlet(np.full(n_topics, 0.03), n) * x + 0.1) / (x + 2) for x in lengths]

    def separated(n):
        early, late = rng.dirichlet(np.ones(n_topics), (2, n)) / 2
        early[:, 0] = rng.uniform(0, 0.003, n)
        late[:, 0] = (0.003 + rng.lognormal(-3.5, 1.5, n)).clip(max=1)
        return early, late

    cases = {
        "a difference: each of 12 above each of 12": lambda: separated(12),
        "none: 10 and 90 units, priors 2 and 50": lambda: equal_means((10, 2), (90, 50)),
        "none: 14 and 14 units, priors 0.05 and 0.5": lambda: equal_means((14, 0.05), (14, 0.5)),
        "none: 14 documents, and 14 three times as long": lambda: longer(14, 3),
        "none: 14 documents, and 14 six times as long": lambda: longer(14, 6),
    }
    for name, draw in cases.items():
        claims = []
        for _ in range(runs):
            first, second = draw()
            labels = pd.Series([0] * len(first) + [1] * len(second))
            claims.append(groups(pd.DataFrame(np.r_[first, second]), labels)["differs"].any())
        yield {"case": name, "claims": f"{np.mean(claims):.1%}"}


def false_claims(data, runs=400, n_topics=20):
    """Labels shuffled among units: runs that claim any difference, and 95% intervals that hold"""
    rng = np.random.default_rng(0)
    for sizes in ((50, 50), (8, 8), (5, 95), (3, 8, 20, 60), (10,) * 8):
        for prior in (1, 0.1):
            labels, claims, held = np.arange(len(sizes)).repeat(sizes), [], []
            for _ in range(runs):
                shares = pd.DataFrame(rng.dirichlet(np.full(n_topics, prior), len(labels)))
                table = groups(shares, pd.Series(rng.permutation(labels)))
                claims.append(table["differs"].any())
                held.append(
                    ((table["low"] <= 1 / n_topics) & (table["high"] >= 1 / n_topics)).mean()
                )
            yield {
                "units in each group": ", ".join(map(str, sizes)),
                "Dirichlet prior of shares": prior,
                "claims": f"{np.mean(claims):.1%}",
                "coverage": f"{np.mean(held):.1%}",
            }


def planted_difference(data, runs=400, n_topics=20):
    """One of 20 topics at 10% in one group of 50 units and 5% in the other: runs that find it"""
    rng = np.random.default_rng(0)
    means = np.full((2, n_topics), 0.05)
    means[0] = [0.1] + [0.9 / (n_topics - 1)] * (n_topics - 1)
    for concentration, n_documents in ((40, 1), (20, 1), (5, 1), (5, 5), (5, 10), (2, 10), (2, 20)):
        units = pd.Series(np.arange(100).repeat(n_documents))
        found, spread = [], ((n_topics - 1) / (concentration + 1) / n_documents) ** 0.5
        for _ in range(runs):
            shares = [rng.dirichlet(concentration * mean, 50 * n_documents) for mean in means]
            found.append(groups(pd.DataFrame(np.vstack(shares)), units // 50, units)["differs"][0])
        yield {
            "concentration": concentration,
            "documents a unit": n_documents,
            "spread of a unit's share / its mean": f"{spread:.2f}",
            "found": f"{np.mean(found):.0%}",
        }
