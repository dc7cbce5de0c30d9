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
        write_table("s.tsv", DATA, ("same", "H1", "entailment"), ("P2", "H2", "neutral")),
        write_table("v.tsv", DATA, ("same", "H1", "entailment"), ("V2", "H2", "neutral")),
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
    with pytest.raises(InputError, match=r'p1.tsv, row 2, and .*p1.tsv, row 4, .*"same"'):
        evaluate(STANDARD, [*VARIANT, ("same", "H1", "neutral")])


def test_a_missing_item_is_named(evaluate):
    with pytest.raises(InputError, match=r'p0.tsv: no prediction for 1 item.*"V2" / "H2"'):
        evaluate(STANDARD)


@pytest.mark.parametrize("answer", ["entailed", ""])
def test_an_unknown_or_empty_prediction_is_named_with_its_row(evaluate, answer):
    with pytest.raises(InputError, match=f'p0.tsv, row 4: .*"{answer}"'):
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
    with pytest.raises(InputError, match='row 2: label "other" is not one of a, b'):
        result(4)


def test_nli_labels_that_are_numbered_from_one_are_refused(write_table):
    rows = [("p", f"h{n}", label) for n, label in enumerate(["entailment", "neutral"] * 2)]
    benchmark = read_benchmark(write_table("s.tsv", ("premise", "hypothesis", "label"), *rows))
    answers = [(*row[:2], number) for row, number in zip(rows, "1213", strict=True)]
    file = write_table("p.tsv", ("premise", "hypothesis", "prediction"), *answers)
    with pytest.raises(InputError, match='row 5: label "3"'):
        dialectgap.evaluate(benchmark, Predictions(file))


@pytest.fixture
def two_dialects(write_table):
    """Every side has the text "same", and one of its own."""
    header = "id", "text", "label"
    rows = {side: [(1, "same", "yes"), (2, side, "no")] for side in ("std", "north", "south")}
    standard, *variants = (write_table(f"{side}.tsv", header, *rows[side]) for side in rows)
    return read_benchmark(standard, variants)


def test_a_repeated_text_is_matched_to_the_dialect_of_its_file(two_dialects, write_table):
    answers = {"south": "no", "std": "yes", "north": "yes"}
    files = [
        write_table(f"p{n}.tsv", ("text", "prediction"), ("same", answer), (side, "no"))
        for n, (side, answer) in enumerate(answers.items())
    ]
    [result] = dialectgap.evaluate(two_dialects, Predictions(*files))
    assert {n: gap.broken for n, gap in result.dialects.items()} == {"north": 0, "south": 1}
    with pytest.raises(InputError, match="has the texts of south, not those of north"):
        dialectgap.evaluate(two_dialects, Predictions(f"north={files[0]}", *files[1:]))


def test_a_file_with_no_text_of_its_own_needs_its_side(two_dialects, write_table):
    header = "text", "prediction"
    own = write_table("own.tsv", header, ("same", "yes"), ("std", "no"))
    rest = write_table("rest.tsv", header, ("north", "no"), ("south", "no"))
    north, south = (write_table(f"{a}.tsv", header, ("same", a)) for a in ("no", "yes"))
    with pytest.raises(InputError, match="differ"):
        dialectgap.evaluate(two_dialects, Predictions(own, rest, north, south))
    named = Predictions(own, rest, f"North={north}", f"south={south}")
    assert dialectgap.evaluate(two_dialects, named)[0].dialects["north"].broken == 1


@pytest.fixture(params=["file", "function"])
def with_answers(request, write_table):
    """Evaluate a system that is right on the standard side, and gives these answers in dialect."""

    def run(golds, answers, dialects=("north",)):
        rows = [(n, f"say {n}", gold) for n, gold in enumerate(golds)]
        rewritten = [(n, f"{t} {d}", gold, d) for d in dialects for n, t, gold in rows]
        benchmark = read_benchmark(
            write_table("s.tsv", ("id", "text", "label"), *rows),
            write_table("v.tsv", ("id", "text", "label", "dialect"), *rewritten),
        )
        given = dict(zip([r[1] for r in rows + rewritten], golds + answers, strict=True))
        file = write_table("p.tsv", ("text", "prediction"), *given.items())
        system = Predictions(file) if request.param == "file" else lambda text: given[text]
        return dialectgap.evaluate(benchmark, system)[0]

    return run


@pytest.mark.parametrize(
    ("label", "answer", "items"),
    [
        ("topic12", "topic1", 6),
        ("card_lost", "card", 3),
        ("billing_a", "billing_b", 1),
        ("40", "4", 6),
        ("1.5", "15", 1),
    ],
)
def test_a_class_that_resembles_a_label_is_a_wrong_answer(with_answers, label, answer, items):
    others = ["7", "8"] * 6
    result = with_answers([label] * items + others, [answer] * items + others)
    assert (result.gap.broken, result.variant.unanswered) == (items, 0)


@pytest.mark.parametrize(
    "written",
    [
        {"book_table": "BookTable"},
        {"book_table": "reservieren"},
        {"book_table": "LABEL_0", "cancel": "LABEL_1", "greet": "LABEL_2"},
    ],
)
def test_labels_in_another_form_in_one_dialect_are_no_gap(with_answers, written):
    golds = ["book_table", "cancel", "greet"] * 5
    answers = golds * 2 + [written.get(gold, gold) for gold in golds]
    with pytest.raises(InputError, match='may stand for "book_table"'):
        with_answers(golds, answers, ("east", "west", "north"))


def test_many_classes_that_are_counted_from_one_are_no_gap(with_answers):
    with pytest.raises(InputError, match='"30" is not a label, and may stand for "29"'):
        with_answers([str(n) for n in range(30)], [str(n + 1) for n in range(30)])


def test_a_fallback_class_on_most_of_one_dialect_is_a_gap(with_answers):
    golds = ["book_table", "cancel", "greet"] * 5
    answers = golds + [gold if gold == "greet" else "other" for gold in golds]
    assert with_answers(golds, answers, ("east", "west")).dialects["west"].broken == 10


def test_a_text_is_found_whatever_its_spaces(write_table):
    benchmark = read_benchmark(write_table("s.tsv", ("text", "label"), ("a b", "x"), ("c d", "y")))
    file = write_table("p.csv", ("text", "prediction"), ("a\xa0b", "x"), ("c \n d", "y"))
    assert dialectgap.evaluate(benchmark, Predictions(file))[0].standard.correct == 2
