"""The full report, in a real browser."""

from asvbot.model import Cause, Culprit, Frame, Pair
from asvbot.report.full_page import full_page
from tests.support.reports import case, report

HOSTILE = "</script><img src=x onerror=\"document.title='taken'\">"


def test_ten_thousand_cases_sort_filter_and_open_in_light_and_dark(browser, tmp_path):
    pairs = [Pair(round=n, base=[1, 1.1, 1.2], head=[2, 2.1, 2.3]) for n in range(3)]
    flames = [Frame(name="outer", base=1, head=2), Frame(name=HOSTILE, base=0, head=1, depth=1)]
    cause = Cause(culprit=Culprit(good="c" * 40, bad="d" * 40, subject=HOSTILE), flames=flames)
    worst = case(HOSTILE, "slower", 2, pairs=pairs, cause=cause, history=[1, 2, 3])
    others = (
        case(f"op_{n // 2}", ratio=1 + n / 1e6, pairs=pairs, params={"backend": "ab"[n % 2]})
        for n in range(9_999)
    )
    (tmp_path / "report.html").write_text(full_page(report(*others, worst)), "utf-8")
    browser.get((tmp_path / "report.html").as_uri())

    def find(selector):
        return browser.find_element("css selector", selector)

    assert find("#count").text == "10000 of 10000 cases" and find("tr.case td").text == HOSTILE
    find("tr.case").click()
    drawn = [
        len(find(f"svg.{name}").find_elements("tag name", "rect")) for name in ("samples", "flames")
    ]
    assert drawn == [6, 2] and find("svg.history polyline") and "d" * 40 in find(".details").text
    find("[data-key=ratio]").click()
    assert find("tr.case td").text == "op_0(a)"
    find("#filter").send_keys("OP_4321")
    assert find("#count").text == "2 of 10000 cases"
    assert find("#backends table").text.splitlines()[0] == "operator a b"

    colours = set()
    for scheme in ("light", "dark"):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})
        colours.add(find("td").value_of_css_property("color"))
    assert len(colours) == 2 and browser.title != "taken" and browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
