"""Shows a pull request's state on GitHub. Each write that fails costs only itself."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from asvbot.config.settings import SETTINGS_PATH, Settings, parse_settings
from asvbot.errors import AsvbotError, UsageError
from asvbot.github import checks
from asvbot.github.board import Board
from asvbot.github.comment import Comments
from asvbot.github.memory import CheckState, Memory
from asvbot.github.pulls import Pull
from asvbot.judge import acceptances
from asvbot.judge.decision import Decision, State, decide, decide_run
from asvbot.judge.reasons import Reason, Scope
from asvbot.judge.rules import scope_under, with_max_loss
from asvbot.model import Report
from asvbot.publishing import wording
from asvbot.report import markdown
from asvbot.report.templating import OVERRIDES_FOLDER

# `neutral` would satisfy a required check, and `action_required` does not.
CHECKS: Mapping[State, CheckState] = {
    State.PASS: "success",
    State.FAIL: "failure",
    State.UNKNOWN: "action_required",
}
_MOST_UNSENT = 2


def settings_of(pull: Pull) -> Settings:
    text = pull.base_file(SETTINGS_PATH)
    return parse_settings(text or "", f"{SETTINGS_PATH} on {pull.base_branch}")


@dataclass
class Post:
    """Change `board`, set the checks, and then `send`. One at a time for a pull request."""

    pull: Pull
    settings: Settings
    link: str = ""

    def __post_init__(self) -> None:
        self.comments = Comments(self.pull)
        found = self.comments.read()
        self.has_comment, self.board = found is not None, found or Board()
        self.is_sent = self._may_retry = False
        self.headline = ""
        self._remarks: list[str] = []
        self._former_check = self.memory.run.check if self.memory.run else None
        memory, pull = self.memory, self.pull
        if pull.has_label(self.settings.bot.regression_label):
            memory = _after_lost_result(memory)
        has_new_base = memory.base_branch not in ("", pull.base_branch)
        # The run that a new base branch has made pointless.
        self.outdated = memory.run if has_new_base and memory.is_running else None
        if has_new_base:  # Nothing that was measured against the former one lets the commit pass.
            run = memory.run and memory.run.model_copy(update={"phase": "cancelled"})
            memory = memory.with_no_run_of(pull.head_commit).having(run=run, seen="")
        self.board = replace(self.board, memory=memory.having(base_branch=pull.base_branch))
        if has_new_base:
            self.show_decision()

    @property
    def memory(self) -> Memory:
        return self.board.memory

    @property
    def decision(self) -> Decision:
        return decide(self.memory, self.pull.head_commit)

    def remember(self, **changes: object) -> None:
        self.board = replace(self.board, memory=self.memory.having(**changes))

    def status(self, phase: str, **details: object) -> None:
        """The line above the result."""
        usual = {"commit": self.pull.head_commit, "shown": self.board.commit, "link": self.link}
        given: dict[str, Any] = {**usual, "decision": self.decision, **details}
        text = wording.status(phase, labels=list(self.settings.bot.labels), **given)
        self.board = replace(self.board, status=text)

    def check(self, state: CheckState, phase: str, commit: str = "") -> None:
        """For a commit that has no result. `phase` picks the title."""
        self._queue_check(state, wording.check_title(phase), commit)

    def check_by_decision(self, headline: str = "") -> None:
        decision = self.decision
        self._queue_check(CHECKS[decision.state], headline or markdown.headline_of(decision))

    def shows_a_pass(self) -> bool:
        with suppress(UsageError):
            return checks.has_passed(self.pull, self.pull.head_commit)
        return False

    def show_decision(self, **details: object) -> None:
        """With no new result: the old one's headline gives way to the status line."""
        self.board = replace(self.board, result=markdown.without_headline(self.board.result))
        self.status("decided", **details)
        self.check_by_decision()

    def result(
        self, commit: str, result: Report | str, scope: Scope, key: str, is_last: bool = True
    ) -> None:
        """`key` is the same if this result is posted again. After the last, no job is awaited."""
        pull, before = self.pull, self.memory
        is_current, scope = commit == pull.head_commit, scope_under(self.settings, scope, result)
        if isinstance(result, Report):
            result = acceptances.applied(with_max_loss(result, self.settings), before.accepted)
        if is_current:
            after = before.after_result(commit, result, scope)
        else:
            after = before.after_weak_result(result, scope)
        if is_current and after.standing and not before.standing and self.has_comment:
            after = after.having(worse_since=key)
        decision, own = decide(after, pull.head_commit), decide_run(result, before)
        self.board = replace(self.board, memory=after.shortened(), commit=commit, status="")

        # Where more than this run bears on the decision, that goes in the status line.
        is_held = _keys(decision) != _keys(own) or (scope.is_filtered and not own.reasons)
        self.headline = markdown.headline_of(decision, None if is_held else result)
        self.board = replace(self.board, result=self._text(result, commit, own, is_held))
        if not is_last:
            self.status("waiting", shown="")
        elif is_held and (is_current or after.standing):
            self.status("decided", decision=decision, scope=scope)
        if own.state is decision.state is State.FAIL and after.worse_since == key:
            text = markdown.render_announcement(self.headline, commit, pull.author)
            self._attempt(lambda: self.comments.reply(text, f"worse-{key}"))  # An edit is silent.

        # Against another base it says nothing new, but a queued check has to be ended.
        has_news = after.run or not scope.has_other_base
        if after.standing or (is_current and is_last and has_news):
            self.check_by_decision(self.headline)
        elif is_current and not is_last:
            self.check("queued", "queued")

    def send(self, with_comment: bool = True, insist: bool = True) -> str:
        """Returns what to tell the operator.

        With `insist`, it raises in the end if trying again could help.
        """
        pull, label = self.pull, self.settings.bot.regression_label
        unsent = {}
        for commit, check in self.memory.unsent.items():
            if not self._attempt(partial(self._write_check, commit, *check)):
                unsent[commit] = check
        self.remember(unsent=dict(list(unsent.items())[-_MOST_UNSENT:]))
        self._attempt(lambda: pull.set_label(label, bool(self.memory.standing)))
        said = [f"Posted {self.comments.write(self.board)}"] if with_comment else []
        self.is_sent = True
        text = "\n".join([*said, *dict.fromkeys(self._remarks)])
        if insist and self._may_retry:
            raise AsvbotError(text)
        return text

    def _queue_check(self, state: CheckState, title: str, commit: str = "") -> None:
        commit = commit or self.pull.head_commit
        self.remember(unsent={**self.memory.unsent, commit: (state, title)})

    def _write_check(self, commit: str, state: CheckState, title: str) -> None:
        """A check belongs to a commit, so every open pull request with that head has a say."""
        if other := self._other_that_blocks(commit) if state in checks.PASSING else 0:
            state, title = "action_required", wording.check_title("shared", other)
        is_current = commit == self.pull.head_commit
        shown = (self.board.status, self.board.result * (commit == self.board.commit))
        summary = wording.check_summary(title, shown if is_current and not other else (), self.link)
        check = checks.Check(commit, state, title, summary, self.link)
        writes = checks.writes(self.pull, check, self._former_check)
        taken = [self._attempt(write) for write in writes]
        if not all(taken):
            raise AsvbotError("The check is tried again at the next event.")

    def _other_that_blocks(self, commit: str) -> int:
        """Whichever has run, failed or waited on a commit has set its check there."""
        numbers = set()
        with suppress(UsageError):  # A token that may not read checks may not set one either.
            numbers = {each.pull for each in checks.earlier(self.pull, commit)}
        for other in map(self.pull.other, sorted(numbers - {0, self.pull.number})):
            if other.is_open and other.head_commit == commit and not _would_pass(other):
                return other.number
        return 0

    def _attempt(self, write: Callable[[], object]) -> bool:
        """False if it is worth another try. A refusal is not."""
        try:
            write()
        except AsvbotError as error:
            self._remarks.append(str(error))
            if not isinstance(error, UsageError):
                self._may_retry = True
                return False
        return True

    def _text(self, result: Report | str, commit: str, own: Decision, is_held: bool) -> str:
        if isinstance(result, str):
            return markdown.render_failure(commit, result, is_held)
        pull, memory = self.pull, self.memory
        # What is kept after an `accept` has to fit as well.
        at_most = memory.having(accepted=memory.with_slowdowns_accepted().accepted)
        overrides: dict[str, str] = {}
        self._attempt(lambda: overrides.update(pull.base_files(OVERRIDES_FOLDER)))
        rendered = markdown.render(
            result,
            overrides.get,
            Board(memory=at_most).room_for_result,
            own,
            newer_commit="" if commit == pull.head_commit else pull.head_commit,
            link=self.link,
            help_url=os.environ.get("ASVBOT_HELP_URL", ""),
            source_url=pull.repository.html_url,
            acceptance=(memory.accepted_by, memory.accepted_for),
            held=is_held,
        )
        if rendered.override_error:
            self._remarks.append(f"It has the built-in templates. {rendered.override_error}")
        return rendered.text


def _would_pass(pull: Pull) -> bool:
    memory = (Comments(pull).read() or Board()).memory
    if memory.blocks(pull.head_commit):
        return False
    is_measured = memory.result_commit == pull.head_commit
    return is_measured or pull.changes_only(settings_of(pull).bot.ignore_paths)


def _keys(decision: Decision) -> set[tuple[str, str]]:
    return {(reason.kind, reason.key) for reason in decision.reasons}


def _after_lost_result(memory: Memory) -> Memory:
    """For a pull request with our label: the comment was deleted, or could not be edited."""
    run = memory.run
    if memory == Memory():
        return memory.having(standing=(Reason("unnamed"),))
    if run and run.phase == "open" and not memory.standing:
        lost = Reason("unnamed", "", run.size, run.on_gpu)
        return memory.having(standing=(lost,), worse_since=run.id)
    return memory
