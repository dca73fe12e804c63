"""Every page in a real browser: by keyboard alone, narrow and wide, light and dark."""

import pytest
from selenium.webdriver import Keys

from asvbot.judge.acceptances import identity
from asvbot.model import Cause, Frame
from asvbot.report.backends.formats import as_page
from asvbot.report.full_page import full_page
from asvbot.report.markdown import render
from asvbot.report.pages import comment_page
from tests.support import runs
from tests.support.browser import PHONE
from tests.support.reports import case, report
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
    made = runs.RUNS[name]()
    browser.open(full_page(made))
    verdicts = browser.texts("#rows .verdict")
    assert (len(verdicts), verdicts[0]) == (len(made.cases), FIRST_ROWS[name])
    browser.tab_to("a.name")
    browser.press(Keys.ENTER)
    if name == "broken":
        assert runs.HOSTILE in browser.find(".details pre").text
    else:
        assert {"time per call (ms)", "pair of processes", "base", "head"} <= set(browser.chart())
    browser.assert_accessible()
    browser.tab_to("tr.details + tr a.name")

    browser.open(comment_page("A change", "asvbot", render(made, most_bytes=8000).text))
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
    assert (
        browser.find(".caption").text == "variance_of_every_channel: 100 µs → 600 µs (6.0x slower)"
    )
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
    assert (
        tenfold.startswith("10x faster, better")
        and "2020202020 of 2026-03-02, Change 20" in tenfold
    )
    assert "worse" in drift and "a drift from 0000000000 of 2026-01-01" in drift
    assert len(steps) == 3 and steps[0].endswith(runs.HOSTILE)
    assert {"time per call (ms)", "date of the commit", "2026-01-01"} <= set(browser.chart())
    browser.assert_accessible()
    browser.tab_to("[name=only]")
    browser.press("got worse")
    assert browser.texts("a.name") == ["time_drifting", "time_stepping"]


def test_history_agrees_with_its_charts(browser):
    def rows():
        return dict(zip(browser.texts("a.name"), browser.texts(".wide"), strict=True))

    history = runs.eventful_history()
    browser.open(page := history.page())
    said = rows()
    assert said["time_falling"].startswith("-43.6%, better: 2.20 s → 1.24 s, a step in the 9 comm")
    assert "+32.0%, since undone" in said["time_undone"] and "+6.0%, worse" in said["time_undone"]
    assert "+10.0% remains" in said["time_half_undone"]
    assert "the newest result is back" in said["time_just_back"]
    assert said["time_short"] == "Too short to tell: 2 results, +77.0% from first to last."

    browser.open(page, "#only=worse")
    assert [*rows()] == ["time_just_back", "time_half_undone", "time_undone"]
    assert all(", worse: " in text.partition("\n")[0] for text in rows().values())
    browser.tab_to("#groups summary")
    browser.press(Keys.ENTER)
    first, second = browser.texts("#groups > ul > li")
    assert first.startswith("2 worse: A step in the 3 commits") and first.count("time_") == 2
    assert second.startswith("1 worse")
    browser.assert_accessible()
    browser.open(page, f"#q={history.commits[44]}")
    assert [*rows()] == ["time_undone"]


@pytest.mark.parametrize(
    ("made", "line", "changes"),
    [
        (runs.all_clear(), "The check passes", ["-50.0%"]),
        (runs.cut_short(), "The check is blocked", ["+29.5%"]),
        (
            report(*runs.broken().cases, case(f"a.time_{'long' * 20}", "slower", 21)),
            "The check fails",
            ["fault", "+50.0%", "broken", "21x slower", "-50.0%"],
        ),
    ],
)
def test_a_phone_shows_the_decision_and_each_change(browser, made, line, changes):
    browser.open(comment_page("A change", "asvbot", render(made).text))
    browser.look(PHONE, "light")
    assert line in browser.find("section p").text
    bold = "[...document.querySelectorAll('section > table td:first-child strong')]"
    seen = browser.js(f"{bold}.map((each) => [each.innerText, each.getBoundingClientRect().right])")
    assert [text for text, right in seen if right < PHONE - 40] == changes


def test_search_sorting_links_and_large_values(browser):
    def names(fragment):
        browser.open(page, fragment)
        return browser.texts("a.name")

    sizes = [case("a.time_n", params={"n": n}) for n in ("10", "2", "0.5", "0.25")]
    rate = case("a.track_rate", "faster", 2, unit="items", base=12345678, head=24691356)
    square = case("a.time_square", params={"shape": "(512, 512)"})
    rate = rate.model_copy(update={"higher_is_better": True})
    page = full_page(report(*runs.broken().cases, *sizes, rate, square))
    assert names("#q=512x512") == ["a.time_square(shape=512\u00d7512)"]
    assert [name.partition(".")[0] for name in names(f"#q={'d' * 40}")] == ["BatchNorm"]
    assert names("#q=time_n&sort=name") == [f"a.time_n(n={n})" for n in ("0.25", "0.5", "2", "10")]
    assert names("#sort=-change")[0].startswith("BatchNorm")
    assert names("#q=a.t&sort=change")[0] == "a.track_rate"
    assert browser.texts("#rows td.figure")[:2] == ["12,345,678 items", "24,691,356 items"]
    names("#case=0123456789")
    assert browser.find("#missing").is_displayed()

    many = [case(f"a.time_{n}", ratio=1 - n / 1e6) for n in range(1500)]
    page = full_page(report(*many))
    assert "a.time_0" not in names("")
    browser.js(f"location.hash = 'case={identity(many[0])}'")
    eventually(lambda: browser.texts(".details code") == ["a.time_0"], 10)
    assert not browser.find("#missing").is_displayed()


def test_a_flame_graph_labels_what_its_functions_do_not_add_up_to(browser):
    cause = Cause(flames=[Frame(name="f", base=6e-4, head=1.1e-3)])
    slower = case("a.time_it", "slower", 1.5, cause=cause)
    browser.open(full_page(report(slower)), f"#case={identity(slower)}")
    assert browser.find("[title^='the rest']").get_property("title").endswith("400 µs (+0.0%)")
