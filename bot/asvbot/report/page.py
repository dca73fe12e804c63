"""A comment as a page that opens in a browser, with no network."""

from markdown_it import MarkdownIt

from asvbot.report import templating


def comment_page(title: str, author: str, markdown: str) -> str:
    body = MarkdownIt("commonmark").enable("table").render(markdown)
    template = templating.environment().get_template("page.html.j2")
    return template.render(title=title, author=author, body=body)
