import json
import shutil
from pathlib import Path

import pytest

import dialectgap
from dialectgap import InputError, import_logs
from dialectgap.runs.run import load_runs

pytestmark = pytest.mark.slow


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture
def logs(harness):
    return harness[0].log("choice_standard"), harness[0].log("choice_dialect")


@pytest.fixture
def edited(logs):
    """Import the logs after a function has changed the lines of the dialect's."""

    def run(change, **options):
        lines = lines_of(logs[1])
        lines = change(lines) or lines
        Path("scots.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        return import_logs(logs[0], "scots.jsonl", out="run", **{"metric": "acc"} | options)[0]

    return run


@pytest.mark.parametrize(
    ("task", "metric", "filter_name"),
    [
        ("choice", "acc", "none"),
        ("choice", "acc_norm", "none"),
        ("open", "exact_match", "whole"),
        ("open", "exact_match", "first-letter"),
    ],
)
def test_accuracies_are_the_harnesss_own(harness, cli, task, metric, filter_name):
    run, sides = harness[0], [f"{task}_standard", f"{task}_dialect"]
    files = "--standard", run.log(sides[0]), "--variant", f"Scots={run.log(sides[1])}"
    chosen = "--metric", metric, "--filter", filter_name
    [result] = cli("import", *files, *chosen, "--out", "run", "--json").json["results"]
    theirs = [100 * run.figures[side][f"{metric},{filter_name}"] for side in sides]
    gap = result["dialects"]["Scots"]
    assert [gap["standard_accuracy"], gap["variant_accuracy"]] == pytest.approx(theirs)
    assert (result["system"], result["benchmark"], gap["pairs"]) == ("lab/model-0", sides[0], 20)
    assert f"metric:{metric} " in result["signature"]
    # The dummy model's one reply is no measurement.
    assert [d["check"] for d in result["doubts"]] == ["constant"] * (task == "open")


def test_models_with_different_prompts_have_one_benchmark_and_can_be_compared(harness, questions):
    for n, run in enumerate(harness):
        import_logs(run.log("choice_standard"), run.log("choice_dialect"), metric="acc", out=f"{n}")
    a, b = (load_runs(Path(f"{n}"))[0].benchmarks["choice_standard"] for n in range(2))
    assert a == b
    assert a.variants[3].texts == (f"{questions[3].dialect}\nno q3\nperhaps q3\nmost certainly q3",)
    assert a.variants[3].dialect == "choice_dialect"
    [compared] = dialectgap.compare("0", "1")
    first, second = (100 * run.figures["choice_dialect"]["acc,none"] for run in harness)
    assert compared.variant.points == pytest.approx(second - first)


def test_runs_of_different_metrics_are_not_compared(logs):
    for metric in ("acc", "acc_norm"):
        import_logs(*logs, metric=metric, out=metric)
    with pytest.raises(InputError, match="different rules"):
        dialectgap.compare("acc", "acc_norm")


def test_the_reply_is_the_option_that_was_scored_and_no_key_is_stored(logs, api_key):
    import_logs(*logs, metric="acc", out="run")
    [run] = load_runs(Path("run"))
    for example in run.benchmarks["choice_standard"].examples():
        gold = example.texts[0].split("\n")[1 + int(example.label)]
        assert (run.prediction(example).reply == gold) == (run.prediction(example).label == "1")
    assert api_key in next(logs[0].parent.glob("results_*")).read_text()
    assert not any(api_key in file.read_text() for file in Path("run").rglob("*.*"))
    assert run.manifest.format == 3


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("choice", {}, "several metrics: acc, .*acc_norm.*--metric"),
        ("choice", {"metric": "acc_nrm"}, 'Did you mean "acc_norm"'),
        ("choice", {"metric": "mcc"}, "not one score for this item"),
        ("choice", {"metric": "acc", "scorer": "x"}, "--scorer does not apply"),
        ("choice", {"metric": "acc", "id_field": "idd"}, 'Did you mean "id"'),
        ("choice", {"metric": "acc", "id_field": "topic"}, 'both for the id "sport"'),
        ("open", {}, "several filters: whole, first-letter"),
        ("open", {"filter": "hole"}, 'no filter "hole"'),
    ],
)
def test_no_choice_is_made_silently(harness, task, options, message):
    logs = harness[0].log(f"{task}_standard"), harness[0].log(f"{task}_dialect")
    with pytest.raises(InputError, match=message):
        import_logs(*logs, out="run", **options)
    assert not Path("run").exists()


def test_logs_of_two_models_are_refused(harness):
    logs = harness[0].log("choice_standard"), harness[1].log("choice_dialect")
    with pytest.raises(InputError, match=r"different models: .*lab/model-0, and .*lab/model-2"):
        import_logs(*logs, metric="acc", out="run")
    [result] = import_logs(*logs, metric="acc", out="run", accept="models")
    assert "number of examples" in result.doubts[0].message


def test_a_log_that_is_given_twice_is_refused(logs):
    with pytest.raises(InputError, match="the same log"):
        import_logs(logs[0], [logs[1], shutil.copy(logs[1], "copy.jsonl")], metric="acc", out="run")


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (lambda text: text[:-50], "row 20: not a whole record"),
        (lambda text: "".join(text.splitlines(True)[:15]), "15 documents, but .* 20 were scored"),
        (lambda text: text + text.replace('"target": "', '"target": "1'), "row 1, and .* row 21"),
    ],
)
def test_a_log_that_is_not_whole_is_refused(logs, cut, message):
    copy = Path(shutil.copytree(logs[0].parent, "copy")) / logs[1].name
    copy.write_text(cut(copy.read_text()))
    with pytest.raises(InputError, match=message):
        import_logs(logs[0], copy, metric="acc", out="run")


def test_scores_whose_mean_is_not_the_harnesss_raise_a_doubt(logs):
    copy = Path(shutil.copytree(logs[0].parent, "copy")) / logs[1].name
    copy.write_text(copy.read_text().replace('"acc": 0.0', '"acc": 1.0', 1))
    [result] = import_logs(logs[0], copy, metric="acc", out="run")
    assert [doubt.check for doubt in result.doubts] == ["mean"]


def test_numbers_may_be_strings_but_not_outside_0_to_1(edited, harness):
    result = edited(lambda lines: [line | {"acc": str(line["acc"])} for line in lines])
    assert result.variant.correct == 20 * harness[0].figures["choice_dialect"]["acc,none"]
    with pytest.raises(InputError, match=r'row 1: acc is "-3.5", which is outside 0 to 1'):
        edited(lambda lines: lines[0].update(acc=-3.5))


def test_a_limit_on_one_side_is_refused_until_the_user_agrees(edited):
    with pytest.raises(InputError, match=r"12 items and .* has 20.*--limit"):
        edited(lambda lines: lines[:12])
    result = edited(lambda lines: lines[:12], skip_bad_rows=True)
    assert result.gap.pairs == 12
    assert any("No dialect log has 8 standard items" in note for note in result.notes)


def renumbered(lines):
    return [line | {"doc_id": number} for number, line in enumerate(lines)]


def test_doc_ids_of_another_order_are_caught_by_the_gold_answers(edited, logs):
    with pytest.raises(InputError, match=r"shifted by 1.*--id-field"):
        edited(lambda lines: renumbered(lines[1:] + lines[:1]))
    result = edited(lambda lines: renumbered(lines[1:] + lines[:1]), id_field="id")
    pairs = zip(*map(lines_of, logs), strict=True)
    assert result.gap.broken == sum(old["acc"] > new["acc"] for old, new in pairs)


def test_doc_ids_of_another_order_are_caught_by_the_texts_where_the_golds_agree(edited):
    result = edited(lambda lines: renumbered(lines[3:18] + lines[:3] + lines[18:]))
    assert [(doubt.check, doubt.voids_gap) for doubt in result.doubts] == [("misaligned", True)]
    assert "data check" not in result.conclusion


def test_fields_name_the_source_the_dialect_and_the_text(logs, questions):
    fields = {"source_field": "label", "dialect_field": "topic", "text_fields": "question"}
    results = import_logs(*logs, metric="acc", out="run", **fields)
    assert (results[0].gap.sources, set(results[0].dialects)) == (3, {"sport", "food"})
    assert list(results.pairs()["variant_text"]) == [q.dialect for q in questions]


def test_a_log_over_the_limit_is_refused_unread(logs):
    with Path(shutil.copy(logs[1], "huge.jsonl")).open("r+b") as file:
        file.truncate(2_000_000_001)
    with pytest.raises(InputError, match="the limit is 2,000,000,000"):
        import_logs(logs[0], "huge.jsonl", metric="acc", out="run")


def test_the_file_of_totals_is_told_from_a_log(logs):
    with pytest.raises(InputError, match="--log_samples"):
        import_logs(next(logs[0].parent.glob("results_*")), logs[1], out="run")


def test_the_order_of_a_documents_fields_is_no_edit(edited, questions):
    edited(lambda lines: [line | {"doc": dict(reversed(line["doc"].items()))} for line in lines])
    assert dialectgap.load("run").pairs()["variant_text"][0].startswith(questions[0].dialect)


SUBJECTS = "law", "sea_law", "art"


def right_answers(run, tasks):
    return sum(line["acc"] for task in tasks for line in lines_of(run.log(task)))


@pytest.mark.parametrize("named_by", ["flags", "patterns", "folders", "id"])
def test_a_suite_with_a_log_for_each_subtask_is_imported_whole(harness, cli, named_by):
    run, folder = harness[0], harness[0].log("exam_law").parent
    sides = [f"exam_{s}" for s in SUBJECTS], [f"ScotsExam-{s}_v2" for s in reversed(SUBJECTS)]
    standard, variants = ([run.log(task) for task in side] for side in sides)
    if named_by == "patterns":
        standard, variants = [folder / "samples_exam_*"], [folder / "samples_Scots*"]
    elif named_by == "folders":
        for name, logs in {"a": standard, "b": variants}.items():
            Path(name).mkdir()
            for file in (*logs, *folder.glob("results_*")):
                shutil.copy(file, name)
        standard, variants = ["a"], ["b"]
    flags = [*(f"--standard={s}" for s in standard), *(f"--variant=Scots={v}" for v in variants)]
    flags += ["--id-field", "id"] * (named_by == "id")
    [result] = cli("import", *flags, "--metric", "acc", "--out", "run", "--json").json["results"]
    gap = result["dialects"]["Scots"]
    assert (result["benchmark"], gap["pairs"], result["doubts"]) == ("exam", 20, [])
    theirs = [right_answers(run, side) for side in sides]
    assert [gap["standard_correct"], gap["variant_correct"]] == theirs


@pytest.mark.parametrize(
    ("variants", "message"),
    [
        ([("Scots", "choice_dialect")], '"choice_dialect" does not single out'),
        ([("Scots", "ScotsExam-law_v2"), ("Scots", "ScotsExam-sea_law_v2")], "single out"),
        ([(None, "ScotsExam-law_v2"), (None, "ScotsExam-art_v2")], "Write the dialect"),
    ],
)
def test_a_subtask_is_never_guessed(harness, variants, message):
    log = harness[0].log
    given = [(name, log(task)) if name else log(task) for name, task in variants]
    with pytest.raises(InputError, match=message):
        import_logs([log("exam_law"), log("exam_art")], given, metric="acc", out="run")


@pytest.mark.parametrize(
    ("steps", "value", "is_doubt"),
    [
        (["configs", "choice_dialect", "generation_kwargs"], {"max_gen_toks": 4}, True),
        (["configs", "choice_dialect", "doc_to_text"], "Think first. {{question}}", True),
        (["configs", "choice_dialect", "a_later_setting"], 2, True),
        (["fewshot_as_multiturn"], False, True),
        (["config", "model_args"], "pretrained=lab/model-0,add_bos_token=True", True),
        (["config", "model_args"], "pretrained=lab/model-0,api_key=sk-2,num_concurrent=8", False),
        (["config", "batch_size"], 64, False),
        (["configs", "choice_dialect", "dataset_name"], "scots", False),
    ],
)
def test_every_setting_that_can_move_a_score_is_compared(logs, steps, value, is_doubt):
    copy = Path(shutil.copytree(logs[0].parent, "copy"))
    file = next(copy.glob("results_*"))
    inner = results = json.loads(file.read_text())
    for step in steps[:-1]:
        inner = inner[step]
    inner[steps[-1]] = value
    file.write_text(json.dumps(results))
    [result] = import_logs(logs[0], copy / logs[1].name, metric="acc", out="run")
    assert [doubt.check for doubt in result.doubts] == ["settings"] * is_doubt
    assert all(steps[-1] in doubt.message for doubt in result.doubts)


def test_decoding_is_compared_without_a_results_file(harness):
    text = harness[0].log("open_dialect").read_text()
    Path("scots.jsonl").write_text(text.replace('"until"', '"max_gen_toks": 2, "until"'))
    standard = harness[0].log("open_standard")
    [result] = import_logs(standard, "scots.jsonl", filter="whole", out="run", accept="constant")
    assert ["max_gen_toks" in doubt.message for doubt in result.doubts] == [True]
