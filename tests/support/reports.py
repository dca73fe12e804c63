"""Reports made by hand, and comments read back with GitHub's own parser."""

from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

from asvbot.model import Case, Report, Revision


def case(name="suite.time_it", verdict="unchanged", ratio=1.0, **fields):
    figures = (
        {"base": 0.001, "head": 0.001 * ratio, "interval": (ratio * 0.99, ratio * 1.01)}
        if ratio
        else {}
    )
    return Case(name=name, verdict=verdict, ratio=ratio, **figures | fields)


def report(*cases, head="b" * 40, base="a" * 40, **fields):
    return Report(base=Revision(commit=base), head=Revision(commit=head), cases=cases, **fields)


class Rendered(HTMLParser):
    """`prose` is the text outside code, where GitHub would act on a mention."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.rows, self.code, self.prose, self._open = [], [], [], "", []
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._open += [tag] * (tag != "br")
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
        elif tag == "code":
            self.code.append("")

    def handle_endtag(self, tag):
        self._open.pop()

    def handle_data(self, data):
        if {"td", "th"} & set(self._open):
            self.rows[-1][-1] += data
        if "code" in self._open:
            self.code[-1] += data
        else:
            self.prose += data
