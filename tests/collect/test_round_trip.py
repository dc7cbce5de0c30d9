"""Sentences go out in workbooks and come back as a benchmark, also through LibreOffice."""

import csv
import json
from collections import defaultdict
from pathlib import Path

import pytest
from openpyxl import load_workbook

from dialectgap.data.catalogue import load_benchmark

pytestmark = pytest.mark.slow

DIALECTS = {"bizkaia": "Western", "gipuzkoa": "Central", "nafarroa": "Navarrese"}
COUNTS = "pairs", "sources", "standard_correct", "variant_correct", "broken", "repaired", "changed"


def test_the_basque_release_comes_back_with_its_paired_counts(
    cli, release, reference, write_table, workbook, libreoffice
):
    released = release / "data/eu/xnli-eu-var.tsv"
    with released.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    people = {row["ann_id"]: DIALECTS[row["probintzia"]] for row in rows}
    write_table("people.tsv", ("id", "dialect"), *people.items())
    options = "--informants", "people.tsv", "--allocation", released, "--out", "set"
    assigned = cli("collect", "assign", "xnlivar-eu", "--rewrite-only", "premise", *options)
    assert "of 207 sentences in common" in assigned.err
    assert "One informant stands for a whole dialect (Navarrese)" in assigned.err
    assert len(list(Path("set/workbooks").iterdir())) == 12

    typed = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row["label"] == "0":  # Each rewrite has one row for each label.
            kind = row["change_type"].replace("dialectal", "euskalkia")
            typed[row["ann_id"]][row["prem_id"]].append((row["premise"], kind))
    for informant, sentences in typed.items():
        with workbook(informant) as book:
            assert sorted(book.ids) == sorted(sentences)
            for name, versions in sentences.items():
                for slot, (text, kind) in enumerate(versions, 1):
                    book.fill(name, text, kind, slot)
            book.sort(key=lambda row: row[1])
    libreoffice("set/workbooks/s2.xlsx")  # The informant with three rewrites of each sentence.

    assert cli("collect", "build", "set").code == 0
    built = "set/benchmark/benchmark.toml"
    [result] = cli("evaluate", built, "--predictions", reference, "--json").json["results"]
    gaps = {"All": result["gap"], **result["dialects"]}
    assert {name: [gap[key] for key in COUNTS] for name, gap in gaps.items()} == {
        "All": [894, 207, 635, 613, 61, 39, 113],
        "Western": [240, 70, 163, 153, 22, 12, 40],
        "Central": [591, 135, 430, 418, 38, 26, 71],
        "Navarrese": [63, 21, 42, 42, 1, 1, 2],
    }
    assert (result["standard"]["correct"], result["gap"]["informants"]) == (437, 12)
    assert round(result["gap"]["points"], 2) == 4.13
    assert load_benchmark(built).fingerprint() == load_benchmark("xnlivar-eu").fingerprint()

    card = Path("set/benchmark/README.md").read_text(encoding="utf-8")
    assert "CC BY-NC 4.0" in card
    for line in (  # The paper's tables 8 and 9.
        "| dialect | Central | 7 | 58.33 |",
        "| dialectal | 223 | 74.83 |",
        "| rewrite | 18 | 6.04 |",
        "| allocutive masculine | 37 | 12.42 |",
        "| allocutive feminine | 20 | 6.71 |",
    ):
        assert line in card


def test_a_sentence_that_begins_with_an_equals_sign_stays_text(
    filled, built, workbook, rewrites, libreoffice
):
    libreoffice("set/workbooks/a1.xlsx")
    book = workbook("a1")
    cell = book.sheet.cell(book.row("s3"), 2)
    assert (cell.value, cell.data_type) == ("=1+1 was printed on the small box", "s")
    assert book.sheet.protection.sheet
    assert book.sheet.data_validations.dataValidation
    built()
    benchmark = load_benchmark("set/benchmark/benchmark.toml")
    assert {v.source: v.texts[0] for v in benchmark.variants} == rewrites
    assert benchmark.standard[2].texts == (cell.value,)


def test_exported_items_are_not_computed_by_a_spreadsheet_and_come_back(cli, libreoffice):
    texts = ["=1+1", "+1+1", "-1+1", "@SUM(1)"]
    rows = (json.dumps({"text": text, "label": "ab"[n % 2]}) for n, text in enumerate(texts))
    Path("set.jsonl").write_text("\n".join(rows))
    cli("data", "export", "--standard", "set.jsonl", "--items", "--out", "items.csv")
    book = load_workbook(libreoffice("items.csv"))
    for text, prediction in book.active.iter_rows(min_row=2):
        assert text.data_type == "s"
        prediction.value = "a"
    book.save("items.xlsx")
    outcome = cli("evaluate", "--standard", "set.jsonl", "--predictions", "items.xlsx", "--json")
    assert outcome.json["results"][0]["standard"]["correct"] == 2
