import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from asvbot.host.logs import last_lines
from asvbot.model import Card, Environment, Family, Finding, Machine, Pair, Revision, Verdict
from asvbot.report.escaping import one_line
from asvbot.report.markdown import render, render_failure
from tests.support.reports import Rendered, case, report

PIECES = [
    *"|`\\\n\r\t *_#<>&[]!~x\x00\x1b\u202e",
    "@name",
    "<b>",
    "</details>",
    "```",
    "\n\n",
    "-->",
]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda p: "a" + "".join(p) + "z")


def headline(*cases, **fields):
    return render(report(*cases, **fields)).text.partition("\n")[0]


def everything_says(text):
    fields = {"params": {text: text, "backend": text}, "unit": text, "detail": text}
    finding = Finding(kind=text, detail=text)
    family = {"module": text, "backend": text, "environment": text, "cases": 5, "ratio": 1.1}
    whole = report(
        *(case(f"{text}.{v}", v, environment=text + v, **fields) for v in Verdict),
        case(findings=[finding]),
        case(text, "skipped", params={"backend": f"{text}2"}, detail=text),
        head=text,
        machines=[Machine(name=text, cpu=text, os=text, cores=text, cards=[Card(name=text)])],
        environments=[Environment(name=text, package_changes={text: (text, None)})],
        families=[Family(verdict="slower", interval=(1, 2), **family)],
        edited=[text],
        selection=text,
        command=text,
        pull_request=text,
    )
    whole = whole.model_copy(update={"base": Revision(commit="c", ref=text)})
    return Rendered(render(whole, newer_commit=text).text + "\n" + render_failure(text, text))


@settings(max_examples=40)
@given(hostile)
@example("a\\|z")
def test_foreign_text_changes_no_structure_and_stays_inside_code(text):
    page, plain = everything_says(text), everything_says("az")
    assert (page.tags, page.prose) == (plain.tags, plain.prose)


@given(hostile.filter(lambda text: len(text) <= 40))
def test_foreign_text_is_shown_as_it_is(text):
    page = Rendered(render(report(case("time_it", "slower", 2, params={"p": text}))).text)
    assert page.rows[1][1] == one_line(f"time_it(p={text})")


@given(st.lists(st.sampled_from(Verdict), max_size=6))
def test_the_headline_never_contradicts_the_rows(verdicts):
    line = headline(*(case(f"time_{n}", verdict) for n, verdict in enumerate(verdicts)))
    worse = {"slower", "broken"} & set(verdicts)
    compared = {"unchanged", "unaffected", "faster", "inconclusive"} & set(verdicts)
    assert ("🔴" in line) == bool(worse)
    assert ("🟢" in line) == bool(compared and not worse and "not-run" not in verdicts)
    words = {"failed": "already failing", "not-run": "not compared"}
    words |= {"inconclusive": "undecided"}
    for verdict in set(verdicts) - {"unchanged"} if "🟢" in line else verdicts:
        assert f"{verdicts.count(verdict)} {words.get(verdict, verdict)}" in line
    timed = sum(map(verdicts.count, ("unchanged", "faster", "inconclusive")))
    assert "🟢" not in line or not timed or f"passes: {timed} case" in line


def test_the_headline_says_why_renamed_cases_were_not_compared():
    advice = "only if both sides have it"
    assert advice in headline(case("a", "added"), case("b", "removed"))
    assert advice not in headline(case("a", "added"), case("b", "skipped"))


def test_findings_and_families_reach_the_headline():
    assert "🔴 Got worse: 1 with a fault" in headline(
        case(findings=[Finding(kind="output-differs")])
    )
    family = Family(module="", cases=9, verdict="slower", ratio=1.015, interval=(1.01, 1.02))
    assert "🔴 Got worse: 1 slowdown across many cases" in headline(case(), families=[family])


def test_an_operator_that_changed_has_its_backends_side_by_side():
    def conv(backend, verdict, ratio, **fields):
        params = {"backend": backend, "k": "3"}
        return case("nn.Conv.time_forward", verdict, ratio, params=params, **fields)

    text = render(
        report(
            conv("'mkldnn'", "slower", 1.1),
            conv("'fallback'", "faster", 0.25),
            conv("'numpy'", "unchanged", 1, pairs=[Pair(round=0, base=[1], head=[1])]),
            case("time_worst", "slower", 3),
        )
    ).text
    assert Rendered(text).rows[:4] == [
        ["nn.Conv", "mkldnn", "fallback", "numpy"],
        [
            "+10.0% on mkldnntime_forward(k=3)",
            "🔴 +10.0%, slower+8.9% to +11.1%1.00 ms → 1.10 ms‡",
            "🟢 4.0x faster4.0x to 4.0x1.00 ms → 250 µs",
            "+0.0%, unchanged, within 2%1.00 ms → 1.00 ms",
        ],
        ["change", "case", "base", "head", "95% interval", "verdict"],
        ["3.0x slower", "time_worst", "1.00 ms", "3.00 ms", "3.0x to 3.0x", "slower"],
    ]
    assert "Got better" not in text
    assert "“Unchanged” rules out a steady loss of 3%, 19 times in 20." in text


def on(backend, name="nn.Conv.time_forward", verdict="unchanged", ratio=1.0, k=3, **fields):
    return case(name, verdict, ratio, params={"backend": backend, "k": str(k)}, **fields)


def test_findings_and_errors_stand_under_their_operators_table():
    lost = Finding(kind="backend-lost", detail="oneDNN convolution")
    cases = (
        on("a", findings=[lost]),
        on("b", verdict="broken", ratio=None, detail="Traceback\nOops"),
    )
    shown = render(report(*cases, on("a", "nn.Pool.time_forward"))).text.partition("Every case")[0]
    assert "`a`, `time_forward(k=3)`: backend-lost" in shown and "`Oops`" in shown
    assert "🔴 **broken**" in shown and "Traceback" in shown and "Pool" not in shown


def test_a_comment_is_about_its_pull_request():
    standing = [Finding(kind="slower-than-fallback", detail="+100% from b")]
    new = [Finding(kind="backend-gained", detail="oneDNN matmul")]
    skip = {"verdict": "skipped", "ratio": None}
    cases = [on("a", findings=standing), on("b", findings=new), on("b", k=1, detail="Odd.", **skip)]
    cases += [on(name, k=k, detail="No card.", **skip) for name in ("cub", "cupy") for k in (1, 2)]
    text = render(report(*cases)).text
    shown, _, folded = text.partition("What base already had")
    assert "2 cases timed, 1 skipped." in shown and "backend-gained" in shown
    assert "slower-than-fallback" in folded and "slower-than-fallback" not in shown
    quicker = on("b", verdict="faster", ratio=0.1)
    assert "already had" not in render(report(cases[0], quicker)).text
    assert "- Backends that did not run here: `No card. (cub, cupy)`\n- 1 skipped: `Odd." in folded


def test_a_cut_comment_keeps_the_worst_of_many_operators():
    cases = [
        on(
            backend,
            f"nn.Op{n}.time_it",
            *(("slower", 2 + n) if (backend, k) == ("a", 20) else ()),
            k=k,
        )
        for n in range(200)
        for k in range(21)
        for backend in "ab"
    ]
    wrong = on("a", "nn.Op200.time_it", findings=[Finding(kind="output-differs")])
    text = render(report(*cases, wrong), most_bytes=20_000).text
    rows = Rendered(text).rows
    operators = [row[0] for row in rows if row[0].startswith("nn.")]
    assert operators == [f"nn.Op{200 - n}" for n in range(len(operators))]
    assert (
        text.count("🔴 **") == len(operators) == len(rows) / 2 > 10 and len(text.encode()) <= 20_000
    )


def test_a_long_comment_is_cut_at_a_row_and_keeps_the_worst():
    cases = [case(f"suite.time_{n}", "slower", 1.1 + n / 100) for n in range(2000)]
    text = render(report(*cases), most_bytes=20_000).text
    _, *rows = Rendered(text).rows
    assert 19_800 < len(text.encode()) <= 20_000
    assert [row[1] for row in rows] == [f"suite.time_{1999 - n}" for n in range(len(rows))]
    assert "2000 slower" in text and f"{2000 - len(rows)} more cases" in text


@pytest.mark.parametrize(
    ("template", "error"),
    [
        ("{% if %}", "TemplateSyntaxError"),
        ("{{ run.no_such_field }}", "UndefinedError"),
        ("{{ run.__class__.__init__.__globals__ }}", "SecurityError"),
        ("{{ 'x' * 9000 }}", "size limit"),
    ],
)
def test_a_broken_override_does_not_cost_the_result(template, error):
    comment = render(report(case(verdict="slower")), {"comment.md.j2": template}.get, 5000)
    assert error in comment.override_error and error in comment.text
    assert "Got worse: 1 slower" in comment.text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("one two\nthree", "one two\nthree"),
        ("one two three\nfour five\nsix", "…\nfour five\nsix"),
        ("one two three\nfour five\nseven", "…\nseven"),
        ("one\nError: two three four", "…\nError: two th…"),
        ("Error: two three four\n", "Error: two th…"),
    ],
)
def test_a_cut_text_starts_where_a_line_does(text, kept):
    assert last_lines(text, 13) == kept
