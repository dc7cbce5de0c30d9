import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from openpyxl import load_workbook

from dialectgap.data.catalogue import read_benchmark
from dialectgap.data.export import item_rows, pair_rows
from dialectgap.errors import InputError
from dialectgap.storage.tables import read_table
from dialectgap.storage.text import clean
from dialectgap.storage.writing import table_bytes

SUFFIXES = [".tsv", ".csv", ".jsonl", ".parquet", ".xlsx"]
AWKWARD = ["=1+1", "-x", "+34 600", "@a", "'=1", "007", "1.0", "NA", "#N/A", "TRUE", '"a"']
AWKWARD += ['"open', 'a ""b', "a,b;c", "a\tb", "a\nb", "a  b", "ñ\u2028🙂", "\\n", '=a,"b"']


@pytest.fixture
def benchmark(write_table):
    standard = write_table(
        "standard.csv",
        ("id", "source_id", "text", "label", "genre"),
        ("1", "s1", "I do not know", "a", "chat"),
        ("2", "s2", "Goodbye", "b", "mail"),
    )
    variants = write_table(
        "variants.csv",
        ("id", "dialect", "informant", "text", "label", "variant text"),
        ("1", "Scots", "i1", "Ah dinnae ken", "a", "not this"),
        ("1", "Doric", "i2", "I do not know", "a", ""),
    )
    return read_benchmark(standard, variants)


def test_the_paired_table_has_each_pair_and_each_unpaired_example(benchmark):
    first = {"id": "1", "source_id": "s1", "label": "a", "standard_text": "I do not know"}
    second = {"id": "2", "source_id": "s2", "label": "b", "standard_text": "Goodbye"}
    keys = "variant_text", "dialect", "genre", "informant"
    assert pair_rows(benchmark) == [
        first | dict(zip(keys, ("Ah dinnae ken", "Scots", "chat", "i1"), strict=True)),
        first | dict(zip(keys, ("I do not know", "Doric", "chat", "i2"), strict=True)),
        second | dict(zip(keys, ("", "", "mail"), strict=False)),
    ]


def test_items_are_distinct_and_have_no_gold_label(benchmark):
    texts = "I do not know", "Goodbye", "Ah dinnae ken"
    assert item_rows(benchmark) == [{"text": text, "prediction": ""} for text in texts]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_exported_items_come_back_as_predictions(cli, suffix):
    rows = ({"text": text, "label": "ab"[n % 2]} for n, text in enumerate(AWKWARD))
    Path("set.jsonl").write_text("\n".join(map(json.dumps, rows)))
    items = Path(f"items{suffix}")
    table = "--standard", "set.jsonl", "--accept", "spreadsheet-error"
    assert cli("data", "export", *table, "--items", "--out", items).code == 0
    fill_in(items, "a")
    outcome = cli("evaluate", *table, "--predictions", items, "--json")
    counts = outcome.json["results"][0]["standard"]
    assert (counts["n"], counts["correct"], counts["unanswered"]) == (20, 10, 0)


def fill_in(path, label):
    """Fill the prediction column with other tools than ours."""
    import pandas as pd

    if path.suffix == ".xlsx":
        book = load_workbook(path)
        for text, prediction in book.active.iter_rows(min_row=2):
            assert text.data_type == "s"
            prediction.value = label
        book.save(path)
    elif path.suffix == ".parquet":
        pd.read_parquet(path).assign(prediction=label).to_parquet(path)
    elif path.suffix == ".jsonl":
        table = pd.read_json(path, lines=True, dtype=False).assign(prediction=label)
        table.to_json(path, lines=True, orient="records")
    else:
        separator = "," if path.suffix == ".csv" else "\t"
        table = pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False)
        table.assign(prediction=label).to_csv(path, sep=separator, index=False)


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(st.lists(st.text("=-@'\" ,;\t\naé1", max_size=8).map(clean).filter(bool), min_size=1))
def test_any_text_is_read_back_as_it_was_written(suffix, texts):
    separator = {".tsv": "\t", ".csv": ","}.get(suffix)
    assume(not separator or not any("\n" in text and separator in text for text in texts))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"items{suffix}")
        path.write_bytes(table_bytes(path, [{"text": t, "prediction": "a"} for t in texts]))
        assert [cells[0] for _, cells in read_table(path, ["text", "prediction"]).rows] == texts


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "a\rb"),
        ("a.csv", "a,\nb"),
        ("a.xlsx", "a\x07b"),
        ("a.xlsx", "a" * 32_768),
        ("a.xlsx", "_x0041_"),
    ],
    ids=["return", "rows", "control", "long", "escape"],
)
def test_a_format_that_would_change_a_text_is_refused(name, text):
    with pytest.raises(InputError, match=r"cannot be stored .* Write \.jsonl or \.parquet"):
        table_bytes(Path(name), [{"text": text}])
