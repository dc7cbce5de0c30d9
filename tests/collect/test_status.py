"""Workbooks come back in every state: each gives the same benchmark, or names the cell."""

import json
import shutil
from pathlib import Path

import pytest

A1 = Path("set/workbooks/a1.xlsx")


@pytest.fixture
def findings(cli):
    def run(level):
        outcome = cli("collect", "status", "set", "--json")
        found = json.loads(outcome.out)["findings"]
        refused = any(finding["level"] == "error" for finding in found)
        assert outcome.code == (2 if refused else 0)
        if refused:
            assert cli("collect", "build", "set", "--out", "refused").code == 2
            assert not Path("refused").exists()
        return [finding["message"] for finding in found if finding["level"] == level]

    return run


def test_status_counts_sentences_and_rewrites(filled, workbook, cli):
    with workbook("b1") as book:
        book.fill("s1", "I dinna ken far my parcel is")
        book.fill("s1", "Far is my parcel? I do not ken", "rewrite", slot=3)
    report = cli("collect", "status", "set", "--json").json
    counts = [(i["id"], i["sentences"], i["done"], i["rewrites"]) for i in report["informants"]]
    assert counts == [("a1", 4, 4, 4), ("b1", 4, 1, 2)]
    lines = [line.split() for line in cli("collect", "status", "set").out.splitlines()]
    assert ["b1", "Doric", "4", "1", "2"] in lines
    assert "Not finished: b1 (1 of 4)" in cli("collect", "build", "set").err


def sort_with_the_header(book):
    book.sort(key=lambda row: row[0], first=1)
    assert book.sheet["A1"].value != "Id"


def add_a_title_and_gaps(book):
    book.sheet.insert_rows(3, 2)
    book.sheet.insert_rows(1)
    book.sheet.insert_cols(1)
    book.sheet["B1"] = "My answers"
    book.sheet.title = "Done"


def retype_in_capitals(book):
    for cell in (*book.sheet[1], *book.sheet["D"]):
        cell.value = f" {cell.value.upper()} "


def make_the_id_a_number(book):
    book.type(book.row("007"), 1, 7)


def delete_the_hidden_sheet(book):
    del book.book["dialectgap"]


def comment(book):
    book.sheet["I2"] = "Call me on Monday"


@pytest.mark.parametrize(
    "change",
    [
        sort_with_the_header,
        add_a_title_and_gaps,
        retype_in_capitals,
        make_the_id_a_number,
        delete_the_hidden_sheet,
        comment,
    ],
)
def test_a_rearranged_workbook_gives_the_same_benchmark(filled, workbook, built, findings, change):
    before = built()
    with workbook("a1") as book:
        change(book)
    assert built() == before
    assert len(findings("warning")) == (change is comment)


def test_a_renamed_workbook_is_found_beside_its_blank_and_other_files(
    assign, workbook, rewrites, built, findings
):
    assign("--every-dialect")
    blank = A1.read_bytes()
    Path("set/returned").mkdir()
    with workbook("a1") as book:
        for name, text in rewrites.items():
            book.fill(name, text)
    shutil.copy(A1, "set/returned/Final (2).XLSX")
    A1.write_bytes(blank)
    Path("set/workbooks/~$a1.xlsx").write_text("a lock")
    shutil.copy("people.csv", "set")
    assert [row["informant"] for row in built()] == ["a1"] * 4
    assert findings("warning") == []


@pytest.mark.parametrize("withdrawn", [["s2"], ["s1", "s2", "s3", "007"]], ids=["one", "all"])
@pytest.mark.parametrize("later", [A1, Path("set/again.xlsx")], ids=["in place", "beside"])
@pytest.mark.parametrize("stamped", [True, False])
def test_a_copy_with_fewer_rewrites_stops_the_build(
    filled, workbook, findings, withdrawn, later, stamped
):
    earlier = A1.read_bytes()
    with workbook("a1") as book:
        for name in withdrawn:
            book.fill(name, None, None)
        if not stamped:
            del book.book["dialectgap"]
    A1.rename(later)
    (Path("set/first.xlsx") if later == A1 else A1).write_bytes(earlier)
    [found] = findings("error")
    assert str(later) in found


@pytest.mark.slow
def test_a_blank_workbook_of_format_1_is_passed_over_until_a_program_has_saved_it(
    filled, assign, workbook, findings, libreoffice
):
    A1.rename("set/returned.xlsx")
    assign("--every-dialect")
    with workbook("a1") as book:
        book.book["dialectgap"]["B1"] = "1"
    assert findings("error") == []
    libreoffice(A1)
    assert "their rewrites differ" in findings("error")[0]


def test_extra_rows_add_rewrites_by_id_or_by_sentence(filled, workbook, built):
    with workbook("a1") as book:
        book.sheet.append(["s2", None, "Gie us ma money back", "rewrite"])
        book.sheet.append([None, "Please give me my money back", "Gies ma money back", "rewrite"])
    assert [(r["text"], r["label"]) for r in built() if r["change_type"] == "rewrite"] == [
        ("Gie us ma money back", "refund"),
        ("Gies ma money back", "refund"),
    ]


@pytest.mark.parametrize(
    ("column", "text", "level", "message"),
    [
        ("B", "Please give me a lift", "error", 'sentence s2 is "Please give me my money back"'),
        ("C", "#NAME?", "error", "#NAME? is a failed formula"),
        ("D", "dialetcal", "error", '"dialetcal" is not one of dialectal, rewrite. Did you mean'),
        ("D", None, "warning", "empty. The rewrite is still used."),
        ("F", "rewrite", "warning", "it has no rewrite"),
        ("C", "Please give me my money back", "warning", "equals the standard. It is still used."),
        ("C", "Please gie me ma money bÃ¡ck", "warning", '"'),
        ("C", "Ah do not ken where my parcel is", "warning", '"Ah do not ken where my parcel is"'),
        ("K", "Gies it back", "warning", '"Gies it back" is under no known heading'),
    ],
)
def test_a_fault_is_reported_with_its_cell(
    filled, workbook, findings, column, text, level, message
):
    with workbook("a1") as book:
        cell = f"{column}{book.row('s2')}"
        book.sheet[cell] = text
    [found] = findings(level)
    assert found.startswith(f"{A1}, cell {cell}: {message}")


def test_a_rewrite_typed_over_its_sentence_is_noticed(filled, workbook, rewrites, findings):
    with workbook("b1") as book:
        book.type(book.row("s1"), 2, rewrites["s1"])
    [found] = findings("warning")
    assert f"b1.xlsx, cell B{book.row('s1')}: the sentence was changed" in found


def test_a_row_that_names_no_sentence_is_an_error(filled, workbook, findings):
    with workbook("a1") as book:
        book.sheet.append([None, None, "Gies ma money back"])
        book.sheet.append(["s9", None, "Gies ma money back"])
    first, second = findings("error")
    assert "cell A6: the id is empty" in first
    assert 'cell A7: "s9" is not the id of a sentence' in second


def test_rewrites_pasted_one_row_off_are_an_error(filled, workbook, rewrites, findings):
    with workbook("a1") as book:
        for name, other in zip(book.ids, book.ids[1:] + book.ids[:1], strict=True):
            book.fill(name, rewrites[other])
    [found] = findings("error")
    assert "4 of 4 rewrites fit another row's sentence" in found


def test_repeated_and_unchanged_rewrites_count(filled, workbook, rewrites, built, findings):
    with workbook("a1") as book:
        book.fill("s1", rewrites["s1"], slot=2)
        book.fill("s2", "Please give me my money back", slot=2)
    assert len(findings("warning")) == 2
    assert len(built()) == 6


def test_two_copies_that_differ_are_an_error(filled, workbook, findings):
    shutil.copy(A1, "set/old.xlsx")
    assert findings("error") == []
    with workbook("a1") as book:
        book.fill("s1", "Ah dinny ken where ma parcel is")
    [found] = findings("error")
    assert "are both a1's, and their rewrites differ" in found


def test_files_that_cannot_be_trusted_are_all_listed(filled, assign, workbook, findings):
    assign("--limit", 3, out="other")
    shutil.copy("other/workbooks/a1.xlsx", "set/workbooks/1.xlsx")
    Path("set/workbooks/2.xlsx").write_bytes(A1.read_bytes()[:500])
    Path("set/workbooks/3.ods").write_text("")
    shutil.copy(A1, "set/workbooks/4.xlsx")
    with workbook("4") as book:
        book.book["dialectgap"]["B1"] = "3"
    shutil.copy(A1, "set/workbooks/b1.xlsx")
    with workbook("a1") as book:
        book.sheet.delete_rows(1)
    expected = [
        "1.xlsx was made for another collection",
        "2.xlsx is not a readable xlsx workbook",
        "3.ods is not read. Save it as .xlsx",
        "4.xlsx has format 3",
        "b1.xlsx is a copy of a1's workbook",
        "a1.xlsx has no headings",
    ]
    for found, message in zip(findings("error"), expected, strict=True):
        assert message in found
    assert findings("warning") == ["b1 has no workbook."]


def test_comments_are_shown_and_a_placeholder_is_no_rewrite(filled, workbook, findings, cli):
    with workbook("b1") as book:
        book.fill("s1", "-", "")
        book.fill("s2", "Gie")
        book.type(book.row("s2"), 9, "This one changes the meaning")
    warnings = "\n".join(findings("warning"))
    for expected in ("This one changes the meaning", '"-" has no word', "Is it unfinished"):
        assert expected in warnings
    assert cli("collect", "status", "set", "--json").json["informants"][1]["rewrites"] == 1


def test_a_forwarded_copy_is_not_credited_to_its_first_owner(filled, findings):
    shutil.copy(A1, A1.with_name("b1 (1).xlsx"))
    assert "is a copy of a1's workbook" in findings("error")[0]
