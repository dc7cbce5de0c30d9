"""`simulate`, on the made-up language of conftest.py, whose dialect writes `t` as `dh`."""

import json
import tomllib
from pathlib import Path

import pytest

import dialectgap
from dialectgap import InputError
from dialectgap.data.catalogue import load_benchmark
from dialectgap.data.export import benchmark_files
from dialectgap.storage.folder import OutputFolder

WRITTEN = Path("sim", "benchmark.toml")


@pytest.fixture
def like(language):
    return language.tables("pairs", 60, labels=False, dialects=("North", "South")).toml


@pytest.fixture
def own(language):
    """The flags for a standard test set that has none of the pairs' sentences."""
    return language.tables("test", 60, skip=60).flags[:2]


def texts(benchmark):
    return {(v.id, v.dialect): v.texts for v in benchmark.variants}


@pytest.mark.slow
def test_the_forecast_is_the_gap_that_speakers_text_has(cli, language, like, module):
    real = language.tables("test", 60, skip=60)
    made = cli("simulate", *real.flags[:2], "--like", like, "--out", "sim")
    assert made.code == 0, made.err
    assert "60 items, in North, South" in made.out and "dh" in made.out
    assert f"dialectgap evaluate {WRITTEN}" in made.err
    assert cli("data", "check", WRITTEN).code == 0
    measured, forecast = (
        json.loads(cli("evaluate", name, *module, "--json", "--out", name.stem + "-run").out)
        for name in (real.toml, WRITTEN)
    )
    [measured], [forecast] = measured["results"], forecast["results"]
    assert forecast["verdict"] == "forecast"
    assert forecast["forecast"]["points"] == pytest.approx(measured["gap"]["points"])
    assert measured["gap"]["points"] > 20


def test_only_the_standard_side_is_used_and_its_columns_are_kept(like, write_table):
    rows = [["a", "s1", "mana talo", "SayYes", "x"], ["b", "s1", "mana tanu", "SayNo", "y"]]
    write_table("t.csv", ["id", "source_id", "text", "label", "genre"], *rows)
    write_table("v.csv", ["id", "text", "label"], ["a", "manna talo", "SayYes"])
    Path("t.toml").write_text(
        'notes = ["Made in May.", "East is from radio."]\nasking.hypothesis = "It is {label}."\n'
        'standard.file = "t.csv"\nvariants = [{file = "v.csv", dialect = "East"}]'
    )
    made = dialectgap.simulate("t.toml", like=like, out="sim", seed=3)
    assert [(e.id, e.source, e.columns["genre"]) for e in made.standard] == [
        ("a", "s1", "x"),
        ("b", "s1", "y"),
    ]
    assert texts(made) == {
        (name, dialect): (text,)
        for name, text in [("a", "mana dhalo"), ("b", "mana dhanu")]
        for dialect in ("North", "South")
    }
    assert "Made in May." in made.notes and "East is from radio." not in made.notes
    assert made.task.asking.hypothesis == "It is {label}."
    assert made.task.spelling("sayyes") == "SayYes"
    assert (made.simulation.like, made.simulation.seed, made.doubts) == ("pairs", 3, ())
    assert tomllib.loads(WRITTEN.read_text())["format"] == 2


def test_a_rewrite_depends_on_the_seed_and_on_no_other_row(language, write_table):
    like = language.tables("pairs", 60, lambda cue, rng: cue + rng.choice("hs")).toml
    rows = language.tables("test", 30, skip=60).standard

    def simulated(rows, seed):
        table = dialectgap.read_benchmark(write_table("t.csv", ["id", "text", "label"], *rows))
        return texts(dialectgap.simulate(table, like=like, out="sim", seed=seed))

    whole = simulated(rows, 0)
    assert simulated(rows[:9:-1], 0).items() < whole.items()
    assert simulated(rows, 1) != whole


def test_a_fix_gives_what_its_pairs_give_and_passes_on_its_licence(like, own):
    test = dialectgap.read_benchmark(own[1])
    dialectgap.adapt(like, out="fix", licence="CC BY 4.0, by the Radio Archive")
    from_fix = dialectgap.simulate(test, like="fix", out="a")
    from_pairs = dialectgap.simulate(test, like=like, out="b")
    assert texts(from_fix) == texts(from_pairs)
    assert from_fix.simulation.learned == from_pairs.simulation.learned != ()
    assert any("Radio Archive" in note for note in from_fix.notes)


def test_a_passage_gets_one_rewrite_in_which_every_answer_stays(like, write_table):
    passage = "mana talo lisu temi sotu"
    rows = [[passage, "pole tanu", "Talo"], [passage, "pole pito", '["lisu temi", "nemo"]']]
    table = write_table("t.csv", ["context", "question", "answer"], *rows)
    made = dialectgap.simulate(dialectgap.read_benchmark(table, task="answer"), like=like, out="s")
    assert {v.texts for v in made.variants} == {
        ("mana talo lisu temi sodhu", "pole dhanu"),
        ("mana talo lisu temi sodhu", "pole pidho"),
    }
    assert made.variants[-1].alternatives == ("nemo",)


def test_options_stay_distinct_and_codes_stay(like, write_table):
    rows = [["mana talo", "temi", "tanu", "pito", "A"], ["lisu sotu", "temi", "lute", "ludhe", "B"]]
    write_table("t.csv", ["text", "kind", "a", "b", "label"], *rows)
    Path("t.toml").write_text(
        'columns = {texts = ["text", "kind"], choices = ["a", "b"]}\n'
        'asking.untranslated = ["kind"]\nstandard.file = "t.csv"'
    )
    made = dialectgap.simulate("t.toml", like=like, out="sim")
    assert {(*v.texts, v.label) for v in made.variants} == {
        ("mana dhalo", "temi", "dhanu", "pidho", "A"),
        ("lisu sodhu", "temi", "lute", "ludhe", "B"),
    }
    made = dialectgap.simulate("t.toml", like=like, out="sim", rewrite_only="text")
    assert made.variants[0].texts == ("mana dhalo", "temi", "tanu", "pito")
    with pytest.raises(InputError, match="Choose among text, options"):
        dialectgap.simulate("t.toml", like=like, out="sim", rewrite_only="kind")


def test_pairs_of_the_same_known_task_show_which_texts_to_rewrite(language, like, write_table):
    pairs, header = language.tables("more", 60), ["id", "premise", "hypothesis", "label"]
    sides = (
        write_table(name, header, *([n, text, f"lisu temi {n}", "neutral"] for n, text, *_ in rows))
        for name, rows in [("s.csv", pairs.standard), ("v.csv", pairs.variants)]
    )
    nli = dialectgap.read_benchmark(*sides)
    test = write_table("t.csv", header, [1, "mana talo", "pole tanu", "entailment"])
    found = (
        dialectgap.simulate(dialectgap.read_benchmark(test), like=each, out="sim").variants[0].texts
        for each in (nli, like)
    )
    assert [*found] == [("mana dhalo", "pole tanu"), ("mana dhalo", "pole dhanu")]


def test_items_that_the_dialect_leaves_alone_raise_no_doubt(like, write_table):
    rows = [[f"mana {word} {n}", n % 2] for n in range(20) for word in ("lisu", "talo")]
    test = dialectgap.read_benchmark(write_table("t.csv", ["text", "label"], *rows))
    assert dialectgap.simulate(test, like=like, out="sim").doubts == ()


def test_a_doubt_about_the_test_set_must_be_accepted_first(cli, like, write_table):
    rows = [["mana talo", "yes"], ["mana talo", "no"], ["lisu tanu", "no"]]
    flags = "--standard", write_table("t.csv", ["text", "label"], *rows), "--like", like
    refused = cli("simulate", *flags, "--out", "sim")
    assert refused.code == 2 and "--accept conflicting-labels" in refused.err
    assert cli("simulate", *flags, "--out", "sim", "--accept", "conflicting-labels").code == 0
    assert load_benchmark(WRITTEN).doubts == ()


@pytest.mark.parametrize(
    ("text", "reason"),
    [("What is the weather like in the city today?", '"en"'), ("qwv xzk brrg", "only 0%")],
)
def test_a_test_set_in_another_language_is_refused(cli, like, write_table, text, reason):
    table = write_table("t.csv", ["text", "label"], [text, "yes"], [f"{text} 2", "no"])
    refused = cli("simulate", "--standard", table, "--like", like, "--out", "sim")
    assert refused.code == 2 and reason in refused.err
    assert not Path("sim").exists()


def test_what_cannot_be_simulated_or_imitated_is_refused(cli, like, own, write_table):
    spans = write_table("spans.csv", ["tokens", "tags"], ["mana talo", "O B-x"], ["lisu", "B-y"])
    assert cli("simulate", *own, "--like", like, "--out", "sim").code == 0
    for arguments, reason in [
        ((WRITTEN, "--like", like), "already simulated"),
        ((*own, "--like", WRITTEN), "is simulated"),
        ((like, "--like", like), "no gold labels"),
        ((*own, "--like", "sim"), "is not a fix"),
        ((*own, "--task", "text", "--label-column", "label", "--like", like), "--task text"),
        (("--standard", spans, "--task", "spans", "--like", like), "--task spans"),
        (("--like", like), "Name the test set"),
    ]:
        refused = cli("simulate", *arguments, "--out", "other")
        assert refused.code == 2 and reason in refused.err


def test_an_edited_file_is_never_replaced(cli, like, own):
    command = "simulate", *own, "--like", like, "--out", "sim"
    assert cli(*command).code == 0
    Path("sim", "variants.tsv").write_text("mine")
    assert "has changed since" in cli(*command).err
    assert Path("sim", "variants.tsv").read_text() == "mine"


def test_a_collected_benchmark_is_never_replaced(language, like):
    real, folder = load_benchmark(language.tables("test", 20).toml), Path("sim")
    OutputFolder(folder).write(benchmark_files(real, folder))  # As `collect build` does.
    with pytest.raises(InputError, match="holds a real benchmark"):
        dialectgap.simulate(WRITTEN, like=like, out=folder)
    assert load_benchmark(WRITTEN).variants == real.variants


@pytest.mark.slow
def test_a_built_in_set_gives_its_learning_split_and_its_credit(catalogue):
    made = dialectgap.simulate("sib200-it", like="xsid-it", out="sim")
    assert (made.simulation.like, len(made.variants), made.doubts) == ("xsid-it:dev", 204, ())
    assert any("van der Goot" in note and "CC BY-SA" in note for note in made.notes)
    assert dialectgap.simulate("redial-math", like="redial-math", out="maths").doubts == ()
    with pytest.raises(InputError, match='it is in "de", not "it"'):
        dialectgap.simulate("xsid-de", like="xsid-it", out="sim")
