"""A server on loopback that misbehaves to order, and tiny language models."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class FakeServer(ThreadingHTTPServer):
    """Answers with `respond(prompt, body)`: a reply's text, or a status and a body."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond = lambda prompt, body: "neutral"
        self.headers = {"Retry-After-Ms": "1"}
        self.requests = []

    @property
    def prompts(self):
        return [request["prompt"] for request in self.requests]

    def handle_error(self, request, client_address):
        """A client that timed out has hung up."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = body["messages"][0]["content"] if "messages" in body else body["prompt"]
        self.server.requests.append(
            {"path": self.path, "headers": self.headers, "body": body, "prompt": prompt}
        )
        answer = self.server.respond(prompt, body)
        if not isinstance(answer, tuple):
            choice = {"message": {"content": answer}} if "messages" in body else {"text": answer}
            usage = {"prompt_tokens": 11, "completion_tokens": 2}
            answer = 200, {"choices": [choice | {"finish_reason": "stop"}], "usage": usage}
        status, content = answer
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (self.server.headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def start_server():
    started = []

    def start():
        started.append(FakeServer())
        threading.Thread(target=started[-1].serve_forever, args=(0.01,), daemon=True).start()
        return started[-1]

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(start_server):
    return start_server()
