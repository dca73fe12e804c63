"""Shows a pull request's state on GitHub. Each write that fails costs only itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from asvbot.config.settings import SETTINGS_PATH, Settings, parse_settings
from asvbot.errors import AsvbotError, UsageError
from asvbot.github import checks, comment
from asvbot.github.board import Board
from asvbot.github.memory import CheckState, Memory
from asvbot.github.pulls import Pull
from asvbot.model import Outcome, Report
from asvbot.publishing import gate, wording
from asvbot.report import accepting, markdown
from asvbot.report.templating import OVERRIDES_FOLDER

# `neutral` satisfies a required check, and `action_required` does not.
_STATES: Mapping[str, CheckState] = {
    "worse": "failure",
    "all": "success",
    "enough": "neutral",
}
_PASSING = ("success", "neutral", "skipped")
_MOST_UNSENT = 2


def settings_of(pull: Pull) -> Settings:
    text = pull.base_file(SETTINGS_PATH)
    return parse_settings(text or "", f"{SETTINGS_PATH} on {pull.base_branch}")


@dataclass
class Post:
    """Change `board`, set the checks, and then `send`. Hold the pull request's lock meanwhile."""

    pull: Pull
    settings: Settings
    link: str = ""

    def __post_init__(self) -> None:
        found = comment.read(self.pull)
        self.has_comment, self.board = found is not None, found or Board()
        self.is_sent = self._can_be_mended = False
        self._remarks: list[str] = []
        self._former_check = self.memory.run.check if self.memory.run else None
        memory, pull = self.memory, self.pull
        if pull.has_label(self.settings.bot.regression_label):
            memory = gate.after_lost_result(memory)
        has_new_base = memory.base_branch not in ("", pull.base_branch)
        if has_new_base:
            memory = gate.after_new_base(memory, pull.head_commit)
        self.board = replace(self.board, memory=memory.having(base_branch=pull.base_branch))
        if has_new_base:
            self.check_by_gate()

    @property
    def memory(self) -> Memory:
        return self.board.memory

    def remember(self, **changes: object) -> None:
        self.board = replace(self.board, memory=self.memory.having(**changes))

    def status(self, phase: str, **details: object) -> None:
        """The line above the result."""
        usual = {"commit": self.pull.head_commit, "shown": self.board.commit, "link": self.link}
        labels = list(self.settings.bot.labels)
        text = wording.status(phase, self.memory.standing, labels=labels, **{**usual, **details})
        self.board = replace(self.board, status=text)

    def check(self, state: CheckState, phase: str, commit: str = "", title: str = "") -> None:
        """`phase` picks the title, if none is given."""
        check = state, title or wording.check_title(phase, self.settings)
        self.remember(unsent={**self.memory.unsent, commit or self.pull.head_commit: check})

    def check_by_gate(self, title: str = "") -> None:
        ruling = gate.ruling(self.memory, self.pull.head_commit)
        self.check(_STATES.get(ruling, "action_required"), ruling or "partial", title=title)

    def result(
        self, commit: str, result: Report | str, scope: gate.Scope, key: str, is_last: bool = True
    ) -> None:
        """`key` is the same if this result is posted again. After the last, no job is awaited."""
        pull, before, headline = self.pull, self.memory, ""
        is_current = commit == pull.head_commit
        if isinstance(result, Report):
            result = accepting.applied(result, before.accepted)
            headline = markdown.headline(result)
        after = before
        if is_current:
            after = gate.after_result(before, commit, result, scope, self.settings)
        elif isinstance(result, Report):
            after = gate.after_late_result(before, result, scope, self.settings)
        if is_current and after.standing and not before.standing and self.has_comment:
            after = after.having(worse_since=key)
        self.board = replace(self.board, memory=after, commit=commit)
        ruling = gate.ruling(after, pull.head_commit)
        is_worse = isinstance(result, Report) and result.outcome is Outcome.WORSE
        is_whole = is_current and not (scope.is_filtered or scope.has_other_base)
        needs_run = bool(after.run and is_current and not is_whole and not ruling)
        is_held = (ruling == "worse" or needs_run) and not is_worse
        self.board = replace(self.board, result=self._text(result, commit, is_held), status="")
        if is_held or not is_last:
            self.status(("partial" if needs_run else "done") if is_last else "waiting", shown="")
        if is_worse and after.worse_since == key:  # An edit notifies nobody.
            text = markdown.render_announcement(headline, commit, pull.author)
            self._attempt(lambda: comment.reply(pull, text, f"worse-{key}"))
        if ruling == "worse":
            self.check_by_gate(headline if is_worse and is_current else "")
        elif is_current and is_last and isinstance(result, str) and not scope.has_other_base:
            self.check("failure", "failed")
        elif is_current and is_last:
            self.check_by_gate(headline if is_whole and ruling in _STATES else "")
        elif is_current:
            self.check("queued", "queued")

    def send(self, with_comment: bool = True, insist: bool = True) -> str:
        """Returns what to tell the operator.

        With `insist`, it raises in the end if trying again could mend something.
        """
        pull, label = self.pull, self.settings.bot.regression_label
        unsent = {}
        for commit, check in self.memory.unsent.items():
            if not self._attempt(partial(self._write_check, commit, *check)):
                unsent[commit] = check
        self.remember(unsent=dict(list(unsent.items())[-_MOST_UNSENT:]))
        self._attempt(lambda: pull.set_label(label, bool(self.memory.standing)))
        said = [f"Posted {comment.write(pull, self.board)}"] if with_comment else []
        self.is_sent = True
        text = "\n".join([*said, *dict.fromkeys(self._remarks)])
        if insist and self._can_be_mended:
            raise AsvbotError(text)
        return text

    def _write_check(self, commit: str, state: CheckState, title: str) -> None:
        """A check belongs to a commit, so every open pull request with that head has a say."""
        for other in self.pull.others_at(commit) if state in _PASSING else ():
            if (board := comment.read(other)) and gate.blocks(board.memory, commit):
                state, title = (
                    "action_required",
                    wording.check_title("shared", self.settings, other.number),
                )
        writes = checks.writes(self.pull, commit, state, title, self.link, self._former_check)
        taken = [self._attempt(write) for write in writes]
        if not all(taken):
            raise AsvbotError("The check is tried again at the next event.")

    def _attempt(self, write: Callable[[], object]) -> bool:
        """False if it is worth another try. A refusal is not."""
        try:
            write()
        except AsvbotError as error:
            self._remarks.append(str(error))
            if not isinstance(error, UsageError):
                self._can_be_mended = True
                return False
        return True

    def _text(self, result: Report | str, commit: str, is_held: bool) -> str:
        if isinstance(result, str):
            return markdown.render_failure(commit, result)
        pull, memory = self.pull, self.memory
        # What is kept after an `accept` has to fit as well.
        at_most = memory.having(accepted=gate.after_accepting(memory).accepted)
        overrides: dict[str, str] = {}
        self._attempt(lambda: overrides.update(pull.base_files(OVERRIDES_FOLDER)))
        rendered = markdown.render(
            result,
            overrides.get,
            Board(memory=at_most).room_for_result,
            newer_commit="" if commit == pull.head_commit else pull.head_commit,
            link=self.link,
            source_url=pull.repository.html_url,
            acceptance=(memory.accepted_by, memory.accepted_for),
            held=is_held,
        )
        if rendered.override_error:
            self._remarks.append(f"It has the built-in templates. {rendered.override_error}")
        return rendered.text
