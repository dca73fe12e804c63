"""Chromium, used as a reader with no mouse would."""

import itertools

from selenium.webdriver import ActionChains, Keys

from tests.support.tools import eventually

PHONE, DESK = 390, 1100
# Rows past the first few are alike, and axe takes a minute over a thousand.
_AXE = """
const [done] = arguments;
document.querySelectorAll("tbody tr:nth-child(n+25)").forEach((row) => row.remove());
axe.run(document, { resultTypes: ["violations"], preload: false })
  .then(({ violations }) => violations.filter((v) => ["serious", "critical"].includes(v.impact)))
  .then((found) => done(found.map((each) => `${each.id}: ${each.nodes[0].html}`)));
"""


class Browser:
    def __init__(self, driver, axe, folder):
        self.driver, self._axe, self._folder = driver, axe, folder
        self._numbers = itertools.count()

    def open(self, page, fragment=""):
        file = self._folder / f"{next(self._numbers)}.html"
        file.write_text(page, "utf-8")
        self.look(DESK, "light")
        self.driver.get(file.as_uri() + fragment)

    def look(self, width, scheme):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})

    def js(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        every = "[...document.querySelectorAll(arguments[0])]"
        return self.js(f"{every}.map((each) => each.innerText ?? each.textContent)", selector)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def tab_to(self, selector, backwards=False):
        for _ in range(40):
            keys = ActionChains(self.driver)
            keys = keys.key_down(Keys.SHIFT) if backwards else keys
            keys.send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
            if self.js("document.activeElement.matches(arguments[0])", selector):
                return
        raise AssertionError(f"Tab does not reach {selector}.")

    def chart(self):
        """The texts of the first, once it is in view and drawn."""
        self.js("document.querySelector('.chart').scrollIntoView()")
        return eventually(lambda: self.texts(".chart .ytitle") and self.texts(".chart text"), 30)

    def assert_accessible(self):
        self.driver.execute_script(self._axe)
        for width in (PHONE, DESK):
            self.look(width, "light")
            eventually(lambda w=width: self.js("document.documentElement.scrollWidth") <= w, 5)
            cells = "table:not(#workers, article *) td:first-child"
            names = f"[...document.querySelectorAll('{cells}')]"
            widths = self.js(f"{names}.slice(0, 25).map((each) => each.offsetWidth)")
            assert all(each > 200 for each in widths if each)
        backgrounds = set()
        for width, scheme in itertools.product((PHONE, DESK), ("light", "dark")):
            self.look(width, scheme)
            assert self.driver.execute_async_script(_AXE) == [], (width, scheme)
            backgrounds.add(self.js("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2
        assert self.js("performance.getEntriesByType('resource')") == []
        assert self.driver.title != "taken"
        assert [e for e in self.driver.get_log("browser") if "favicon" not in e["message"]] == []
