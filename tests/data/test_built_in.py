"""The built-in benchmarks, read from copies of their sources."""

import json
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dialectgap
from dialectgap import InputError
from dialectgap.data.catalogue import load_benchmark, read_named
from dialectgap.data.catalogue.corrections import Correction
from dialectgap.data.catalogue.entries import ENTRIES
from dialectgap.storage.tables import TextTable, read_table

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("catalogue", "release")]

XSID, NUSAX = "mainlp+xsid/data/xSID-0.7", "IndoNLP+nusax/datasets/sentiment"
PUBLISHED = {  # The test split's items and pairs, and the items of the other splits.
    "xsid-de": (500, 2000, {"dev": 300}),
    "xsid-it": (500, 500, {"dev": 300}),
    "xsid-no": (500, 5000, {"dev": 300}),
    "nusax": (400, 3983, {"dev": 100, "train": 500}),
    "sib200-ar": (204, 1020, {"dev": 99, "train": 701}),
    "sib200-it": (204, 1224, {"dev": 99, "train": 701}),
    "copa-sl": (500, 500, {}),
    "copa-hr": (500, 500, {}),
    "copa-sr": (500, 500, {}),
    "redial-math": (300, 300, {}),
    "redial-logic": (362, 362, {}),
}
reading = cache(read_named)


def benchmark(name):
    return reading(name).checked()


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_set_has_its_published_counts_and_one_task_for_all_splits(name):
    items, pairs, splits = PUBLISHED[name]
    assert (len(benchmark(name).standard), len(benchmark(name).variants)) == (items, pairs)
    for split, size in splits.items():
        other = benchmark(f"{name}:{split}")
        assert (len(other.standard), other.task) == (size, benchmark(name).task)


@pytest.mark.parametrize("name", ENTRIES)
def test_a_set_is_as_its_entry_declares_with_no_error_or_doubt(name):
    entry, read = ENTRIES[name], benchmark(name)
    size = entry.splits[entry.split]
    assert (read.name, len(read.standard), len(read.variants)) == (name, size.items, size.pairs)
    assert {variant.dialect for variant in read.variants} == set(entry.dialects)
    assert (reading(name).problems, read.doubts) == ([], ())


@pytest.mark.parametrize(
    ("name", "retyped"), [("xsid-de", {"236", "281", "352"}), ("xsid-de:dev", set())]
)
def test_bavarian_rows_are_paired_with_the_sentence_that_they_translate(name, retyped):
    """Each file quotes the English original, three times with other wording."""
    read = benchmark(name)
    differing = {
        v.id
        for v in read.variants
        if v.dialect == "Bavarian"
        if v.columns["text-en"] != read.standard[v.standard].columns["text-en"]
    }
    assert differing == retyped


def test_a_correction_is_reported_with_the_splits_that_it_changes():
    notes = {name: " ".join(benchmark(name).notes) for name in ("xsid-de", "xsid-de:dev")}
    assert ["sentence 149" in text for text in notes.values()] == [True, False]
    assert ["Munich sentence 18" in text for text in notes.values()] == [False, True]


def test_norwegian_ids_give_the_sentence_and_the_informant():
    read = benchmark("xsid-no")
    informants = Counter((v.dialect, v.columns["informant"]) for v in read.variants)
    assert Counter(dialect for dialect, _ in informants) == {"North": 2, "Trøndersk": 3, "West": 5}
    assert set(informants.values()) == {500}
    assert all(v.id == read.standard[v.standard].id for v in read.variants)


def test_repeated_texts_and_shared_stories_count_as_one_source():
    assert len({e.source for e in benchmark("xsid-de").standard}) == 445
    folio = [e for e in benchmark("redial-logic").standard if e.columns["data_name"] == "folio"]
    assert (len(folio), len({e.source for e in folio})) == (162, 55)
    assert len({e.source for e in benchmark("redial-logic").standard}) == 55 + 112


def test_two_files_are_one_table_with_distinct_ids_and_options_in_dialect(catalogue):
    read = benchmark("copa-hr")
    assert len({e.id for e in read.standard}) == 500
    lines = (catalogue / "clarinsi+dialect-copa/copa-hr-ckm/val.jsonl").read_text("utf-8")
    raw, variant = json.loads(lines.splitlines()[0]), read.variants[400]
    assert variant.texts == tuple(raw[key] for key in ("premise", "question", "choice1", "choice2"))
    assert (variant.id, variant.label) == ("val/0", "AB"[raw["label"]])
    assert variant.columns == {}
    assert read.standard[variant.standard].id == "val/0"


@pytest.mark.parametrize("name", ["xsid-no", "xsid-de", "nusax", "copa-sl"])
def test_every_example_can_be_traced_to_its_row_in_the_published_file(name):
    rows, column = reading(name).rows.used, ENTRIES[name].columns.texts[0]
    tables = {file: read_table(Path(file), [column]) for file in {row.file for row in rows}}
    texts = {
        (file, number): cells[table.column([column])]
        for file, table in tables.items()
        for number, cells in table.rows
    }
    traced = [texts[row.file, row.number] for row in rows]
    assert traced == [example.texts[0] for example in benchmark(name).examples()]


@given(st.permutations(range(1, 9)), st.integers(1, 3))
def test_moved_rows_get_back_the_ids_that_they_had_before(order, count):
    misplaced = order[:count]
    published = [n for n in range(1, 9) if n not in misplaced] + misplaced
    rows = [(at, [str(at), str(n)]) for at, n in enumerate(published, 1)]
    move = {str(published.index(n) + 1): n for n in misplaced}
    correction = Correction(file="f", reason="r", move=move)
    corrected = correction.apply(TextTable("f", ("id", "text"), rows), "id")
    assert corrected.rows == [(at, [str(n), str(n)]) for at, n in enumerate(published, 1)]


def check_raw(cli, standard, variant):
    outcome = cli("data", "check", "--standard", standard, "--variant", variant, "--json")
    return json.loads(outcome.out)["benchmarks"][0]["findings"]


def test_data_check_finds_the_shift_in_the_raw_bavarian_file(cli, catalogue):
    standard, variant = (catalogue / XSID / f"{name}.test.conll" for name in ("de", "de-ba"))
    line = variant.read_text("utf-8").split("\n").index("# id = 149") + 1
    [error] = [f["message"] for f in check_raw(cli, standard, variant) if f["level"] == "error"]
    assert f"row {line}: from here" in error
    assert "shifted by 1" in error


def test_data_check_finds_wrong_rows_in_the_raw_ngaju_file(cli, catalogue):
    standard, variant = (catalogue / NUSAX / name / "test.csv" for name in ("indonesian", "ngaju"))
    found = [f["message"] for f in check_raw(cli, standard, variant) if f["check"] == "misaligned"]
    used = {row.number for row in reading("nusax").rows.variants if row.dialect == "Ngaju"}
    left_out = {number for number, _ in read_table(variant, ["id"]).rows} - used
    assert len(left_out) == 17
    assert sum(f"row {number}:" in message for number in left_out for message in found) >= 7


def test_a_split_that_a_set_lacks_is_refused_with_those_that_it_has():
    with pytest.raises(InputError, match="The splits of xsid-it are: xsid-it, xsid-it:dev"):
        load_benchmark("xsid-it:train")


def test_a_split_is_evaluated_and_stored_under_its_own_name():
    results = dialectgap.evaluate("xsid-it:dev", lambda text: "PlayMusic")
    pairs = dialectgap.load(results).pairs()
    assert (set(pairs.benchmark), len(pairs)) == ({"xsid-it:dev"}, 300)
