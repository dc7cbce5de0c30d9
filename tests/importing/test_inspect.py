import json
import zipfile
from pathlib import Path

import pytest

from dialectgap import InputError, import_logs
from dialectgap.importing import inspect_log

pytestmark = pytest.mark.slow


@pytest.fixture
def logs(inspect_logs):
    return [Path(inspect_logs[name].location) for name in ("quiz", "scots")]


def own_figure(log, name, reducer):
    [score] = (s for s in log.results.scores if (s.name, s.reducer) == (name, reducer))
    return next(iter(score.metrics.values())).value


@pytest.mark.parametrize("suffix", [".eval", ".json"])
@pytest.mark.parametrize(
    ("metric", "reducer"),
    [("match", "mean"), ("judge", "mean"), ("judge", "max"), ("fluent", "mean")],
)
def test_accuracies_are_inspects_own(inspect_logs, logs, monkeypatch, suffix, metric, reducer):
    monkeypatch.setattr(inspect_log, "_BATCH_BYTES", 100_000)
    standard, dialect = (path.with_suffix(suffix) for path in logs)
    [result] = import_logs(standard, dialect, metric=metric, reducer=reducer, out="run")
    theirs = own_figure(inspect_logs["scots"], metric, reducer)
    assert result.gap.variant_accuracy == pytest.approx(100 * theirs)
    assert (result.system, result.benchmark) == ("mockllm/model", "quiz")
    assert (list(result.dialects), result.doubts) == (["scots"], ())


def test_the_standard_accuracy_is_inspects_own_where_nothing_failed(inspect_logs, logs):
    copy = logs[0].with_suffix(".json")
    [result] = import_logs(logs[0], copy, scorer="judge", reducer="mean", out="run")
    theirs = own_figure(inspect_logs["quiz"], "judge", "mean")
    assert result.standard.accuracy == pytest.approx(100 * theirs)
    assert "equal their standard items" in result.conclusion


def test_a_sample_that_ended_in_an_error_is_left_out_of_both_sides(logs, questions, api_key):
    results = import_logs(*logs, scorer="match", reducer="mean", out="run")
    [result] = results
    assert (result.standard.n, result.variant.n) == (7, 7)
    assert result.skipped == {"standard": 1, "variant": 1}
    assert "0 standard and 1 variant items ended in an error" in " ".join(result.notes)
    assert "1 sample leaves out failed epochs" in " ".join(result.notes)
    assert list(results.pairs()["variant_text"]) == [q.dialect for q in questions[1:8]]
    assert not any(api_key in file.read_text() for file in Path("run").rglob("*.*"))


def test_an_error_that_inspect_scored_as_wrong_is_left_out_too(logs):
    log = json.loads(logs[1].with_suffix(".json").read_text())
    for sample in log["samples"]:
        if sample.get("error"):
            sample["scores"] = {"match": {"value": "I"}}
    Path("scored.json").write_text(json.dumps(log))
    [result] = import_logs(logs[0], "scored.json", scorer="match", reducer="mean", out="run")
    assert result.gap.pairs == 6


def test_a_value_that_inspect_takes_for_0_is_refused(logs):
    text = logs[1].with_suffix(".json").read_text()
    Path("odd.json").write_text(text.replace('"value": "P"', '"value": "unsure"'))
    with pytest.raises(InputError, match='judge is "unsure", which is not a score'):
        import_logs(logs[0], "odd.json", scorer="judge", reducer="mean", out="run")


def test_a_corrected_score_counts_and_raises_a_doubt(logs):
    log = json.loads(logs[1].with_suffix(".json").read_text())
    for sample in log["samples"]:
        if not sample.get("error"):
            sample["scores"]["judge"]["value"] = "C"
    Path("fixed.json").write_text(json.dumps(log))
    [result] = import_logs(logs[0], "fixed.json", scorer="judge", reducer="mean", out="run")
    assert result.gap.variant_accuracy == 100
    assert "or the log was changed" in " ".join(result.warnings)


def test_metadata_names_the_source(logs):
    [result] = import_logs(*logs, scorer="match", reducer="max", source_field="group", out="run")
    assert result.gap.sources == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "several scorers: match, judge, rubric"),
        ({"scorer": "match"}, "several reducers: mean, max"),
        ({"scorer": "rubric"}, "several metrics: fluent, length"),
        ({"metric": "length", "reducer": "mean"}, "outside 0 to 1"),
        ({"metric": "juge"}, 'Did you mean "judge"'),
        ({"scorer": "match", "metric": "fluent"}, "--metric does not apply"),
        ({"filter": "none"}, "--filter does not apply"),
    ],
)
def test_no_choice_is_made_silently(logs, options, message):
    with pytest.raises(InputError, match=message):
        import_logs(*logs, out="run", **options)


def test_a_log_of_a_task_that_failed_is_refused(inspect_logs, logs):
    with pytest.raises(InputError, match='status "error"'):
        import_logs(inspect_logs["failed"].location, logs[1], out="run")


@pytest.mark.parametrize("suffix", [".eval", ".json"])
def test_a_log_that_was_cut_off_is_refused(logs, suffix):
    cut = Path(f"cut{suffix}")
    cut.write_bytes(logs[0].with_suffix(suffix).read_bytes()[:-300])
    with pytest.raises(InputError, match="may have been cut off"):
        import_logs(cut, logs[1], out="run")


def test_the_limit_is_on_the_unpacked_size(logs, monkeypatch):
    monkeypatch.setattr(inspect_log, "MAX_STREAMED_BYTES", 100_000)
    with zipfile.ZipFile("small.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("samples/1_epoch_1.json", " " * 100_001)
    with pytest.raises(InputError, match=r"Unpacked, small.eval holds 100,001 bytes"):
        import_logs("small.eval", logs[1], out="run")


def test_samples_that_were_added_during_the_run_are_imported(inspect_logs, logs):
    grown = inspect_logs["grown"]
    assert len(grown.eval.dataset.sample_ids) == 2
    [result] = import_logs(grown.location, logs[1], scorer="match", reducer="max", out="run")
    assert (result.gap.pairs, result.doubts) == (7, ())


def test_a_log_that_lacks_samples_is_refused(logs):
    log = json.loads(logs[1].with_suffix(".json").read_text())
    Path("drained.json").write_text(json.dumps(log | {"samples": log["samples"][:9]}))
    with pytest.raises(InputError, match="9 of the 16 samples"):
        import_logs(logs[0], "drained.json", scorer="match", reducer="mean", out="run")


def test_epochs_reducers_and_solvers_are_compared(inspect_logs, logs):
    other = inspect_logs["other"].location
    [result] = import_logs(logs[0], other, scorer="match", reducer="mean", out="run")
    [doubt] = result.doubts
    assert (doubt.check, doubt.voids_gap) == ("settings", True)
    assert all(name in doubt.message for name in ("epochs,", "epochs_reducer", "top_k"))


@pytest.mark.parametrize(
    ("key", "value", "is_doubt"),
    [
        ("model_generate_config", {"reasoning_effort": "low"}, True),
        ("model_generate_config", {"max_connections": 2, "timeout": 9}, False),
        ("model_roles", {"grader": {"model": "mockllm/stricter"}}, True),
        ("task_args", {"fewshot": 5}, True),
        ("task_args", {"dialect": "scots"}, False),
    ],
)
def test_every_setting_that_can_move_a_score_is_compared(logs, key, value, is_doubt):
    log = json.loads(logs[1].with_suffix(".json").read_text())
    log["eval"][key] = value
    Path("changed.json").write_text(json.dumps(log))
    [result] = import_logs(logs[0], "changed.json", scorer="match", reducer="mean", out="run")
    assert [key in doubt.message for doubt in result.doubts] == [True] * is_doubt
