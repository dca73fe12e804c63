"""A page is one HTML file that needs no network. Its script draws it from the data inside."""

import json
from functools import cache

from markdown_it import MarkdownIt
from markupsafe import Markup

from asvbot.report import templating


def page(template: str, data: object, **fields: object) -> str:
    # With no "<" left, no text can end the script element.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    found = templating.environment().get_template(template)
    return found.render(data=Markup(text), plotly=_plotly, **fields)


def comment_page(title: str, author: str, markdown: str) -> str:
    body = MarkdownIt("commonmark").enable("table").render(markdown)
    # What scrolls sideways must be within the keyboard's reach.
    for tag in ("table", "pre"):
        body = body.replace(f"<{tag}>", f'<{tag} tabindex="0">')
    return page("page.html.j2", None, title=title, author=author, body=body)


@cache
def _plotly() -> Markup:
    from plotly.offline import get_plotlyjs

    return Markup(get_plotlyjs())
