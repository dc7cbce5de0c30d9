import json
import random
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dialectgap
from dialectgap import InputError, import_logs
from dialectgap.runs.run import load_runs

HEADER = "id", "score"
STANDARD = [(f"q{n}", score) for n, score in enumerate([1, 1, 1, 1, 1, 1, 0, 0])]
VARIANT = [(f"q{n}", score) for n, score in enumerate([0, 0, 0, 1, 1, 1, 1, 0])]


@pytest.fixture
def tables(write_table):
    return write_table("s.csv", HEADER, *STANDARD), write_table("scots.csv", HEADER, *VARIANT)


@pytest.fixture
def imported(write_table):
    def run(standard=STANDARD, variant=VARIANT, header=HEADER, out="run", **options):
        files = write_table("s.tsv", header, *standard), write_table("v.tsv", header, *variant)
        return import_logs(*files, out=out, **options)[0]

    return run


@settings(max_examples=10)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=9), st.randoms())
@pytest.mark.slow
def test_the_gap_is_the_mean_difference_in_any_row_order(imported, scores, chance):
    standard, variant = ([(f"q{n}", row[side]) for n, row in enumerate(scores)] for side in (0, 1))
    chance.shuffle(variant)
    shutil.rmtree("run", ignore_errors=True)
    expected = 100 * sum(old - new for old, new in scores) / len(scores)
    assert imported(standard, variant).gap.points == pytest.approx(expected, abs=1e-6)
    assert dialectgap.load("run")[0].gap.points == pytest.approx(expected, abs=1e-6)


def test_the_command_prints_what_evaluate_prints_and_has_its_gate(cli, tables):
    command = "import", "--standard", tables[0], "--variant", tables[1], "--out", "run"
    ours, theirs = cli(*command, "--json").json, cli("report", "run", "--json").json
    [result], [reported] = ours["results"], theirs["results"]
    assert ours.keys() == {"format", "results", "gate"}
    assert result == {key: value for key, value in reported.items() if key != "analyses"}
    assert [result["dialects"]["scots"][k] for k in ("broken", "repaired", "points")] == [3, 1, 25]
    assert result["warnings"] == []
    assert cli(*command, "--min-accuracy", 50).code == 0
    assert cli(*command, "--min-accuracy", 51).code == 3


def test_a_path_may_have_an_equals_sign(cli, tables):
    Path("lr=0.1").mkdir()
    for name in ("a=b.csv", "c.csv"):
        shutil.copy(tables[1], f"lr=0.1/{name}")
    variants = "--variant", "lr=0.1/a=b.csv", "--variant", "Doric=lr=0.1/c.csv"
    outcome = cli("import", "--standard", tables[0], *variants, "--out", "run", "--json")
    assert set(outcome.json["results"][0]["dialects"]) == {"a=b", "Doric"}


def test_files_of_one_name_are_named_by_their_folders(tables):
    for name in ("north", "south"):
        Path(name).mkdir()
        shutil.copy(tables[1], f"{name}/scores.csv")
    [result] = import_logs(tables[0], ["north/scores.csv", "south/scores.csv"], out="run")
    assert list(result.dialects) == ["north", "south"]


def test_runs_without_texts_are_compared_by_id(imported):
    a, b = imported(out="a"), imported(STANDARD[::-1], VARIANT[::-1], out="b")
    assert (a.benchmark, a.signature.split()[0]) == (b.benchmark, b.signature.split()[0])
    [compared] = dialectgap.compare("a", "b")
    assert compared.items == 8


def test_columns_of_different_metrics_are_not_compared(imported):
    for metric in ("f1", "exact_match"):
        imported(header=("id", metric), out=metric)
    with pytest.raises(InputError, match="different rules"):
        dialectgap.compare("f1", "exact_match")


@pytest.mark.parametrize(
    ("cell", "score"), [("TRUE", 1), ("no", 0), ("0,5", 0.5), (" 1.0", 1), ("2.5e-1", 0.25)]
)
def test_scores_are_read_as_people_write_them(imported, cell, score):
    assert imported(variant=[("q0", cell)]).variant.correct == score


@pytest.mark.parametrize("cell", ["", "NaN", "NA"])
def test_an_item_without_a_score_is_counted_and_never_wrong(imported, cell):
    result = imported(variant=[("q0", cell), *VARIANT[1:]])
    assert (result.standard.correct, result.variant.correct, result.gap.pairs) == (5, 4, 7)
    assert result.skipped == {"standard": 1, "variant": 1}


def test_many_items_without_a_score_raise_a_doubt(imported):
    variant = [("q0", ""), ("q1", ""), *VARIANT[2:]]
    assert [doubt.check for doubt in imported(variant=variant).doubts] == ["errors"]
    assert imported(variant=variant, accept="errors").doubts == ()


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ([("q0", 85)], 'row 2: score is "85", which is outside 0 to 1'),
        ([("q0", "good")], "not a score"),
        ([("q0", "inf")], "outside 0 to 1"),
        ([("q0", "")], "no item has a score"),
        ([("q0", 1), ("Average", 1)], 'row 3: "Average" sums up'),
        ([("", 1)], "row 2: the id is empty"),
        ([("q0", 1), ("q0", 0)], 'row 2, and .* row 3, are both for the id "q0"'),
        ([("q0", 1), ("x", 0)], 's.tsv: no row for 1 item of .*v.tsv.*"x".*--skip-bad-rows'),
    ],
)
def test_a_bad_row_is_named(imported, variant, message):
    with pytest.raises(InputError, match=message):
        imported(variant=variant)


def test_ids_that_only_number_a_subsets_rows_are_refused(imported):
    with pytest.raises(InputError, match="only number the rows"):
        imported([(n, 1) for n in range(1, 9)], [(n, 1) for n in range(1, 5)])


def test_the_score_column_is_named_if_there_are_several(imported):
    rows = [[(*row, 0.5) for row in side] for side in (STANDARD, VARIANT)]
    with pytest.raises(InputError, match="several metrics: acc, f1"):
        imported(*rows, header=("id", "acc", "f1"))
    assert imported(*rows, header=("id", "acc", "f1"), metric="F1").variant.correct == 4


def test_equal_texts_keep_their_own_scores_and_long_ones_are_cut(imported):
    long = "start " * 200 + "{}" + " end" * 200
    standard = [("a", 1, "Same words"), ("b", 0, "Same words"), ("c", 1, long.format("you"))]
    variant = [("a", 0, "Same words"), ("b", 1, "Same words"), ("c", 0, long.format("ye"))]
    result = imported(standard, variant, header=(*HEADER, "text"))
    assert (result.gap.broken, result.gap.repaired, result.gap.sources) == (2, 1, 2)
    pair = dialectgap.load("run").pairs().iloc[2]
    assert pair.standard_text != pair.variant_text
    assert len(pair.variant_text) <= 1000


def test_gold_answers_may_be_in_dialect_but_not_another_items(imported):
    header, standard = (*HEADER, "gold"), [("a", 1, "house"), ("b", 1, "12")]
    assert imported(standard, [("a", 0, "hoose"), ("b", 1, "12.0")], header).gap.broken == 1
    for variant in ([("a", 0, "house"), ("b", 1, "house")], [("a", 0, "house"), ("b", 1, "13")]):
        with pytest.raises(InputError, match=r"row 3: the label is .*--accept gold"):
            imported(standard, variant, header, out="other")
    assert imported(standard, variant, header, out="other", accept="gold").gap.pairs == 2


def test_a_table_may_hold_several_dialects_and_informants(write_table, tables):
    rows = [("q0", 0, "West", "a"), ("q0", 1, "West", "b"), ("q0", 1, "East", "c")]
    variant = write_table("all.csv", (*HEADER, "dialect", "informant"), *rows)
    [result] = import_logs(tables[0], variant, out="run")
    assert {n: (g.points, g.informants) for n, g in result.dialects.items()} == {
        "East": (0, 1),
        "West": (50, 2),
    }


def test_low_scores_are_a_result_but_nothing_but_zeros_is_not(imported):
    zeros = [(f"q{n}", 0) for n in range(99)]
    assert imported([*zeros, ("z", 1)], [*zeros, ("z", 0)], out="low").warnings == ()
    assert "Every item scores 0" in imported(zeros, zeros).conclusion


def test_importing_again_changes_nothing_and_never_replaces_other_scores(imported):
    first = imported()
    stored = {file: file.read_bytes() for file in Path("run").rglob("*.json*")}
    assert imported() == first
    with pytest.raises(InputError, match="holds other imported scores"):
        imported(variant=STANDARD)
    assert stored == {file: file.read_bytes() for file in Path("run").rglob("*.json*")}
    imported(name="Mine", benchmark="quiz")
    assert [(r.system, r.benchmark) for r in dialectgap.load("run")] == [("Mine", "quiz")]


def test_imported_and_evaluated_runs_do_not_share_a_folder(imported):
    imported()
    with pytest.raises(InputError, match="another system"):
        dialectgap.evaluate("sample", lambda *texts: "neutral", out="run")
    dialectgap.evaluate("sample", lambda *texts: "neutral", out="own")
    with pytest.raises(InputError, match="another system"):
        imported(out="own")
    assert json.loads(Path("own/manifest.json").read_text())["format"] == 1


def test_commands_that_need_a_model_refuse_an_imported_run(imported, cli):
    result = imported()
    assert "imported from another tool" in cli("explain", "run").err
    assert "run is a run, not a benchmark" in cli("evaluate", "run").err
    assert "run is a folder" in cli("train", "--data", "run", "--model", "m", "--out", "o").err
    with pytest.raises(InputError, match="imported from another tool"):
        dialectgap.evaluate(load_runs(Path("run"))[0].benchmarks[result.benchmark], str.lower)


def test_a_row_that_is_repeated_unchanged_counts_once(imported):
    assert imported(STANDARD * 2, VARIANT + VARIANT[:3]).gap.pairs == 8


def test_every_standard_table_is_used(cli, write_table):
    parts = [write_table(f"s{n}.csv", HEADER, *STANDARD[n::2]) for n in range(2)]
    flags = "--standard", parts[0], "--standard", parts[1], "--out", "run", "--json"
    outcome = cli("import", *flags, "--variant", write_table("v.csv", HEADER, *VARIANT))
    assert [outcome.json["results"][0]["gap"][key] for key in ("pairs", "points")] == [8, 25]


@pytest.mark.parametrize("column", ["TER", "charErrorRate", "toxicity_score", "is_incorrect"])
def test_a_metric_for_which_lower_is_better_is_refused(imported, column):
    for options in ({}, {"metric": column}):
        with pytest.raises(InputError, match="1 minus each value"):
            imported(header=("id", column), **options)
    assert imported(header=("id", column), metric=column, accept="direction").gap.points == 25


def test_a_models_confidence_is_not_taken_for_its_score(imported):
    header = "id", "label", "prediction", "score"
    rows = [(n, "pos", "pos" if n % 4 else "neg", 0.9 + n / 1000) for n in range(40)]
    with pytest.raises(InputError, match="confidence"):
        imported(rows, rows, header)


def test_questions_on_one_passage_are_one_source(imported, sentences):
    def rows(ending):
        passages = [" ".join(sentences[n : n + 5]) for n in range(100, 130, 5)]
        return [(n, passages[n % 6], f"{sentences[n]}{ending}", n % 2) for n in range(60)]

    result = imported(rows("?"), rows(", eh?"), ("id", "passage", "question", "score"))
    assert (result.gap.pairs, result.gap.sources) == (60, 6)


def test_the_word_per_names_no_error_rate(imported):
    assert imported(header=("id", "acc_per_item")).gap.points == 25


def test_a_column_of_unknown_direction_must_be_named(imported):
    with pytest.raises(InputError, match=r"higher value is better.*--metric"):
        imported(header=("id", "regret"))
    assert imported(header=("id", "llama"), metric="llama", out="a").gap.points == 25
    assert imported(header=("id", "judge score"), out="b").gap.points == 25


@pytest.mark.parametrize(
    ("standard", "variant", "is_doubt"),
    [(0, 6, True), (12, 1, True), (0, 2, False), (9, 12, False)],
)
def test_errors_that_are_commoner_on_one_side_raise_a_doubt(imported, standard, variant, is_doubt):
    old = [(f"q{n}", "NaN" if n < standard else n % 2) for n in range(200)]
    new = [(f"q{n}", "NaN" if n >= 200 - variant else n % 2) for n in range(200)]
    assert [doubt.check for doubt in imported(old, new).doubts] == ["errors"] * is_doubt


@pytest.mark.parametrize(("failing", "is_doubt"), [("dialects", True), ("standard", False)])
def test_a_few_errors_in_each_dialect_add_up(write_table, failing, is_doubt):
    def table(name, failed):
        rows = [(f"q{n}", "" if n == failed else n % 2) for n in range(30)]
        return write_table(f"{name}.csv", HEADER, *rows)

    variants = [table(f"d{n}", n if failing == "dialects" else None) for n in range(8)]
    [result] = import_logs(table("s", 0 if failing == "standard" else None), variants, out="run")
    assert [doubt.check for doubt in result.doubts] == ["errors"] * is_doubt


@pytest.mark.parametrize("shift", [0, 1])
def test_questions_between_long_instructions_are_compared_by_their_own_words(imported, shift):
    chance = random.Random(3)
    words = ["".join(chance.choices("aeioubdgklmnprst", k=6)) for _ in range(300)]
    questions = [" ".join(chance.sample(words, 7)) for _ in range(41)]
    framed = ["Mind the rules. " * 90 + each + " Keep it short." * 60 for each in questions]
    standard = [(f"q{n}", n % 2, framed[n]) for n in range(40)]
    variant = [(f"q{n}", n % 3 == 0, framed[n + shift].replace("o", "oo")) for n in range(40)]
    result = imported(standard, variant, (*HEADER, "question"))
    assert [doubt.check for doubt in result.doubts] == ["misaligned"] * shift
