"""The page in headless Chromium. `visit` also checks for console errors and requests."""

import re
from pathlib import Path

import pytest
import report_examples as examples
from playwright.sync_api import expect

from stickbreak import report

INSPECT = Path(__file__).with_name("inspect.js").read_text()
MARKUP = """</script><script>alert(1)</script><img src=x onerror=alert(2)>"'&amp;{{7*7}}<!--"""


@pytest.fixture(scope="module")
def html():
    return report.render(examples.topics())


def names(page):
    return page.locator(".ranking a:visible").all_inner_texts()


def test_links_lead_to_a_topic_and_back(visit, html):
    page = visit(html)
    page.locator("#ranked").get_by_role("link", name="ship").click()
    expect(page.locator("h1:visible")).to_have_text("ship")
    expect(page).to_have_title("ship · Minutes")
    assert page.url.endswith("#topic-1")
    assert page.locator("mark:visible").all_inner_texts() == ["Said"]
    page.get_by_role("link", name="Smaller").click()
    expect(page.locator("h1:visible")).to_have_text("bank")
    page.go_back()
    page.go_back()
    expect(page.locator("h1:visible")).to_have_text("Minutes")
    page.locator(".map .wide circle").nth(3).click(position={"x": 12, "y": 12}, force=True)
    expect(page.locator("h1:visible")).to_have_text("court")


def test_minor_topics_are_folded_away(visit, html):
    page = visit(html)
    assert names(page) == list(examples.SUBJECTS[:5])
    page.get_by_text("1 minor topic").click()
    assert names(page) == list(examples.SUBJECTS)


def test_search_finds_a_words_topics(visit, html):
    page = visit(html)
    for query, found in {
        "bank19": ["bank"],  # Not among its listed words.
        " ECOLE7": ["école"],
        "min": ["mine"],
        "said ship": ["ship"],
        "said": list(examples.SUBJECTS),
        "constructor": [],
        "(": [],
        "": list(examples.SUBJECTS[:5]),
    }.items():
        page.get_by_role("searchbox").fill(query)
        assert names(page) == found, query
        assert ("No topic" in page.locator("#found").inner_text()) == (not found)


def test_the_keyboard_alone_searches_opens_a_topic_and_moves_the_slider(visit, html):
    page = visit(html)
    for _ in range(page.locator("nav a, #top a").count() + 1):
        page.keyboard.press("Tab")
    page.keyboard.type("court3")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#topic-3 h1")).to_be_focused()
    words = page.locator("#topic-3 .slider li bdi")
    assert words.all_inner_texts()[:3] == ["said", "court", "court1"]
    page.keyboard.press("Tab")
    page.keyboard.press("End")
    assert len(words.all_inner_texts()) == 15
    assert "said" not in words.all_inner_texts()


@pytest.mark.parametrize(
    "build",
    [
        examples.all_named,
        lambda text: examples.explained(
            examples.all_named(text), text, outcome_label=text, adjust=text
        ),
        examples.numeric,
        examples.segments,
        lambda text: examples.classifier([text, "b"]),
    ],
)
def test_markup_is_shown_as_text(visit, build):
    page = visit(report.render(build(MARKUP)))
    assert MARKUP in page.locator("#front").inner_text()
    page.get_by_role("searchbox").fill("s")
    page.locator("#results a").first.click()
    expect(page.locator("article:visible")).to_contain_text(MARKUP)
    assert page.locator("img, script").count() == 2  # The data, and the page's own script.


def test_right_to_left_text_runs_that_way(visit):
    page = visit(report.render(examples.EXAMPLES["right to left"]()), "#topic-0")
    for selector in ("h1", "blockquote", ".slider li:nth-child(2) bdi", ".plain a"):
        expect(page.locator(f"#topic-0 {selector}").first).to_have_css("direction", "rtl")


SAYS = {
    "topics": "Red has more of farm",
    "one topic": "one topic in all",
    "identical topics": "described by 2 topics",
    "explained topics": "+2.0 to +4.0",
    "one period": "one period, 1999",
    "missing dates": "usable content: 40 documents",
    "a group of one": "too small to compare",
    "one group": "only one group",
    "long names": "Donaudampfschifffahrt",
    "right to left": "السلام",
    "updated clusters": "What the latest update changed",
    "numeric clusters": "mass (g) 5,100",
    "segments": "All rows: 40 (20 to 60)",
    "classifier": "Accuracy is 90.0%",
    "many classes": "label0x → label1x",
}


@pytest.mark.parametrize("name", examples.EXAMPLES)
def test_every_kind_of_page_is_sensible_and_legible(visit, name):
    content = examples.EXAMPLES[name]()
    page = visit(report.render(content))
    assert SAYS[name] in page.locator("#front").inner_text()
    assert not re.search(r"\b(nan|None|inf)\b", page.locator("main").inner_html())
    for fragment in ("top", f"{content.kind}-0"):
        page.evaluate("fragment => { location.hash = fragment }", fragment)
        for width, media, scheme in (
            (1100, "screen", "light"),
            (320, "screen", "dark"),
            (680, "print", "dark"),
        ):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(media=media, color_scheme=scheme)
            assert page.evaluate(INSPECT) == [], (fragment, width)


def test_300_topics_make_a_small_page_that_works(visit):
    model = examples.word_model([f"subject{i}x" for i in range(300)], n_own=40)
    labels = [f"Group {i % 20}" for i in range(120)]
    html = report.render(examples.topics(model, labels=labels, text="Many words. " * 35))
    assert len(html.encode()) < 5e6
    page = visit(html)
    page.locator("#query").fill("subject299x39")
    page.locator("#results a").click()
    expect(page.locator("#topic-299 .slider li")).to_have_count(15)


def test_the_inspection_notices_faults(visit, html):
    page = visit(html)
    page.add_style_tag(content="h1 { margin: 0 0 -2rem -3rem } footer { color: #999 }")
    assert {fault.split(":")[0] for fault in page.evaluate(INSPECT)} == {
        "faint",
        "cut off",
        "overlap",
    }


def test_a_notebook_frame_navigates_within_itself(visit):
    page = visit("<meta charset=utf-8><h1>Notebook</h1>" + report.notebook_html(examples.topics()))
    frame = page.frame_locator("iframe")
    frame.locator("#ranked").get_by_role("link", name="ship").click()
    expect(frame.locator("#topic-1 .slider li")).to_have_count(15)
    assert page.locator("h1").all_inner_texts() == ["Notebook"]
