"""The bot with no runner: its rules and its posting, on reports made by hand."""

from asvbot.choices import Hardware
from asvbot.github.events import event_from, ring_from
from asvbot.triggers import results
from asvbot.triggers.order import Caller
from asvbot.triggers.respond import answer, respond
from tests.support.github import REPO
from tests.support.reports import report


class Direct:
    """With `examples`, a pull request's events come as rings, as they do in the Action."""

    def __init__(self, github, examples=None):
        self.github, self.examples, self.token, self.request = github, examples, "app-token", None
        self.caller = Caller("https://bot.example/report")

    def send(self, name, payload):
        access = self.github.access(self.token)
        if self.examples and name == "pull_request":
            ring = ring_from(self.github.ring(self.examples, payload[name]["number"]))
            self.order = answer(access, ring, self.caller)
        else:
            self.order = respond(access, event_from(name, payload), self.caller)
        self.request = self.order.start or self.request

    def end(self, *cases, request=None, on_gpu=None, awaited=(), **fields):
        request = request or self.request
        fields = {"head": request.commit, "pull_request": f"{REPO}#{request.number}"} | fields
        parts = {Hardware.CPU: cases, Hardware.GPU: on_gpu}
        found = {hardware: report(*part, **fields) for hardware, part in parts.items() if part}
        result = results.combine(request, found, awaited)
        access = self.github.access(self.token)
        return results.finish(access, request, result, self.caller, not awaited)
