import json
import random
from pathlib import Path

import pandas as pd
import pytest

import dialectgap
from dialectgap import InputError, Normaliser
from dialectgap.data.catalogue import load_benchmark

pytestmark = pytest.mark.slow


def test_a_planted_rule_is_found_and_closes_all_of_the_gap(language):
    data = language.tables("all", 120)
    found = dialectgap.adapt(data.toml, language.keywords, out="fix")
    wrong = sum(language.keywords(row[1]) != row[3] for row in data.variants)
    assert (found.folds, found.before.pairs, found.before.broken) == (5, 120, wrong)
    assert found.gain.points == pytest.approx(100 * wrong / 120)
    assert (found.closed.points, found.standard_change.points) == (100, 0)
    assert found.after.points == 0
    assert found.recommended
    assert found.to_frame()["dialect"].tolist() == ["all", "North"]


def test_dialect_words_that_each_occur_in_one_source_show_no_gain(language):
    # Each source has its word twice, so a split by row instead of by source would show a gain.
    data = language.tables("all", 120, language.private, dialects=("North", "South"), m="mh")
    found = dialectgap.adapt(data.toml, language.keywords, out="fix")
    assert found.before.low > 20
    assert found.gain.points == 0
    assert not found.recommended
    assert found.conclusion.startswith("Not recommended")
    # The stored normaliser has seen every pair, and would have shown one.
    fix = Normaliser.load("fix")
    assert sum(language.keywords(fix(row[1])) == row[3] for row in data.variants) > 200


def test_a_sentence_that_stands_under_two_sources_is_not_learned_from_its_twin(
    language, write_table
):
    data = language.tables("all", 80, language.private, m="mh")
    twice = [
        [[f"{copy}{row[0]}", *row[1:], f"{copy}{row[0]}"] for copy in "ab" for row in side]
        for side in (data.standard, data.variants)
    ]
    standard = write_table("s.csv", ["id", "text", "label", "source_id"], *twice[0])
    variant = write_table("v.csv", ["id", "text", "dialect", "label", "source_id"], *twice[1])
    found = dialectgap.adapt(
        dialectgap.read_benchmark(standard, variant), language.keywords, out="f"
    )
    assert (found.before.sources, found.gain.points) == (160, 0)


def test_the_command_learns_without_labels_and_measures_on_the_unseen_part_of_a_test_set(
    cli, language, module
):
    pairs, test = language.tables("pairs", 120, labels=False), language.tables("test", 90, skip=110)
    command = "adapt", *pairs.flags, "--test", test.toml, *module, "--out", "fix", "--curve"
    document = cli(*command, "--json").json
    found = document["adaptation"]
    assert document["format"] == 1
    assert (found["before"]["pairs"], found["learned"]) == (80, {"standard": 10, "variant": 10})
    assert found["recommended"] is True
    assert found["gain"]["low"] > 0
    assert found["dialects"]["North"]["closed"]["points"] == 100
    assert [point["pairs"] for point in found["curve"]] == [50, 100, 120]
    shown = " ".join(cli(*command).out.split())
    assert "Recommended: the fix helps." in shown
    assert "Left out because the normaliser has learned from them: 10 items" in shown

    evaluated = cli("evaluate", test.toml, *module, "--normalise", "fix", "--out", "run", "--json")
    [result] = evaluated.json["results"]
    assert (result["gap"], result["learned"]) == (found["after"], found["learned"])
    assert "normaliser:" in result["signature"]
    assert "learned from" in cli("gate", "run", "--max-gap", 10).out
    cli("evaluate", test.toml, *module, "--out", "plain")
    [compared] = cli("compare", "plain", "run", "--json").json["comparisons"]
    assert (compared["items"], compared["b"][0]["learned"]) == (80, 10)
    assert any("Not compared: 10 items" in note for note in compared["notes"])


def test_nothing_is_scored_if_everything_was_learned(language):
    data = language.tables("all", 40)
    dialectgap.adapt(data.toml, out="fix")
    with pytest.raises(InputError, match="has learned from every item"):
        dialectgap.evaluate(data.toml, language.keywords, normalise="fix")
    Path("fix/learned.hashes").unlink()
    with pytest.raises(InputError, match=r"learned\.hashes is missing"):
        dialectgap.evaluate(data.toml, language.keywords, normalise="fix")


def test_further_standard_text_is_not_learned_where_the_test_set_has_it(language):
    pairs, test = language.tables("pairs", 40), language.tables("test", 60, skip=40)
    text = [row[1].upper() + "!" for row in test.standard] + ["mana lisu pole"]
    options = {"test": test.toml, "standard_text": text}
    found = dialectgap.adapt(pairs.toml, language.keywords, out="fix", **options)
    assert found.before.pairs == 60
    assert "1 line of other standard text" in Path("fix/README.md").read_text()


def test_two_files_of_plain_sentences_are_enough_and_a_table_can_be_normalised(cli, language):
    data = language.tables("all", 40)
    Path("standard.txt").write_text("\n\n".join(f"{row[1]}, mana" for row in data.standard))
    Path("North.txt").write_text("".join(f"{row[1]}, mana\r\n" for row in data.variants))
    flags = "--standard", "standard.txt", "--variant", "North.txt"
    found = cli("adapt", *flags, "--out", "fix", "--json").json["adaptation"]
    assert (found["pairs"], found["gain"], found["recommended"]) == (40, None, False)
    assert cli("translate", "all-v.csv", "--engine", "fix", "--out", "clean.jsonl").code == 0
    rows = map(json.loads, Path("clean.jsonl").read_text().splitlines())
    assert [row["text"] for row in rows] == [row[1] for row in data.standard]
    assert cli("translate", "North.txt", "--engine", "fix", "--out", "lines.jsonl").code == 0
    rows = map(json.loads, Path("lines.jsonl").read_text().splitlines())
    assert [row["text"] for row in rows] == [f"{row[1]}, mana" for row in data.standard]
    by_id = "--predictions", "all.csv", "--match-by", "id", "--normalise", "fix"
    assert "nothing shows" in cli("evaluate", *by_id).err
    assert "Pass it as --normalise" in cli("evaluate", "--translate", "fix").err


def test_plain_text_that_would_be_misread_is_refused(cli, language):
    data = language.tables("all", 40)

    def error(*flags):
        return " ".join(cli("adapt", *flags, "--out", "fix").err.split())

    for name, rows, empty in (("s.txt", data.standard, 9), ("v.txt", data.variants, 12)):
        Path(name).write_text("\n".join("" if row[0] == empty else row[1] for row in rows))
    assert "s.txt, line 9 is empty" in error("--standard", "s.txt", "--variant", "v.txt")
    # With its id in front, a test sentence would not be recognised.
    Path("ids.txt").write_text("\n".join(f"{row[0]}\t{row[1]}" for row in data.standard))
    for table in ("ids.txt", "all.csv"):
        assert "seems to be a table" in error(*data.flags, "--standard-text", table)
    assert "no text columns" in error("--standard", "ids.txt", "--variant", "v.txt")


def test_a_normalised_run_can_be_explained(language):
    dialectgap.adapt(language.tables("pairs", 40).toml, out="fix")
    test = language.tables("test", 30, language.private, skip=200)
    run = dialectgap.evaluate(test.toml, language.keywords, normalise="fix")
    [explained] = dialectgap.explain(run, language.keywords)
    assert explained.restored == run[0].gap.broken > 0


def test_bad_pairs_get_a_clear_message_and_leave_no_folder(cli, language, module, write_table):
    def error(*flags):
        outcome = cli("adapt", *flags, "--out", "fix")
        assert (outcome.code, Path("fix").exists()) == (2, False)
        return outcome.err

    assert "error: Too few pairs" in error(*language.tables("few", 8).flags, *module)
    assert "held out" in error(*language.tables("few", 21).flags, *module)
    empty = write_table("empty.csv", ["id", "text"])
    assert "has no rows" in error("--standard", empty, "--variant", empty)
    data = language.tables("all", 60, labels=False)
    assert "has no pairs" in error(*data.flags[:2])
    shifted = [
        [row[0], *later[1:]] for row, later in zip(data.variants, data.variants[1:], strict=False)
    ]
    wrong = write_table("shifted.csv", ["id", "text", "dialect"], *shifted)
    assert "paired with the wrong sentence" in error(*data.flags[:2], "--variant", wrong)
    assert "--curve needs a system" in error(*data.flags, "--curve")
    assert "encoder classifier" in error(*data.flags, *module, "--distil")


def test_a_few_real_pairs_are_learned_but_not_when_shuffled(catalogue):
    benchmark, chance = load_benchmark("xsid-it:dev"), random.Random(0)
    rows = chance.sample(benchmark.variants, 30)
    standard = pd.DataFrame({"text": [benchmark.standard[v.standard].texts[0] for v in rows]})

    def learn(variants, out):
        variant = pd.DataFrame({"text": [v.texts[0] for v in variants]})
        pairs = dialectgap.read_benchmark(standard, variant, labelled=False, pair_by="position")
        return dialectgap.adapt(pairs, out=out)

    assert learn(rows, "sound").pairs >= 28
    with pytest.raises(InputError, match="paired with the wrong sentence"):
        learn(chance.sample(rows, 30), "shuffled")


@pytest.mark.parametrize("test", [None, "xsid-no"])
def test_a_built_in_set_is_learned_from_its_development_split_whatever_it_is_tested_on(
    catalogue, test
):
    found = dialectgap.adapt("xsid-it", lambda text: None, test=test, limit=5, out="fix")
    assert (found.learned_from, found.benchmark) == ("xsid-it:dev", test or "xsid-it")


@pytest.mark.parametrize("layout", ["two tables", "one wide table"])
def test_the_test_set_may_be_plain_tables(cli, language, module, write_table, layout):
    pairs, test = language.tables("pairs", 40, labels=False), language.tables("t", 30, skip=40)
    flags = "--test", "t.csv", "--test", "t-v.csv"
    if layout == "one wide table":
        rows = [(s[1], v[1], s[2]) for s, v in zip(test.standard, test.variants, strict=True)]
        wide = write_table("wide.csv", ("text", "North", "intent"), *rows)
        flags = "--test", wide, "--dialect-column", "North", "--label-column", "intent"
    found = cli("adapt", *pairs.flags, *flags, *module, "--out", "fix", "--json").json["adaptation"]
    assert (found["pairs"], found["before"]["pairs"], found["after"]["points"]) == (40, 30, 0)
    one_side = cli("adapt", pairs.toml, "--test", "t-v.csv", *module, "--out", "fix")
    assert (one_side.code, "--dialect-column" in one_side.err) == (2, True)


@pytest.mark.parametrize("layout", ["benchmark file", "wide table"])
def test_too_many_rows_are_refused_before_they_are_paired(cli, write_table, monkeypatch, layout):
    monkeypatch.setattr("dialectgap.adapting.inputs.MAX_PAIRS", 5)
    write_table("w.csv", ("text", "East", "West"), *[("", "a", "b")] * 3)  # No row could be paired.
    Path("b.toml").write_text(
        'standard.file = "w.csv"\nvariants = [{file = "w.csv"}, {file = "w.csv"}]'
    )
    wide = "--standard", "w.csv", "--dialect-column", "East", "--dialect-column", "West"
    outcome = cli("adapt", *(wide if layout == "wide table" else ["b.toml"]), "--out", "fix")
    assert "Too many pairs: the tables have 6" in outcome.err


def test_distillation_is_cross_validated_and_its_model_knows_what_it_learned(
    language, make_encoder
):
    teacher = make_encoder("teacher", labels=("yes", "no"))
    data = language.tables("all", 70)
    found = dialectgap.adapt(data.toml, teacher, out="fix", distil=True, epochs=0.2, folds=2)
    assert (found.model, found.after.pairs, found.normaliser_alone.after.pairs) == (
        "fix/model",
        70,
        70,
    )
    assert "distilled:" in found.signatures["after"]
    assert not list(Path("fix/runs").rglob("*.safetensors"))
    [result] = dialectgap.evaluate(language.tables("later", 20, skip=65).toml, found.model)
    assert result.learned == {"standard": 5, "variant": 5}
