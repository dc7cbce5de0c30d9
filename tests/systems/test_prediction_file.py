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
