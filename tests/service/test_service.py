"""The server's routes, and its faults."""

import contextlib
import http.client
import json
import re
import sqlite3
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from selenium.webdriver import Keys

from asvbot.report.pages import comment_page
from asvbot.service.records import Records
from tests.support import tools
from tests.support.projects import assert_refused
from tests.support.pulls import SUITE, PullRequest
from tests.support.service import Service
from tests.support.tools import eventually

pytestmark = pytest.mark.slow


def test_a_server_needs_its_secret(project):
    assert_refused(project.asvbot("serve", "--repo=a/b"), 2, "ASVBOT_WEBHOOK_SECRET")


def test_refusals_a_rate_limit_and_a_killed_server_as_an_app(project, github, examples, tmp_path):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "key.pem").write_bytes(key)
    project.commit()
    app = {"ASVBOT_APP_ID": "1", "ASVBOT_APP_KEY_FILE": str(tmp_path / "key.pem")}
    with Service(github, tmp_path, **app) as service:
        server = service.start_server()
        eventually(lambda: any(request.path.endswith("/pulls") for request, _ in github.traffic))
        pull = PullRequest(project, github, examples, service, {"lib.py": "COST = 2"})
        payload = pull.event("opened")
        assert service.post("pull_request", payload, secret="wrong").status_code == 401
        assert service.post("pull_request", examples["pull_request"][0]).status_code == 403
        for body in (b"[" * 100_000, b"\xff", b"[]", b'{"action": "opened"}'):
            assert service.post("pull_request", body).status_code == 400
        assert service.post("ping", examples["ping"][0]).status_code == 200
        connection = http.client.HTTPConnection(service.url.removeprefix("http://"))
        connection.request("POST", "/webhook", headers={"Content-Length": str(26 << 20)})
        assert connection.getresponse().status == 413
        assert requests.get(f"{service.url}/health").ok and not service.busy()

        github.state.requests_left = 0
        form = urllib.parse.urlencode({"payload": json.dumps(payload)}).encode()
        as_form = {"Content-Type": "application/x-www-form-urlencoded"}
        for _ in range(2):
            assert service.post("pull_request", form, "one", **as_form).status_code == 202
        eventually(lambda: any(reply.status == 403 for _, reply in github.traffic))
        eventually(lambda: service.busy() == 1)  # For a moment, a try and its next both count.
        server.kill()
        server.wait()

        missed = PullRequest(project, github, examples, service, {"lib.py": "COST = 3"})
        github.state.requests_left = 5000
        service.credentials["ASVBOT_STATUS_PASSWORD"] = "word"
        service.start_server()
        eventually(lambda: pull.comment and missed.comment)
        assert (pull.checks, missed.checks) == (["queued"], ["queued"])
        assert {comment.author for comment in github.state.comments} == {"asvbot[bot]"}
        statuses = [
            requests.get(service.url, auth=("", word)).status_code for word in ("x", "word")
        ]
        assert statuses == [401, 200]


def test_two_workers_on_postgresql_and_one_killed_mid_job(
    project, github, examples, tmp_path, browser
):
    project.suite(SUITE + "    import time; time.sleep(0.3)")
    project.commit()
    with tools.postgresql() as url, Service(github, tmp_path, url) as service:
        service.start_server()
        doomed = service.start_worker("cub", "gpu-1")
        service.start_worker("numpy", "cpu-1")
        pull = PullRequest(project, github, examples, service, {"lib.py": "COST = 2"})
        pull.label("benchmark:gpu")
        eventually(lambda: "running on gpu-1" in requests.get(service.url).text)
        eventually(lambda: pull.comment.startswith("**⏳ Running"))
        doomed.kill()
        service.start_worker("cub", "gpu-2")
        service.settle()
        assert pull.comment.startswith("**🔴 Got worse: 2 slower") and len(pull.replies) == 1
        assert pull.checks == ["failure"]
        edits = (
            r.json["body"] for r, _ in github.traffic if r.method == "PATCH" and "comm" in r.path
        )
        assert any("min left" in body for body in edits)

        browser.driver.get(service.url)
        browser.assert_accessible()
        workers = browser.find("#workers").text
        assert "gpu-1 cub silent" in workers and "cpu-1 numpy idle" in workers
        browser.tab_to("#reports a")
        browser.press(Keys.ENTER)
        eventually(lambda: "reports/" in browser.driver.current_url)
        assert "2 slower" in browser.find("h1").text
        assert len(requests.get(f"{browser.driver.current_url}.json").json()["cases"]) == 2

    browser.open(comment_page("A change", "bot", pull.comment))
    text = browser.find("section").text
    assert (
        "suite numpy cub\n+100% on numpy\ntrack_cost 🔴 +100%, slower" in text
        and "asvbot-memory" not in text
    )


def test_a_worker_with_no_sandbox_refuses_a_fork(project, github, examples, tmp_path):
    project.commit()
    with Service(github, tmp_path) as service:
        service.start_worker("cpu", PATH=str(tmp_path))
        service.start_server()
        pull = PullRequest(project, github, examples, service, {"lib.py": ""}, is_fork=True)
        pull.label("benchmark")
        service.settle()
        assert "has no sandbox, so it refuses a fork" in pull.comment


def test_a_stored_database_of_format_1_opens_and_its_work_is_done(project, github, tmp_path):
    project.branch()
    github.open_pull()
    with contextlib.closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as database:
        database.executescript(Path(__file__).with_name("format-1.sql").read_text("utf-8"))
    with Service(github, tmp_path) as service:
        service.start_server()
        eventually(lambda: any("`@asvbot cancel`" in c.body for c in github.state.comments))
        page = requests.get(service.url).text
        assert page.count("owner/lib#2") == 2 and "cpu-1" in page
        stored = requests.get(f"{service.url}/reports/done.json").json()
        assert stored["cases"][0]["pairs"][0]["head"] == [1.5]
        assert stored["problems"] == ["The GPU job: The build failed."]
        # With no sandbox it refuses this fork, which shows that it took the jobs.
        service.start_worker("cpu,gpu", PATH=str(tmp_path))
        eventually(lambda: requests.get(f"{service.url}/reports/queued").text.count("refuses") == 2)


def test_a_private_repositorys_pages_need_a_password(project, github, examples, tmp_path):
    project.commit()
    with Service(github, tmp_path) as service:
        service.start_server()
        service.start_worker("cpu")
        pull = PullRequest(project, github, examples, service, {"lib.py": "COST = 2"})
        pull.send("opened")
        service.settle()
        report = re.search(r"https://bot.example(/reports/\w+)", pull.comment)[1]

        def answers(**options):
            paths = ("/", report, f"{report}.json")
            return {requests.get(service.url + path, **options).status_code for path in paths}

        assert answers() == {200}
        github.state.is_private = True
        assert answers() == {403}
        service.server.kill()
        service.credentials["ASVBOT_STATUS_PASSWORD"] = "word"
        service.start_server()
        assert (answers(), answers(auth=("me", "word"))) == ({401}, {200})


def test_a_new_database_can_be_opened_from_several_places_at_once(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        for number in range(100):
            opened = pool.map(Records, [f"sqlite:///{tmp_path}/{number}"] * 4)
            assert not any(each.workers() for each in opened)
