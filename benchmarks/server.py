"""Time requests to a server on loopback that takes 100 ms an answer, one and many at a time.

Usage: python benchmarks/server.py [--items 320]. It needs the `server` extra.
"""

import argparse
import json
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing import get_context
from threading import Thread

from dialectgap.systems.llm.server import ServerLLM
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import NLI

SECONDS_AN_ANSWER = 0.1
CONCURRENCIES = (1, 8, 32)
REPLY = json.dumps({"choices": [{"message": {"content": "neutral"}}]}).encode()


class SlowServer(ThreadingHTTPServer):
    request_queue_size = 128


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # Or each answer would wait 40 ms more for an ACK.

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(SECONDS_AN_ANSWER)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(REPLY)))
        self.end_headers()
        self.wfile.write(REPLY)

    def log_message(self, *arguments):
        pass


def measure(url, concurrency, number):
    """Return the items a second and the peak memory in GB."""
    system = ServerLLM(Model("slow", base_url=url, prompt="chain", concurrency=concurrency), NLI)
    system.load()
    items = [(f"Premise number {n}.", f"Hypothesis number {n}.") for n in range(number)]
    start = time.perf_counter()
    answered = sum(each.label == "neutral" for each in system.predict([*map(Item, items)]))
    rate = answered / (time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return rate, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=320)
    number = parser.parse_args().items

    server = SlowServer(("127.0.0.1", 0), Handler)
    Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    measured = {}
    for concurrency in CONCURRENCIES:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            measured[concurrency] = process.submit(measure, url, concurrency, number).result()

    print(f"{number} items, {SECONDS_AN_ANSWER * 1000:.0f} ms an answer\n")
    print("| `--concurrency` | Items/s | Against one at a time | Peak memory |")
    print("|--:|--:|--:|--:|")
    for concurrency, (rate, peak) in measured.items():
        print(f"| {concurrency} | {rate:.1f} | {rate / measured[1][0]:.1f}× | {peak:.2f} GB |")


if __name__ == "__main__":
    main()
