"""Runs of the release open, report and resume, and the same work done again gives the same."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import dialectgap

LOCAL = ["encoder", "encoder-options", "local-llm", "local-llm-generating"]
SERVED = ["server", "server-query", "prompt-file", "benchmark-files", "unpaired"]
SERVED += ["translated", "normalised"]
RUNS = [*LOCAL, *SERVED, "predictions"]
# A record leaves out each key that is at its default.
DEFAULTS = dict.fromkeys(["probabilities", "reply", "tokens"]) | {"occurrence": 0}
DEFAULTS |= dict.fromkeys(["truncated", "unreadable", "out_of_tokens", "cut_off"], False)


def journal(folder, name="predictions.jsonl"):
    """Return the records in an order that does not depend on which reply came first."""
    records = [DEFAULTS | json.loads(line) for line in Path(folder, name).read_bytes().splitlines()]
    return sorted(records, key=lambda r: (r.get("texts") or r["text"], r["occurrence"]))


def manifest(folder):
    return json.loads(Path(folder, "manifest.json").read_bytes())


def assert_same_answers(new, old):
    assert len(new) == len(old)
    for ours, theirs in zip(new, old, strict=True):
        if theirs["probabilities"]:
            theirs["probabilities"] = pytest.approx(theirs["probabilities"], abs=1e-4)
        assert {key: ours.get(key) for key in theirs} == theirs


@pytest.mark.parametrize("name", [*RUNS, "apertium", "function"])
def test_a_run_opens_without_its_model_or_tables(stored, as_released, name):
    shutil.rmtree("models")
    for table in filter(Path.is_file, Path().iterdir()):
        table.unlink()
    as_released(f"runs/{name}", dialectgap.load(stored[name]["folder"]).to_dict())


@pytest.mark.parametrize("name", RUNS)
def test_a_run_is_found_and_nothing_is_computed(stored, as_released, cli, server, snapshot, name):
    folder = stored[name]["folder"]
    before, sittings = snapshot(f"{folder}/*.jsonl"), manifest(folder)["sittings"]
    printed = cli(*stored[name]["command"], "--json").json
    as_released(f"runs/{name}", printed)
    assert (printed["results"][0]["run"], printed["gate"]) == (folder, None)
    assert snapshot(f"{folder}/*.jsonl") == before
    assert manifest(folder)["sittings"] == sittings
    assert server.requests == []


def test_an_apertium_run_is_not_translated_again(stored, as_released, cli, server, snapshot, need):
    need(shutil.which("apertium") and shutil.which("dpkg-query"), "Debian's Apertium")
    query = ["dpkg-query", "--show", "--showformat=${Version}", "apertium-eng-spa"]
    if subprocess.run(query, capture_output=True, text=True, check=False).stdout != "0.8.1-2":
        pytest.skip("other Apertium data is rightly another engine")
    before = snapshot(f"{stored['apertium']['folder']}/*.jsonl")
    as_released("runs/apertium", cli(*stored["apertium"]["command"], "--json").json)
    assert snapshot(*before) == before
    assert server.requests == []


@pytest.mark.parametrize("name", RUNS)
def test_a_new_run_asks_and_stores_the_same(stored, as_released, cli, server, name):
    old = stored[name]["folder"]
    outcome = cli(*stored[name]["command"], "--out", "new")
    assert outcome.code == 0, outcome.err
    assert_same_answers(journal("new"), journal(old))
    if Path(old, "translations.jsonl").exists():
        # The stored run may have more: `explain` adds its own.
        new = journal("new", "translations.jsonl")
        texts = {record["text"] for record in new}
        saved = [record for record in journal(old, "translations.jsonl") if record["text"] in texts]
        assert_same_answers(new, saved)
    if name in SERVED:
        requests = sorted(server.requests, key=lambda r: json.dumps(r, sort_keys=True))
        as_released(f"requests/{name}", {"count": len(requests), "some": requests[::12]})


@pytest.mark.parametrize("torn", [b"", b'{"texts":["Los pesc'])
def test_an_interrupted_run_computes_only_what_is_missing(stored, as_released, cli, server, torn):
    file = Path("runs/stopped/predictions.jsonl")
    saved = file.read_bytes()
    file.write_bytes(saved + torn)
    with pytest.raises(dialectgap.IncompleteError):
        dialectgap.load("runs/stopped")
    as_released("runs/interrupted", cli(*stored["interrupted"]["command"], "--json").json)
    assert file.read_bytes().startswith(saved)
    assert (saved.count(b"\n"), len(server.requests), len(journal(file.parent))) == (5, 7, 12)


@pytest.mark.parametrize("name", ["encoder", "translated"])
def test_an_explained_run_asks_nothing_again(stored, as_released, cli, server, snapshot, name):
    folder = stored[name]["folder"]
    before = snapshot(f"{folder}/*.jsonl")
    shutil.rmtree("models")
    as_released(f"explain-{name}", cli("explain", folder, "--json").json)
    assert snapshot(f"{folder}/*.jsonl") == before
    assert server.requests == []


@pytest.mark.parametrize("name", ["encoder", "translated"])
def test_explain_opens_the_system_that_a_run_describes(stored, cli, server, name):
    folder = stored[name]["folder"]
    old = journal(folder, "explanations.jsonl")
    Path(folder, "explanations.jsonl").unlink()
    outcome = cli("explain", folder)
    assert outcome.code == 0, outcome.err
    assert_same_answers(journal(folder, "explanations.jsonl"), old)


def test_the_stored_runs_hold_the_hard_cases(stored):
    assert any(p["label"] is None and p["reply"] for p in journal(stored["server"]["folder"]))
    assert any(p.get("occurrence") for p in journal(stored["predictions"]["folder"]))
    assert any(p.get("truncated") for p in journal(stored["encoder-options"]["folder"]))
