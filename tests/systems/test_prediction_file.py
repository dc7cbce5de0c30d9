import pytest

import dialectgap
from dialectgap import InputError, Predictions, read_benchmark

DATA, ANSWERS = ("premise", "hypothesis", "label"), ("premise", "hypothesis", "prediction")
# The first variant equals its standard item, and the system answered the two differently.
STANDARD = [("same", "H1", "entailment"), ("P2", "H2", "neutral")]
VARIANT = [("same", "H1", "unk"), ("V2", "H2", "neutral")]


@pytest.fixture
def evaluate(write_table):
    benchmark = read_benchmark(
        write_table("s.tsv", DATA, ("same", "H1", "0"), ("P2", "H2", "1")),
        write_table("v.tsv", DATA, ("same", "H1", "0"), ("V2", "H2", "1")),
    )

    def run(*tables, header=ANSWERS):
        files = [write_table(f"p{n}.tsv", header, *rows) for n, rows in enumerate(tables)]
        return dialectgap.evaluate(benchmark, Predictions(*files))[0]

    return run


@pytest.mark.parametrize(
    "tables",
    [(STANDARD, VARIANT), (VARIANT, STANDARD), (STANDARD + VARIANT,), (VARIANT + STANDARD,)],
)
def test_a_repeated_text_is_matched_to_its_own_side_in_any_order(evaluate, tables):
    result = evaluate(*tables)
    assert (result.standard.correct, result.variant.correct, result.variant.unanswered) == (2, 1, 1)


def test_repeats_that_do_not_add_up_are_refused(evaluate):
    with pytest.raises(InputError, match="3 predictions that differ, but 2 rows"):
        evaluate(STANDARD, [*VARIANT, ("same", "H1", "neutral")])


def test_a_missing_item_is_named(evaluate):
    with pytest.raises(InputError, match=r'p0.tsv: no prediction for 1 item.*"V2" / "H2"'):
        evaluate(STANDARD)


@pytest.mark.parametrize("answer", ["entailed", ""])
def test_an_unknown_or_empty_prediction_is_named_with_its_row(evaluate, answer):
    with pytest.raises(InputError, match=f'p0.tsv, row 4: label "{answer}"'):
        evaluate([*STANDARD, ("V2", "H2", answer)])


def test_numbers_in_another_order_are_caught_by_the_gold_column(evaluate):
    rows = [("same", "H1", "1", "1"), ("P2", "H2", "2", "2"), ("V2", "H2", "2", "2")]
    with pytest.raises(InputError, match="another order"):
        evaluate(rows, header=(*ANSWERS, "gold_label"))


def test_scores_that_are_no_probabilities_are_refused(evaluate):
    header = (*ANSWERS, "p_entailment", "p_neutral", "p_contradiction")
    with pytest.raises(InputError, match="row 2: the p_ columns"):
        evaluate([("same", "H1", "0", "2.5", "-1", "0.3")], header=header)


def test_numbers_are_refused_where_the_benchmark_has_its_own_order(write_table, tmp_path):
    write_table("s.tsv", DATA, ("P", "H", "0"))
    layout = 'labels = ["neutral", "entailment", "contradiction"]\nstandard.file = "s.tsv"'
    (tmp_path / "b.toml").write_text(layout)
    with pytest.raises(InputError, match="does not number its labels as XNLI does"):
        dialectgap.evaluate("b.toml", Predictions(write_table("p.tsv", ANSWERS, ("P", "H", "0"))))
    named = Predictions(write_table("p.tsv", ANSWERS, ("P", "H", "neutral")))
    assert dialectgap.evaluate("b.toml", named)[0].standard.correct == 1


def test_a_few_labels_that_the_test_set_lacks_are_wrong_answers(write_table):
    rows = [(f"t{n}", "ab"[n % 2]) for n in range(6)]
    benchmark = read_benchmark(write_table("s.tsv", ("text", "label"), *rows))

    def result(unknown):
        answers = [
            (text, "Other", 0.1, 0.2, 0.7) if n < unknown else (text, label, 0.4, 0.4, 0.2)
            for n, (text, label) in enumerate(rows)
        ]
        file = write_table("p.tsv", ("text", "prediction", "p_a", "p_b", "p_other"), *answers)
        return dialectgap.evaluate(benchmark, Predictions(file))[0]

    assert (result(2).standard.correct, result(2).standard.unanswered) == (4, 0)
    with pytest.raises(InputError, match='row 2: label "Other" is not one of a, b'):
        result(4)


def test_nli_labels_that_are_numbered_from_one_are_refused(write_table):
    rows = [("p", f"h{n}", label) for n, label in enumerate(["entailment", "neutral"] * 2)]
    benchmark = read_benchmark(write_table("s.tsv", ("premise", "hypothesis", "label"), *rows))
    answers = [(*row[:2], number) for row, number in zip(rows, "1213", strict=True)]
    file = write_table("p.tsv", ("premise", "hypothesis", "prediction"), *answers)
    with pytest.raises(InputError, match='row 5: label "3"'):
        dialectgap.evaluate(benchmark, Predictions(file))
