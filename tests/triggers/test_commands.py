import pytest
from hypothesis import given
from hypothesis import strategies as st

from asvbot.publishing import wording
from asvbot.triggers.commands import Command, Mistake, command_in
from tests.support.reports import Rendered


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("Looks fine.\r\n  @AsvBot: Run\r\n", Command("run")),
        ("@asvbot", Command("help")),
        ("@asvbot cancel.", Command("cancel")),
        ("@asvbot accept it's safer", Command("accept", reason="it's safer")),
        (r"@asvbot run bench=Conv\w*_x\('a'", Command("run", bench=(r"Conv\w*_x\('a'",))),
        ("@asvbot run bench=“a b” Bench = `c d`", Command("run", bench=("a b", "c d"))),
        ("@asvbot run backend=a,b size=FULL", Command("run", backends=("a", "b"), size="full")),
        ("@asvbot bisect base=v1.0", Command("bisect", base="v1.0")),
        ("> @asvbot run", None),
        ("> They said\n@asvbot run", None),
        ("```\n@asvbot run\n```", None),
        ("<!--\n@asvbot run\n-->", None),
        ("Try `@asvbot run`", None),
        ("@asvbot-dev run", None),
        ("@asvbot run bnch=x", Mistake("unknown-argument", "bnch", "bench")),
        ("@asvbot run size=ful", Mistake("unknown-size", "ful", "full")),
        ("@asvbot run Conv", Mistake("not-an-argument", "Conv")),
        ("@asvbot run bench=(", Mistake("bad-pattern", "(")),
        ("@asvbot run base=", Mistake("no-value", "base")),
        ("@asvbot run base=a base=b", Mistake("given-twice", "base")),
        ("@asvbot accept", Mistake("no-reason")),
        pytest.param("@asvbot run" + " " * 60_000 + "x", Mistake("too-long"), id="long"),
    ],
)
def test_commands(text, command):
    assert command_in(text) == command


PIECES = [
    "run ",
    "accept ",
    "bench=",
    "size=",
    "base=",
    '"',
    "`",
    "(",
    "@x",
    "<b>",
    " ",
    "\\",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8))
def test_any_text_is_a_command_or_gets_a_reply_that_notifies_nobody(pieces):
    found = command_in("@asvbot " + "".join(pieces))
    if isinstance(found, Mistake):
        reply = wording.reply(found.kind, text=found.text, nearest=found.nearest)
        rendered = Rendered(reply)
        assert "@" not in rendered.prose and set(rendered.tags) <= {"p", "code"}
        assert command_in(reply) is None
    else:
        assert found is None or found.verb in ("run", "bisect", "accept", "cancel", "help")
