import hashlib
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dialectgap import InputError
from dialectgap.data import release as source
from dialectgap.data.catalogue import load_benchmark
from dialectgap.data.xnlivar import with_released_english

FILE, CONTENT = "data/eu/a.tsv", b"premise\thypothesis\tlabel\n" * 500


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.body, running.requests = CONTENT, []
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(source, "URL", f"http://127.0.0.1:{running.server_port}/")
        monkeypatch.setattr(source, "SHA256", {FILE: hashlib.sha256(CONTENT).hexdigest()})
        yield running
        running.shutdown()


def test_a_file_is_downloaded_once_with_the_licence_notice(server, caplog):
    caplog.set_level("INFO", "dialectgap")
    assert (source.fetch([FILE]) / FILE).read_bytes() == CONTENT
    source.fetch([FILE])
    assert server.requests == [f"/{FILE}"]
    assert caplog.text.count("CC BY-NC 4.0") == 1


@pytest.mark.parametrize("body", [CONTENT[:100], CONTENT.upper()], ids=["cut", "wrong checksum"])
def test_a_bad_transfer_leaves_nothing_and_the_next_try_works(server, body):
    server.body = body
    with pytest.raises(InputError, match="data fetch --from DIR"):
        source.fetch([FILE])
    assert not [path for path in source.cache_folder().rglob("*") if path.is_file()]
    server.body = CONTENT
    assert (source.fetch([FILE]) / FILE).read_bytes() == CONTENT


def test_a_damaged_cache_is_downloaded_again(server):
    (source.fetch([FILE]) / FILE).write_bytes(b"damaged")
    assert (source.fetch([FILE]) / FILE).read_bytes() == CONTENT


def test_without_a_connection_the_error_says_how_to_use_a_local_copy(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match=r"ConnectionError.*DIALECTGAP_XNLIVAR"):
        source.fetch([FILE])


def test_a_local_copy_is_checked_too(server, tmp_path, monkeypatch):
    (tmp_path / FILE).parent.mkdir(parents=True)
    (tmp_path / FILE).write_bytes(CONTENT + b"edited")
    monkeypatch.setenv("DIALECTGAP_XNLIVAR", str(tmp_path))
    with pytest.raises(InputError, match="wrong checksum"):
        source.fetch([FILE])
    assert not server.requests


@pytest.mark.parametrize(
    ("name", "dialects", "informants"),
    [
        ("xnlivar-eu", {"Western": 240, "Central": 591, "Navarrese": 63}, 12),
        (
            "xnlivar-es",
            {"Cuba": 195, "Andalusia": 165, "Ecuador": 150, "Tenerife": 117, "Uruguay": 39},
            6,
        ),
    ],
)
def test_the_release_is_paired_as_published(release, name, dialects, informants):
    benchmark = load_benchmark(name)
    assert len(benchmark.standard) == 621
    assert Counter(variant.dialect for variant in benchmark.variants) == dialects
    assert len({variant.source for variant in benchmark.variants}) == 207
    assert len({variant.columns["informant"] for variant in benchmark.variants}) == informants
    assert all(v.texts[1] == benchmark.standard[v.standard].texts[1] for v in benchmark.variants)
    english = with_released_english(benchmark)
    assert all(
        v.item.texts[1] == english.standard[v.standard].item.texts[1] != v.texts[1]
        for v in english.variants
    )


def test_change_types_are_those_of_the_papers_table_9(release):
    kinds = Counter(v.columns["change_type"] for v in load_benchmark("xnlivar-eu").variants)
    assert {kind: rows / 3 for kind, rows in kinds.items()} == {
        "rewrite": 18,
        "dialectal": 223,
        "allocutive masculine": 37,
        "allocutive feminine": 20,
    }
