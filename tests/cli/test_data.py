import json
from pathlib import Path

import pytest


def states(cli):
    return {b["name"]: b["state"] for b in cli("data", "list", "--json").json["benchmarks"]}


def test_list_gives_sizes_licences_and_notes_without_downloading(cli):
    lines = cli("data", "list").out.splitlines()
    text = " ".join(" ".join(lines).split())
    assert "sample NLI various 60 60 MIT bundled" in text
    assert "xnlivar-eu NLI Basque 621 894 CC BY-NC 4.0 absent Central, Western, Navarrese" in text
    assert "copa-hr choice of 2 Croatian 500 500 none stated absent Chakavian" in text
    assert "Other splits: nusax:dev (100), nusax:train (500)" in text
    assert "sample: The sample is model-written" in text
    assert "xnlivar-es: The standard side is a machine translation" in text
    assert max(len(line) for line in lines if "Cache: " not in line) <= 80
    assert not Path("cache").exists()


def test_list_as_json_has_the_task_the_varieties_and_the_splits(cli):
    listed = {b["name"]: b for b in cli("data", "list", "--json").json["benchmarks"]}
    entry = listed["xsid-it"]
    assert len(listed) == 22
    assert (entry["task"], entry["language"], entry["varieties"]) == ("label", "it", ["Neapolitan"])
    sizes = [(split["name"], split["items"]) for split in (entry, *entry["splits"])]
    assert sizes == [("xsid-it", 500), ("xsid-it:dev", 300)]
    assert listed["sib200-it"]["source"]["citation"][0].endswith("EACL.")


def test_the_set_that_was_not_cantonese_is_an_unknown_name(cli):
    outcome = cli("data", "check", "sib200-zh")
    assert (outcome.code, 'Unknown benchmark "sib200-zh"' in outcome.err) == (2, True)


@pytest.mark.slow
def test_fetch_copies_the_named_sets_and_then_all(cli, outside_data):
    outcome = cli("data", "fetch", "xnli-es", "--from", outside_data / "xnlivar")
    assert "CC BY-NC 4.0" in outcome.err
    assert [name for name, state in states(cli).items() if state == "cached"] == ["xnli-es"]
    cli("data", "fetch", "--from", outside_data / "xnlivar")
    assert list(states(cli).values()) == ["bundled"] + ["cached"] * 4 + ["absent"] * 16 + [
        "bundled"
    ]


@pytest.mark.slow
def test_fetch_copies_all_splits_from_a_clone_or_a_folder_of_clones(cli, outside_data):
    cli("data", "fetch", "--from", outside_data / "catalogue" / "dadelani+sib-200")
    cached = [name for name, state in states(cli).items() if state == "cached"]
    assert cached == ["sib200-ar", "sib200-it"]
    assert cli("data", "check", "sib200-it:dev", "--json").json["benchmarks"][0]["items"] == 99
    cli("data", "fetch", "--from", outside_data / "catalogue")
    assert list(states(cli).values()) == ["bundled"] + ["absent"] * 4 + ["cached"] * 16 + [
        "bundled"
    ]


def test_fetch_without_names_needs_no_network_where_a_local_copy_is_set(cli, release, monkeypatch):
    monkeypatch.setattr(
        "requests.Session.send", lambda *_, **__: pytest.fail("It tried to download.")
    )
    outcome = cli("data", "fetch")
    assert outcome.code == 0
    assert "not fetched: xsid-de" in outcome.out


def test_list_shows_a_local_copy(cli, release):
    assert states(cli)["xnlivar-eu"] == "local"


def test_fetch_names_a_mistyped_set_and_a_wrong_folder(cli):
    assert 'Did you mean "xnlivar-eu"?' in cli("data", "fetch", "xnlivareu", "--from", ".").err
    outcome = cli("data", "fetch", "--from", ".")
    assert (outcome.code, "is missing" in outcome.err) == (2, True)
    assert "nothing to fetch" in cli("data", "fetch", "sample").out


def test_check_lists_every_error_at_once_and_exits_2(cli, write_table):
    header = "id", "text", "label"
    write_table("s.csv", header, (1, "Hello", "a"), (2, "Goodbye", "b"), (3, "", "b"))
    unknown = [(n, "Hullo", "a") for n in range(10, 22)]
    write_table("v.csv", header, (1, "Hullo", "b"), (2, "Guidbye", "c"), *unknown)
    files = "--standard", "s.csv", "--variant", "v.csv"
    outcome = cli("data", "check", *files)
    assert (outcome.code, "15 errors to correct" in outcome.err) == (2, True)
    for place in ("s.csv, row 4", *(f"v.csv, row {n}" for n in range(2, 16))):
        assert f"  {place}: " in outcome.out
    outcome = cli("data", "check", *files, "--json")
    [report] = json.loads(outcome.out)["benchmarks"]
    assert (outcome.code, [f["level"] for f in report["findings"]]) == (2, ["error"] * 15)


def test_warnings_alone_exit_0_and_json_has_them_all(cli, write_table):
    rows = [(f"El aÃ±o {n}", "ab"[n % 2]) for n in range(12)]
    write_table("s.csv", ("text", "label"), *rows)
    arguments = "data", "check", "--standard", "s.csv"
    outcome = cli(*arguments)
    assert outcome.code == 0
    assert 's.csv, row 2: "El aÃ±o 0" looks garbled. Check --encoding' in outcome.out
    assert "and 2 more" in outcome.out
    assert len(cli(*arguments, "--json").json["benchmarks"][0]["findings"]) == 12


def test_check_prints_a_users_text_as_it_is(cli, write_table):
    write_table("s.csv", ("text", "label"), ("One", "[bold]a"), ("Two", "\x1b[2jb"))
    text = cli("data", "check", "--standard", "s.csv").out
    assert "[bold]a" in text
    assert "\x1b" not in text


def test_the_sample_is_marked_and_fits_80_columns(cli):
    text = cli("data", "check").out
    assert "model-written" in text
    assert max(map(len, text.splitlines())) <= 80
    assert ["All", "60", "100.0", "20", "20"] in [line.split()[:5] for line in text.splitlines()]


def test_export_replaces_a_file_only_when_asked_and_loses_no_edit(cli):
    Path("items.tsv").write_text("my predictions")
    outcome = cli("data", "export", "--items", "--out", "items.tsv")
    assert (outcome.code, "--overwrite" in outcome.err) == (2, True)
    assert Path("items.tsv").read_text() == "my predictions"
    for flags in (["--items"], []):  # The second export replaces the first, which nobody edited.
        assert cli("data", "export", *flags, "--out", "items.tsv", "--overwrite").code == 0
    assert len(Path("items.tsv").read_text().splitlines()) == 61
    assert [file.read_text() for file in Path().glob("set-aside/*/*")] == ["my predictions"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--out", "a.xls"), "end the name in .tsv, .csv"),
        (("--out", "."), "is a folder"),
        (("sample", "--standard", "s.csv", "--out", "a.tsv"), "one benchmark at a time"),
    ],
)
def test_export_names_a_bad_argument(cli, arguments, message):
    outcome = cli("data", "export", *arguments)
    assert (outcome.code, message in outcome.err) == (2, True)


@pytest.mark.slow
def test_the_basque_release_has_1506_distinct_items(cli, release):
    assert "1,506 items" in cli("data", "export", "xnlivar-eu", "--items", "--out", "a.tsv").out
