"""A running `whystall serve`, and requests to it exactly as they are written."""

import contextlib
import http.client
import json
import socket
import subprocess
from urllib.parse import urlsplit

from harness import WHYSTALL, children, running, wait_until

HOSTILE = "<img src=x onerror=alert(1)><\\script> %41 ü#?.why"


class Server:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()
        assert self.url.startswith("http://"), process.stderr.read()
        parts = urlsplit(self.url)
        self.address, self.prefix = (parts.hostname, parts.port), parts.path

    def send(self, path, body=None, method=None, **headers):
        """Returns the connection. A path that starts with / goes without the token."""
        connection = http.client.HTTPConnection(*self.address, timeout=60)
        target = path if path.startswith("/") else self.prefix + path
        text = json.dumps(body) if isinstance(body, dict) else body
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method or ("GET" if body is None else "POST"), target, text, headers)
        return connection

    def fetch(self, path, body=None, status=200, **options):
        with contextlib.closing(self.send(path, body, **options)) as connection:
            response = connection.getresponse()
            answer = response.read()
        assert response.status == status, answer
        return answer

    def ask(self, path, body=None, **options):
        return json.loads(self.fetch(path, body, **options))

    def refusal(self, status, path, body=None, **options):
        return self.ask(path, body, status=status, **options)["error"]

    def connect(self):
        return socket.create_connection(self.address, timeout=60)

    def recordings(self):
        return {entry["name"]: entry for entry in self.ask("recordings")["recordings"]}

    def start(self, **order):
        return self.ask("jobs", order, status=201)

    def until(self, job, condition):
        """The job, once the condition holds for it."""
        def look():
            (now,) = (each for each in self.ask("jobs")["jobs"] if each["id"] == job["id"])
            return condition(now) and now

        return wait_until(look, "the job")

    def finished(self, job):
        return self.until(job, lambda now: now["state"] in ("finished", "failed"))

    def children(self):
        return children(self.process.pid)


@contextlib.contextmanager
def serve(*args, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running(WHYSTALL, "serve", *args, **pipes, **options) as process:
        yield Server(process)
        if process.returncode is None:
            process.terminate()
            assert process.wait(30) == 0, process.stderr.read()


def await_state(page, name):
    page.do("waitForSelector", f"#served .state:text-is('{name}')")
