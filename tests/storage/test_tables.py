import csv
import io
import json
import unicodedata

import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from dialectgap import InputError
from dialectgap.storage import records as readers
from dialectgap.storage.tables import read_table

HEADER = ["id", "text", "label"]
ROWS = [["007", 'Dijo "ñam", y calló.', "1"], ["008", "NA", "0"], ["009", "null", "1"]]


def cells(path, **options):
    return [row for _, row in read_table(path, HEADER, **options).rows]


def written(separator=",", **options):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator="\n", **options).writerows(
        [HEADER, *ROWS]
    )
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        written(),
        written("\t"),
        written(";"),
        written("\t", quoting=csv.QUOTE_ALL),
        "\ufeff" + written(),
        written().replace("\n", "\r\n"),
        written().replace("\n", "\r"),
        written().replace("\n", "\n\n,,\n"),
        "sep=;\n" + written(";"),
        "Our survey, 2026\n\n" + written(),
        written().replace("id,text,label", " ID , Text,LABEL "),
        unicodedata.normalize("NFD", written()),
        "\n".join("\t".join(row) for row in [HEADER, *ROWS]),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content.encode())
    assert cells(tmp_path / "a.csv") == ROWS


def test_jsonl_parquet_and_xlsx_give_the_same_text(tmp_path):
    records = [{"id": i, "text": t, "label": float(label)} for i, t, label in ROWS]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    pd.DataFrame(records).to_parquet(tmp_path / "a.parquet")
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in [["A title"], [], HEADER, *(list(record.values()) for record in records)]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert [cells(tmp_path / f"a.{kind}") for kind in ("jsonl", "parquet", "xlsx")] == [ROWS] * 3


def test_two_likely_sheets_are_refused_until_one_is_chosen(tmp_path):
    book = openpyxl.Workbook()
    for sheet, row in zip((book.active, book.create_sheet("north")), ROWS, strict=False):
        sheet.append(HEADER)
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        cells(tmp_path / "a.xlsx")
    assert cells(tmp_path / "a.xlsx", sheet="north") == [ROWS[1]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, encoding):
    (tmp_path / "a.csv").write_bytes(written().encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        cells(tmp_path / "a.csv")
    assert cells(tmp_path / "a.csv", encoding=encoding) == ROWS


def test_plain_text_quotes_in_a_tsv_stay_and_swallow_nothing(tmp_path):
    rows = [["1", '"It opens', "a"], ["2", '"Whole."', "b"], ["3", 'it closes"', "c"]]
    (tmp_path / "a.tsv").write_text("\n".join("\t".join(row) for row in [HEADER, *rows]))
    assert cells(tmp_path / "a.tsv") == rows


@pytest.mark.parametrize("last", ["3,third,c", '3,third",c'])
def test_an_unbalanced_quote_in_a_csv_is_an_error_at_its_row(tmp_path, last):
    (tmp_path / "a.csv").write_text(f'id,text,label\n1,"It opens,a\n2,second,b\n{last}\n')
    with pytest.raises(InputError, match=r"a\.csv, row 2: a cell that opens with"):
        cells(tmp_path / "a.csv")


def test_an_unquoted_separator_is_an_error_at_its_row(tmp_path):
    (tmp_path / "a.csv").write_text("id,text,label\n1,fine,a\n2,one, two,b\n")
    with pytest.raises(InputError, match="row 3: 4 cells under a header of 3"):
        cells(tmp_path / "a.csv")


@given(
    st.lists(st.text('ab ñ",;\t\n', min_size=1).filter(lambda t: t == t.strip()), min_size=1),
    st.sampled_from("\t,;"),
)
def test_what_a_csv_writer_wrote_is_read_back_or_refused(tmp_path, texts, separator):
    rows = [[str(number), text, "x"] for number, text in enumerate(texts)]
    with (tmp_path / "a.txt").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([HEADER, *rows])
    assert cells(tmp_path / "a.txt", quotes="csv") == rows
    # Such a cell can be byte for byte two rows whose quotes are plain text.
    assume(separator != "\t" or not any("\n" in text and "\t" in text for text in texts))
    try:
        assert cells(tmp_path / "a.txt") == rows
    except InputError:
        assert any("\n" in text for text in texts)


def test_input_past_a_limit_is_refused(tmp_path, monkeypatch):
    (tmp_path / "a.tsv").write_text(f"id\ttext\tlabel\n1\t{'a' * 100_001}\tx\n")
    with pytest.raises(InputError, match="row 2: a cell has 100,001 characters"):
        cells(tmp_path / "a.tsv")
    monkeypatch.setattr(readers, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="the limit is 1,000"):
        cells(tmp_path / "a.tsv")


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.xlsx", "a.xls"])
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, name):
    (tmp_path / name).write_text(written())
    with pytest.raises(InputError, match=name):
        cells(tmp_path / name)


@pytest.mark.parametrize(
    "encoding",
    ["old=1.csv=cp1252", ["./old=1.csv=cp1252"], ["new.csv=utf-8", "cp1252"]],
)
def test_a_utf8_file_is_not_garbled_by_another_files_encoding(tmp_path, encoding):
    (tmp_path / "new.csv").write_bytes(written().encode())
    (tmp_path / "old=1.csv").write_bytes(written().encode("cp1252"))
    assert cells(tmp_path / "new.csv", encoding=encoding) == ROWS
    assert cells(tmp_path / "old=1.csv", encoding=encoding) == ROWS


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        (None, r"--encoding \S*a\.csv=cp1252"),
        ("b.csv=cp1252", 'there is no file "b.csv"'),
        ("a.csv=cp1522", 'encoding "cp1522" is unknown'),
        (["cp1252", "utf-8"], "is not utf-8 text"),
        (["a.csv=latin-1", "./a.csv=cp1252"], "both latin-1 and cp1252 for ./a.csv"),
    ],
)
def test_a_missing_or_unclear_encoding_is_an_error(tmp_path, encoding, message):
    (tmp_path / "a.csv").write_bytes(written().encode("cp1252"))
    with pytest.raises(InputError, match=message):
        cells(tmp_path / "a.csv", encoding=encoding)


def test_a_quote_swallows_no_rows_that_leave_off_their_last_cell(tmp_path):
    (tmp_path / "a.tsv").write_text('id\ttext\tlabel\tnote\n1\t"a\tx\n2\tb\tx\n3\tc"\tx\n')
    with pytest.raises(InputError, match="row 2: a cell that opens with"):
        cells(tmp_path / "a.tsv")


@pytest.mark.slow
def test_a_hub_parquet_files_own_label_names_are_used(tmp_path):
    import datasets

    rows = datasets.Dataset.from_dict({"text": ["a", "b"], "label": [0, 1]})
    named = rows.cast_column("label", datasets.ClassLabel(names=["pos", "neg"]))
    named.to_parquet(tmp_path / "a.parquet")
    assert cells(tmp_path / "a.parquet") == [["a", "pos"], ["b", "neg"]]
