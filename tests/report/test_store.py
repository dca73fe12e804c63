import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asvbot.errors import UsageError
from asvbot.model import Pair, Report
from asvbot.report import store
from asvbot.report.markdown import render
from tests.support.projects import ROOT
from tests.support.reports import case, report

LEAST = {
    "format": 1,
    "base": {"commit": "a"},
    "head": {"commit": "b"},
    "cases": [
        {
            "name": "normalization.BatchNorm.time_forward",
            "params": {"backend": "'mkldnn'", "axis": "-1"},
            "verdict": "slower",
            "ratio": 1.31,
            "interval": [1.28, 1.34],
            "findings": [{"kind": "backend-lost", "detail": "It ran no kernel."}],
        }
    ],
}


def read(tmp_path, text):
    (tmp_path / "report.json").write_text(text, "utf-8")
    return store.read_report(tmp_path / "report.json")


def test_a_report_comes_back_whole(tmp_path):
    whole = report(case(pairs=[Pair(round=0, base=[1e-9, 2], head=[3, 4])]), case("é"))
    store.write_report(whole, tmp_path / "report.json")
    assert store.read_report(tmp_path / "report.json") == whole
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]


@pytest.mark.parametrize("name", ["format-1.json", "format-1-second-release.json"])
def test_a_stored_report_of_format_1_opens_whole(name):
    """Each file is from a real run. It must never be edited to make this pass."""
    file = Path(__file__).with_name(name)
    stored = store.read_report(file).model_dump(mode="json", exclude_unset=True)
    assert stored == json.loads(file.read_text())


def test_the_documented_keys_are_enough_and_later_keys_are_ignored(tmp_path):
    text = render(read(tmp_path, "\ufeff" + json.dumps({**LEAST, "references": []}))).text
    assert "+31.0%" in text and "backend-lost" in text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "Invalid JSON"),
        ("[" * 100_000, "recursion limit"),
        (json.dumps({**LEAST, "format": 2}), "newer asvbot"),
        (json.dumps(LEAST).replace("1.31", "NaN"), "cases.0.ratio"),
        (json.dumps(LEAST).replace("slower", "fine"), "cases.0.verdict"),
    ],
    ids=["empty", "nested", "newer", "nan", "verdict"],
)
def test_a_bad_report_is_refused_with_its_cause(tmp_path, text, words):
    with pytest.raises(UsageError, match=words):
        read(tmp_path, text)


def test_a_report_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES", 100)
    with pytest.raises(UsageError, match="over the limit"):
        read(tmp_path, json.dumps(LEAST))


scalars = st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5)
keys = st.sampled_from(sorted(type(case()).model_fields))


@given(st.dictionaries(keys, scalars | st.lists(scalars, max_size=2), max_size=2))
def test_whatever_is_read_can_be_rendered(tmp_path, damage):
    damaged = {**LEAST, "cases": [{**LEAST["cases"][0], **damage}]}
    try:
        opened = read(tmp_path, json.dumps(damaged))
    except UsageError as error:
        assert "cases.0" in str(error)
    else:
        assert render(opened).text.startswith("**")


def test_the_published_schema_is_the_models_and_admits_a_stored_report():
    published = json.loads((ROOT / "docs/report.schema.json").read_text())
    assert published == Report.model_json_schema(), "docs/report.md says how to write it again"
    jsonschema.validate(json.loads((ROOT / "tests/report/format-1.json").read_text()), published)
