from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.example import Example
from dialectgap.tasks.numbers import numbers_in, written
from dialectgap.tasks.replies.open_answer import read_open_answer


def score(match, answer, *golds, decimal="."):
    task = AnswerTask(("text",), match, decimal)
    first, *others = map(task.by_name, golds)
    example = Example(texts=("?",), label=first, alternatives=tuple(others), source="1")
    return task.metric.score(example, task.by_name(answer))


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        *[(text, "1200") for text in ("1,200", "$1200.00", "1 200 €", "1'200", "1.2e3", "١٢٠٠")],
        *[(text, "-5") for text in ("−5", "-$5", "$-5", "minus 5", "x = -5.")],
        *[(text, "0.5") for text in ("1/2", ".5", "0,5", "½", r"\frac{1}{2}", "0.50")],
        *[(text, "1.5") for text in ("1 1/2", "1½", r"1\frac{1}{2}", "3/2")],
        *[(text, "-0.5") for text in ("-½", r"$-\frac{1}{2}$", r"\frac{-1}{2}")],
        ("3百万", "3000000"),
        ("1.2 trillion", "1.2e12"),
        ("1.200.000", "1.2 million"),
        ("12,00,000", "120万"),
        ("1.234,5", "1,234.5"),
        ("0,125", "1/8"),
        ("0.333333", "1/3"),
        ("50%", "50"),
        ("72 apples, 72 in all", "72"),
    ],
)
def test_equal_numbers_match_however_they_are_written(answer, gold):
    assert score("number", answer, gold) == 1


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        *[(text, "100") for text in ("-100", "1000", "100.5", "100 or 200", "100²", "1/100")],
        ("1.200", "1200"),
        ("0.33", "1/3"),
        ("1000001", "1000000"),
        ("1.2.3", "1.2"),
        *[(text, "2") for text in ("2^3", r"\sqrt{2}", "2π")],
        ("5 hundredths", "500"),
        ("1/0", "1"),
        ("3-5", "-5"),
        ("9" * 5000, "9"),
    ],
)
def test_other_numbers_and_unclear_ones_do_not(answer, gold):
    assert score("number", answer, gold) == 0


def test_a_benchmark_may_have_decimal_commas():
    assert score("number", "1.200", "1200", decimal=",") == 1
    assert score("number", "1,200", "1,2", decimal=",") == 1
    assert score("number", "1.5", "1,5", decimal=",") == 1


@given(st.fractions(-(10**9), 10**9, max_denominator=2000), st.sampled_from(".,"))
def test_a_stored_number_is_read_back_whole(number, mark):
    assert numbers_in(written(Fraction(number), mark), mark) == [number]


def test_an_exact_answer_ignores_case_and_the_punctuation_around_it():
    assert score("exact", "  «São  Paulo». ", "Lima", "são paulo") == 1
    assert [score("exact", a, b) for a, b in [("C++", "C"), ("-5", "5"), (".5", "5")]] == [0] * 3


def test_f1_is_that_of_the_nearest_gold_answer():
    assert score("f1", "the old, grey bridge", "a tower", "old bridge") == pytest.approx(2 / 3)
    assert score("f1", "北京大学", "北京") == pytest.approx(2 / 3)
    assert score("f1", "", "old bridge") == 0


@pytest.mark.parametrize(
    ("match", "reply", "answer"),
    [
        ("number", "The answer is 9 * 2 = 18.", "18"),
        ("number", "18\n\nExplanation: 9 eggs at 2 each.", "18"),
        ("number", "She sells 9 × $2 = $18.\n\nShe makes **$18** per day.", "18"),
        ("number", "She sells 9 × $2 = $18.\n\nThat takes 3 hours.", None),
        ("exact", "<answer>C. Go home</answer>", "c"),
        ("exact", "<answer>C)</answer>", "c"),
        ("exact", "<answer>C. elegans</answer>", "c. elegans"),
    ],
)
def test_replies_as_chat_models_write_them(match, reply, answer):
    task = AnswerTask(("text",), match)
    assert read_open_answer(reply, task, asked="What next?\nB. Stay\nC. Go home") == answer
