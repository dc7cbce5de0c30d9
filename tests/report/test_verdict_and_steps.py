"""The verdict and the next step that a result gets."""

import re
import shlex
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

import dialectgap
from dialectgap.analysis.headline import Verdict, verdict_of
from dialectgap.cli.systems import function_from
from dialectgap.report.advice import _FLAGS, steps_for
from dialectgap.report.phrases import both
from dialectgap.report.results import headlines_of, result_view
from dialectgap.systems.model import Model


def says(text):
    return text.split()[0]


@pytest.fixture
def measure(make_benchmark):
    """Evaluate on `size` sources. Each dialect has `(broken, repaired)` of them."""

    def measure(size, system=says, out=None, **dialects):
        rows = []
        for n in range(size):
            gold, other = ("yes", "no") if n % 2 else ("no", "yes")
            wrong = size - max(repaired for _, repaired in dialects.values()) <= n
            texts = [
                f"{gold if n >= (size - repaired if wrong else broken) else other} {n} {name}"
                for name, (broken, repaired) in dialects.items()
            ]
            rows.append((f"{other if wrong else gold} {n}", gold, *texts))
        return dialectgap.evaluate(make_benchmark("own", rows, list(dialects)), system, out=out)

    return measure


def steps(results):
    return steps_for(headlines_of(results)[0], 2, is_explained=False)


def test_a_small_gap_is_told_from_too_little_data(measure, cli):
    large, small = measure(1000, out="my run", North=(10, 10)), measure(60, North=(3, 3))
    assert (large[0].verdict, small[0].verdict) == ("any_gap_is_small", "no_clear_gap")
    assert "very likely below 0.9 points" in large[0].conclusion
    [guard] = steps(large)
    assert cli(*shlex.split(guard.commands[0])[1:]).code == 0
    # With a tenth of sources changing, 80% power for 2 points takes 2.8² × 0.1 / 0.02² sources.
    assert steps(small)[0].title == "Collect about 1,900 more sentences"


def test_the_command_to_collect_more_runs(measure, cli, write_table):
    [step] = steps(measure(60, North=(3, 3)))
    write_table("new.csv", ("text", "label"), ("One.", "yes"), ("Two.", "no"))
    write_table("informants.csv", ("id", "dialect"), ("ana", "North"))
    assert cli(*shlex.split(step.commands[0])[1:]).code == 0


def test_a_bar_clear_of_zero_is_never_called_no_gap(measure):
    [result] = measure(200, A=(16, 6), B=(6, 6), C=(6, 6), D=(6, 6))
    gap = result.dialects["A"]
    assert (gap.low > 0, gap.p_holm > 0.05, verdict_of(gap)) == (True, True, Verdict.NO_CLEAR_GAP)
    assert "A stands out, but that may be chance" in result.conclusion


@pytest.mark.slow
def test_a_dialect_that_the_average_hides_leads_the_summary(measure, cli):
    results = measure(200, A=(44, 20), B=(0, 20), C=(18, 20))
    assert results[0].verdict != "worse"
    assert "clearly worse in A, which the average hides" in results[0].conclusion
    assert "own: 12.0 points worse in A" in cli("report", results.folder).out


@pytest.mark.slow
def test_basque_gets_one_verdict_and_keeps_its_figure(reference, cli):
    results = dialectgap.evaluate("xnlivar-eu", dialectgap.Predictions(reference))
    assert (results[0].verdict, round(results[0].gap.points, 1)) == ("no_clear_gap", 4.1)
    assert steps(results)[0].title.startswith("Collect about")
    printed = cli("report", results.folder).out
    page = (results.folder / "report" / "report.html").read_text("utf-8")
    card = page.partition('id="dialects"')[0]
    for said in (printed, card):
        assert "4.1 points lower in dialect, which may be chance" in said
        assert "70.37% right in the standard and 66.24% in dialect" in said
        assert "unlikely to be chance" not in said and "2.5 points" not in said
    assert 'href="#pooled"' in card


def uneven(make_benchmark, repeats, lost):
    """300 sources with one pair each, and 30 with `repeats` pairs, of which `lost` all fail."""
    rows = [(f"{g} {n}", g, f"{g} {n} x") for n in range(330) for g in [("no", "yes")[n % 2]]]
    data = make_benchmark("own", rows)
    more = [
        replace(v, texts=(f"{'maybe' if n < lost else v.label} {n} x{k}",))
        for n, v in enumerate(data.variants[:30])
        for k in range(repeats - 1)
    ]
    return dialectgap.evaluate(replace(data, variants=(*data.variants, *more)), says)


def test_a_gap_that_is_small_only_by_source_is_not_called_small_and_fails_the_gate(make_benchmark):
    results = uneven(make_benchmark, repeats=6, lost=2)
    gap = results[0].gap
    assert gap.low < 0 and gap.high < 2 < gap.pooled.high
    assert results[0].verdict == "no_clear_gap"
    assert not results.gate(max_gap=2) and results.gate(max_gap=gap.pooled.high + 0.1)


def test_no_gate_passes_where_a_few_sources_have_most_of_the_pairs(make_benchmark):
    results = uneven(make_benchmark, repeats=100, lost=0)
    assert results[0].gap.high < 2 and results[0].gap.pooled.high is None
    assert (results[0].verdict, bool(results.gate(max_gap=50))) == ("no_clear_gap", False)


@given(st.floats(0, 100), st.floats(0, 100))
def test_two_figures_add_up_to_their_difference(first, second):
    a, b = map(Decimal, both(first, second))
    assert abs(a - b - Decimal(f"{first - second:.1f}")) <= Decimal("0.05")
    assert abs(float(a) - first) <= 0.05 + 1e-9 >= abs(float(b) - second)


@pytest.mark.slow
def test_two_close_systems_need_the_sentences_of_their_comparison(measure, cli):
    def wrong_on(numbers):
        def system(text):
            n = int(text.split()[1])
            return ("no", "yes")[(n + (n in numbers and "North" in text)) % 2]

        return system

    for out, numbers in {"a": range(10), "b": range(8, 22)}.items():
        measure(100, wrong_on(numbers), out, North=(0, 0))
    printed = " ".join(cli("report", "a", "b").out.split())
    # They differ on a fifth of the sources: 2.8² × 0.2 / 0.02² is about 3,900, less the 100.
    assert "Next: Collect about 3,800 more sentences" in printed
    assert "disagree on 20 of 100 answers in dialect: a is right in 12, and b in 8" in printed


@pytest.mark.slow
def test_hard_sentences_are_named_beside_the_chart(make_benchmark, cli):
    rows = [
        (f"{'maybe' if n < 15 else gold} {n}", gold, f"{'maybe' if n < 17 else gold} {n} x")
        for n in range(120)
        for gold in [("no", "yes")[n % 2]]
    ]
    data = make_benchmark("own", rows)
    named = [replace(v, dialect="Isle" if v.standard < 30 else "Main") for v in data.variants]
    run = dialectgap.evaluate(replace(data, variants=tuple(named)), says).folder
    said = "The sentences of Isle are hard in the standard too: they score 50.0% there"
    assert said in " ".join(cli("report", run).out.split())
    page = (run / "report" / "report.html").read_text("utf-8")
    assert said in page.partition('id="dialects"')[2].partition('id="why"')[0]


def test_the_commands_for_a_model_run_when_pasted(measure, cli, server):
    server.respond = lambda prompt, body: says(prompt)
    Path("my prompt.toml").write_text('template = "{text}"')
    model = Model("a model", base_url=server.url, prompt="my prompt.toml", max_new_tokens=3)
    results = measure(20, model, "-it's here", North=(10, 0))
    explain, adapt = (shlex.split(step.commands[0])[1:] for step in steps(results))
    assert cli(*(server.url if word == "URL" else word for word in explain)).code == 0
    flags = adapt[2:-2]
    assert flags[:4] == ["--model", "a model", "--base-url", "URL"]
    assert flags[-2:] == ["--max-new-tokens", "3"]


def test_no_command_names_a_stored_server_or_key(measure, server, monkeypatch):
    server.respond = lambda prompt, body: says(prompt)
    monkeypatch.setenv("TEAM_KEY", "made-up")
    Path("prompt.toml").write_text('template = "{text}"')
    model = Model("chat", base_url=server.url, api_key_env="TEAM_KEY", prompt="prompt.toml")
    explain, adapt = steps(measure(20, model, North=(10, 0)))
    for step in (explain, adapt):
        assert "--base-url URL --api-key-env KEY_VARIABLE" in step.commands[0]
        assert "For URL" in step.hint


def test_every_option_that_changes_an_answer_has_its_flag():
    options = {name for name, flag in Model.flags().items() if flag.affects_answers}
    assert {name: Model.flag(name) for name in options | {"api_key_env"}} == _FLAGS


@pytest.mark.slow
def test_the_better_system_is_named_and_a_note_stays_with_its_system(measure, cli):
    def sturdy(text):
        number = int(text.split()[1])
        return "maybe" if number == 0 else ("no", "yes")[number % 2]

    runs = [measure(40, system, North=(15, 0)).folder for system in (says, sturdy)]
    printed = cli("report", *runs).out
    assert "sturdy is the better system" in printed
    assert "sturdy is 35.0 points ahead of says" in printed
    before, _, after = Path("report/report.html").read_text("utf-8").partition("<h3>sturdy</h3>")
    assert ("this benchmark lacks" in before, after.count("this benchmark lacks")) == (False, 1)


@pytest.mark.parametrize("flags", [[], ["--batch-size", "4"]])
def test_the_command_to_explain_a_function_runs_once_its_blank_is_filled(measure, cli, flags):
    module = f"explained_{len(flags)}"
    body = "[text.split()[0] for text in given]" if flags else "given.split()[0]"
    Path(f"{module}.py").write_text(f"def first(given):\n    return {body}\n")
    function = function_from(f"{module}:first", {"batch_size": 4} if flags else {})
    [command] = steps(measure(20, function, North=(10, 0)))[0].commands
    filled = shlex.split(command.replace("MODULE:NAME", f"{module}:first"))[1:]
    assert "yes → no" in cli(*filled, *flags).out


@pytest.mark.slow
def test_the_counts_over_all_rows_are_printed_only_where_they_differ(measure, cli, reference):
    printed = cli("evaluate", "xnlivar-eu", "--predictions", reference).out
    counts = "Right, over all rows: standard 437/621 (70.4%), variant 613/894 (68.6%)."
    assert counts in printed.partition("points lower in dialect")[2]
    assert "over all rows" not in cli("report", measure(20, North=(5, 0)).folder, "--full").out


@pytest.mark.slow
def test_a_gap_that_could_be_a_large_gain_is_not_called_small(measure, cli):
    results = measure(200, North=(6, 13))
    assert (results[0].verdict, results[0].gap.low < -5) == ("any_gap_is_small", True)
    assert "own: Any loss is small" in cli("report", results.folder).out


@pytest.mark.slow
def test_the_dialect_that_is_hit_hard_has_the_largest_loss(measure, cli):
    run = measure(100, A=(0, 0), B=(15, 0), C=(40, 0)).folder
    assert "Hard hit: C" in cli("report", run).out


@pytest.mark.slow
def test_no_system_is_preferred_on_variants_that_are_copies(make_benchmark, cli):
    texts = [f"{('no', 'yes')[n % 2]} {n}" for n in range(40)]
    data = make_benchmark("own", [(text, says(text), text) for text in texts])
    runs = [dialectgap.evaluate(data, f).folder for f in (says, lambda text: "yes")]
    printed = cli("report", *runs).out
    assert "No conclusion can be drawn" in printed
    assert "Next: Check the data" in printed


def test_two_sentences_give_no_estimate_of_how_many_are_needed(measure):
    assert steps(measure(2, North=(1, 0)))[0].title == "Collect at least 50 more sentences"


def test_unanswered_items_and_second_questions_are_counted_for_each_side(measure):
    [result] = measure(20, lambda text: None if text == "no 2 North" else says(text), North=(0, 0))
    view = result_view(replace(result, asked_twice={"standard": 2, "variant": 5}))
    console = Console(width=80)
    with console.capture() as printed:
        console.print(view)
    counts = re.findall(r"(\w+).*: (\d+) of 20 standard.* (\d+) of 20 variant", printed.get())
    assert counts == [("Unanswered", "0", "1"), ("Asked", "2", "5")]


@pytest.mark.slow
def test_a_long_command_is_printed_on_one_line(measure, cli):
    run = measure(20, out="long" * 30, North=(10, 0)).folder
    assert f"  dialectgap explain {run} --function MODULE:NAME\n" in cli("report", run).out


@pytest.mark.slow
def test_the_gap_left_after_a_fix_is_bounded_under_both_weightings(cli, write_table, sentences):
    def pairs(name, numbers):
        # The first 20 sources have 10 items each.
        rows = [(n, n // 10 if n < 200 else n, sentences[n], "ab"[n % 2]) for n in numbers]
        header = "id", "source_id", "text", "label"
        variants = [(n, source, f"{text} {n}", label) for n, source, text, label in rows]
        tables = write_table(f"s{name}", header, *rows), write_table(name, header, *variants)
        return dialectgap.read_benchmark(*tables)

    def system(text):
        if not (last := text.split()[-1]).isdecimal():
            return "ab"[sentences.index(text) % 2]
        return "ab"[(int(last) + (int(last) < 20 or int(last) in (300, 301))) % 2]

    train, test = pairs("train.csv", range(600, 700)), pairs("test.csv", range(400))
    dialectgap.adapt(train, system, test=test, out="fix")
    report = cli("report", "fix", "--json").json
    gap = report["results"][-1]["gap"]
    assert gap["pooled"]["high"] > gap["high"] + 1
    bounds = re.findall(r"at most ([\d.]+)", Path(report["report"]).read_text(encoding="utf-8"))
    assert set(bounds) == {f"{gap['pooled']['high']:.1f}"}
