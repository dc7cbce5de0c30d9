"""Choice and answer tasks, from a user's tables to a result."""

import json
from pathlib import Path

import pandas as pd
import pytest

import dialectgap
from dialectgap import InputError, read_benchmark

# Model-written.
QUESTIONS = [
    ("Which one is a bird?", "Whit yin is a burd?", ["dog", "crow", "cow"], "B"),
    ("Which one is a bird?", "Whit yin is a burd?", ["owl", "mouse"], "A"),
    ("What do you drink?", "Whit dae ye drink?", ["stone", "house", "water"], "C"),
]


def write_choices(gold, cell=None):
    for side, name in enumerate(("s.csv", "v.csv")):
        rows = [
            {"id": n, "question": row[side], "answer": gold(row[2], "ABC".index(row[3]))}
            | ({"choices": cell(row[2])} if cell else dict(zip("ABC", row[2], strict=False)))
            for n, row in enumerate(QUESTIONS)
        ]
        pd.DataFrame(rows).to_csv(name, index=False)


@pytest.mark.parametrize(
    "cell", [None, json.dumps, repr, "\n".join, lambda o: repr(o).replace(",", "")]
)
@pytest.mark.parametrize(
    "gold",
    [lambda _, n: f"({'abc'[n]})", lambda o, n: o[n].title(), lambda _, n: n, lambda _, n: n + 1.0],
)
def test_options_and_gold_answers_may_be_written_in_any_usual_way(gold, cell):
    write_choices(gold, cell)
    benchmark = read_benchmark("s.csv", "v.csv", task="choice")
    assert [v.label for v in benchmark.variants] == ["B", "A", "C"]
    assert benchmark.variants[1].texts == ("Whit yin is a burd?", "owl", "mouse", "")


def test_an_index_that_could_start_at_0_or_1_is_asked_about():
    write_choices(lambda *_: 1)
    with pytest.raises(InputError, match="--gold from-0 or --gold from-1"):
        read_benchmark("s.csv", "v.csv", task="choice")
    assert read_benchmark("s.csv", gold="from-1").standard[0].label == "A"


@pytest.mark.parametrize("answer", [lambda o: len(o) - 1, lambda o: o[-1], lambda o: {o[-1]: 1}])
def test_one_question_with_other_options_gets_its_own_answer(answer):
    write_choices(lambda _, n: n)
    benchmark = read_benchmark("s.csv", "v.csv", task="choice")
    results = dialectgap.evaluate(benchmark, lambda question, options: answer(options))
    assert results.pairs().variant_prediction.tolist() == ["C", "B", "C"]
    assert json.loads((results.folder / "manifest.json").read_text())["format"] == 2
    with pytest.raises(InputError, match="2 arguments for this benchmark: question, options"):
        dialectgap.evaluate(benchmark, lambda question: "A")


def test_exported_items_come_back_as_predictions(cli):
    write_choices(lambda _, n: n)
    files = "--standard", "s.csv", "--variant", "v.csv", "--task", "choice"
    cli("data", "export", *files, "--items", "--out", "items.csv")
    items = pd.read_csv("items.csv")
    items.assign(prediction=["crow", "a", "C", "dog", "A", "unk"]).to_csv("p.csv", index=False)
    [result] = json.loads(cli("evaluate", *files, "--predictions", "p.csv", "--json").out)[
        "results"
    ]
    counts = [(result[s]["correct"], result[s]["unanswered"]) for s in ("standard", "variant")]
    assert counts == [(3, 0), (1, 1)]


def test_a_variant_may_add_gold_answers_in_its_own_words(write_table):
    write_table("s.csv", ("id", "Frage", "Antwort"), (1, "Wer?", "das Mädchen"), (2, "Wo?", "hier"))
    rows = (1, "Wea?", '["des Madl", "das Mädchen"]'), (2, "Wo denn?", "hier")
    write_table("v.csv", ("id", "Frage", "Antwort"), *rows)
    columns = {"text_columns": "Frage", "label_column": "Antwort"}
    benchmark = read_benchmark("s.csv", "v.csv", match="f1", **columns)
    [result] = dialectgap.evaluate(benchmark, lambda frage: "Madl")
    assert (result.standard.correct, result.variant.correct) == (0, pytest.approx(2 / 3))
    assert "match:f1" in result.signature


def test_files_of_one_name_are_told_apart_by_their_folders(write_table):
    for folder in ("standard", "north", "south"):
        Path(folder, "data").mkdir(parents=True)
        write_table(f"{folder}/data/test.csv", ("id", "text", "label"), (1, folder, "a"))
    files = [f"{folder}/data/test.csv" for folder in ("standard", "north", "south")]
    assert [v.dialect for v in read_benchmark(files[0], files[1:]).variants] == ["north", "south"]
    assert read_benchmark(*files[:2]).variants[0].dialect == "north"


def test_one_run_holds_several_tasks(write_table):
    write_choices(lambda _, n: n)
    write_table("sums.csv", ("question", "answer"), ("One and one?", 2), ("Two and two?", 4))
    mixed = [
        read_benchmark("sums.csv", task="answer"),
        read_benchmark("s.csv", "v.csv", gold="from-0"),
    ]
    asked = []

    def system(*item):
        asked.append(item)
        return "A" if item[1:] else 2.0

    first = dialectgap.evaluate(mixed, system, out="run")
    again = dialectgap.evaluate(mixed[::-1], system, out="run", fresh=True)
    assert len(asked) == 16
    for results in (first, again, dialectgap.load("run")):
        assert (results["sums"].standard.correct, results["v"].variant.correct) == (1, 1)
    assert len(dialectgap.compare("run", "run")) == 2
    with pytest.raises(InputError, match="another system"):
        dialectgap.evaluate("sample", lambda premise, hypothesis: "neutral", out="run")


def test_an_option_that_looks_like_a_letter_is_not_misread(write_table):
    header = "question", "A", "B", "C", "answer"
    write_table(
        "s.csv", header, ("I saw … dog", "the", "an", "a", "C"), ("Blood", "B", "A", "O", "C")
    )
    benchmark = read_benchmark("s.csv", gold="letter")
    assert dialectgap.evaluate(benchmark, lambda _, options: options[2])[0].standard.correct == 2
    with pytest.raises(InputError, match="the letter of one option and the text of another"):
        dialectgap.evaluate(benchmark, lambda _, options: options[0])


def test_reordered_options_are_an_error_and_one_question_may_have_many_sources(write_table):
    header = "id", "Frage", "Antwort A", "Antwort B", "answer"
    rows = [(n, "Was stimmt?", f"{n} ist da", f"{n} fehlt", "A") for n in range(3)]
    write_table("s.csv", header, *rows)
    write_table("v.csv", header, (0, "Wos stimmt?", "0 fehlt", "0 ist da", "A"))
    columns = {"text_columns": "Frage", "choice_columns": header[2:4]}
    with pytest.raises(InputError, match="keeps the order of the options"):
        read_benchmark("s.csv", "v.csv", **columns)
    benchmark = read_benchmark("s.csv", **columns)
    assert len({example.source for example in benchmark.standard}) == 3
    answers = dialectgap.Predictions(write_table("p.csv", (*header[:4], "prediction"), *rows))
    assert dialectgap.evaluate(benchmark, answers)[0].standard.correct == 3
