"""A gold answer is read as its author meant it, or the table is refused with the deciding flag."""

import datetime
import inspect
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dialectgap
from dialectgap import InputError, read_benchmark


def questions(answers, **columns):
    asked = [f"What is in box {'x' * n}?" for n, _ in enumerate(answers)]
    return pd.DataFrame({"question": asked, "answer": answers, **columns})


def as_csv(frame):
    frame.to_csv("s.csv", index=False)
    return "s.csv"


def golds(table, **options):
    benchmark = read_benchmark(table, **{"task": "answer", **options})
    return [[example.label, *example.alternatives] for example in benchmark.standard]


def workbook(*cells):
    """Save a gold column of values, each with its number format."""
    book = openpyxl.Workbook()
    book.active.append(["question", "answer"])
    for row, (value, shown_as) in enumerate(cells, 2):
        book.active.append([f"What is {'x' * row}?", value])
        book.active.cell(row, 2).number_format = shown_as
    book.save("s.xlsx")
    return "s.xlsx"


LAYOUTS = {
    "list": list,
    "tuple": lambda texts: tuple(texts),
    "array": lambda texts: np.array(texts),
    "NumPy strings": lambda texts: list(np.array(texts)),
    "objects": lambda texts: [{"start": 3, "text": text} for text in texts],
    "array of objects": lambda texts: np.array([{"text": text} for text in texts]),
    "object": lambda texts: {"start": [1], "text": texts},
    "object of arrays": lambda texts: {"start": np.array([1, 20]), "text": np.array(texts)},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@given(st.lists(st.text("ab ,:'\"]}", max_size=6), min_size=1, max_size=3, unique=True))
def test_answers_are_found_however_python_printed_them(layout, middles):
    texts = [f"x{middle}y{'z' * n}" for n, middle in enumerate(middles)]
    cells = pd.Series([LAYOUTS[layout](texts), "plain"], dtype=object)
    expected = golds(questions([texts, "plain"]))
    assert len(expected[0]) == len(texts)
    assert golds(as_csv(questions(cells))) == expected


@pytest.mark.parametrize(
    "cell",
    [
        "{'value': 'Oslo', 'aliases': ['Christiania']}",
        '[{"span": "Oslo"}]',
        '[["Oslo"], ["Bergen"]]',
        "{'text': array(['Oslo', 'Berg",
        "{}",
    ],
)
def test_any_other_structure_is_refused_with_its_row(cell):
    with pytest.raises(InputError, match=r"row 3: .* not a list of texts"):
        golds(as_csv(questions(["Rome", cell])))


def test_a_dotted_name_picks_the_answers_from_any_structure():
    table = questions([{"value": "Oslo", "aliases": ["Oslo", "Christiania"]}])
    assert golds(table, label_column="answer.aliases") == [["oslo", "christiania"]]


@pytest.mark.parametrize("cell", ["[0, 1)", "{x | x > a}", "[sic] indeed", "(a, b)"])
def test_an_answer_that_only_has_brackets_is_a_text(cell):
    [[gold]] = golds(questions([cell]), match="exact")
    assert cell.strip("[]{}()") in gold


@pytest.mark.parametrize("none", [[], {"text": []}, [""]])
def test_a_question_without_an_answer_is_named(none):
    table = questions(["Rome", none, "Oslo"])
    with pytest.raises(InputError, match="row 2: it has no gold answer"):
        golds(table)
    assert golds(table, skip_bad_rows=True) == [["rome"], ["oslo"]]


@pytest.mark.parametrize("cell", ["['joy', 'fear']", "[0, 1, 0]", '{"name": "joy"}'])
def test_a_list_is_no_label_unless_it_is_declared(write_table, cell):
    write_table("s.csv", ("text", "label"), ("One", "joy"), ("Two", cell))
    with pytest.raises(InputError, match="--labels"):
        read_benchmark("s.csv")
    assert len(read_benchmark("s.csv", labels=["joy", cell]).standard) == 2


@pytest.mark.parametrize(
    "cell",
    [
        "#WERT!",
        "#¡REF!",
        "#NV",
        "#SPILL!",
        "Err:508",
        "3-Apr",
        "Mar-05",
        "04. Mai",
        "01/02/26",
        "#####",
    ],
)
@pytest.mark.parametrize(
    ("task", "usual"), [("label", "a"), ("answer", "Rome"), ("answer", "7"), ("choice", "A")]
)
def test_what_a_spreadsheet_destroyed_is_refused_in_any_gold_column(task, usual, cell):
    table = questions([usual, cell, usual], A="yes", B="no")
    options = {"task": task, "text_columns": "question", "label_column": "answer"}
    with pytest.raises(InputError, match=r"row 3: .*--accept spreadsheet-error"):
        read_benchmark(as_csv(table), **options)
    assert [gold for [gold] in golds("s.csv", skip_bad_rows=True, **options)] in (
        [usual] * 2,
        [usual.lower()] * 2,
    )


@pytest.mark.parametrize(
    "value", [datetime.datetime(2026, 3, 4), datetime.time(3, 20), datetime.timedelta(hours=26)]
)
def test_a_date_cell_is_refused_since_what_was_typed_is_lost(value):
    with pytest.raises(InputError, match=r"row 3: .*date"):
        golds(
            workbook(("Rome", "@"), (value, "[h]:mm" if hasattr(value, "days") else "d-mmm h:mm"))
        )


def test_a_spreadsheets_error_is_no_text_unless_it_is_accepted():
    table = questions(["A", "B"], A=["#N/A", "#REF"], B=["none", "all"])
    with pytest.raises(InputError, match="row 1"):
        read_benchmark(table, task="choice")
    benchmark = read_benchmark(table, task="choice", accept="spreadsheet-error")
    assert (benchmark.standard[0].texts[1], benchmark.doubts) == ("#N/A", ())


def test_answers_that_only_resemble_dates_are_kept():
    cells = ["3-way", "4 May", "1999-05-03", "#metoo", "10:30"]
    assert len(golds(questions(cells), match="exact")) == len(cells)


def test_a_workbooks_number_is_read_as_the_sheet_shows_it():
    cells = (0.07, "0%"), (0.125, "0.0 %"), (3, "0%"), (40, '0"%"'), (0.1 + 0.2, "General")
    assert golds(workbook(*cells)) == [["7"], ["12.5"], ["300"], ["40"], ["0.3"]]


@pytest.mark.parametrize(
    ("cells", "match"),
    [
        (["2.5e3", "½", "$4", "٣", "2 + 1 #### 3"], "number"),
        (["Rome", "in 1066", "Oslo"], "exact"),
        ([["4", "four"], ["5", "five"]], "exact"),
    ],
)
def test_the_match_rule_follows_the_gold_answers(cells, match):
    assert read_benchmark(questions(cells), task="answer").task.match == match


@pytest.mark.parametrize("cells", [["3 cm", "12 cm"], ["5", "6", "l2"], ["x = 4", "7", "none"]])
def test_answers_that_are_nearly_numbers_need_a_match_rule(cells):
    with pytest.raises(InputError, match=r"is not one number.*--match exact"):
        golds(questions(cells))
    assert len(golds(questions(cells), match="exact")) == len(cells)


@pytest.mark.parametrize("cells", [["2,5", "1.200"], ["35", "1.200"], ["2,5", "1,200"]])
def test_an_unclear_decimal_mark_is_asked_about(cli, cells):
    with pytest.raises(InputError, match="--decimal"):
        golds(as_csv(questions(cells)))
    assert golds("s.csv", decimal=",")[1] == ["1200" if "." in cells[1] else "1,2"]
    assert cli("data", "check", "--standard", "s.csv", "--decimal", ",").code == 0


@pytest.mark.parametrize(("other", "unanswered"), [("7", 2), ("0.5", 0)])
def test_an_answer_like_2_125_is_read_only_if_the_golds_show_a_decimal_point(other, unanswered):
    benchmark = read_benchmark(questions(["2125", other]), task="answer")
    [result] = dialectgap.evaluate(benchmark, lambda question: "2.125")
    assert (result.standard.correct, result.standard.unanswered) == (0, unanswered)


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        (("sentence1", "sentence2"), "012"),
        (("premise", "hypothesis"), "01"),
        (("prem", "hyp"), "12"),
    ],
)
def test_numbered_labels_are_not_assumed_to_be_nlis(write_table, cli, header, labels):
    write_table("s.csv", (*header, "label"), *((f"P{n}", f"H{n}", n) for n in labels))
    check = "data", "check", "--standard", "s.csv", "--json"
    assert "--labels" in cli(*check).err
    for names in (",".join(labels), "contradiction,neutral,entailment"):
        [report] = cli(*check, "--labels", names).json["benchmarks"]
        assert set(report["labels"]) == set(names.split(","))
    assert read_benchmark("s.csv", labels=names).standard[-1].label in ("neutral", "entailment")


@pytest.mark.parametrize(
    "layout",
    [
        lambda names, texts: {"label": names, "text": texts},
        lambda names, texts: {"label": np.array(names), "text": np.array(texts)},
        lambda names, texts: [{"label": n, "text": t} for n, t in zip(names, texts, strict=True)],
        lambda names, texts: dict(zip(names, texts, strict=True)),
    ],
)
def test_a_row_may_name_its_own_options(layout):
    rows = [(["1", "2", "3"], "3"), (["B", "A", "C"], "A"), (["0", "1", "2"], "0")]
    choices = [layout(names, ["red", "green", "blue"]) for names, _ in rows]
    table = as_csv(questions([key for _, key in rows], choices=choices))
    assert golds(table, task="choice") == [["C"], ["B"], ["A"]]


def test_options_in_an_unknown_structure_are_refused():
    Path("s.jsonl").write_text(
        json.dumps({"question": "Q", "choices": [["a"], ["b"]], "answer": 0})
    )
    with pytest.raises(InputError, match=r"row 1: .* not a list of texts"):
        golds("s.jsonl", task="choice")


def test_read_benchmark_has_a_keyword_for_each_flag_of_data_check(cli):
    keywords = set(inspect.signature(read_benchmark).parameters) - {"labelled", "variants"}
    shown = cli("data", "check", "--help").out
    assert {"task", "accept", "labels"} <= keywords
    assert [k for k in keywords if f"--{k.replace('_', '-').removesuffix('s')}" not in shown] == []
    with pytest.raises(InputError, match="--match must be"):
        read_benchmark("s.csv", match="fuzzy")
