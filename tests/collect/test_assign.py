import json
from pathlib import Path

import pytest


def everything_in(book):
    return "\n".join(str(v) for sheet in book.book for row in sheet.values for v in row if v)


def test_a_workbook_locks_the_sentence_opens_the_answers_and_shows_no_label(assign, workbook):
    assign("--every-dialect", "--rewrites", 2)
    book = workbook("a1")
    assert [cell.value for cell in book.sheet[1]] == [
        *("Id", "Sentence", "Your version 1", "Kind of change 1"),
        *("Your version 2", "Kind of change 2", "Comment"),
    ]
    assert sorted(book.ids) == ["007", "s1", "s2", "s3"]
    assert book.sheet.protection.sheet
    assert not book.sheet.protection.password
    for row in book.sheet.iter_rows(min_row=2):
        assert [cell.protection.locked for cell in row] == [True] * 2 + [False] * 5
        assert {cell.number_format for cell in row} == {"@"}
    [rule] = book.sheet.data_validations.dataValidation
    assert str(rule.sqref) == "D2:D5 F2:F5"
    title, cells = rule.formula1.replace("$", "").split("!")
    assert [cell.value for (cell,) in book.book[title][cells]] == ["dialectal", "rewrite"]
    assert "refund" not in everything_in(book)
    assert "A language model wrote these guidelines." in everything_in(book)


@pytest.mark.parametrize(
    ("options", "present", "absent"),
    [
        (("--language", "eu"), "noka", "Sentence"),
        (("--language", "es"), "reformulación", "alocutivo"),
        (("--language", "gl", "--guidelines", "es"), "Tu versión 1", "Sentence"),
        (("--language", "es", "--guidelines", "own.txt"), "=Escribe como falas", "modelo"),
        (("--change-type", "Spelling, only", "--change-type", "slang"), "spelling, only", "freely"),
    ],
)
def test_a_workbook_speaks_the_chosen_language(assign, workbook, options, present, absent):
    Path("own.txt").write_text("=Escribe como falas\r\n\r\nGrazas")
    assert assign(*options).code == 0
    assert present in everything_in(workbook("a1"))
    assert absent not in everything_in(workbook("a1"))


def test_assigning_again_keeps_every_workbook_and_adds_a_late_informant(
    filled, assign, write_table, built
):
    before = Path("set/workbooks/a1.xlsx").read_bytes()
    people = ("a1", "Glaswegian"), ("b1", "Doric"), ("c1", "Shetland")
    write_table("people.csv", ("id", "dialect"), *people)
    assert assign("--every-dialect").code == 0
    assert Path("set/workbooks/a1.xlsx").read_bytes() == before
    assert Path("set/workbooks/c1.xlsx").exists()
    assert {row["dialect"] for row in built()} == {"Glaswegian"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "gives a1 other sentences"),
        (("--every-dialect", "--limit", 2), "has other sentences"),
        (("--every-dialect", "--change-type", "slang"), "has other change types"),
    ],
)
def test_another_design_is_refused_in_a_folder_in_use(filled, assign, options, message):
    before = {path: path.read_bytes() for path in Path("set").rglob("*.*")}
    outcome = assign(*options)
    assert (outcome.code, message in outcome.err) == (2, True)
    assert {path: path.read_bytes() for path in Path("set").rglob("*.*")} == before


def test_an_allocation_table_is_followed(assign, write_table, workbook):
    rows = ("A1", "s1"), ("a1", "007"), ("a1", "s1")
    write_table("plan.csv", ("Informant", "Source ID"), *rows)
    outcome = assign("--allocation", "plan.csv")
    assert sorted(workbook("a1").ids) == ["007", "s1"]
    assert "no workbook, for b1" in outcome.err
    assert "2 sentences to nobody" in outcome.err


def test_an_allocation_table_may_name_items(assign, write_table, workbook):
    write_table("standard.csv", ("id", "text", "label"), (1, "Hello", "a"), (2, "Goodbye", "b"))
    write_table("plan.csv", ("informant", "id"), ("a1", 2), ("b1", 1))
    assign("--allocation", "plan.csv")
    assert workbook("a1").sheet["B2"].value == "Goodbye"


@pytest.mark.parametrize(
    ("people", "options", "message"),
    [
        ([("../x", "A")], (), 'people.csv, row 2: "../x" cannot be an id'),
        ([("ann@example.org", "A")], (), "cannot be an id"),
        ([("a1", "A"), ("A1", "B")], (), 'row 3: the id "A1" is used twice'),
        ([("a1", "")], (), "row 2: the dialect is empty"),
        ([(n, "A") for n in "abcde"], (), "4 sentences cannot be dealt to 5 informants"),
        ([("a1", "A")], ("--shared", 5), "--shared is 5, but there are 4 sentences"),
        ([("a2", "A")], ("--allocation", "plan.csv"), 'row 2: "a1" is not in the table'),
        ([("a1", "A")], ("--allocation", "plan.csv"), 'row 2: the standard set has no id "s9"'),
        ([("a1", "A")], ("--allocation", "plan.csv", "--shared", 1), "takes the place of"),
        ([("a1", "A")], ("--guidelines", "fr"), "is not en, es, eu or a text file"),
        ([("a1", "A")], ("--rewrite-only", "title"), "Choose among text"),
        ([("a1", "A")], ("--publish-column", "town"), "--publish-column town"),
        ([("a1", "A")], ("sample",), "Name one standard set"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(assign, write_table, people, options, message):
    write_table("people.csv", ("id", "dialect"), *people)
    write_table("plan.csv", ("informant", "source_id"), ("a1", "s9"))
    outcome = assign(*options)
    assert outcome.code == 2
    assert message in outcome.err
    assert not Path("set").exists()


@pytest.mark.parametrize(
    ("text", "message"), [("a" * 40_000, "a spreadsheet's cell"), ("a\rb", "carriage return")]
)
def test_a_sentence_that_could_not_come_back_is_refused_at_the_start(cli, assign, text, message):
    Path("set.jsonl").write_text(json.dumps({"text": text, "label": "a"}))
    options = "--informants", "people.csv", "--out", "set", "--shared", 1
    outcome = cli("collect", "assign", "--standard", "set.jsonl", *options)
    assert (outcome.code, message in outcome.err) == (2, True)


def test_a_newer_or_damaged_collection_is_refused(assign, cli):
    assert "has no collection.json" in cli("collect", "status", ".").err
    assign()
    path = Path("set/collection.json")
    text = path.read_text()
    path.write_text(json.dumps({**json.loads(text), "format": 5}))
    assert "has format 5; this version reads up to 4" in cli("collect", "status", "set").err
    path.write_text(text[:100])
    assert "is damaged" in cli("collect", "build", "set").err
    path.unlink()
    assign()
    assert path.read_text() == text


def test_an_edited_collection_file_is_set_aside(assign):
    assign()
    path = Path("set/collection.json")
    path.write_text(edited := path.read_text().replace("Glasgow", "Govan"))
    assert assign().code == 0
    assert [file.read_text() for file in Path("set/set-aside").glob("*/*")] == [edited]


@pytest.mark.parametrize(("prefixes", "code"), [(("good-", "bad-"), 2), (("s", "s"), 0)])
def test_source_ids_that_give_the_label_away_are_refused(assign, write_table, prefixes, code):
    rows = [(f"{prefixes[n % 2]}{n}", f"Review {n}", "ab"[n % 2]) for n in range(8)]
    write_table("standard.csv", ("source_id", "text", "label"), *rows)
    assert assign().code == code
    assert Path("set").exists() == (code == 0)


def test_texts_that_only_punctuation_tells_apart_are_rewritten_apart(assign, write_table, workbook):
    rows = ("s1", "No, quiero cancelar", "cancel"), ("s1", "No quiero cancelar", "keep")
    write_table("standard.csv", ("source_id", "text", "label"), *rows)
    assert assign("--every-dialect").code == 0
    assert sorted(workbook("a1").ids) == ["s1/1", "s1/2"]
