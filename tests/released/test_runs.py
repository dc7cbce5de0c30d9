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
ALIKE = ["encoder", "encoder-options", "local-llm", "predictions"]
"""The runs without generated replies, which are read by other rules now."""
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
    on_request = [] if name in ALIKE and name != "local-llm" else ["--reuse"]
    printed = cli(*stored[name]["command"], *on_request, "--json").json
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
    as_released("runs/apertium", cli(*stored["apertium"]["command"], "--reuse", "--json").json)
    assert snapshot(*before) == before
    assert server.requests == []


@pytest.mark.parametrize("name", ALIKE)
@pytest.mark.slow
def test_a_new_run_stores_the_same(stored, cli, name):
    outcome = cli(*stored[name]["command"], "--out", "new")
    assert outcome.code == 0, outcome.err
    assert_same_answers(journal("new"), journal(stored[name]["folder"]))


@pytest.mark.parametrize("name", SERVED)
def test_a_server_gets_the_same_first_prompts(stored, cli, server, name):
    """The server's reply is a hash of the prompt, and it counts the prompt's words."""
    old = stored[name]["folder"]
    outcome = cli(*stored[name]["command"], "--out", "new")
    assert outcome.code == 0, outcome.err
    for ours, theirs in zip(journal("new"), journal(old), strict=True):
        same = ["texts", "reply", *([] if "second_reply" in ours else ["tokens", "label"])]
        assert [ours[key] for key in same] == [theirs[key] for key in same]
    if Path(old, "translations.jsonl").exists():
        # The stored run may have more: `explain` adds its own.
        new = journal("new", "translations.jsonl")
        texts = {record["text"] for record in new}
        saved = [record for record in journal(old, "translations.jsonl") if record["text"] in texts]
        assert_same_answers(new, saved)


@pytest.mark.parametrize("name", ["server", "local-llm-generating", "local-llm"])
def test_asking_again_into_an_llms_folder_sets_its_run_aside(
    stored, as_released, cli, server, name
):
    folder = Path(stored[name]["folder"])
    assert cli(*stored[name]["command"], "--out", folder).code == 0
    [aside] = folder.glob("set-aside/*")
    [earlier] = dialectgap.load(aside).to_dict()["results"]
    as_released(f"runs/{name}", {"format": 1, "results": [earlier | {"run": folder.as_posix()}]})
    assert manifest(folder)["format"] == 4


@pytest.mark.parametrize("torn", [b"", b'{"texts":["Los pesc'])
def test_an_interrupted_run_is_not_finished_by_another_reader(stored, cli, server, torn):
    file = Path("runs/stopped/predictions.jsonl")
    saved = file.read_bytes() + torn
    file.write_bytes(saved)
    with pytest.raises(dialectgap.IncompleteError):
        dialectgap.load("runs/stopped")
    [result] = cli(*stored["interrupted"]["command"], "--reuse", "--json").json["results"]
    assert " | parser:3 | " in result["signature"]
    assert [each.read_bytes() for each in file.parent.glob(f"set-aside/*/{file.name}")] == [saved]
    assert sum(len(each["body"]["messages"]) == 1 for each in server.requests) == 12


@pytest.mark.parametrize("name", ["encoder", "translated"])
def test_an_explained_run_asks_nothing_again(stored, as_released, cli, server, snapshot, name):
    folder = stored[name]["folder"]
    before = snapshot(f"{folder}/*.jsonl")
    shutil.rmtree("models")
    as_released(f"explain-{name}", cli("explain", folder, "--json").json)
    assert snapshot(f"{folder}/*.jsonl") == before
    assert server.requests == []


def test_explain_opens_the_system_that_a_run_describes(stored, cli):
    folder = stored["encoder"]["folder"]
    old = journal(folder, "explanations.jsonl")
    Path(folder, "explanations.jsonl").unlink()
    outcome = cli("explain", folder)
    assert outcome.code == 0, outcome.err
    assert_same_answers(journal(folder, "explanations.jsonl"), old)


def test_the_stored_runs_hold_the_hard_cases(stored):
    assert any(p["label"] is None and p["reply"] for p in journal(stored["server"]["folder"]))
    assert any(p.get("occurrence") for p in journal(stored["predictions"]["folder"]))
    assert any(p.get("truncated") for p in journal(stored["encoder-options"]["folder"]))
