import pytest

from asvbot.config.criteria import Criteria
from asvbot.config.finding import load_config
from asvbot.config.settings import parse_settings
from asvbot.errors import UsageError

CONFIG = '{\n// A comment.\n"version": 1, "repo": ".", "environment_type": "uv", "unknown": 1,\n%s}'


def config(tmp_path, keys="", encoding="utf-8", newline="\n"):
    (tmp_path / "asv.conf.json").write_text(CONFIG % keys, encoding, newline=newline)
    return load_config(tmp_path / "asv.conf.json")


def test_files_saved_on_windows_read_the_same(tmp_path):
    assert config(tmp_path, encoding="utf-8-sig", newline="\r\n") == config(tmp_path)
    assert config(tmp_path, newline="\r") == config(tmp_path)
    assert parse_settings("\ufeffthreshold = 5\r\n", "s") == parse_settings("threshold = 5", "s")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("treshold = 5", "'treshold'. The nearest valid one is 'threshold'"),
        ("threshold = 0", "threshold: Input should be greater than 0"),
        ('threshold = "5%"', "threshold: Input should be a valid number"),
        ("threshold = true", "threshold: Input should be a valid number"),
        ("threshold = nan", "threshold"),
        ("threshold = 2,5", "line 1"),
        ('[thresholds]\n"(" = 5', "regular expression"),
        ("pass_env = " + "[" * 5000, "not valid TOML"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(text, words):
    with pytest.raises(UsageError, match=r"^the\.toml") as error:
        parse_settings(text, "the.toml")
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("label", "threshold"),
    [
        ("a.time_x(1)", 0.3),
        ("a.time_y", 0.1),
        ("a.time_ours", 0.07),
        ("b.time_a", 0.04),
        ("c.t", 0.5),
    ],
)
def test_thresholds_are_ours_then_asvs_then_the_default(tmp_path, label, threshold):
    keys = '"branches": ["main"], "regressions_thresholds": {"a": 0.1, ".*x": 0.3, "c.*@main": 0.5}'
    criteria = Criteria(parse_settings("[thresholds]\nours = 7", ""), config(tmp_path, keys), 4)
    assert criteria.threshold(label) == pytest.approx(threshold)


@pytest.mark.parametrize(
    ("label", "unit", "declared", "upward"),
    [
        ("track_a", "images/s", None, True),
        ("track_a", "tokens per second", None, True),
        ("track_a", "GFLOPS", None, True),
        ("track_throughput", "unit", None, True),
        ("track_throughput", "ms", None, False),
        ("track_a", "s/image", None, False),
        ("track_a", "bytes/step", None, False),
        ("track_a", "errors/s", False, False),
        ("track_accuracy", "%", False, True),
    ],
)
def test_direction(tmp_path, label, unit, declared, upward):
    criteria = Criteria(parse_settings("[higher_is_better]\naccuracy = true", ""), config(tmp_path))
    assert criteria.higher_is_better(label, unit, declared) is upward
