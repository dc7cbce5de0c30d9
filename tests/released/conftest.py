"""What release 0.1.0 (commit 3ca330a) wrote and offered, which every later release must keep.

`stored/` holds the files that it wrote, and `expected/` what it answered. make_fixtures.py made
both. These tests use only `import dialectgap` and the command line. The few values that a later
release may correct on purpose are checked in test_open_to_change.py, and nowhere else.
"""

import hashlib
import json
import math
import os
import re
import shutil
import tempfile
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from filelock import FileLock

import dialectgap

HERE = Path(__file__).parent
RELEASED_SOURCE = "9b0c3a0e2439a4f2"
ROOT = "@ROOT@"  # Stands for the folder in which the files were made.
PORT = 18431  # A server's address is part of several hashes.
MODIFIED = 1_700_000_000  # A study knows a model folder by its files' sizes and times.

FOR_PEOPLE = {"conclusion", "description", "error", "finding", "message", "note", "notes"}
FOR_PEOPLE |= {"question", "reason", "title", "warnings"}
OPEN_TO_CHANGE = re.compile(r"(\.pooled[._](low|high|p)|\.signature\.parser|\.informants)$")
REPLIES = ("entailment", "Neutral.", "contradiction", "Entailment", "neutral", "I cannot say.")
CALLS = []


def settle(folder):
    for file in folder.rglob("*"):
        os.utime(file, (MODIFIED, MODIFIED))


@pytest.fixture
def stored(tmp_path):
    """The released files, in the working folder as if they had been made there."""
    shutil.copytree(HERE / "stored", tmp_path, dirs_exist_ok=True)
    for file in tmp_path.rglob("*.json"):
        if ROOT.encode() in (content := file.read_bytes()):
            file.write_bytes(content.replace(ROOT.encode(), tmp_path.as_posix().encode()))
    settle(tmp_path)
    return json.loads((tmp_path / "commands.json").read_bytes())


@pytest.fixture
def store(tmp_path):
    """For make_fixtures.py: fix the files' times, and keep the working folder as `stored/`."""

    class Store:
        def fix_times(self):
            settle(tmp_path)

        def keep(self):
            shutil.rmtree(HERE / "stored", ignore_errors=True)
            shutil.rmtree(HERE / "expected", ignore_errors=True)
            left_out = shutil.ignore_patterns("*.lock", "log.txt", "cache")
            shutil.copytree(tmp_path, HERE / "stored", ignore=left_out)
            for file in filter(Path.is_file, (HERE / "stored").rglob("*")):
                if bytes(tmp_path) in (content := file.read_bytes()):
                    assert file.suffix == ".json", file
                    file.write_bytes(content.replace(bytes(tmp_path), ROOT.encode()))

    require_released_source()
    return Store()


def require_released_source():
    files = sorted(Path(dialectgap.__file__).parent.rglob("*.py"))
    found = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
    assert found == RELEASED_SOURCE, "Only commit 3ca330a may write these fixtures."


@pytest.fixture
def snapshot():
    """Return the content and time of each file that matches, to show that none was rewritten."""

    def take(*patterns):
        files = [f for p in patterns for f in Path().glob(p) if f.is_file() and f.name != ".lock"]
        assert files, patterns
        return {str(file): (file.read_bytes(), file.stat().st_mtime_ns) for file in files}

    return take


def guess(premise, hypothesis):
    CALLS.append((premise, hypothesis))
    weights = {
        label: 1 + zlib.crc32(f"{label} {premise} {hypothesis}".encode()) % 97
        for label in ("entailment", "neutral", "contradiction")
    }
    weights["contradiction" if " not " in hypothesis else "entailment"] += 60 * ("the " in premise)
    return {label: weight / sum(weights.values()) for label, weight in weights.items()}


@pytest.fixture
def function():
    """The function that made a stored run. A run knows it by its code, so leave that as it is."""
    CALLS.clear()
    guess.calls = CALLS
    return guess


class Handler(BaseHTTPRequestHandler):
    """Replies by a hash of the prompt, so that a prompt that changes gets another reply."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = body["messages"][0]["content"] if "messages" in body else body["prompt"]
        self.server.requests.append({"path": self.path, "body": body})
        reply = self.server.replies[zlib.crc32(prompt.encode()) % len(self.server.replies)]
        if body["model"] == "translator":
            reply = prompt.rpartition("\n\n")[2].upper()
        choice = {"message": {"content": reply}} if "messages" in body else {"text": reply}
        choice["finish_reason"] = "length" if reply == REPLIES[-1] else "stop"
        usage = {"prompt_tokens": len(prompt.split()), "completion_tokens": len(reply.split())}
        content = json.dumps({"choices": [choice], "usage": usage}).encode()
        self.send_response(200 if len(self.server.requests) <= self.server.fails_after else 503)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    url = f"http://127.0.0.1:{PORT}/v1"
    replies = REPLIES
    fails_after = math.inf


@pytest.fixture
def server():
    """A server at the address that the stored runs name. Test processes take turns at it."""
    with (
        FileLock(Path(tempfile.gettempdir(), f"dialectgap-port-{PORT}.lock"), timeout=300),
        Server(("127.0.0.1", PORT), Handler) as started,
    ):
        started.requests = []
        threading.Thread(target=started.serve_forever, args=(0.01,), daemon=True).start()
        yield started
        started.shutdown()


def comparable(value, key=None):
    """Return JSON values with a signature as its fields, and text for people as its type."""
    if isinstance(value, dict):
        return {name: comparable(each, name) for name, each in value.items()}
    if isinstance(value, list):
        if key in FOR_PEOPLE and all(isinstance(each, str) for each in value):
            return "<sentences>"
        return [comparable(each) for each in value]
    if isinstance(value, str) and key == "signature" and " | " in value:
        fields = dict(field.split(":", 1) for field in value.split(" | "))
        # The version of the code that reads a run joins that of the code that made it.
        return fields | {"version": bool(fields["version"]), "fields": " ".join(fields)}
    return "<sentence>" if isinstance(value, str) and key in FOR_PEOPLE else value


def compared(old, new, place=""):
    """Yield the place of each released value, and what is wrong there. Keys may be added."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from compared(value, new[key], f"{place}.{key}")
            else:
                yield place, f"{key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from compared(*pair, f"{place}[{position}]")
    else:
        close = type(old) is type(new) is float and abs(old - new) <= 1e-9
        same = close or (type(old) is type(new) and old == new)
        yield place, None if same else f"was {old!r:.200}, is {new!r:.200}"


def layout(value, indent=""):
    """Return JSON with each row of a table on one line."""
    parts = list(value.values()) if isinstance(value, dict) else value
    line = json.dumps(value, ensure_ascii=False)
    nested = isinstance(parts, list) and any(isinstance(part, dict | list) for part in parts)
    if len(line) < 100 or not nested:
        return line
    keys = [f"{json.dumps(k)}: " for k in value] if isinstance(value, dict) else [""] * len(parts)
    lines = (f"{indent} {k}{layout(p, indent + ' ')}" for k, p in zip(keys, parts, strict=True))
    return f"{line[0]}\n" + ",\n".join(lines) + f"\n{indent}{line[-1]}"


@pytest.fixture
def as_released(tmp_path):
    """Assert that a value is what `expected/NAME.json` holds, and return what that holds.

    With `only`, check just the places that match it. Without, check all that is not open to change.
    """

    def check(name, value, only=None):
        file = HERE / "expected" / f"{name}.json"
        new = comparable(json.loads(json.dumps(value).replace(tmp_path.as_posix(), ROOT)))
        if os.environ.get("DIALECTGAP_RECORD") and not file.exists():
            require_released_source()
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(layout(new) + "\n", "utf-8")
        old = json.loads(file.read_bytes())
        checked = [
            (place, fault)
            for place, fault in compared(old, new)
            if (re.search(only, place) if only else not OPEN_TO_CHANGE.search(place))
        ]
        faults = [f"{place}: {fault}" for place, fault in checked if fault]
        assert checked, f"Nothing in {file.name} was checked."
        assert not faults, "\n".join([f"{len(faults)} differences from {file.name}", *faults[:20]])
        return old

    return check
