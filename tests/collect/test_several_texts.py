"""Items with questions, second texts or options: informants rewrite them all, and see no gold."""

from itertools import permutations
from pathlib import Path

import pytest

from dialectgap.data.catalogue import load_benchmark

# Model-written.
HEADER = "source_id", "passage", "question", "a", "b", "c", "answer"
FERRY = "The old ferry leaves the small harbour at night"
QUIZ = [
    ("p1", FERRY, "Where does it start", "the small harbour", "the old bridge", "a hill", "A"),
    ("p1", FERRY, "What is old here", "a hill", "the ferry boat", "12", "B"),
    ("p2", "My mother keeps two hens", "Who has birds", "my mother", "the teacher", "nobody", "A"),
]


@pytest.fixture
def quiz(assign, write_table):
    def run(*options, rows=QUIZ, out="set"):
        write_table("standard.csv", HEADER, *rows)
        outcome = assign("--task", "choice", "--every-dialect", *options, out=out)
        assert outcome.code == 0, outcome.err

    return run


def shown(book):
    return {row[1].value: row[0].value for row in book.sheet.iter_rows(min_row=2)}


def shout(book, but=()):
    for name, text, *_ in list(book.sheet.values)[1:]:
        if text not in but:
            book.fill(name, text.upper(), "" if "+" in name else "dialectal")


def pairs(built):
    built()
    return {(v.texts, v.label) for v in load_benchmark("set/benchmark/benchmark.toml").variants}


def shouted(rows):
    return {(tuple(text.upper() for text in row[1:-1]), row[-1]) for row in rows}


def test_passages_questions_and_options_come_back_in_their_places(quiz, workbook, built, cli):
    quiz()
    with workbook("a1") as book:
        assert len(book.ids) == 12  # Each text of a passage once, and not the number.
        shout(book)
        book.sort(key=lambda row: row[1])
    assert pairs(built) == shouted(QUIZ)
    report = cli("collect", "status", "set", "--json").json
    assert (report["informants"][0]["done"], report["findings"]) == (12, [])


def test_a_workbook_is_the_same_whichever_option_is_right_and_wherever_it_stands(quiz, workbook):
    *item, _ = QUIZ[2]
    sheets = set()
    for number, options in enumerate(permutations(item[3:])):
        quiz(rows=[(*item[:3], *options, "ABC"[number % 3])], out=f"set{number}")
        sheets.add(tuple(tuple(sheet.values) for sheet in workbook("a1", f"set{number}").book))
    assert len(sheets) == 1


def test_the_order_of_a_premises_hypotheses_does_not_reach_the_workbook(
    assign, write_table, workbook
):
    rows = [("It is wet", "entailment"), ("It is May", "neutral"), ("It is dry", "contradiction")]
    orders = set()
    for number, order in enumerate(permutations(rows)):
        items = (("It rains", *row) for row in order)
        write_table("standard.csv", ("premise", "hypothesis", "label"), *items)
        assign("--every-dialect", out=f"set{number}")
        orders.add(tuple(shown(workbook("a1", f"set{number}"))))
    [order] = orders
    assert len(order) == 4


def test_an_item_with_a_text_left_in_the_standard_is_no_pair(quiz, workbook, built, cli):
    quiz()
    with workbook("a1") as book:
        shout(book, but=["the old bridge"])
    assert "1 item of which a1" in cli("collect", "build", "set").err
    assert pairs(built) == shouted(QUIZ[1:])


def test_passages_alone_build_nothing(quiz, workbook, cli):
    quiz()
    with workbook("a1") as book:
        book.fill("p1", FERRY.upper())
    outcome = cli("collect", "build", "set")
    assert (outcome.code, "+1" in outcome.err) == (2, True)


def test_a_second_version_takes_the_first_rewrite_of_texts_that_have_one(quiz, workbook, built):
    quiz(rows=QUIZ[2:])
    with workbook("a1") as book:
        shout(book)
        book.fill(shown(book)["Who has birds"], "Wha has birds", "rewrite", slot=2)
    assert [(row["question"], row["option_c"], row["change_type"]) for row in built()] == [
        ("WHO HAS BIRDS", "NOBODY", "dialectal"),
        ("Wha has birds", "NOBODY", "rewrite"),
    ]


def test_only_the_named_texts_are_sent_also_to_a_late_informant(quiz, workbook, built):
    quiz("--rewrite-only", "Question", "--rewrite-only", "options")
    Path("set/workbooks/a1.xlsx").unlink()
    quiz()
    with workbook("a1") as book:
        assert FERRY not in shown(book)
        shout(book)
    expected = {((row[1], *(text.upper() for text in row[2:-1])), row[-1]) for row in QUIZ}
    assert pairs(built) == expected
    assert "in the standard in every pair: passage" in Path("set/benchmark/README.md").read_text()


def test_a_code_is_not_sent(cli, assign, write_table, workbook):
    write_table("t.csv", ("kind", "premise", "a", "b", "y"), ("cause", "I fell", "ice", "tea", "A"))
    Path("t.toml").write_text(
        'task = "choice"\nstandard.file = "t.csv"\nasking.untranslated = ["kind"]\n'
        'columns = {texts = ["kind", "premise"], choices = ["a", "b"], label = "y"}'
    )
    options = "--informants", "people.csv", "--out", "set", "--every-dialect"
    assert cli("collect", "assign", "t.toml", *options).code == 0
    assert set(shown(workbook("a1"))) == {"I fell", "ice", "tea"}
