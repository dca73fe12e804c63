"""A burst of webhook deliveries to a real `asvbot serve`, which answers to the local stand-in."""

import argparse
import hmac
import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dbos import DBOSClient

from asvbot.demo import repository
from asvbot.github.standin.payloads import Payloads
from asvbot.github.standin.server import serving
from asvbot.github.standin.state import Account, State
from asvbot.service.queues import database_url

_REPO, _SECRET = "load/test", "secret"


def _burst(port: int, body: bytes, count: int, connections: int) -> list[float]:
    """The seconds that each acknowledgement took."""
    signature = "sha256=" + hmac.new(_SECRET.encode(), body, "sha256").hexdigest()

    def deliver(number: int) -> float:
        headers = {"X-GitHub-Event": "pull_request", "X-GitHub-Delivery": str(number)}
        started, connection = time.monotonic(), http.client.HTTPConnection("127.0.0.1", port)
        connection.request("POST", "/webhook", body, {**headers, "X-Hub-Signature-256": signature})
        if (status := connection.getresponse().status) != 202:
            sys.exit(f"Delivery {number} was answered with {status}.")
        connection.close()
        return time.monotonic() - started

    with ThreadPoolExecutor(connections) as senders:
        return list(senders.map(deliver, range(count)))


def _handled(database: str) -> int:
    """Once nothing is left to do."""
    client = DBOSClient(system_database_url=database)
    while client.list_workflows(name="respond", status=["ENQUEUED", "PENDING"], limit=1):
        time.sleep(1)
    done = client.list_workflows(name="respond", status="SUCCESS", load_input=False)
    return sum(work.workflow_id.removeprefix("delivery:").isdigit() for work in done)


def main() -> None:
    parser = argparse.ArgumentParser("python -m deliveries", description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--connections", type=int, default=10, help="deliveries in flight at once")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        git = repository.create(Path(scratch, "repo"), repository.NUMPY)
        state = State(_REPO, git, {"token": Account("asvbot[bot]")}, requests_left=10**9)
        number = state.open_pull("A change", repository.BASE_BRANCH, repository.HEAD_BRANCH)
        database = database_url(f"{scratch}/jobs.sqlite")
        with serving(state) as url:
            payloads = Payloads(state, url)
            event = {"action": "synchronize", "sender": payloads.user("author")}
            payload = {"pull_request": payloads.pull(state.pulls[number]), **event}
            body = json.dumps({**payload, "repository": payloads.repository()}).encode()
            env = {"GITHUB_API_URL": url, "GITHUB_TOKEN": "token", "ASVBOT_PATIENCE": "0"}
            flags = [f"--repo={_REPO}", "--port=0", f"--database={database}"]
            with subprocess.Popen(
                [sys.executable, "-m", "asvbot", "serve", *flags],
                env={**os.environ, **env, "ASVBOT_WEBHOOK_SECRET": _SECRET},
                stderr=subprocess.PIPE,
                text=True,
            ) as server:
                try:
                    assert server.stderr
                    found = (re.search(r"Listening on .*:(\d+)", line) for line in server.stderr)
                    port = int(next(filter(None, found))[1])
                    threading.Thread(target=server.stderr.read, daemon=True).start()
                    started = time.monotonic()
                    times = _burst(port, body, options.count, options.connections)
                    seconds, handled = time.monotonic() - started, _handled(database)
                finally:
                    server.kill()
    cuts = statistics.quantiles(times, n=100)
    print(
        f"{options.count} deliveries of {len(body) // 1000} kB in {seconds:.1f} s: "
        f"median {1000 * cuts[49]:.0f} ms, p99 {1000 * cuts[98]:.0f} ms, "
        f"{options.count - handled} lost"
    )


if __name__ == "__main__":
    main()
