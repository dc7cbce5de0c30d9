"""What changes a number raises a doubt, and items that belong together are one source."""

from pathlib import Path

import pandas as pd
import pytest

from dialectgap import read_benchmark


@pytest.fixture
def table(sentences):
    def make(**columns):
        usual = {"id": range(60), "text": sentences[:60], "label": ["cancel", "refund"] * 30}
        return pd.DataFrame({name: v for name, v in (usual | columns).items() if v is not None})

    return make


def doubts(*tables, **options):
    return {doubt.check: doubt for doubt in read_benchmark(*tables, **options).doubts}


def in_dialect(frame, column="text"):
    return frame.assign(**{column: frame[column] + " eh"})


def test_a_sound_set_has_none(table):
    assert doubts(table(), in_dialect(table())) == {}


@pytest.mark.parametrize(
    ("columns", "options", "flag"),
    [
        ({"context": "It is raining"}, {}, "--text-column"),
        ({"story": "The cat sat on the mat."}, {"task": "answer"}, "--text-column"),
        ({"A": "yes", "B": "no", "C": "maybe"}, {}, "--task choice"),
        ({"options": '["yes", "no"]'}, {"task": "answer"}, "--task choice"),
    ],
)
def test_a_column_that_the_model_is_not_shown_needs_a_decision(table, columns, options, flag):
    assert flag in doubts(table(**columns), **options)["unused-column"].message
    assert doubts(table(**columns), text_columns="text", **options) == {}


def test_pooled_languages_or_varieties_raise_a_doubt(table):
    assert list(doubts(table(lang=["en", "fr"] * 30))) == ["languages"]
    variants = in_dialect(table(variety=["North", "South"] * 30))
    assert list(doubts(table(), variants)) == ["languages"]
    assert doubts(table(), variants.assign(dialect=variants.variety)) == {}


def test_a_label_that_is_mistyped_in_several_rows_raises_a_doubt(table):
    mistyped = table(label=["cancel", "refund"] * 27 + ["cancle"] * 6)
    assert list(doubts(mistyped)) == ["label-typo"]
    assert doubts(mistyped, labels="cancel,refund,cancle") == {}


@pytest.mark.parametrize("other", ["call back.", "call_back", "call\xa0back", "ｃａｌｌ back"])
def test_two_spellings_of_a_label_raise_a_doubt_however_common_each_is(table, other):
    assert list(doubts(table(label=["call back", other, "refund"] * 20))) == ["label-typo"]


def test_labels_that_differ_in_a_sign_raise_none(table):
    assert doubts(table(label=["a", "a-", "a+", "1.5", "15", "-15"] * 10)) == {}


def test_a_set_with_one_possible_answer_raises_a_doubt(table):
    assert list(doubts(table(label="refund"))) == ["single-label"]
    assert doubts(table(label="refund"), labels="cancel,refund") == {}


def test_a_half_finished_rewrite_raises_a_doubt(table):
    variants = pd.concat([in_dialect(table())[:30], table()[30:]])
    assert "30 of 60" in doubts(table(), variants)["unchanged"].message
    assert doubts(table(), variants, accept="unchanged") == {}


@pytest.mark.parametrize(("rows", "voids_gap"), [(1, False), (2, True)])
def test_one_garbled_row_is_a_doubt_and_more_leave_no_conclusion(table, rows, voids_gap):
    variants = in_dialect(table())
    variants.loc[: rows - 1, "text"] += " maÃ±ana"
    assert doubts(table(), variants)["garbled"].voids_gap == voids_gap


def test_a_structure_that_was_saved_as_text_raises_a_doubt(table, sentences):
    chats = [[{"role": "user", "content": text}] for text in sentences[:60]]
    table(text=chats).to_csv("s.csv", index=False)
    assert list(doubts("s.csv")) == ["structured"]


def sources(standard, rewritten, **options):
    benchmark = read_benchmark(standard, in_dialect(standard, rewritten), **options)
    return len({variant.source for variant in benchmark.variants})


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (("context", "text"), {"task": "answer"}),
        (("text", "Geschichte"), {"task": "answer"}),
        (("Geschichte", "text"), {}),
        (("premise", "text"), {}),
    ],
)
def test_items_on_one_passage_are_one_source(table, sentences, columns, options):
    [name] = set(columns) - {"text"}
    passages = [sentences[100 + n % 6] * (1 if name.islower() else 6) for n in range(60)]
    assert sources(table(**{name: passages}), "text", text_columns=columns, **options) == 6


@pytest.mark.parametrize("shared", [["Read the question with care. " * 5], ["maths", "history"]])
def test_an_instruction_or_a_subject_is_no_passage(table, shared):
    standard = table(heading=shared * (60 // len(shared)))
    assert sources(standard, "text", task="answer", text_columns=["heading", "text"]) == 60


def test_a_column_can_name_the_sources_and_the_ids(table):
    assert sources(table(passage_id=[n // 20 for n in range(60)]), "text") == 3
    standard = table(id=None, key=range(60), talk=[n // 5 for n in range(60)])
    assert sources(standard, "text", id_column="key", source_column="talk") == 12


def test_conllu_sentences_pair_by_their_sent_id():
    for name, order, ending in (("s", "ab", ""), ("v", "ba", " eh")):
        blocks = (
            f"# sent_id = {n}\n# text = {n * 5}{ending}\n# label = {n}\n1\t_\n" for n in order
        )
        Path(f"{name}.conllu").write_text("# newdoc id = talk\n" + "\n".join(blocks))
    assert [v.standard for v in read_benchmark("s.conllu", "v.conllu").variants] == [1, 0]
