"""New fixtures for each call of a test that is timed as a whole, since it may use them up."""

from __future__ import annotations

import unittest
from collections.abc import Callable
from typing import Any

from _pytest.runner import call_and_report

from ..source import Failed
from .outcomes import text_of

_DIRECT_PARAMETER = "get_direct_param_fixture_func"


def renewal_of(item: Any) -> Callable[[], None] | None:
    """None if it has nothing of its own: calls are timed better with nothing between them."""
    if isinstance(case := item.instance, unittest.TestCase):
        return None if type(case).setUp is unittest.TestCase.setUp else lambda: _renew_case(case)
    info = item._fixtureinfo
    taken = (each[-1] for name, each in info.name2fixturedefs.items() if name in info.argnames)
    has_own = any(f.scope == "function" and f.func.__name__ != _DIRECT_PARAMETER for f in taken)
    has_setup = hasattr(item.cls, "setup_method") or hasattr(item.module, "setup_function")
    return (lambda: _renew(item)) if has_own or has_setup else None


def _renew(item: Any) -> None:
    """With its parent as the next item, fixtures of a wider scope stay."""
    reports = [call_and_report(item, "teardown", log=False, nextitem=item.parent)]
    item._initrequest()
    for report in (*reports, call_and_report(item, "setup", log=False)):
        if not report.passed:
            raise Failed(text_of(report))


def _renew_case(case: unittest.TestCase) -> None:
    case.tearDown()
    case.doCleanups()
    case.setUp()
