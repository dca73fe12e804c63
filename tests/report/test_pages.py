"""Every page in a real browser: by keyboard alone, narrow and wide, light and dark."""

import pytest
from selenium.webdriver import Keys

from asvbot.report.backends.formats import as_page
from asvbot.report.full_page import full_page
from asvbot.report.markdown import render
from asvbot.report.pages import comment_page
from tests.support import runs
from tests.support.tools import eventually

pytestmark = pytest.mark.slow

FIRST_ROWS = {
    "all_clear": "faster",
    "broken": "broken",
    "accepted": "slower, accepted",
    "cut_short": "probably slower",
    "thousand": "slower",
}


@pytest.mark.parametrize("name", runs.RUNS)
def test_a_report_opens_on_what_matters_and_is_accessible(browser, name):
    report = runs.RUNS[name]()
    browser.open(full_page(report))
    verdicts = browser.texts("#rows .verdict")
    assert (len(verdicts), verdicts[0]) == (len(report.cases), FIRST_ROWS[name])
    browser.tab_to("a.name")
    browser.press(Keys.ENTER)
    if name == "broken":
        assert runs.HOSTILE in browser.find(".details pre").text
    else:
        assert {"time per call (ms)", "pair of processes", "base", "head"} <= set(browser.chart())
    browser.assert_accessible()
    browser.tab_to("tr.details + tr a.name")

    browser.open(comment_page("A change", "asvbot", render(report, most_bytes=8000).text))
    browser.tab_to("summary")
    browser.press(Keys.ENTER)
    assert browser.find("details").get_property("open")
    browser.assert_accessible()


def test_filters_order_and_the_open_case_survive_a_reload_and_back(browser):
    def state():
        names = browser.texts("a.name")
        return len(names), names[0].partition(", shape")[0], bool(browser.texts(".details"))

    browser.open(full_page(runs.thousand()))
    states = [state()]
    browser.tab_to("[name=q]")
    browser.press("OP49 numpy")
    states.append(state())
    browser.tab_to("[data-key=change]")
    browser.press(Keys.ENTER)
    states.append(state())
    browser.tab_to("a.name")
    browser.press(Keys.ENTER)
    assert [*states, state()] == [
        (1000, "BatchNorm.time_forward(backend=mkldnn", False),
        (10, "Op498.time_forward(backend=numpy", False),
        (10, "Op49.time_forward(backend=numpy", False),
        (10, "Op49.time_forward(backend=numpy", True),
    ]
    opened = state()
    browser.driver.refresh()
    assert state() == opened and browser.find("[name=q]").get_property("value") == "OP49 numpy"
    for earlier in reversed(states):
        browser.driver.back()
        eventually(lambda wanted=earlier: state() == wanted, 10)

    browser.tab_to("[name=only]", backwards=True)
    browser.press("slower")
    assert browser.find("#count").text == "1 of 1000 cases"
    find = (
        "new KeyboardEvent('keydown', {key: 'f', ctrlKey: true, bubbles: true, cancelable: true})"
    )
    assert browser.js(f"document.querySelector('a.name').dispatchEvent({find})")


def test_a_cases_link_opens_its_cause_and_a_flame_graph_that_zooms(browser):
    page = full_page(runs.broken())
    browser.open(page)
    link = browser.driver.find_element("partial link text", "BatchNorm").get_property("hash")
    browser.open(page, f"{link}&q=nothing")
    assert browser.texts(".details li") == [
        "It came with dddddddddd, Take the variance in two passes.",
        "+500 µs a call in variance_of_every_channel (100% of the slowdown); "
        "changed at lib/norm.py:40-44",
    ]
    assert browser.texts("#rows td.figure")[:3] == ["1.00 ms", "1.50 ms", "+50.0%"]
    assert browser.find(".caption").text == "the whole call: 1.00 ms → 1.50 ms (+50.0%)"

    def share():
        return (
            browser.js("document.activeElement.offsetWidth") / browser.find(".flames").size["width"]
        )

    browser.tab_to("[title^=variance]")
    assert browser.find(".caption").text == "variance_of_every_channel: 100 µs → 600 µs (+500%)"
    shares = [share()]
    for key in (Keys.ENTER, Keys.ESCAPE):
        browser.press(key)
        shares.append(share())
    assert shares == pytest.approx([0.4, 1, 0.4], abs=0.01)
    browser.chart()
    browser.assert_accessible()


def test_head_is_red_only_where_it_is_slower(browser):
    browser.open(full_page(runs.accepted()))
    tones = []
    for _ in range(3):
        browser.tab_to("a.name")
        browser.press(Keys.ENTER)
        browser.chart()
        drawn = "document.querySelector('.chart').data[1].marker.color"
        tones.append(browser.js(f"['bad', 'good'].find((name) => colour(name) === {drawn})"))
    assert tones == ["bad", "good", None]


def test_backends_open_with_the_losses_and_sort_and_filter(browser):
    browser.open(as_page(runs.backends()))
    assert "1 case of 1 operator loses to its fallback" in browser.find("h1").text
    eventually(lambda: browser.js("!!document.querySelector('[data-chart] .chart').data"))
    (line,) = browser.js("document.querySelector('[data-chart] .chart').data")
    assert (line["x"], line["y"]) == ([512, 2048, 8192], pytest.approx([1.25, 5 / 3, 2]))
    assert browser.texts("#rows tbody tr:first-child td")[:5] == [
        "Pooling.time_forward(shape=8\u00d732\u00d756\u00d756)",
        "mkldnn",
        "2.00 ms",
        "fallback 1.00 ms",
        "2.00x slower (1.98 to 2.02)\nloses to its fallback",
    ]
    assert "Alone" not in browser.find("main").text
    browser.tab_to("[name=q]")
    browser.press("mkldnn")
    browser.tab_to("[data-key=speed-up]")
    browser.press(Keys.ENTER, Keys.ENTER)
    browser.driver.refresh()
    assert browser.texts("#rows td:nth-child(5)")[:2] == [
        "4.00x faster (3.96 to 4.04)",
        "1.11x faster (0.833 to 1.43), not decided",
    ]
    browser.tab_to("#alone summary")
    browser.press(Keys.ENTER)
    assert "Alone" in browser.find("main").text
    assert {"times as fast as its baseline", runs.HOSTILE} <= set(browser.chart())
    browser.assert_accessible()


def test_history_shows_steps_gains_and_a_drift_largest_first(browser):
    browser.open(runs.history().page())
    assert browser.texts("a.name") == [
        "time_tenfold",
        "time_drifting",
        "time_stepping",
        "time_flat",
    ]
    tenfold, drift, *steps = browser.texts(".wide li")
    assert tenfold.startswith("-90.0%, better") and "2020202020 of 2026-03-02, Change 20" in tenfold
    assert "worse" in drift and "a drift from 0000000000 of 2026-01-01" in drift
    assert len(steps) == 3 and steps[1].endswith(runs.HOSTILE)
    assert {"time per call (ms)", "date of the commit", "2026-01-01"} <= set(browser.chart())
    browser.assert_accessible()
    browser.tab_to("[name=only]")
    browser.press("got worse")
    assert browser.texts("a.name") == ["time_drifting", "time_stepping"]
