"""Serves the stand-in over HTTP on the loopback address."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from asvbot.github.standin.api import Api
from asvbot.github.standin.state import State
from asvbot.github.standin.wire import Reply, Request

# Stands between the wire and the API, to watch or to fail. None drops the connection.
Intercept = Callable[[Request, Callable[[Request], Reply]], Reply | None]


@contextmanager
def serving(
    state: State, intercept: Intercept = lambda request, api: api(request)
) -> Iterator[str]:
    """Yields the API's address."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self) -> None:
            token = self.headers.get("Authorization", "").rpartition(" ")[2]
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = intercept(Request(self.command, self.path, token, body), api.answer)
            if reply is None:
                return
            content = b"" if reply.status == 204 else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            self.send_header("Content-Type", "application/json; charset=utf-8")
            self.send_header("Content-Length", str(len(content)))
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = answer

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        api = Api(state, url)
        # A long poll would delay the shutdown; a short one would wake up beside the benchmarks.
        thread = threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.shutdown()
