"""What a reader can do on the page, on a desktop and on a phone."""

import io
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import report_examples as examples
from matplotlib.image import imread
from playwright.sync_api import expect

from stickbreak import report
from stickbreak.report.figures import percent

INSPECT = Path(__file__).with_name("inspect.js").read_text()
MARKUP = """=1+1</script><img src=x onerror=alert(2)>"'&amp;<!--"""
CONTENT = examples.explained(examples.topics())
PAGE = report.render(CONTENT, passages=examples.passages(CONTENT))
QUERIES = {'"came to 11é"': [11], '"to came"': [], "minute 2003": [103], "q": [], "of came": [7]}
QUERIES |= dict.fromkeys(["QUINOA, 7e", "GROSSE", "增长", "اسواق", "9/11"], (7,))
TREND = CONTENT.trends.query("id == 0").reset_index()


@pytest.fixture(params=[1280, 360])
def see(visit, request):
    return partial(visit, width=request.param)


def texts(page, selector):
    return page.locator(f"{selector} >> visible=true").all_inner_texts()


def titles(page):
    return texts(page, ".passages figcaption b")


def saved(page, chart, what):
    with page.expect_download() as download:
        page.locator(chart).first.get_by_text(f"Save {what}").click()
    return io.BytesIO(Path(download.value.path()).read_bytes())


def test_the_first_screen_has_areas_and_subjects_but_no_general_topic(see):
    components = CONTENT.components.assign(general=CONTENT.components["id"] == 2)
    page = see(report.render(replace(CONTENT, components=components)))
    links = page.locator(".area a:not(.all)").all()
    in_sight = [link.inner_text() for link in links if link.bounding_box()["y"] < 640]
    assert in_sight == ["farm", "farm", "école", "Rest", "ship", "court"]
    assert "bank" not in texts(page, "#ranked a")


def test_passages_are_paged_opened_filtered_and_searched(see):
    page = see(PAGE, "#topic-1")
    assert titles(page) == [f"Minute {n}" for n in range(1, 30, 3)]
    first = page.locator("#topic-1 .passages figure").first
    assert (
        "Minute 1 · 1901 · Blue · Document 2 · passage 3 of 4 · 90% on this topic"
        in first.inner_text()
    )
    assert (texts(first, "mark"), "Opening" in first.inner_text()) == (["ship1"], False)
    first.get_by_text("Read the whole").click()
    assert "Opening 1." in first.inner_text()
    page.locator("#topic-1").get_by_text("Next").click()
    assert (titles(page)[0], texts(page, ".count")) == ("Minute 31", ["11–20 of 40 documents."])

    page.locator("select:visible").last.select_option("Red")
    assert titles(page)[:2] == ["Minute 7", "Minute 16"]
    page.locator("select:visible").first.select_option(TREND["period"][1])
    assert titles(page) == ["Minute 7"]
    page.reload()
    assert titles(page) == ["Minute 7"]
    page.get_by_role("link", name="Documents", exact=True).click()
    for query, found in QUERIES.items():
        page.get_by_role("searchbox").fill(query)
        assert titles(page) == [f"Minute {n}" for n in found]
    page.get_by_role("searchbox").fill("quin")
    assert texts(page, "mark") == ["Quinoa"]
    assert page.evaluate(INSPECT) == []


def test_a_passage_leads_to_the_rest_of_its_document(visit):
    page = visit(PAGE, "#topic-1")
    page.get_by_role("link", name="passage 3 of 4").click()
    assert titles(page) == ["Minute 3", "Minute 2", "Minute 1", "Minute 0"]


def test_a_sample_says_that_it_is_one(visit):
    page = visit(report.render(CONTENT, passages=examples.passages(CONTENT, total=5000)), "#area-0")
    assert "of 80 documents. This page holds a sample, 120 of 5,000" in texts(page, ".count")[0]


def test_search_takes_words_as_people_type_them(see):
    page = see(PAGE)
    for query, found in {
        '"bank19"': ["bank"],
        "Ship3.": ["ship"],
        "farm2 of the farm3": ["farm"],
        "farm2,court2": ["farm", "court"],  # No topic has both.
        "court2 zebra": ["court"],
        "farms": ["farm"],
        "quinoa": ["ship"],  # Only a passage has it.
        "9/11": ["ship"],
        "the ship1 came": ["ship"],
        "of": [],
        "cou ": [],
    }.items():
        page.get_by_role("searchbox").fill(query)
        assert texts(page, "#results a") == found, query
    page.get_by_role("searchbox").fill("andes")
    page.get_by_role("link", name="Read the 1 document").click()
    assert titles(page) == ["Minute 7"]
    page.go_back()
    assert texts(page, "#results a") == ["ship"]


def test_a_dot_gives_its_figures_and_leads_to_its_documents(see):
    page = see(PAGE, "#topic-0")
    dots, readout = page.locator("#topic-0 .dot"), page.locator("#topic-0 .readout")
    ways = {
        3: dots.nth(3).hover,
        5: dots.nth(5).focus,
        6: partial(page.keyboard.press, "ArrowRight"),
        9: dots.nth(9).tap,
    }
    for n, point in ways.items():
        point()
        share, low, high = map(percent, TREND.loc[n, ["share", "low", "high"]])
        assert readout.inner_text().startswith(f"{TREND['period'][n]}: {share} ({low} to {high})")
    assert page.url.endswith("#topic-0")
    dots.nth(9).tap()
    assert titles(page) == ["Minute 45", "Minute 48"]
    expect(page.locator("#topic-0 .count")).to_be_in_viewport()


def test_the_largest_changes_lead_and_a_band_that_runs_off_is_marked(see):
    shifts = CONTENT.shifts.assign(change=[0.2, 0.1, 0.3, 0.05, 0.01, -0.1], id=range(6))
    trends = CONTENT.trends.assign(high=CONTENT.trends["share"])
    trends.loc[(trends["id"] == 2) & (trends["period"] == TREND["period"][4]), "high"] = 0.99
    content = replace(CONTENT, shifts=shifts.assign(differs=shifts["id"] > 2), trends=trends)
    page = see(report.render(content))
    assert texts(page, "#time figcaption a") == ["bank", "farm", "ship", "mine"]
    chart = page.locator("#time .figure").first
    mark, dot = (
        chart.locator(".runs-off").bounding_box(),
        chart.locator(".dot").nth(4).bounding_box(),
    )
    assert dot["x"] < mark["x"] + mark["width"] / 2 < dot["x"] + dot["width"]
    page.get_by_text("2 more that rose").click()
    assert texts(page, "#time th a") == ["court", "école"]


def test_groups_print_their_intervals_and_open_in_full(see):
    content = examples.topics(labels=[f"Group {n % 20}" for n in range(120)])
    page = see(report.render(content, passages=examples.passages(content)), "#topic-0")
    rows = content.groups.query("id == 0").set_index("group")
    spelled = rows["low"].map(percent) + " to " + rows["high"].map(percent)
    assert texts(page, ".ranges small") == spelled[texts(page, ".ranges th")].tolist()
    page.get_by_role("button", name="All 20 groups").click()
    assert texts(page, ".all-figures td:last-child") == spelled.tolist()
    assert page.evaluate(INSPECT) == []
    page.locator(".all-figures").get_by_text("Group 10").click()
    assert titles(page) == ["Minute 6", "Minute 66"]


def test_a_chart_is_saved_as_a_picture_and_as_its_figures(see):
    page = see(PAGE)
    table = pd.read_csv(saved(page, "#time .figure", "CSV"))
    assert table["year"].tolist() == TREND["period"].tolist()
    figures = ["rows", "share", "low", "high"]
    assert table[figures].to_numpy() == pytest.approx(TREND[figures].to_numpy(), rel=1e-3)
    picture = imread(saved(page, "#time .figure", "picture"))[..., :3]
    is_line = np.abs(255 * picture - [0x14, 0x65, 0x7D]).max(axis=2) < 30
    assert is_line.any(axis=0).mean() > 0.6  # The line crosses the picture.
    assert page.locator("#front .figure").count() == page.locator("#front .tools").count() > 15


@pytest.mark.parametrize("place", ["nav >> text=Time", "nav >> text=Map", "#top h1"])
def test_back_returns_to_the_same_place(see, place):
    page = see(PAGE)
    page.locator(place).click()
    link = page.locator("#outcome a:visible").last
    link.scroll_into_view_if_needed()
    before = page.evaluate("scrollY")
    link.click()
    assert page.evaluate("scrollY") == 0 < before
    page.go_back()
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") == before


def test_the_place_and_its_open_lists_outlast_a_reload(visit):
    page = visit(PAGE, "#time")
    page.get_by_text("1 minor topic, with").click()
    page.locator("#ranked").get_by_text("mine", exact=True).focus()
    before = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    page.reload()
    page.go_back()
    expect(page.locator("#ranked .minor")).to_have_attribute("open", "")
    assert page.evaluate("scrollY") == before


def test_every_bubble_is_named_and_opens_its_own_topic(see):
    content = examples.topics(examples.word_model([f"subject number {n}x" for n in range(45)], 3))
    page = see(report.render(content), "#map")
    named = page.locator("#map :is(.label, .key a):visible")
    circles = page.locator("#map a:has(circle):visible")
    hrefs = "links => links.map((link) => link.getAttribute('href')).sort()"
    assert named.evaluate_all(hrefs) == circles.evaluate_all(hrefs)
    assert circles.count() == 44
    strays = """links => links.filter((link) => {
        link.scrollIntoView({ block: "center" });
        const { x, y, width } = link.querySelector("circle").getBoundingClientRect();
        return width < 22 || [[0.5, 0.5], [0.1, 0.5], [0.9, 0.5], [0.5, 0.1], [0.5, 0.9]].some(([a, b]) => {
            const hit = document.elementFromPoint(x + a * width, y + b * width).closest("a");
            return hit.getAttribute("href") !== link.getAttribute("href");
        });
    }).length"""  # noqa: E501
    assert circles.evaluate_all(strays) == 0
    circles.first.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert texts(page, "h1") == ["subject number 1x"]


def test_a_scatter_plot_opens_a_cluster_by_keyboard_and_anywhere_in_it(see):
    page = see(report.render(examples.numeric()), "#map")
    assert texts(page, "#map .key a") == ["small", "heavy", "long"]
    cluster = page.locator(".scatter a:has(path)[href='#cluster-1']")
    box = cluster.locator(".ellipse").bounding_box()
    page.mouse.click(box["x"] + 0.8 * box["width"], box["y"] + 0.2 * box["height"])
    assert texts(page, "h1") == ["heavy"]
    page.go_back()
    page.locator(".scatter a:has(path)[href='#cluster-2']").press("Enter")
    assert texts(page, "h1") == ["long"]


def test_areas_outcomes_and_edits_have_views(see):
    of_areas = replace(examples.topics(examples.word_model(["farm", "Rest"])), kind="area")
    page = see(report.render(CONTENT, of_areas, examples.passages(CONTENT)))
    assert "Higher values go most surely with farm." in texts(page, "#outcome .finding")
    assert "Merged topics 0 (“farm”) and 9" in texts(page, "#edits li")[0]
    page.locator("#areas").get_by_role("link", name="Rest").click()
    assert texts(page, "h2") == ["Its topics", "By year", "By party", "Typical documents"]
    assert texts(page, ".plain th a") == ["ship", "court", "mine"]
    assert titles(page)[:2] == ["Minute 1", "Minute 4"]
    assert page.evaluate(INSPECT) == []


def test_segments_are_drawn_column_by_column(see):
    page = see(report.render(examples.segments()))
    ages, plans = page.locator("#columns figure").all()
    left = "dots => dots.map((dot) => parseFloat(dot.style.left))"
    assert ages.locator(".range b").evaluate_all(left) == [12.5, 50, 87.5]
    assert texts(plans, ".key li") == ["plan", "Max"]
    assert len(pd.read_csv(saved(page, "#columns .figure", "CSV"))) == 3


def test_trust_is_in_plain_words_and_an_update_is_accounted_for(see):
    components = CONTENT.components.assign(stability=[0.9, 0.4, 0.8, 0.9, np.nan, 0.9])
    components.loc[2, "coherence"] = -0.74
    origin = CONTENT.summary["input"] | {"sources": ["a.csv"]}
    origin |= {"updates": [{"rows": 30, "sources": ["new/b.csv"]}]}
    summary = examples.summary(input=origin)
    page = see(report.render(replace(CONTENT, components=components, summary=summary, unit="town")))
    flags = [texts(row, ".tag") for row in page.locator("#ranked li:visible").all()]
    assert flags == [[], ["unstable"], ["may be incoherent"], [], ["stability not checked"]]
    said = " ".join(page.locator("main").text_content().split())
    assert "150 documents (120 from a.csv and 30 added from b.csv)" in said
    assert "4 major topics that were checked by 75% on average" in said
    assert "1 major topic came from an update or an edit, and was not checked" in said
    assert not re.search(r"(?i)burn-in|\bunits?\b(?<!--unit)|0\.74", said)


def test_a_classifier_names_its_worst_pair_and_its_columns(see):
    content = examples.classifier()
    table = content.confusion.copy()
    table.loc[(table["actual"] == "bank") & (table["predicted"] == "ship"), "rows"] = 5
    page = see(report.render(replace(content, confusion=table)))
    assert texts(page, "#accuracy .finding") == [
        "It most often confuses bank and ship: 5 of the 25 documents in bank were taken for ship "
        "and 2 of the 20 documents in ship were taken for bank."
    ]
    assert texts(page, ".confusion [scope=col]") == [*examples.SUBJECTS, "right"]


def test_markup_stays_text_in_passages_filters_and_saved_files(visit):
    content = examples.explained(examples.all_named(MARKUP), MARKUP)
    page = visit(report.render(content, passages=examples.passages(content, MARKUP)), "#topic-0")
    page.locator(".ranges:visible a").get_by_text(MARKUP).first.click()
    page.get_by_role("searchbox").fill(MARKUP)
    assert titles(page)[0].endswith(MARKUP)
    assert page.locator("select:visible").last.input_value() == MARKUP
    table = pd.read_csv(saved(page, ".figure:has(.ranges):visible", "CSV"))
    assert (table.columns[0], set(table.iloc[:, 0])) == (f"'{MARKUP}", {f"'{MARKUP}", "Blue"})
    assert imread(saved(page, ".figure:has(.ranges):visible", "picture")).std() > 0
    assert page.locator("img, script").count() == 3


def test_without_its_script_the_page_still_reads(browser):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(PAGE)
    page.locator("#ranked").get_by_text("ship", exact=True).click()
    assert (texts(page, "h1"), texts(page, "blockquote")) == (["ship"], ["Said the farm."])
    page.close()
