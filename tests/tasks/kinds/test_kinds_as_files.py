"""Choice and answer sets are checked, exported, translated, collected and studied."""

import json
import logging
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import load_workbook

from dialectgap import InputError, read_benchmark
from dialectgap.data.catalogue import load_benchmark
from dialectgap.study.plan import plan
from dialectgap.study.spec import read_study
from dialectgap.study.worker import do_job
from dialectgap.systems.function import Function


def test_data_check_names_the_task_and_counts_gold_options(cli):
    choice, f1 = cli("data", "check", "choice.toml", "f1.toml", "--json").json["benchmarks"]
    assert [n["standard"] for n in choice["labels"].values()] == [12, 12, 0]
    assert (choice["task"], f1["task"], f1["match"], f1["labels"]) == ("choice", "answer", "f1", {})
    assert {each["check"] for each in choice["findings"] + f1["findings"]} == {"unchanged"}
    assert "Label" not in cli("data", "check", "f1.toml").out


def test_items_with_the_same_rewritten_option_are_separate_sources(write_table):
    for name, options in (("s.csv", ("yes", "no")), ("v.csv", ("aye", "naw"))):
        rows = [(n, f"Is {n} even?", *options, "AB"[n % 2]) for n in range(5)]
        write_table(name, ("id", "question", "A", "B", "answer"), *rows)
    assert len({v.source for v in read_benchmark("s.csv", "v.csv", task="choice").variants}) == 5


def test_the_paired_table_has_every_gold_answer_and_option(cli):
    for kind in ("f1", "choice"):
        cli("data", "export", f"{kind}.toml", "--out", f"{kind}.jsonl")
    f1, choice = (pd.read_json(f"{kind}.jsonl", lines=True).iloc[1] for kind in ("f1", "choice"))
    assert json.loads(f1.label) == ["the old house 1", "number 1"]
    assert json.loads(f1.variant_label) == ["the old house 1", "number 1", "the auld hoose 1"]
    assert choice[["label", "variant_option_b", "variant_option_c"]].tolist() == [
        "B",
        "the hoose 1",
        "",
    ]


@pytest.fixture
def translate(cli, server):
    """Translate a table with a server that writes backwards, and return the output's name."""
    server.respond = lambda prompt, body: prompt.partition("\n\n")[2][::-1]

    def run(file):
        engine = "--engine", "back", "--base-url", server.url, "--from", "en", "--to", "eu"
        outcome = cli("translate", file, *engine, "--out", "out.csv")
        assert outcome.code == 0, outcome.err
        return "out.csv"

    return run


def test_options_are_translated_and_codes_and_letters_are_kept(translate):
    example = read_benchmark(translate("choice-s.csv"), task="choice").standard[1]
    assert example.texts == (
        ".1 yad no emoh deklaw nnA",
        "effect",
        "1 rood der a",
        "1 esuoh eht",
        "",
    )
    assert example.label == "B"


def test_listed_options_and_a_gold_answer_that_repeats_one_are_translated(translate):
    row = {"question": "Who flies?", "choices": ["dog", "crow"], "answer": "Crow"}
    Path("in.jsonl").write_text(json.dumps(row))
    [example] = read_benchmark(translate("in.jsonl"), task="choice").standard
    assert (example.texts, example.label) == (("?seilf ohW", "god", "worc"), "B")


def test_the_questions_of_open_answers_are_translated(translate):
    example = read_benchmark(translate("number-s.csv"), task="answer").standard[1]
    assert (example.texts, example.label) == (("?owt dnA .smoor 1 sah esuoh A",), "2")


@pytest.mark.parametrize(
    "arguments",
    [
        *([f"{kind}.toml"] for kind in ("choice", "number", "f1", "label")),
        ["--standard", "odd.csv", "--match", "exact"],
    ],
)
def test_a_collection_is_built_into_the_same_task(cli, write_table, arguments):
    write_table("odd.csv", ("question", "answer"), ("A list?", '["[1, 2]"]'), ("A dash?", '["-"]'))
    write_table("people.csv", ("id", "dialect"), ("a1", "Doric"))
    cli("collect", "assign", *arguments, "--informants", "people.csv", "--out", "set")
    book = load_workbook("set/workbooks/a1.xlsx")
    for _, sentence, rewrite, *_ in book.worksheets[1].iter_rows(min_row=2):
        rewrite.value = sentence.value.upper()
    book.save("set/workbooks/a1.xlsx")
    outcome = cli("collect", "build", "set")
    assert outcome.code == 0, outcome.err
    given = (
        read_benchmark("odd.csv", match="exact") if arguments[1:] else load_benchmark(*arguments)
    )
    built = load_benchmark("set/benchmark/benchmark.toml")
    assert built.task == given.task

    def shouted(texts):
        marked = zip(texts, given.task.rewritable(texts), strict=True)
        return tuple(text.upper() if may else text for text, may in marked)

    assert [(v.texts, v.label, v.alternatives) for v in built.variants] == [
        (shouted(e.texts), e.label, e.alternatives) for e in given.standard
    ]


def jobs_of(text):
    file = Path("study.toml")
    file.write_text(text)
    return plan(read_study(file), file, Path("out"))


def test_fine_tuning_leaves_out_the_tasks_without_labels(sets, caplog):
    study = f'benchmarks = {sets}\ndata.en = "label-s.csv"\n[encoders.tuned]\nmodel = "base"\n'
    with caplog.at_level(logging.INFO, "dialectgap"):
        _, evaluation, _ = jobs_of(study)
    assert evaluation.work.cells[0].names == ("label",)
    assert "leaves out choice, number, exact, f1: fine-tuning applies only" in caplog.text
    with pytest.raises(InputError, match="tuned cannot do f1"):
        jobs_of(f'{study}benchmarks = ["label.toml", "f1.toml"]')


@pytest.mark.slow
def test_a_study_reports_benchmarks_of_different_tasks(sets, system, server, monkeypatch):
    monkeypatch.setattr(
        "dialectgap.systems.opening.open_system", lambda _, task: Function(system, task)
    )
    llm = f'[llms.chat]\nmodel = "chat"\noptions.base_url = "{server.url}"'
    for job in jobs_of(f"benchmarks = {sets}\n{llm}"):
        do_job(job.save())
    [row] = pd.read_csv("out/report/tables/llms-en.csv").to_dict("records")
    gaps = [row[f"{kind}_points"] for kind in ("choice", "number", "exact", "f1", "label")]
    assert gaps == pytest.approx([50, 50, 50, 30, 50])
    assert "f1: the figures are F1, not accuracy" in Path("out/report/report.html").read_text(
        "utf-8"
    )
