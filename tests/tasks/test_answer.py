from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.example import Example
from dialectgap.tasks.numbers import read_number, written


def score(match, answer, *golds, decimal="."):
    task = AnswerTask(("text",), match, decimal)
    first, *others = map(task.by_name, golds)
    example = Example(texts=("?",), label=first, alternatives=tuple(others), source="1")
    return task.metric.score(example, task.by_name(answer))


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        *[(text, "1200") for text in ("1,200", "$1200.00", "1 200 €", "1'200", "1.2e3", "١٢٠٠")],
        *[(text, "-5") for text in ("−5", "-$5", "$-5", "-5.", "－５", "-5 %")],
        *[(text, "0.5") for text in ("1/2", ".5", "0,5", "½", r"\frac{1}{2}", "0.50")],
        *[(text, "1.5") for text in ("1 1/2", "1½", r"1\frac{1}{2}", "3/2")],
        *[(text, "-0.5") for text in ("-½", r"-\dfrac12", r"\frac{-1}{2}")],
        *[(text, "0.007") for text in ("7/1,000", "7 × 10⁻³", r"7\cdot 10^{-3}", "7.0E-03")],
        *[(text, "4500") for text in ("4{,}500", r"\$4\,500", "R$ 4.500,00", "4\u202f500")],
        ("1.200.000", "1.2e6"),
        ("12,00,000", "1200000"),
        ("1.234,5", "1,234.5"),
        ("0,125", "1/8"),
        ("0.333333", "1/3"),
        ("50%", "50"),
        ("%50", "50"),
        ("0.0", "-0"),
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


@pytest.mark.parametrize(
    "text",
    [
        *("#N/A", "#REF!", "Err:511", "03-Feb", "03/02", "2024-05-01", "12:30", "1/2/2024"),
        *("9 Milliarden", "3万", "5k", "7 crore", "12 km", "8 y medio", "minus 5", "<3", "~3"),
        *(r"\log 2", "2³", "²", "①", "10^3", "5!", "(5)", "3rd", "--3", "$5%", "1 3/2", "1, 2", ""),
    ],
)
def test_a_text_that_is_more_than_a_number_is_none(text):
    assert read_number(text) is None


def test_three_digits_after_a_full_stop_need_a_known_decimal_mark():
    assert [read_number("4.250", mark) for mark in (".", ",", None)] == [4.25, 4250, None]
    clear = {"4.25": 4.25, "0.250": 0.25, "4,250": 4250, "4.250.000": 4250000, "4.250,5": 4250.5}
    assert {text: read_number(text, None) for text in clear} == clear


def test_a_benchmark_may_have_decimal_commas():
    assert score("number", "1.200", "1200", decimal=",") == 1
    assert score("number", "1,200", "1,2", decimal=",") == 1
    assert score("number", "1.5", "1,5", decimal=",") == 1


@given(st.fractions(-(10**9), 10**9, max_denominator=2000), st.sampled_from(".,"))
def test_a_stored_number_is_read_back_whole(number, mark):
    assert read_number(written(Fraction(number), mark), mark) == number


def test_an_exact_answer_ignores_case_and_the_punctuation_around_it():
    assert score("exact", "  «São  Paulo». ", "Lima", "são paulo") == 1


@pytest.mark.parametrize(
    "marks", ["〈〉", "〔〕", "⟨⟩", "（）", "{}", "__", "——", "¿?", "„“", "・・", "༺༻"]
)
def test_punctuation_of_any_script_around_an_answer_is_ignored(marks):
    assert score("exact", "東京, 日本".join(marks), "東京, 日本") == 1


@pytest.mark.parametrize("apostrophe", "’‘ʼʻ´＇")
def test_every_apostrophe_is_the_same(apostrophe):
    assert score("exact", f"O{apostrophe}zbekiston", "o'zbekiston") == 1


@pytest.mark.parametrize(
    ("answer", "gold"),
    [("C++", "C"), ("F#", "F"), ("-5", "5"), (".5", "5"), ("A-", "A"), ("[0, 1)", "(0, 1]")],
)
def test_a_mark_that_changes_an_exact_answer_counts(answer, gold):
    assert score("exact", answer, gold) == 0


def test_f1_is_that_of_the_nearest_gold_answer():
    assert score("f1", "the old, grey bridge", "a tower", "old bridge") == pytest.approx(2 / 3)
    assert score("f1", "北京大学", "北京") == pytest.approx(2 / 3)
    assert score("f1", "", "old bridge") == 0


@pytest.mark.parametrize(
    ("answer", "gold", "f1"),
    [
        ("1,200 men", "1200", 2 / 3),
        ("l'eau", "eau", 2 / 3),
        ("2 million", "2", 0),
        ("서울", "서", 2 / 3),
    ],
)
def test_f1_has_the_tokens_with_which_stored_runs_were_scored(answer, gold, f1):
    assert score("f1", answer, gold) == pytest.approx(f1)
