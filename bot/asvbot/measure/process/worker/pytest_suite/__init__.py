"""pytest's tests as a source of cases, collected and run by the environment's own pytest."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NoReturn

from ..messages import Choice, Location, ModuleListing, Notes
from ..requests import UseTests
from ..source import OpenCase
from .grafting import Graft

if TYPE_CHECKING:
    from .session import Session


class PytestSuite:
    """`answer_again` answers the current request anew, and all later ones, without returning."""

    def __init__(self, tests: UseTests, answer_again: Callable[[], NoReturn]) -> None:
        self._answer_again = answer_again
        self._tests, self._folder = tests, tests.folder
        self._session: Session | None = None
        graft = Graft(tests.tree, tests.own_paths, tests.site_packages, tests.built)
        graft.put_in(tests.checkout)
        # As `python -m pytest` does.
        sys.path[:0] = [*graft.import_folders, tests.folder]

    def is_own(self, file: str) -> bool:
        tree = os.path.join(self._tests.tree, "")
        return file.startswith(tree) and os.path.realpath(file).startswith(tree)

    def load(self, module: str | None) -> None:
        with self._in_session() as session:
            if module != "":
                session.collect(module)

    def list_module(self, module: str) -> ModuleListing:
        if not self._tests.paths:
            return ModuleListing((), (), {}, {})
        with self._in_session() as session:
            return session.listing()

    def make_cache(self, location: Location) -> None:
        raise TypeError("A test has no setup_cache.")

    def run(
        self,
        location: Location,
        choices: Sequence[Choice],
        keeps_count: bool,
        serve: Callable[[OpenCase], None],
    ) -> Notes:
        with self._in_session() as session:
            return session.run(location, choices, keeps_count, serve)

    @contextlib.contextmanager
    def _in_session(self) -> Iterator[Session]:
        """In the project's folder. The launcher expects to find a process where it left it."""
        before = os.getcwd()

        def leave() -> None:
            self._folder = os.getcwd()
            os.chdir(before)

        def on_start(session: Session) -> NoReturn:
            self._session = session
            leave()
            self._answer_again()

        os.chdir(self._folder)
        try:
            if self._session is None:
                from .session import Session  # Not before the graft: pytest may import the project.

                Session(self._tests, on_start).start()
            yield self._session
        finally:
            leave()
