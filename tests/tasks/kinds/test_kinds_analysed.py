"""Results, reports, comparisons and explanations of choice and answer tasks."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import dialectgap
from dialectgap import InputError, Predictions, Translate, read_benchmark
from dialectgap.stats.intervals import mean_difference

# Half of the pairs lose all, or 0.6 of their F1: "house" is one of a gold answer's four words.
GAPS = {"choice": 50, "number": 50, "exact": 50, "f1": 30, "label": 50}


def test_each_analysis_is_made_or_says_why_not(sets, system):
    results = dialectgap.evaluate(sets, system, out="run")
    assert {r.benchmark: r.gap.points for r in results} == pytest.approx(GAPS)
    assert results["f1"].conclusion.startswith("F1 is 30.0 points lower")
    assert results["exact"].conclusion.startswith("Accuracy is 50.0 points lower")
    tables = results.analyses()

    def made(name):
        return set(tables[name]["benchmark"])

    for name in ("by_label", "recall_by_dialect", "confusion_by_dialect"):
        assert made(name) == {"choice", "label"}
        assert "needs fixed labels" in tables[name].attrs["findings"]["number"]
    assert set(tables["by_dialect"].dropna(subset="standard_macro_f1").benchmark) == {"label"}
    assert made("overlap") == {"exact", "f1"}
    assert "an item has 5" in tables["overlap"].attrs["findings"]["choice"]
    assert made("probability") == {"choice"}
    assert tables["probability"].points[0] == pytest.approx(25)
    assert tables["distances"].distance.tolist() == [0.5] * 10
    assert "do not apply to partial scores" in tables["tests"].attrs["findings"]["f1"]


def test_small_changes_in_f1_leave_room_for_a_lost_answer(write_table):
    for side in "sv":
        rows = [(n, f"{side} {n}", "a b c d e f") for n in range(60)]
        write_table(f"{side}.csv", ("id", "question", "answer"), *rows)
    benchmark = read_benchmark("s.csv", "v.csv", match="f1")

    def wavering(question):
        side, n = question.split()
        return "a b c d e f" if (side == "s") == int(n) % 2 else "a b c d e"

    run = dialectgap.evaluate(benchmark, wavering, out="a")
    steady = dialectgap.evaluate(benchmark, lambda question: "a b c d e f", out="b")
    plain = mean_difference([1 / 11, -1 / 11] * 30)
    for found in (run[0].gap, run[0].gap.pooled, dialectgap.compare(run, steady)[0].gap):
        assert plain.high < 100 * 3 / 60 < found.high


@pytest.mark.slow
def test_explain_finds_the_edit_in_every_task_of_a_run(sets, system, server):
    server.respond = lambda prompt, body: prompt.partition("\n\n")[2].upper()
    capitals = Translate("caps", base_url=server.url, target="es")
    results = dialectgap.evaluate(sets, system, out="run", translate=capitals)
    assert {r.benchmark: r.gap.points for r in results} == pytest.approx(GAPS)
    untranslated = {r.benchmark for r in results if "not translated" in " ".join(r.notes)}
    assert untranslated == {"exact", "f1"}
    found = dialectgap.explain("run", system, translate_base_url=server.url)
    restored = {e.benchmark: [(c.standard, c.variant, c.restored) for c in e.edits] for e in found}
    assert restored == {name: [("house", "hoose", 12)] for name in GAPS}
    assert [item.trials[0].field for item in found["choice"].items[:2]] == ["option_a", "option_b"]
    assert found["choice"].edits[0].gain == pytest.approx(50)
    assert dialectgap.explain("run").to_dict() == found.to_dict()


def test_undoing_an_edit_never_takes_an_option_away(write_table):
    for name, plus in (("s.csv", "+"), ("v.csv", "plus")):
        write_table(
            name, ("id", "question", "A", "B", "answer"), (1, "Which adds?", "-", plus, "B")
        )

    def system(question, options):
        return {options[options[1] == "+"]: 1}

    run = dialectgap.evaluate(read_benchmark("s.csv", "v.csv", task="choice"), system)
    assert dialectgap.explain(run, system)[0].restored == 1


def test_an_interrupted_run_of_several_tasks_resumes(sets, system):
    asked = []

    def stopping(*item):
        asked.append(item)
        if len(asked) == 60:
            raise KeyboardInterrupt
        return system(*item)

    with pytest.raises(KeyboardInterrupt):
        dialectgap.evaluate(sets, stopping, out="run")
    results = dialectgap.evaluate(sets, stopping, out="run")
    assert {r.benchmark: r.gap.points for r in results} == pytest.approx(GAPS)


@pytest.mark.parametrize("kind", ["choice", "number", "exact", "f1"])
@pytest.mark.slow
def test_exported_items_are_predicted_and_gated(cli, system, kind):
    cli("data", "export", f"{kind}.toml", "--items", "--out", "items.csv")
    items = pd.read_csv("items.csv", keep_default_na=False).drop(columns="prediction")
    if kind == "choice":
        scores = (system(*row[:2], [*filter(None, row[2:])]) for row in items.to_numpy())
        items["prediction"] = [max(each, key=each.get) for each in scores]
    else:
        items["prediction"] = [system(*row) for row in items.to_numpy()]
    items.to_csv("p.csv", index=False)
    gate = "--max-gap", 5, "--min-accuracy", 60, "--accept", "unchanged", "--json"
    outcome = cli("evaluate", f"{kind}.toml", "--predictions", "p.csv", *gate)
    printed = json.loads(outcome.out)
    assert (outcome.code, printed["results"][0]["gap"]["points"]) == (3, pytest.approx(GAPS[kind]))
    gap, least = printed["gate"]["checks"]
    assert gap["outcome"] == "proven_gap"
    assert least["reason"].startswith("Variant F1, 70" if kind == "f1" else "Variant accuracy, 50")
    with pytest.raises(InputError, match="file of predictions"):
        dialectgap.explain(dialectgap.evaluate(f"{kind}.toml", Predictions("p.csv")))


@pytest.mark.slow
def test_runs_that_were_scored_by_different_rules_are_kept_apart(system):
    for match in ("exact", "f1"):
        dialectgap.evaluate(read_benchmark("f1-s.csv", "f1-v.csv", match=match), system, out=match)
    with pytest.raises(InputError, match='exact with match = "exact", but f1 with match = "f1"'):
        dialectgap.compare("exact", "f1")
    page = dialectgap.write_report(["exact", "f1"]).read_text(encoding="utf-8")
    assert page.count('class="card"') == 2


def test_compare_matches_items_by_their_options_and_all_gold_answers(system):
    for name in ("choice-s.csv", "choice-v.csv"):
        pd.read_csv(name).query("C.isna()").to_csv(f"two-{name}", index=False)
    two = read_benchmark("two-choice-s.csv", "two-choice-v.csv", task="choice")
    runs = [dialectgap.evaluate(each, system) for each in ("choice.toml", two)]
    assert dialectgap.compare(*runs)[0].items == 16

    before = dialectgap.evaluate("f1.toml", system)
    rows = Path("f1-v.csv").read_text()
    Path("f1-v.csv").write_text(rows.replace("the auld hoose 0", "house"))
    [found] = dialectgap.compare(before, dialectgap.evaluate("f1.toml", system, out="after"))
    assert (found.items, found.variant.points, found.metric) == (23, 0, "F1")


@pytest.mark.slow
def test_the_examples_show_options_gold_answers_and_partial_scores(need, system):
    need(shutil.which("chromium"), "Chromium")
    report = dialectgap.write_report(dialectgap.evaluate(["choice.toml", "f1.toml"], system))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(report.resolve().as_uri())
        page.select_option("#set", "choice")
        card = page.locator(".pair").nth(1)
        shown = " ".join(card.inner_text().split())
        assert "the house 1" in shown and "the hoose 1 Expected B" in shown
        assert "✗ A · 30% for the expected one" in shown
        page.select_option("#set", "f1")
        shown = " ".join(card.inner_text().split())
        assert "the old house 1 number 1 the auld hoose 1" in shown
        assert "F1 40.0 house" in shown
        assert "100.0 F1 in the standard and 70.0 in dialect" in page.inner_text("#findings")
