import hashlib
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import requests

import dialectgap
from dialectgap import InputError
from dialectgap.data.catalogue import load_benchmark, with_released_translations
from dialectgap.data.catalogue.entries import DOWNLOADED, ENTRIES, SOURCES, VOCABULARY, BuiltIn
from dialectgap.data.layout import Layout

FILE, CONTENT = "data/eu/a.tsv", b"premise\thypothesis\tlabel\n" * 500


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.body, running.status, running.requests = CONTENT, 200, []
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def offline(monkeypatch):
    """Let no request leave, and collect the addresses that were asked for."""
    urls = []

    def refuse(_, request, **options):
        urls.append(request.url)
        raise requests.ConnectionError

    monkeypatch.setattr(requests.Session, "send", refuse)
    return urls


@pytest.fixture
def source(server):
    """XNLIvar's source file, with the test's server and file in place of its own."""
    repository = f"http://127.0.0.1:{server.server_port}"
    sha256 = {FILE: hashlib.sha256(CONTENT).hexdigest()}
    return SOURCES["xnlivar"].model_copy(update={"repository": repository, "sha256": sha256})


def test_a_file_is_downloaded_once_with_the_licence_notice(server, source, caplog):
    caplog.set_level("INFO", "dialectgap")
    assert (source.fetch([FILE]) / FILE).read_bytes() == CONTENT
    source.fetch([FILE])
    assert server.requests == [f"/a01f93831664a801da0f13b4857d7a9e8f802f8f/{FILE}"]
    assert caplog.text.count("CC BY-NC 4.0") == 1
    assert Path("cache/xnlivar/a01f93831664", FILE).is_file()


def test_a_github_repository_is_downloaded_from_its_raw_files(offline):
    with pytest.raises(InputError, match="Could not download"):
        SOURCES["xnlivar"].fetch_named("prompts")
    assert offline == [
        "https://raw.githubusercontent.com/hitz-zentroa/XNLIvar/"
        "a01f93831664a801da0f13b4857d7a9e8f802f8f/scripts/generative/config.json"
    ]


def test_a_refused_download_gives_its_status(server, source):
    server.status = 404
    with pytest.raises(InputError, match="HTTP 404"):
        source.fetch([FILE])


@pytest.mark.parametrize("body", [CONTENT[:100], CONTENT.upper()], ids=["cut", "wrong checksum"])
def test_a_bad_transfer_leaves_nothing_and_the_next_try_works(server, source, body):
    server.body = body
    with pytest.raises(InputError, match="data fetch --from DIR"):
        source.fetch([FILE])
    assert not [path for path in source.cache_folder.rglob("*") if path.is_file()]
    server.body = CONTENT
    assert (source.fetch([FILE]) / FILE).read_bytes() == CONTENT


def test_an_edited_file_in_the_cache_is_set_aside_and_downloaded_again(source):
    (source.fetch([FILE]) / FILE).write_bytes(b"edited")
    assert (source.fetch([FILE]) / FILE).read_bytes() == CONTENT
    assert [f.read_bytes() for f in source.cache_folder.glob(f"set-aside/*/{FILE}")] == [b"edited"]


def test_without_a_connection_the_error_says_how_to_use_a_local_copy(server, source):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match=r"ConnectionError.*DIALECTGAP_XNLIVAR"):
        source.fetch([FILE])


def test_a_local_copy_is_checked_too(server, source, tmp_path, monkeypatch):
    (tmp_path / FILE).parent.mkdir(parents=True)
    (tmp_path / FILE).write_bytes(CONTENT + b"edited")
    monkeypatch.setenv("DIALECTGAP_XNLIVAR", str(tmp_path))
    with pytest.raises(InputError, match="wrong checksum"):
        source.fetch([FILE])
    assert not server.requests


def test_a_folder_of_copies_takes_the_place_of_downloads(server, source, tmp_path, monkeypatch):
    source = source.model_copy(update={"repository": f"{source.repository}/owner/repo"})
    monkeypatch.setenv("DIALECTGAP_DATA", str(tmp_path))
    with pytest.raises(InputError, match=r"owner\+repo is missing, and nothing is downloaded"):
        source.fetch([FILE])
    file = tmp_path / "owner+repo" / FILE
    file.parent.mkdir(parents=True)
    file.write_bytes(CONTENT + b"edited")
    with pytest.raises(InputError, match="wrong checksum"):
        source.fetch([FILE])
    file.write_bytes(CONTENT)
    assert source.fetch([FILE]) / FILE == file
    assert not server.requests


def test_a_source_that_the_folder_of_copies_lacks_is_read_from_the_cache(source, monkeypatch):
    cached = source.fetch([FILE])
    monkeypatch.setenv("DIALECTGAP_DATA", ".")
    assert source.fetch([FILE]) == cached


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
@pytest.mark.slow
def test_the_release_is_paired_as_published(release, name, dialects, informants):
    benchmark = load_benchmark(name)
    assert len(benchmark.standard) == 621
    assert Counter(variant.dialect for variant in benchmark.variants) == dialects
    assert len({variant.source for variant in benchmark.variants}) == 207
    assert len({variant.columns["informant"] for variant in benchmark.variants}) == informants
    assert all(v.texts[1] == benchmark.standard[v.standard].texts[1] for v in benchmark.variants)
    english = with_released_translations(benchmark)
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


@pytest.mark.parametrize("name", SOURCES)
def test_a_source_pins_exactly_the_files_that_are_used(name):
    source = SOURCES[name]
    used = {file for entry in ENTRIES.values() if entry.source == source for file in entry.files}
    assert used | set(source.named_files.values()) == set(source.sha256)


def test_the_samples_description_has_its_size():
    assert f" {len(load_benchmark('sample').variants)} " in ENTRIES["sample"].description


@pytest.mark.parametrize("key", sorted(set(BuiltIn.model_fields) - set(Layout.model_fields)))
def test_a_users_benchmark_file_has_no_catalogue_keys(key):
    Path("mine.toml").write_text(f'{key} = "xnlivar"\nstandard.file = "s.tsv"\n')
    with pytest.raises(InputError, match=f'unknown key "{key}"'):
        load_benchmark("mine.toml")


def test_no_python_file_names_a_downloaded_benchmark_or_its_words():
    columns = (name for names in VOCABULARY.columns.values() for name in names)
    words = [*SOURCES, *DOWNLOADED, *columns, *VOCABULARY.dialect_names, *VOCABULARY.change_types]
    # After a slash, it is the name of a training set on the Hub.
    named = re.compile(rf"(?<!/)\b({'|'.join(words)})\b", re.IGNORECASE)
    lines = (
        line.strip()
        for file in Path(dialectgap.__file__).parent.rglob("*.py")
        for line in file.read_text("utf-8").splitlines()
    )
    [prompts] = filter(named.search, lines)
    assert 'SOURCES["xnlivar"].fetch_named("prompts")' in prompts
